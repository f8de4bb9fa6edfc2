/**
 * Puts constants and scalar registers straight into the operands that can take them, and looks through copies.
 *
 * Needs: selected instructions in SSA form.
 * Guarantees: every instruction obeys the limits on literals and on the constant bus. A constant that needs a
 * register is set just before its first user in each block, once for each bank.
 *
 * An ALU instruction first takes everything that its operands would each accept. If the processor refuses the
 * combination, sources go back to registers, one at a time.
 */

import { fitsLiteral, isInlineConstant } from "../../isa/constants.ts";
import {
  Format,
  Immediates,
  type InstructionInfo,
  type OperandInfo,
  Role,
  Trait,
  ValueType,
} from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { areOperandsLegal } from "../../isa/operand-rules.ts";
import {
  classAlignment,
  classDwords,
  classFiles,
  commonClass,
  isSubclass,
  NO_CLASS,
  partClass,
  type RegClass,
  scalarClass,
  vectorClass,
} from "../../isa/register-classes.ts";
import {
  composeSubRegs,
  dwordsOf,
  File,
  fileOf,
  isVirtual,
  type Reg,
  SCC,
  type SubReg,
  subDwords,
  subOffset,
  subReg,
  WHOLE,
} from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import { Builder } from "../../mir/builder.ts";
import { removeDeadCode } from "../../mir/dead-code.ts";
import { type MachineFunction, Property } from "../../mir/function.ts";
import { constantMoveOpcode, isMoveOpcode } from "../../mir/moves.ts";
import { MirOperandView } from "../../mir/operand-view.ts";
import { type Inst, Kind, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { definedBy } from "../../mir/queries.ts";
import { shortenVector, shortFormsOn } from "../short-encoding.ts";
import { foldClamp } from "./clamps.ts";

export function foldOperands(fn: MachineFunction): void {
  const folder = new Folder(fn);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    folder.startBlock();
    for (let inst = fn.firstNonPhi(block); inst !== NO_INST; inst = fn.next(inst)) folder.fold(inst);
  }
  removeDeadCode(fn);
  fn.properties &= ~Property.LooseSources;
}

class Folder {
  private readonly b: Builder;
  private readonly view: MirOperandView;
  /** The block's 32-bit constants in scalar registers, then in vector registers. */
  private readonly constants = [new Map<number, Reg>(), new Map<number, Reg>()];
  /** Its 64-bit constants, and its vector copies of scalar registers. */
  private readonly others = new Map<string | number, Reg>();

  // What `trace` found: a constant, or a part of a register.
  private isConstant = false;
  private low = 0;
  private high = 0;
  private reg = 0 as Reg;
  private sub: SubReg = WHOLE;

  constructor(private readonly fn: MachineFunction) {
    this.b = new Builder(fn);
    this.view = new MirOperandView(fn);
  }

  startBlock(): void {
    for (const map of this.constants) if (map.size > 0) map.clear();
    if (this.others.size > 0) this.others.clear();
  }

  fold(inst: Inst): void {
    const { fn } = this;
    const info = describe(fn.opcode(inst));
    const count =
      info.traits & (Trait.Valu | Trait.Salu) && info.format !== Format.Pseudo
        ? info.operands.length
        : fn.operandCount(inst);
    // The order in which constants are set follows LLVM's two selectors.
    const isForward = fn.options.globalIsel;
    let scalars = 0;
    for (let step = 0; step < count; step++) {
      const index = isForward ? step : count - 1 - step;
      const reg = fn.reg(inst, index);
      if (!isVirtual(reg) || !fn.isUse(inst, index)) continue;
      const source = fn.opcode(fn.definition(reg));
      if (source === Op.COPY || source === Op.REG_SEQUENCE || isMoveOpcode(source))
        scalars += this.foldOperand(inst, index, info);
      else if (classFiles(fn.regClass(reg)) === File.Scalar) scalars++;
    }
    if (scalars > 0 && info.traits & (Trait.Valu | Trait.Salu)) this.fit(inst, info);
    if (!isForward && info.traits & Trait.Valu && fn.blockOf(inst) !== NO_BLOCK) foldClamp(fn, inst, info);
  }

