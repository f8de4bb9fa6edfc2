/**
 * Gives each instruction its shortest encoding: without the second word, or without a literal.
 *
 * Needs: physical registers, with unread results marked dead.
 */
import { isInlineConstant } from "../../isa/constants.ts";
import { Format, type InstructionInfo, Role, Trait, ValueType } from "../../isa/instruction-info.ts";
import { type Opcode, opcode, opcodeName } from "../../isa/opcodes.ts";
import { NULL, NULL64 } from "../../isa/registers.ts";
import { commuted, ifAvailable, memoizedByTarget } from "../../isa/relations.ts";
import { findOpcode } from "../../isa/table.ts";
import type { Target } from "../../isa/target.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { S_MOV_B32, V_MOV_B32 } from "../../mir/moves.ts";
import { type Inst, InstFlag, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { isLiteral, shortenVector, shortFormsOn } from "../short-encoding.ts";

const S_MOVK = opcode("S_MOVK_I32");
const S_BREV = opcode("S_BREV_B32");
const V_BFREV = opcode("V_BFREV_B32_e32");
const V_NOT = opcode("V_NOT_B32_e32");

type Shrinker = (fn: MachineFunction, inst: Inst) => void;

export function shrinkInstructions(fn: MachineFunction): void {
  const shrinkerOf = shrinkersOn(fn.target);
  // A plain move may still become half of a pair.
  const kept = issuesInPairs(fn) && !fn.options.globalIsel ? V_MOV_B32 : undefined;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const op = fn.opcode(inst);
      const shrink = shrinkerOf(op);
      // A bundle's length may be part of an address.
      if (shrink && op !== kept && !fn.hasFlag(inst, InstFlag.Bundled)) shrink(fn, inst);
    }
  }
}

export const issuesInPairs = ({ target, options }: MachineFunction): boolean =>
  target.hasDualIssue && target.waveSize === 32 && options.dualIssue;

const shrinkersOn = memoizedByTarget((info: InstructionInfo, target: Target): Shrinker | undefined => {
  const { opcode: op, name, format } = info;
  if (op === S_MOV_B32 || op === V_MOV_B32) return shrinkMove;
  if (format === Format.Vop3) return vectorShrinker(info, target);
  if (/^S_CMP_\w+_[IU]32$/.test(name)) return compareShrinker(info, target);
  if (/^S_(ADD|MUL)_I32$/.test(name)) return updateShrinker(opcode(name.replace("_I32", "K_I32")));
  // The bits stay the same, but LLVM's verifier takes the field for signed.
  if (name.startsWith("S_SETREG")) return (fn, inst) => fn.setImm(inst, 1, (fn.imm(inst, 1) << 16) >> 16);
  if (name === "S_AND_B32") return logicShrinker(opcode("S_ANDN2_B32"), opcode("S_BITSET0_B32"), -1);
  if (name === "S_OR_B32") return logicShrinker(opcode("S_ORN2_B32"), opcode("S_BITSET1_B32"), 0);
  return name === "S_XOR_B32" ? logicShrinker(opcode("S_XNOR_B32"), undefined, 0) : undefined;
});

function vectorShrinker({ opcode: op, slot, traits }: InstructionInfo, target: Target): Shrinker | undefined {
  const forms = shortFormsOn(target)(op);
  const hasCarry = target.discardsCarries && slot[Role.Sdst] === 1 && !(traits & Trait.Dpp);
  if (forms.length === 0 && !hasCarry) return undefined;
  return (fn, inst) => {
    if (shortenVector(fn, inst, forms) || !hasCarry || !(fn.regFlags(inst, 1) & RegFlag.Dead)) return;
    fn.setReg(inst, 1, target.waveSize === 32 ? NULL : NULL64);
  };
}

const isSigned16 = (value: number): boolean => value === (value << 16) >> 16;
const isInline = (fn: MachineFunction, value: number): boolean => isInlineConstant(ValueType.I32, value, 0, fn.target);

