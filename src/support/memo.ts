/** A function of a name from a small, fixed set, worked out once for each. */
export function memoizedByName<T>(derive: (name: string) => T): (name: string) => T {
  const known = new Map<string, { readonly value: T }>();
  return (name) => {
    let entry = known.get(name);
    if (!entry) {
      entry = { value: derive(name) };
      known.set(name, entry);
    }
    return entry.value;
  };
}