  /** Returns 1 if the operand is now a scalar register or a literal. */
  private foldOperand(inst: Inst, index: number, info: InstructionInfo): number {
    const { fn } = this;
    const operand: OperandInfo | undefined = info.operands[index];
    const current = partClass(fn.regClass(fn.reg(inst, index)), fn.subReg(inst, index));
    const isCopy = info.opcode === Op.COPY;
    const isAlu = (info.traits & (Trait.Valu | Trait.Salu)) !== 0;
    const files =
      operand && operand.regClass !== NO_CLASS && isAlu ? classFiles(operand.regClass) : classFiles(current);
    if (fn.regFlags(inst, index) & RegFlag.Undef) return 0;
    this.trace(
      fn.reg(inst, index),
      fn.subReg(inst, index),
      files,
      current,
      isAlu || isCopy || info.opcode === Op.REG_SEQUENCE,
    );

    if (!this.isConstant) {
      if (info.traits & (Trait.MayLoad | Trait.MayStore) && fn.tiedTo(inst, index) < 0) this.shareCopy(inst, files);
      if (this.reg !== fn.reg(inst, index))
        fn.replaceWithReg(inst, index, this.reg, this.sub, fn.regFlags(inst, index));
      return classFiles(fn.regClass(this.reg)) === File.Scalar ? 1 : 0;
    }
    if (isCopy) return this.foldIntoCopy(inst);
    // The table gives the sources of mixed precision as halves, whatever their modifiers say.
    const isMixed = info.format === Format.Vop3p && operand?.type === ValueType.F16;
    if (operand && fn.tiedTo(inst, index) < 0 && !isMixed && this.accepts(operand)) {
      this.setImmediate(inst, index, operand.type);
      return isInlineConstant(operand.type, this.low, this.high, fn.target) ? 0 : 1;
    }
    const isLane = info.opcode === Op.REG_SEQUENCE;
    const home = isLane ? this.laneFile(inst) : classFiles(current);
    const reg = this.constantIn(inst, home, classDwords(current));
    fn.replaceWithReg(inst, index, reg, WHOLE, fn.regFlags(inst, index));
    if (!isLane) fn.setRegClass(reg, commonClass(fn.regClass(reg), current) || fn.regClass(reg));
    return home === File.Scalar ? 1 : 0;
  }

  /**
   * Follows copies to a constant, or else to the earliest register in one of `files` that can stand for the operand.
   * Memory instructions do not look into tuples, since a tuple may be there only to align its lane.
   */
  private trace(reg: Reg, sub: SubReg, files: File, current: RegClass, entersTuples: boolean): void {
    const { fn } = this;
    const dwords = classDwords(current);
    this.reg = reg;
    this.sub = sub;
    this.isConstant = false;
    for (let source = reg, part = sub; ; ) {
      const def = fn.definition(source);
      const opcode = fn.opcode(def);
      let from = 1;
      if (opcode === Op.COPY) {
        part = composeSubRegs(fn.subReg(def, 1), part);
      } else if (opcode === Op.REG_SEQUENCE && part !== WHOLE && entersTuples) {
        from = pieceHolding(fn, def, part);
        if (from < 0) return;
        const piece = fn.imm(def, from + 1) as SubReg;
        part = composeSubRegs(
          fn.subReg(def, from),
          piece === part ? WHOLE : subReg(subOffset(part) - subOffset(piece), dwords),
        );
      } else {
        this.traceConstant(def, part, dwords);
        return;
      }
      source = fn.reg(def, from);
      if (!isVirtual(source)) return;
      if (this.canStandIn(source, part, files, current)) {
        this.reg = source;
        this.sub = part;
      }
    }
  }

  /** Accesses through one scalar pointer need only one vector copy of it. */
  private shareCopy(user: Inst, files: File): void {
    const { fn } = this;
    const copy = definedBy(fn, this.reg, Op.COPY);
    if (copy === NO_INST || this.sub !== WHOLE || files !== File.Vector || fn.blockOf(copy) !== fn.blockOf(user))
      return;
    const source = fn.reg(copy, 1);
    if (!isVirtual(source) || classFiles(fn.regClass(source)) !== File.Scalar) return;
    this.reg = this.vectorCopy(user, source, fn.subReg(copy, 1), classDwords(fn.regClass(this.reg)));
  }

