/** Prints machine instructions as LLVM 19 does. */
import { isGlobal } from "../../ir/constants.ts";
import { AtomicOrdering } from "../../ir/instructions.ts";
import { LocalNames, printConstant, printName, printString, printTypedConstant } from "../../ir/print.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { Op, opcodeName } from "../../isa/opcodes.ts";
import { NO_CLASS } from "../../isa/register-classes.ts";
import { isPhysical, isVirtual, type Reg, type SubReg, WHOLE } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import { f32FromBits, f64FromBits, f64High, f64Low } from "../../support/floats.ts";
import { type MachineFunction, Property } from "../function.ts";
import { Access, type MemoryAccess } from "../memory.ts";
import { type Inst, InstFlag, Kind, NO_BLOCK, NO_INST, RegFlag } from "../operands.ts";
import { bitsOf, NO_TYPE, typeName } from "../types.ts";
import { summarizeBundle } from "./bundle-summary.ts";
import {
  ACCESS_FLAGS,
  BANKS,
  className,
  flagWords,
  INST_FLAGS,
  ORDERINGS,
  physicalName,
  predicateName,
  REG_FLAGS,
  RELOCATIONS,
  subRegName,
} from "./names.ts";

export class InstructionPrinter {
  private readonly isDefined: Uint8Array;
  private readonly showsTypes: boolean;
  /** By frame index: fixed objects and the others are numbered separately. */
  readonly stackIds: readonly number[];
  private localNames: LocalNames | undefined;

