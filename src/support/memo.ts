/** Inputs choose some of the names, so only this many are remembered. */
const MAX_NAMES = 4096;

/** A pure function of a name, worked out once for each. */
export function memoizedByName<T>(derive: (name: string) => T): (name: string) => T {
  const known = new Map<string, { readonly value: T }>();
  return (name) => {
    let entry = known.get(name);
    if (!entry) {
      entry = { value: derive(name) };
      if (known.size === MAX_NAMES) known.clear();
      known.set(name, entry);
    }
    return entry.value;
  };
}
