/**
 * Sets the rounding mode of 16-bit and 64-bit floats for the instructions that need another than to nearest, and
 * sets it back for those that do not.
 *
 * Needs: the final order of instructions.
 * Guarantees: no `FPTRUNC` pseudo-instruction remains. A `strictfp` function keeps any mode that it sets itself.
 */
import { flowForward } from "../../analysis/control-flow.ts";
import { Attribute } from "../../ir/attributes.ts";
import { Format, type InstructionInfo, Role, Trait } from "../../isa/instruction-info.ts";
import { opcode } from "../../isa/opcodes.ts";
import { HardwareRegister, HWREG, packHwreg } from "../../isa/packed-fields.ts";
import { MODE } from "../../isa/registers.ts";
import { memoized } from "../../isa/relations.ts";
import { describe } from "../../isa/table.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { fail } from "../../support/diagnostics.ts";

const S_SETREG_IMM32 = opcode("S_SETREG_IMM32_B32");
/** Of the field in the MODE register. */
const FIELD_OFFSET = 2;

/** The first four are the field's values. */
enum Need {
  Nearest,
  Upward,
  Downward,
  TowardZero,
  /** Other code runs next, and expects the usual mode. */
  Leaves,
  Sets,
  Nothing,
}

const NEEDS_BY_NAME: readonly (readonly [RegExp, Need])[] = [
  [/^FPTRUNC_TONEAREST/, Need.Nearest],
  [/^FPTRUNC_UPWARD/, Need.Upward],
  [/^FPTRUNC_DOWNWARD/, Need.Downward],
  [/^FPTRUNC_TOWARDZERO|^V_INTERP_P(1L.|2)_F16(_gfx9)?$/, Need.TowardZero],
  [/^S_SETREG_/, Need.Sets],
  [/^S_ENDPGM|_(CMP|MIN|MAX|MED|TRUNC|CEIL|FLOOR|RNDNE|FREXP|PACK|CVT_(?!F16|F32_F64))/, Need.Nothing],
];

const needOf = memoized(({ name, traits, implicitUses }: InstructionInfo): Need => {
  const named = NEEDS_BY_NAME.find(([pattern]) => pattern.test(name));
  if (named) return named[1];
  if (traits & (Trait.Call | Trait.Return)) return Need.Leaves;
  return implicitUses.includes(MODE) && /F16|F64/.test(name) ? Need.Nearest : Need.Nothing;
});

/** What is known of the field: bits 0 and 1 say which of its bits may be set, and bits 2 and 3 which may be clear. */
const exactly = (mode: number): number => mode | ((mode ^ 3) << 2);

const isTruncation = (fn: MachineFunction, inst: Inst): boolean =>
  describe(fn.opcode(inst)).format === Format.Pseudo && (fn.traits(inst) & Trait.Valu) !== 0;

export function setRoundingModes(fn: MachineFunction): void {
  let hasOtherModes = false;
  let isSet = false;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const need = needOf(fn.opcode(inst));
      if (need === Need.Sets) isSet ||= afterSetting(fn, inst, 0) !== 0;
      else if (need <= Need.TowardZero) hasOtherModes ||= need !== Need.Nearest || isTruncation(fn, inst);
    }
  }
  const keepsOwnMode = isSet && fn.info.ir.signature.attributes.has(Attribute.StrictFp);
  if (!hasOtherModes && (!isSet || keepsOwnMode)) return;
  if (keepsOwnMode) {
    fail(fn.info.ir.position, "a strictfp function cannot both set the rounding mode and use operations that fix it");
  }

  const starts = fn.scratch.ints(fn.blocks.length);
  starts[fn.entry] = exactly(Need.Nearest);
  let state = 0;
  const walk = (block: Block, b?: Builder): void => {
    state = starts[block];
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      let need = needOf(fn.opcode(inst));
      if (need === Need.Leaves && hasOtherModes) need = Need.Nearest;
      if (need === Need.Sets) state = afterSetting(fn, inst, state);
      if (need > Need.TowardZero) continue;
      if (b) prepare(b.before(inst), inst, state, need);
      state = exactly(need);
    }
  };
  flowForward(fn, walk, (successor) => {
    const added = state & ~starts[successor];
    starts[successor] |= state;
    return added !== 0;
  });
  const b = new Builder(fn);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) walk(block, b);
}

function afterSetting(fn: MachineFunction, inst: Inst, state: number): number {
  const which = fn.imm(inst, describe(fn.opcode(inst)).slot[Role.Simm16]);
  if (HWREG.id.get(which) !== HardwareRegister.Mode) return state;
  const inField = (bits: number): number => ((bits << HWREG.offset.get(which)) >> FIELD_OFFSET) & 3;
  const changed = inField(-1 >>> (31 - HWREG.widthMinusOne.get(which))) * 0b101;
  const value = fn.isReg(inst, 0) ? 0b1111 : exactly(inField(fn.imm(inst, 0)));
  return (state & ~changed) | (value & changed);
}

/** Sets just the bits that may be wrong. */
function prepare(b: Builder, inst: Inst, state: number, mode: Need): void {
  const { fn } = b;
  const others = state & ~exactly(mode);
  const wrong = (others | (others >> 2)) & 3;
  if (wrong !== 0) {
    const low = wrong & 1 ? 0 : 1;
    const field = packHwreg(HardwareRegister.Mode, FIELD_OFFSET + low, wrong === 3 ? 2 : 1);
    b.begin(S_SETREG_IMM32)
      .imm((mode & wrong) >> low)
      .imm(field)
      .end();
  }
  if (!isTruncation(fn, inst)) return;
  if (fn.target.hasTrue16) b.begin(opcode("V_CVT_F16_F32_t16_e64")).from(inst, 0).imm(0).from(inst, 1).imm(0).imm(0);
  else b.begin(opcode("V_CVT_F16_F32_e32")).from(inst, 0).from(inst, 1);
  b.end();
  fn.erase(inst);
}