function change(fn: MachineFunction, inst: Inst, op: Opcode, index: number, value: number): void {
  fn.setOpcode(inst, op);
  fn.setImm(inst, index, value);
}

function reverseBits(value: number): number {
  let reversed = 0;
  for (let rest = value; rest !== 0; rest &= rest - 1) reversed |= 1 << Math.clz32(rest & -rest);
  return reversed;
}

export function shrinkMove(fn: MachineFunction, inst: Inst): void {
  if (!isLiteral(fn, inst, 1)) return;
  const value = fn.imm(inst, 1);
  const isScalar = fn.opcode(inst) === S_MOV_B32;
  if (isScalar && isSigned16(value)) change(fn, inst, S_MOVK, 1, value);
  // `s_not` would set SCC.
  else if (!isScalar && isInline(fn, ~value)) change(fn, inst, V_NOT, 1, ~value);
  else if (isInline(fn, reverseBits(value))) change(fn, inst, isScalar ? S_BREV : V_BFREV, 1, reverseBits(value));
}

/** Which of the sources at `first` and after it is a literal while the other is a register, or -1. */
function literalBesideRegister(fn: MachineFunction, inst: Inst, first: number): number {
  if (fn.isReg(inst, first)) return isLiteral(fn, inst, first + 1) ? first + 1 : -1;
  return fn.isReg(inst, first + 1) && isLiteral(fn, inst, first) ? first : -1;
}

function compareShrinker({ opcode: op, name }: InstructionInfo, target: Target): Shrinker | undefined {
  const withConstant = (compare: string, sign: string): Opcode | undefined => {
    const anySign = /_(EQ|LG)_/.test(compare) ? compare.replace(/.32$/, `${sign}32`) : compare;
    return anySign.endsWith(`${sign}32`) ? ifAvailable(findOpcode(anySign.replace("CMP", "CMPK")), target) : undefined;
  };
  // By where the literal is.
  const compares = [opcodeName(commuted(op, target) ?? op), name];
  const [signed, unsigned] = ["I", "U"].map((sign) => compares.map((compare) => withConstant(compare, sign)));
  return (fn, inst) => {
    const index = literalBesideRegister(fn, inst, 0);
    if (index < 0) return;
    const value = fn.imm(inst, index);
    const short = (value >>> 16 === 0 ? unsigned[index] : undefined) ?? (isSigned16(value) ? signed[index] : undefined);
    if (short === undefined) return;
    if (index === 0) fn.swapOperands(inst, 0, 1);
    fn.setOpcode(inst, short);
  };
}

function updateShrinker(short: Opcode): Shrinker {
  return (fn, inst) => {
    const index = literalBesideRegister(fn, inst, 1);
    if (index < 0 || !isSigned16(fn.imm(inst, index)) || fn.reg(inst, 3 - index) !== fn.reg(inst, 0)) return;
    if (index === 1) fn.swapOperands(inst, 1, 2);
    fn.setOpcode(inst, short);
    fn.tie(inst, 1, 0);
  };
}

/** `negated` takes the literal's complement. `bitSetter` serves where it is one bit away from `identity`. */
function logicShrinker(negated: Opcode, bitSetter: Opcode | undefined, identity: number): Shrinker {
  return (fn, inst) => {
    const index = literalBesideRegister(fn, inst, 1);
    if (index < 0) return;
    const value = fn.imm(inst, index);
    const bits = value ^ identity;
    const result = fn.reg(inst, 0);
    if (bitSetter !== undefined && (bits & (bits - 1)) === 0) {
      if (fn.reg(inst, 3 - index) !== result || !(fn.regFlags(inst, 3) & RegFlag.Dead)) return;
      const b = new Builder(fn).before(inst).begin(bitSetter);
      b.from(inst, 0)
        .imm(31 - Math.clz32(bits))
        .from(inst, 3 - index)
        .end();
      fn.erase(inst);
    } else if (isInline(fn, ~value)) {
      if (index === 1) fn.swapOperands(inst, 1, 2);
      change(fn, inst, negated, 2, ~value);
    }
  };
}
