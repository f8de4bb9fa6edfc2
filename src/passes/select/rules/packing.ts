/** Two 16-bit values into one register. */
import { Op } from "../../../isa/opcodes.ts";
import { isUndefined, skipCopies } from "../../../mir/queries.ts";
import { s32, v2s16 } from "../../../mir/types.ts";
import {
  constantThat,
  inst,
  lshr,
  op,
  type Pattern,
  type Procedure,
  type Rule,
  scalar,
  vector,
  x,
  y,
} from "../rule.ts";

const pack = (first: Pattern | number, second: Pattern | number): Pattern => op(Op.G_BUILD_VECTOR, first, second);
const upper = (word: Pattern): Pattern => op(Op.G_TRUNC, lshr(word.of(s32), 16).shared()).shared();

const packConstants: Procedure = (s, result, m) => {
  s.move(result, (m.value(x) & 0xffff) | (m.value(y) << 16));
};

const keepFirst: Procedure = (s, result, m) => {
  s.copy(result, m.reg(x));
};

export function packingRules(): Rule[] {
  const constant = constantThat(() => true);
  const undefinedHalf = y.where((reg, _, fn) => isUndefined(fn, skipCopies(fn, reg)));
  const ours = { isOurs: true };
  // `v_perm_b32` numbers the second source's bytes 0 to 3, and the first's 4 to 7.
  const permute = (firstHalf: number, secondHalf: number): number =>
    0x05040100 + 0x0202 * firstHalf + 0x02020000 * secondHalf;
  return [
    ...[scalar, vector].flatMap((unit) => [
      unit(v2s16, pack(x.where(constant), y.where(constant)), packConstants),
      unit(v2s16, pack(x, undefinedHalf), keepFirst),
    ]),
    scalar(v2s16, pack(upper(x), upper(y)), inst("S_PACK_HH_B32_B16", x, y)),
    scalar(v2s16, pack(x, upper(y)), inst("S_PACK_LH_B32_B16", x, y)),
    scalar(v2s16, pack(upper(x), y), inst("S_PACK_HL_B32_B16", x, y)),
    scalar(v2s16, pack(x, y), inst("S_PACK_LL_B32_B16", x, y)),
    vector(v2s16, pack(x, 0), inst("V_AND_B32", 0xffff, x), ours),
    vector(v2s16, pack(0, y), inst("V_LSHLREV_B32", 16, y), ours),
    vector(v2s16, pack(upper(x), upper(y)), inst("V_PERM_B32", y, x, permute(1, 1)), ours),
    vector(v2s16, pack(upper(x), y), inst("V_ALIGNBIT_B32", y, x, 16), ours),
    vector(v2s16, pack(x, upper(y)), inst("V_PERM_B32", y, x, permute(0, 1)), ours),
    vector(v2s16, pack(x, y), inst("V_PERM_B32", y, x, permute(0, 0)), ours),
    vector(v2s16, pack(x, y), inst("V_LSHL_OR_B32", y, 16, inst("V_AND_B32", 0xffff, x))),
  ];
}
