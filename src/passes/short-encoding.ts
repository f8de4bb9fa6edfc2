/** Rewrites a vector instruction in its 32-bit encoding, which has no modifiers and takes a VGPR as its second source. */
import { Immediates, type InstructionInfo, Role } from "../isa/instruction-info.ts";
import type { Opcode } from "../isa/opcodes.ts";
import { classFiles } from "../isa/register-classes.ts";
import { File, fileOf, isVirtual } from "../isa/registers.ts";
import { commuted, Encoding, inEncoding } from "../isa/relations.ts";
import { describe } from "../isa/table.ts";
import { Builder } from "../mir/builder.ts";
import type { MachineFunction } from "../mir/function.ts";
import type { Inst } from "../mir/operands.ts";

function isVgpr(fn: MachineFunction, inst: Inst, index: number): boolean {
  if (!fn.isReg(inst, index)) return false;
  const reg = fn.reg(inst, index);
  return (isVirtual(reg) ? classFiles(fn.regClass(reg)) : fileOf(reg)) === File.Vector;
}

/** Whether it has no lane-mask operand, which would have to be VCC, and sets no field. */
function isPlain(fn: MachineFunction, inst: Inst, { operands }: InstructionInfo): boolean {
  return operands.every(
    ({ isLaneMask, immediates }, index) =>
      !isLaneMask && (immediates !== Immediates.Field || fn.imm(inst, index) === 0),
  );
}

/** Before GFX10 only the short encoding has room for a literal. Returns whether it replaced `inst`. */
export function shortenForLiteral(fn: MachineFunction, inst: Inst): boolean {
  const long = describe(fn.opcode(inst));
  const { slot } = long;
  const isSwapped = slot[Role.Src1] >= 0 && !isVgpr(fn, inst, slot[Role.Src1]);
  if (slot[Role.Src2] >= 0 || (isSwapped && !isVgpr(fn, inst, slot[Role.Src0])) || !isPlain(fn, inst, long))
    return false;
  const ordered: Opcode | undefined = isSwapped ? commuted(long.opcode, fn.target) : long.opcode;
  const short = ordered === undefined ? undefined : inEncoding(ordered, Encoding.Short, fn.target);
  if (short === undefined || short === long.opcode) return false;
  const b = new Builder(fn).before(inst).begin(short).flags(fn.flags(inst));
  for (const { role } of describe(short).operands) {
    b.from(inst, slot[isSwapped && role !== Role.Vdst ? Role.Src0 + Role.Src1 - role : role]);
  }
  b.end();
  fn.erase(inst);
  return true;
}
