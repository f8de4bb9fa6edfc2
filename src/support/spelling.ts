import { closestMatch } from "leven";

/** The end of a message about an unknown name: the nearest valid one, if any is near. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const names = [...candidates];
  const completion = names.find((candidate) => candidate.slice(0, -1) === name);
  const nearest = completion ?? closestMatch(name, names, { maxDistance: Math.max(2, name.length >> 1) });
  return nearest === undefined ? "" : `; did you mean '${nearest}'?`;
}
