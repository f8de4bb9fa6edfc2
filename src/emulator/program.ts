/** The code of a run. Each instruction is decoded and given its meaning once, when a wave first reaches it. */
import { Format, Role, Trait } from "../isa/instruction-info.ts";
import { dwordsOf, firstUnit, physical, Unit } from "../isa/registers.ts";
import { InstructionDecoder } from "../mc/decoder.ts";
import { McInstruction, McKind } from "../mc/instruction.ts";
import { InstructionPrinter } from "../mc/printer.ts";
import type { LoadedObject } from "../object/code-object.ts";
import { SectionFlag, SymbolType, viewOf } from "../object/elf.ts";
import { field } from "./alu/bits.ts";
import { bindDual } from "./alu/dual.ts";
import { bindAlu } from "./alu/evaluate.ts";
import { controlBinders } from "./control.ts";
import { crossLaneBinders } from "./cross-lane.ts";
import { fault, hex } from "./fault.ts";
import { type Binder, type Execute, Instruction } from "./instruction.ts";
import type { Machine, Statistics } from "./machine.ts";
import { bindMatrix } from "./matrix.ts";
import { bindScalarMemory } from "./memory/scalar.ts";
import { bindVectorMemory } from "./memory/vector.ts";
import { Mode, type Wave } from "./wave.ts";

export interface Step {
  readonly inst: Instruction;
  readonly execute: Execute;
  readonly kind: keyof Statistics["instructions"];
  /** Runs once for each active lane. */
  readonly hasLanes: boolean;
  /** How many steps it counts as, so that the limit on steps bounds the time. */
  readonly cost: number;
  /** M0 says which registers it uses. */
  readonly isRelative: boolean;
}

let binders: Record<string, Binder> | undefined;

function bind(inst: Instruction, machine: Machine): Execute {
  const { format, traits, row } = inst.info;
  binders ??= { ...controlBinders(), ...crossLaneBinders() };
  const binder = machine.standIn?.binderOf(inst) ?? binders[inst.operation];
  if (binder) return binder(inst);
  if (row.access)
    return format === Format.Smem ? bindScalarMemory(inst, row.access) : bindVectorMemory(inst, row.access);
  if (traits & (Trait.Mfma | Trait.Wmma)) return bindMatrix(inst);
  return format === Format.Vopd ? bindDual(inst) : bindAlu(inst);
}

const [MEMORY_COST, MATRIX_COST] = [8, 64];

const RELATIVE = /^[SV]_MOVREL(S?)(D?)(_2)?/;

export function registerName(unit: number): string {
  if (unit >= Unit.Vgpr0) return unit >= Unit.Agpr0 ? `a${unit - Unit.Agpr0}` : `v${unit - Unit.Vgpr0}`;
  if (unit < Unit.VccLo) return `s${unit}`;
  if (unit >= Unit.Ttmp0 && unit < Unit.M0) return `ttmp${unit - Unit.Ttmp0}`;
  const name = Unit[unit] ?? Unit[unit - 1].replace("Lo", "Hi");
  return name.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase();
}

export class Program {
  /** By word from `start`, as far as they have run. Data may put the code at a high address. */
  private readonly steps: (Step | undefined)[] = [];
  private readonly start: number;
  private readonly end: number;
  /** Steps with shifted registers, by address and M0. */
  private readonly shifted = new Map<string, Step>();
  private readonly decoder: InstructionDecoder;

  constructor(
    private readonly machine: Machine,
    private readonly object: LoadedObject,
    private readonly base: number,
    /** A wave that gets to this address has returned. */
    readonly exit = -1,
  ) {
    this.decoder = new InstructionDecoder(machine.target);
    this.end = this.codeSections().reduce((end, { address, size }) => Math.max(end, address + size), 0) & ~3;
    this.start = this.codeSections().reduce((start, { address }) => Math.min(start, address), this.end) & ~3;
  }

  private codeSections(): LoadedObject["file"]["sections"] {
    return this.object.file.sections.filter(({ flags }) => flags & SectionFlag.Execute);
  }

  contains(address: number): boolean {
    return address >= this.base && address < this.base + this.end;
  }

  /** What `wave` runs next. */
  next(wave: Wave): Step {
    const offset = wave.pc - this.base;
    const step = this.steps[(offset - this.start) / 4] ?? this.decode(offset);
    const isIndexed = step.kind === "vector" && wave.mode(Mode.IndexRegisters) === 1;
    return step.isRelative || isIndexed ? this.shift(step, wave.scalars[Unit.M0]) : step;
  }

