import { closestMatch } from "leven";

/** The end of a message about an unknown name: the nearest valid one, if any is near. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const nearest = closestMatch(name, [...candidates], { maxDistance: Math.max(2, name.length >> 1) });
  return nearest === undefined ? "" : `; did you mean '${nearest}'?`;
}