  private traceConstant(def: Inst, part: SubReg, dwords: number): void {
    const { fn } = this;
    if (!isMoveOpcode(fn.opcode(def)) || fn.kind(def, 1) !== Kind.Immediate) return;
    this.isConstant = true;
    this.low = subOffset(part) === 0 ? fn.imm(def, 1) : fn.high(def, 1);
    this.high = dwords === 1 ? this.low >> 31 : fn.high(def, 1);
  }

  /** Narrows `source`'s class if that lets it take the place of a register of class `current`. */
  private canStandIn(source: Reg, part: SubReg, files: File, current: RegClass): boolean {
    const { fn } = this;
    const whole = fn.regClass(source);
    const offered = partClass(whole, part);
    if (!(classFiles(whole) & files) || classDwords(offered) !== classDwords(current)) return false;
    if (classFiles(whole) !== classFiles(current)) return subOffset(part) % classAlignment(offered) === 0;
    if (part !== WHOLE) return subOffset(part) % classAlignment(current) === 0 && isSubclass(offered, current);
    fn.setRegClass(source, commonClass(whole, current));
    return true;
  }

  private accepts({ immediates, type }: OperandInfo): boolean {
    if (immediates !== Immediates.Inline && immediates !== Immediates.Literal) return false;
    // One constant stands for both halves of a pair of words only with other modifiers.
    if (type === ValueType.V2F32 || type === ValueType.V2I32) return this.low === 0 && this.high === 0;
    if (isInlineConstant(type, this.low, this.high, this.fn.target)) return true;
    return immediates === Immediates.Literal && fitsLiteral(type, this.low, this.high);
  }

  private setImmediate(inst: Inst, index: number, type: ValueType): void {
    const isHalf = type === ValueType.I16 || type === ValueType.F16 || type === ValueType.Bf16;
    if (isHalf) this.fn.setImm(inst, index, (this.low << 16) >> 16);
    else this.fn.setImm(inst, index, this.low, this.high);
  }

  /** A copy of a constant is a move of it. */
  private foldIntoCopy(copy: Inst): number {
    const { fn } = this;
    const to = fn.reg(copy, 0);
    const regClass = isVirtual(to) ? fn.regClass(to) : classOfPhysical(to);
    if (classFiles(regClass) > File.Vector || regClass === NO_CLASS) return 0;
    this.b
      .before(copy)
      .begin(constantMoveOpcode(regClass, this.low, this.high, fn.target))
      .def(to)
      .imm(this.low, this.high)
      .end();
    fn.erase(copy);
    return 0;
  }

  /**
   * The file in which a tuple takes a constant lane: its own. As in LLVM's default selector, though, a constant that
   * the tuple's user also takes as a scalar offset is set once, in a scalar register.
   */
  private laneFile(tuple: Inst): File {
    const { fn } = this;
    const result = fn.reg(tuple, 0);
    const { low, high } = this;
    let file = classFiles(fn.regClass(result)) === File.Scalar ? File.Scalar : File.Vector;
    if (fn.options.globalIsel || !fn.hasOneUse(result)) return file;
    const user = fn.user(fn.firstUse(result));
    const { slot } = describe(fn.opcode(user));
    const offset = slot[Role.Soffset];
    const isAddress = fn.useIndex(fn.firstUse(result)) === slot[Role.Vaddr];
    if (offset >= 0 && isAddress && fn.isReg(user, offset) && isVirtual(fn.reg(user, offset))) {
      this.trace(fn.reg(user, offset), fn.subReg(user, offset), File.Scalar, scalarClass(1), false);
      if (this.isConstant && this.low === low) file = File.Scalar;
      this.low = low;
      this.high = high;
    }
    return file;
  }