  private decode(offset: number): Step {
    const isCode = this.codeSections().some(({ address, size }) => offset >= address && offset + 4 <= address + size);
    if (!isCode || offset % 4 !== 0) fault(`goes to ${hex(this.base + offset)}, where there is no instruction`);
    const operands = new McInstruction();
    const size = this.decoder.decode(this.object.image, offset, operands);
    if (size === 0) {
      fault(
        `${hex(viewOf(this.object.image).getUint32(offset, true))} is not an instruction of ${this.machine.target.name}`,
      );
    }
    this.steps[(offset - this.start) / 4] = this.prepare(
      new Instruction(operands, this.machine.target, this.base + offset, size),
    );
    return this.steps[(offset - this.start) / 4] as Step;
  }

  private prepare(inst: Instruction): Step {
    const { traits, format } = inst.info;
    const execute = bind(inst, this.machine);
    for (const unit of inst.reads) this.checkGranted(unit);
    for (const unit of inst.writes) this.checkGranted(unit);
    const kind = traits & Trait.Valu ? "vector" : traits & Trait.Salu ? "scalar" : "memory";
    return {
      inst,
      execute,
      kind,
      hasLanes: kind !== "scalar" && format !== Format.Smem,
      cost: traits & (Trait.Mfma | Trait.Wmma) ? MATRIX_COST : kind === "memory" ? MEMORY_COST : 1,
      isRelative: RELATIVE.test(inst.operation),
    };
  }

  private checkGranted(unit: number): void {
    const { sgprs, vgprs, agprs } = this.machine.limits;
    const [first, granted] =
      unit >= Unit.Agpr0 ? [Unit.Agpr0, agprs] : unit >= Unit.Vgpr0 ? [Unit.Vgpr0, vgprs] : [Unit.Sgpr0, sgprs];
    if (unit - first >= granted && (unit < Unit.VccLo || unit >= Unit.Vgpr0)) {
      fault(`uses ${registerName(unit)}, but the kernel descriptor grants only ${granted} such registers`);
    }
  }

  /** The same instruction on the registers that M0 selects, by `movrel` or in GFX8's and GFX9's index mode. */
  private shift({ inst, isRelative }: Step, m0: number): Step {
    const key = `${inst.address} ${m0}`;
    const known = this.shifted.get(key);
    if (known) return known;
    const operands = inst.operands.clone();
    const move = (index: number, distance: number): void => {
      const reg = operands.register(index);
      const unit = firstUnit(reg);
      if (distance === 0 || (!isRelative && unit < Unit.Vgpr0)) return;
      if (unit + distance + dwordsOf(reg) > (unit < Unit.Vgpr0 ? Unit.VccLo : Unit.Agpr0)) {
        fault(`indexes ${distance} registers past ${registerName(unit)}`);
      }
      operands.set(index, McKind.Register, physical(unit + distance, dwordsOf(reg)));
    };
    const { slot } = inst.info;
    if (isRelative) {
      const [, fromRelative, toRelative, isSplit] = RELATIVE.exec(inst.operation) ?? [];
      if (fromRelative) move(slot[Role.Src0], isSplit ? field(m0, 0, 10) : m0 >>> 0);
      if (toRelative) move(0, isSplit ? field(m0, 16, 10) : m0 >>> 0);
    } else {
      for (const [bit, role] of [Role.Src0, Role.Src1, Role.Src2, Role.Vdst].entries()) {
        if (inst.has(role) && field(m0, 12 + bit, 1)) move(slot[role], m0 & 0xff);
      }
    }
    const step = this.prepare(new Instruction(operands, inst.target, inst.address, inst.size));
    this.shifted.set(key, step);
    return step;
  }

  /** An address as `function+0x1c`. */
  placeOf(address: number): string {
    const offset = address - this.base;
    const functions = this.object.file.symbols.filter(
      ({ type, value }) => type === SymbolType.Function && value <= offset,
    );
    const nearest = functions.sort((a, b) => b.value - a.value)[0];
    return nearest && offset < this.object.image.length
      ? `${nearest.name}+${hex(offset - nearest.value)}`
      : hex(address);
  }

  /** The instruction at an address, and its place. */
  describe(address: number): string {
    const operands = new McInstruction();
    const offset = address - this.base;
    const isDecoded = this.contains(address) && this.decoder.decode(this.object.image, offset, operands) > 0;
    return isDecoded ? `'${this.print(operands)}' at ${this.placeOf(address)}` : `at ${this.placeOf(address)}`;
  }

  print(operands: McInstruction): string {
    return new InstructionPrinter(this.machine.target).print(operands);
  }
}
