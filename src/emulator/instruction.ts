/** A decoded instruction, with the questions that its meaning asks about it. */
import { type InstructionInfo, Role } from "../isa/instruction-info.ts";
import { dwordsOf, EXEC, firstUnit, NO_REG, type Reg, Unit, VCC } from "../isa/registers.ts";
import { describe } from "../isa/table.ts";
import type { Target } from "../isa/target.ts";
import type { McInstruction } from "../mc/instruction.ts";
import type { Queue } from "./counters.ts";
import { fault } from "./fault.ts";
import type { Wave } from "./wave.ts";

/** The bits of a source's modifier operand. */
export enum Modifier {
  Neg = 1,
  Sext = Neg,
  Abs = 2,
  NegHigh = Abs,
  OpSel = 4,
  OpSelHigh = 8,
  /** In the first source's modifiers, outside packed instructions. */
  DstOpSel = OpSelHigh,
}

/** Carries out one instruction. The program counter already points at the next. */
export type Execute = (wave: Wave) => void;

/** Gives an instruction its meaning. */
export type Binder = (inst: Instruction) => Execute;

export function unitsOf(reg: Reg): number[] {
  const units: number[] = [];
  if (firstUnit(reg) !== Unit.Null) for (let i = 0; i < dwordsOf(reg); i++) units.push(firstUnit(reg) + i);
  return units;
}

export class Instruction {
  readonly info: InstructionInfo;
  readonly operation: string;
  readonly resultCount: number;
  /** The register units that it reads and writes. A meaning corrects these where the operands say too much. */
  reads: number[] = [];
  writes: number[] = [];
  /** Where its results come back in order with others of their kind. */
  queue: Queue | undefined;
  /** It waits for `expcnt` to fall to this before it starts. */
  exportWait: number | undefined = undefined;

  constructor(
    readonly operands: McInstruction,
    readonly target: Target,
    readonly address: number,
    readonly size: number,
  ) {
    this.info = describe(operands.opcode);
    this.operation = this.info.operation;
    // The table lists the destination of a relative move as an input, since it only names the first candidate.
    this.resultCount = /_MOVRELS?D/.test(this.operation) ? 1 : this.info.defCount;
    for (let i = 0; i < operands.count; i++) {
      // A load of half a register merges it as it lands.
      if (this.info.row.access && this.info.operands[i].role === Role.Old) continue;
      (i < this.resultCount ? this.writes : this.reads).push(...unitsOf(operands.register(i)));
    }
    for (const reg of this.info.implicitUses) this.reads.push(...unitsOf(this.forWaveSize(reg)));
    for (const reg of this.info.implicitDefs) this.writes.push(...unitsOf(this.forWaveSize(reg)));
  }

  private forWaveSize(reg: Reg): Reg {
    return reg === VCC ? this.target.vcc : reg === EXEC ? this.target.exec : reg;
  }

  has(role: Role): boolean {
    return this.info.slot[role] >= 0;
  }

  /** An immediate operand, or zero if the instruction has no such operand. */
  field(role: Role): number {
    return this.has(role) ? this.operands.low(this.info.slot[role]) : 0;
  }

  register(role: Role): Reg {
    return this.has(role) ? this.operands.register(this.info.slot[role]) : NO_REG;
  }

  /** The first unit of a register operand. */
  unit(role: Role): number {
    return firstUnit(this.register(role));
  }

  /** The first unit of the register at an operand index. */
  unitAt(index: number): number {
    return firstUnit(this.operands.register(index));
  }

  /** Reads a word of the scalar register or the constant at an operand index. An absent operand is zero. */
  scalarAt(index: number, word = 0): (wave: Wave) => number {
    if (index < 0) return () => 0;
    if (this.operands.isImmediate(index)) {
      const value = word === 0 ? this.operands.low(index) : this.operands.high(index);
      return () => value;
    }
    const unit = this.unitAt(index);
    if (unit === Unit.Vccz) return (wave) => Number(word === 0 && wave.isMaskZero(Unit.VccLo));
    if (unit === Unit.Execz) return (wave) => Number(word === 0 && wave.isMaskZero(Unit.ExecLo));
    if (unit === Unit.SrcScc) return (wave) => (word === 0 ? wave.scalars[Unit.Scc] : 0);
    if (unit === Unit.LdsDirect || unit >= Unit.Vgpr0) this.unsupported("this operand");
    return (wave) => wave.scalars[unit + word];
  }

  scalar(role: Role, word = 0): (wave: Wave) => number {
    return this.scalarAt(this.info.slot[role], word);
  }

  /** The modifier bits of the three sources. */
  modifiers(): number[] {
    return [this.field(Role.Src0Modifiers), this.field(Role.Src1Modifiers), this.field(Role.Src2Modifiers)];
  }

  unsupported(what = "this instruction"): never {
    return fault(`the emulator does not support ${what}`);
  }
}