  /** An instruction that `standsAlone`, as in a diagnostic, shows every register's class and every tie. */
  constructor(
    private readonly fn: MachineFunction,
    private readonly standsAlone = false,
  ) {
    this.showsTypes = !fn.is(Property.Selected) || fn.is(Property.SelectionFailed);
    const counts = [0, 0];
    this.stackIds = fn.info.stackObjects.map(({ kind }) => counts[Number(kind === "argument")]++);
    this.isDefined = new Uint8Array(fn.regLimit);
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        for (let index = 0; index < fn.operandCount(inst); index++) {
          if (fn.isDef(inst, index) && isVirtual(fn.reg(inst, index))) this.isDefined[fn.reg(inst, index)] = 1;
        }
      }
    }
  }

  instruction(inst: Inst): string {
    const { fn } = this;
    const count = fn.operandCount(inst);
    const defCount = fn.defCount(inst);
    const showsTies = this.standsAlone || this.hasUnlistedTies(inst);
    const operands = Array.from({ length: count }, (_, index) =>
      this.operand(inst, index, index < defCount, showsTies, this.isFirstOfItsType(inst, index)),
    );
    if (fn.opcode(inst) === Op.BUNDLE && count === 0 && !fn.hasFlag(inst, InstFlag.Verbatim)) {
      for (const { reg, sub, flags } of summarizeBundle(fn, inst)) operands.push(this.register(reg, sub, flags, false));
    }
    if (fn.opcode(inst) === Op.INLINEASM && count > 1) commentInlineAsm(fn, inst, operands);

    let text = defCount > 0 ? `${operands.splice(0, defCount).join(", ")} = ` : "";
    text += flagWords(INST_FLAGS, fn.flags(inst)) + opcodeName(fn.opcode(inst));
    if (operands.length > 0) text += ` ${operands.join(", ")}`;
    for (let access = fn.memory(inst), lead = " :: "; access; access = access.next, lead = ", ") {
      text += lead + this.access(access);
    }
    return text;
  }

  operand(inst: Inst, index: number, isResult = true, showsTies = true, showsType = true): string {
    const { fn } = this;
    const value = fn.imm(inst, index);
    switch (fn.kind(inst, index)) {
      case Kind.Register: {
        const reg = value as Reg;
        let text = this.register(reg, fn.subReg(inst, index), fn.regFlags(inst, index), isResult);
        if (showsTies && fn.tiedTo(inst, index) >= 0) text += `(tied-def ${fn.tiedTo(inst, index)})`;
        const isTyped = showsType && this.showsTypes && isVirtual(reg) && fn.type(reg) !== NO_TYPE;
        return isTyped ? `${text}(${typeName(fn.type(reg))})` : text;
      }
      case Kind.Immediate:
        if (isSubRegIndex(fn.opcode(inst), index)) return `%subreg.${subRegName(value as SubReg)}`;
        return integerText(value, fn.high(inst, index));
      case Kind.Block:
        return `%bb.${value}`;
      case Kind.FrameIndex:
        return this.stackObject(value);
      case Kind.IntConstant: {
        const bits = bitsOf(fn.type(fn.reg(inst, 0)));
        return `i${bits} ${bits === 1 ? (value & 1) === 1 : integerText(value, fn.high(inst, index))}`;
      }
      case Kind.FloatConstant:
        return floatText(bitsOf(fn.type(fn.reg(inst, 0))), value, fn.high(inst, index));
      case Kind.Predicate:
        return predicateName(value);
      case Kind.Global:
      case Kind.Symbol: {
        const name = fn.nameOperand(inst, index);
        const relocation = RELOCATIONS[fn.relocation(inst, index)];
        const symbol =
          fn.kind(inst, index) === Kind.Symbol
            ? `&${printName(name)}`
            : `@${/^\d+$/.test(name) ? name : printName(name)}`;
        return `${relocation && `target-flags(${relocation}) `}${symbol}${offsetText(fn.high(inst, index))}`;
      }
      case Kind.Intrinsic:
        return `intrinsic(@${fn.nameOperand(inst, index)})`;
      default:
        return fn.nameOperand(inst, index);
    }
  }

  /** What follows the colon in `%0:vgpr_32`. */
  classOrBank(reg: Reg): string {
    const regClass = this.fn.regClass(reg);
    return regClass === NO_CLASS ? BANKS[this.fn.bank(reg)] : className(regClass).toLowerCase();
  }

  private register(reg: Reg, sub: SubReg, flags: RegFlag, isResult: boolean): string {
    let text = "";
    if (flags & RegFlag.Implicit) text = flags & RegFlag.Def ? "implicit-def " : "implicit ";
    else if (flags & RegFlag.Def && !isResult) text = "def ";
    text += flagWords(REG_FLAGS, isPhysical(reg) ? flags : flags & ~RegFlag.Renamable);
    if (!isVirtual(reg)) return `${text}$${physicalName(reg)}${sub === WHOLE ? "" : `_${subRegName(sub)}`}`;
    text += `%${this.fn.info.registerNames.get(reg) ?? reg - 1}${sub === WHOLE ? "" : `.${subRegName(sub)}`}`;
    return isResult || this.standsAlone || !this.isDefined[reg] ? `${text}:${this.classOrBank(reg)}` : text;
  }

  /** Of the operands that must share a type, only the first shows it. */
  private isFirstOfItsType(inst: Inst, index: number): boolean {
    const { fn } = this;
    if (!this.showsTypes || fn.opcode(inst) === Op.REG_SEQUENCE || fn.isPhi(inst)) return true;
    const { operands, traits } = describe(fn.opcode(inst));
    const typeIndex = traits & Trait.Variadic ? -1 : (operands[index]?.typeIndex ?? -1);
    return typeIndex < 0 || operands.findIndex((operand) => operand.typeIndex === typeIndex) === index;
  }

  /** Whether the ties differ from the table's. Inline assembly's count, though its flag words repeat them. */
  private hasUnlistedTies(inst: Inst): boolean {
    const { fn } = this;
    const { operands } = describe(fn.opcode(inst));
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (fn.isUse(inst, index) && fn.tiedTo(inst, index) !== (operands[index]?.tiedTo ?? -1)) return true;
    }
    return false;
  }

  private stackObject(frameIndex: number): string {
    const object = this.fn.info.stackObjects[frameIndex];
    const id = this.stackIds[frameIndex] ?? frameIndex;
    if (object?.kind === "argument") return `%fixed-stack.${id}`;
    return `%stack.${id}${object?.name && /^[-\w.$]+$/.test(object.name) ? `.${object.name}` : ""}`;
  }

  private access(access: MemoryAccess): string {
    let text = `(${flagWords(ACCESS_FLAGS, access.flags)}`;
    if (access.scope) text += `syncscope(${printString(access.scope)}) `;
    for (const ordering of [access.ordering, access.failureOrdering]) {
      if (ordering !== AtomicOrdering.NotAtomic) text += `${ORDERINGS[ordering]} `;
    }
    text += access.type === NO_TYPE ? "unknown-size" : `(${typeName(access.type)})`;
    const pointer = this.pointer(access) ?? (access.offset !== 0 && "unknown-address");
    const preposition = access.is(Access.Store) ? (access.is(Access.Load) ? "on" : "into") : "from";
    if (pointer) text += ` ${preposition} ${pointer}${offsetText(access.offset)}`;
    if (access.align !== access.bytes) text += `, align ${access.align}`;
    if (access.align !== access.baseAlign) text += `, basealign ${access.baseAlign}`;
    return `${text}${access.annotations}${access.addressSpace ? `, addrspace ${access.addressSpace}` : ""})`;
  }

  private pointer({ pointer }: MemoryAccess): string | undefined {
    const { body } = this.fn.info.ir;
    if (typeof pointer === "string") return pointer;
    if (pointer === undefined || !body) return undefined;
    const constant = body.constant(pointer);
    if (constant) return isGlobal(constant) ? printConstant(constant) : `\`${printTypedConstant(constant)}\``;
    this.localNames ??= new LocalNames(body);
    return `%ir.${this.localNames.value(pointer)}`;
  }
}

