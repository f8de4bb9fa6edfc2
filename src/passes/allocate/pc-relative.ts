import { Op, opcode } from "../../isa/opcodes.ts";
import { partOf, subReg } from "../../isa/registers.ts";
import type { Builder } from "../../mir/builder.ts";
import { type Inst, InstFlag, Kind } from "../../mir/operands.ts";

/**
 * Expands `SI_PC_ADD_REL_OFFSET`, as a bundle. A relocation counts from its own literal and `s_getpc_b64` gives the
 * address after itself, so each offset grows by the bytes between the two, and nothing may be put there later.
 */
export function emitPcRelative(b: Builder, inst: Inst): void {
  const { fn } = b;
  const result = fn.reg(inst, 0);
  const halves = [0, 1].map((index) => partOf(result, subReg(index)));
  let distance = 0;
  b.begin(Op.BUNDLE).end();
  b.begin(opcode("S_GETPC_B64")).def(result).flags(InstFlag.Bundled).end();
  if (fn.target.zeroExtendsProgramCounter) {
    b.begin(opcode("S_SEXT_I32_I16")).def(halves[1]).use(halves[1]).flags(InstFlag.Bundled).end();
    distance += 4;
  }
  for (const [half, name] of ["S_ADD_U32", "S_ADDC_U32"].entries()) {
    const index = 1 + half;
    b.begin(opcode(name)).def(halves[half]).use(halves[half]).flags(InstFlag.Bundled);
    if (fn.kind(inst, index) === Kind.Immediate) b.from(inst, index);
    else
      b.named(
        fn.kind(inst, index),
        fn.nameOperand(inst, index),
        fn.high(inst, index) + distance + 4,
        fn.relocation(inst, index),
      );
    b.end();
    distance += 8;
  }
}