  /** A register of `file` that holds the traced constant by the time of `user`. */
  private constantIn(user: Inst, file: File, dwords: number): Reg {
    const { fn, low, high } = this;
    const known = dwords === 1 && file <= File.Vector ? this.constants[file - 1] : this.others;
    const key = known === this.others ? `${file} ${dwords} ${low} ${high}` : low;
    let reg = known.get(key as number);
    if (reg === undefined) {
      const regClass =
        file === File.Scalar ? scalarClass(dwords) : vectorClass(dwords, fn.target.needsAlignedVgprs, file);
      reg = fn.newRegOfClass(regClass);
      if (file > File.Vector) this.b.before(user).copy(reg, this.constantIn(user, File.Vector, dwords));
      else
        this.b
          .before(user)
          .begin(constantMoveOpcode(regClass, low, high, fn.target))
          .def(reg)
          .imm(low, high)
          .end();
      known.set(key as number, reg);
    }
    return reg;
  }

  /** Moves literals to scalar registers, and then scalar sources to vector registers, until the instruction is legal. */
  private fit(inst: Inst, info: InstructionInfo): void {
    const { fn } = this;
    const view = this.view.of(inst);
    if (areOperandsLegal(view, info, fn.target)) return;
    // Before GFX10 only the short encodings have room for a literal.
    if (!fn.target.hasVop3Literal && shortenVector(fn, inst, shortFormsOn(fn.target)(info.opcode))) return;
    const { operands } = info;
    for (const file of [File.Scalar, File.Vector]) {
      for (let index = operands.length - 1; index >= info.defCount; index--) {
        if (this.demote(inst, index, operands[index], file) && areOperandsLegal(view, info, fn.target)) return;
      }
    }
    throw new Error(`no choice of registers makes ${info.name} legal`);
  }

  /** Moves a literal or a scalar register to a register of `file`, if the operand takes one. */
  private demote(inst: Inst, index: number, { regClass, type }: OperandInfo, file: File): boolean {
    const { fn } = this;
    if (!(classFiles(regClass) & file)) return false;
    if (fn.kind(inst, index) === Kind.Immediate) {
      this.low = fn.imm(inst, index);
      this.high = fn.high(inst, index);
      if (isInlineConstant(type, this.low, this.high, fn.target)) return false;
      fn.replaceWithReg(inst, index, this.constantIn(inst, file, classDwords(regClass)));
      return true;
    }
    const source = fn.reg(inst, index);
    if (file !== File.Vector || !isVirtual(source) || classFiles(fn.regClass(source)) !== File.Scalar) return false;
    fn.replaceWithReg(inst, index, this.vectorCopy(inst, source, fn.subReg(inst, index), classDwords(regClass)));
    return true;
  }

  private vectorCopy(user: Inst, source: Reg, sub: SubReg, dwords: number): Reg {
    const { fn } = this;
    this.isConstant = false;
    this.traceConstant(fn.definition(source), sub, dwords);
    if (this.isConstant) return this.constantIn(user, File.Vector, dwords);
    const key = source * 2048 + sub;
    let copy = this.others.get(key);
    if (copy === undefined) {
      copy = fn.newRegOfClass(vectorClass(dwords, fn.target.needsAlignedVgprs));
      this.b.before(user).copy(copy, source, sub);
      this.others.set(key, copy);
    }
    return copy;
  }
}

/** The operand of a `REG_SEQUENCE` that supplies all of `part`, or -1. */
function pieceHolding(fn: MachineFunction, tuple: Inst, part: SubReg): number {
  for (let index = 1; index < fn.operandCount(tuple); index += 2) {
    const piece = fn.imm(tuple, index + 1) as SubReg;
    const start = subOffset(part) - subOffset(piece);
    if (start >= 0 && start + subDwords(part) <= subDwords(piece)) return index;
  }
  return -1;
}

/** `NO_CLASS` for SCC, which no move sets. */
function classOfPhysical(reg: Reg): RegClass {
  if (reg === SCC) return NO_CLASS;
  return fileOf(reg) === File.Scalar ? scalarClass(dwordsOf(reg)) : vectorClass(dwordsOf(reg), false, fileOf(reg));
}