function isSubRegIndex(opcode: number, index: number): boolean {
  return opcode === Op.REG_SEQUENCE ? index > 0 && index % 2 === 0 : opcode === Op.INSERT_SUBREG && index === 3;
}

function integerText(low: number, high: number): string {
  return String(high === low >> 31 ? low : (BigInt(high) << 32n) | BigInt(low >>> 0));
}

const offsetText = (offset: number): string => (offset === 0 ? "" : offset < 0 ? ` - ${-offset}` : ` + ${offset}`);

const hex = (word: number, digits: number): string => (word >>> 0).toString(16).toUpperCase().padStart(digits, "0");

/** In decimal where seven digits give the value exactly, and otherwise as the bits of a double. */
function floatText(bits: number, low: number, high: number): string {
  if (bits === 16) return `half 0xH${hex(low & 0xffff, 4)}`;
  const type = bits === 32 ? "float" : "double";
  const value = bits === 32 ? f32FromBits(low) : f64FromBits(low, high);
  if (Number.isFinite(value) && Number(value.toExponential(5)) === value) {
    const [digits, exponent] = value.toExponential(5).split(/(?<=e.)/);
    return `${type} ${Object.is(value, -0) ? "-" : ""}${digits.replace("e", "0e")}${exponent.padStart(2, "0")}`;
  }
  let words = [high, low];
  // Widening a NaN by arithmetic would lose its payload.
  if (bits === 32) words = Number.isNaN(value) ? [(low >> 3) | 0x7ff00000, low << 29] : [f64High(value), f64Low(value)];
  return `${type} 0x${(hex(words[0], 8) + hex(words[1], 8)).replace(/^0+/, "")}`;
}

const INLINE_ASM_PROPERTIES = ["sideeffect", "alignstack", "", "mayload", "maystore", "isconvergent"];
const INLINE_ASM_GROUPS = ["", "reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "func"];

/** Spells out the word of properties, and the word that leads each group of operands. */
function commentInlineAsm(fn: MachineFunction, inst: Inst, operands: string[]): void {
  const properties = [0, 3, 4, 5, 1].filter((bit) => fn.imm(inst, 1) & (1 << bit));
  operands[1] += ` /* ${properties.map((bit) => `${INLINE_ASM_PROPERTIES[bit]} `).join("")}attdialect */`;
  for (let index = 2; index < operands.length && fn.kind(inst, index) === Kind.Immediate; ) {
    const word = fn.imm(inst, index);
    operands[index] += ` /* ${INLINE_ASM_GROUPS[word & 7]}${word < 0 ? ` tiedto:$${(word >> 16) & 0x7fff}` : ""} */`;
    index += 1 + ((word & 0xffff) >> 3);
  }
}
