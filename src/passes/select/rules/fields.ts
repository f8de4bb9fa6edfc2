/** Masks, fields and rotations whose sizes are known only at run time. A shift by 32 or more is poison. */
import { s32 } from "../../../mir/types.ts";
import { add, and, inst, lshr, not, or, type Rule, scalar, shl, sub, vector, x, y } from "../rule.ts";

const OURS = { isOurs: true };

export const fieldRules = (): Rule[] => [
  ...[add(shl(1, x), -1), not(shl(-1, x))].flatMap((mask) => [
    vector(s32, and(mask, y), inst("V_BFE_U32", y, 0, x), OURS),
    vector(s32, shl(mask, y), inst("V_BFM_B32", x, y), OURS),
    scalar(s32, shl(mask, y), inst("S_BFM_B32", x, y), OURS),
    vector(s32, mask, inst("V_BFM_B32", x, 0), OURS),
    scalar(s32, mask, inst("S_BFM_B32", x, 0), OURS),
  ]),
  vector(s32, or(shl(x, sub(32, y).shared()), lshr(x, y)), inst("V_ALIGNBIT_B32", x, x, y), OURS),
];
