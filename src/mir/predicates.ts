/** The algebra of comparison predicates. */
import { Predicate } from "./operands.ts";

export const isSignedPredicate = (predicate: Predicate): boolean => predicate >= Predicate.Sgt;
export const isEquality = (predicate: Predicate): boolean => predicate === Predicate.Eq || predicate === Predicate.Ne;

/** The same order on unsigned numbers. */
export function unsignedPredicate(predicate: Predicate): Predicate {
  return isSignedPredicate(predicate) ? predicate - (Predicate.Sgt - Predicate.Ugt) : predicate;
}

/** Integer orders come in runs of four: greater, greater or equal, less, less or equal. */
const withinRun = (predicate: Predicate, flip: number): Predicate =>
  ((predicate - Predicate.Ugt) ^ flip) + Predicate.Ugt;

/** Holds exactly when `predicate` does not. */
export function inversePredicate(predicate: Predicate): Predicate {
  if (predicate < Predicate.Eq) return predicate ^ 15;
  return isEquality(predicate) ? predicate ^ 1 : withinRun(predicate, 3);
}

/** Gives the same answer once the operands have changed places. */
export function swappedPredicate(predicate: Predicate): Predicate {
  if (predicate < Predicate.Eq) return (predicate & 9) | ((predicate & 2) << 1) | ((predicate & 4) >> 1);
  return isEquality(predicate) ? predicate : withinRun(predicate, 2);
}

/** Whether an integer predicate holds of two numbers, which must already be signed or unsigned as it says. */
export function holdsOf(predicate: Predicate, left: bigint, right: bigint): boolean {
  if (isEquality(predicate)) return (left === right) === (predicate === Predicate.Eq);
  const order = unsignedPredicate(predicate);
  if (left === right) return order === Predicate.Uge || order === Predicate.Ule;
  return left > right === order <= Predicate.Uge;
}
