/** A function's blocks and instructions. */
import { Format, Trait } from "../../isa/instruction-info.ts";
import { Op, type Opcode, opcode } from "../../isa/opcodes.ts";
import { describe } from "../../isa/table.ts";
import { McInstruction, McKind } from "../../mc/instruction.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Block, type Inst, Kind, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { physicalName } from "../../mir/text/names.ts";
import { RelocationType } from "../../object/elf.ts";
import { AsmSymbol, difference, type Expression, Operation, offsetBy, Reference } from "../../object/expression.ts";
import type { SectionSpec, Streamer } from "../../object/streamer.ts";
import { commentText } from "../../object/text-streamer.ts";
import { InlineAssembly } from "./inline-assembly.ts";
import type { GlobalSymbols } from "./symbols.ts";

/** By MIR's `Relocation`. */
const RELOCATIONS: readonly RelocationType[] = [
  RelocationType.None,
  RelocationType.GotPcRel,
  RelocationType.GotPcRel32Lo,
  RelocationType.GotPcRel32Hi,
  RelocationType.Rel32Lo,
  RelocationType.Rel32Hi,
  RelocationType.Abs32Lo,
  RelocationType.Abs32Hi,
];

/** Pseudo-instructions that are a real one with further operands. So are those that end in `_term`. */
const REAL_NAMES: Readonly<Record<string, string>> = {
  S_SETPC_B64_return: "S_SETPC_B64",
  SI_CALL: "S_SWAPPC_B64",
  SI_TCRETURN: "S_SETPC_B64",
  SI_TCRETURN_GFX: "S_SETPC_B64",
};

/** What text shows for an instruction that makes no code. */
const COMMENTS: Readonly<Record<string, (fn: MachineFunction, inst: Inst) => string>> = {
  SI_RETURN_TO_EPILOG: () => "\t; return to shader part epilog",
  SI_MASKED_UNREACHABLE: () => "\t; divergent unreachable",
  WAVE_BARRIER: () => "\t; wave barrier",
  SCHED_BARRIER: (fn, inst) =>
    `\t; sched_barrier mask(0x${fn.imm(inst, 0).toString(16).toUpperCase().padStart(8, "0")})`,
  IMPLICIT_DEF: (fn, inst) => `${" ".repeat(40)}; implicit-def: ${physicalName(fn.reg(inst, 0))}`,
};

const S_GETPC_B64 = opcode("S_GETPC_B64");
const S_ADDC_U32 = opcode("S_ADDC_U32");

export class CodeEmitter {
  readonly inlineAssembly: InlineAssembly;
  private readonly inst = new McInstruction();
  private fn!: MachineFunction;
  /** By `Block`, for those that an instruction names. */
  private labels: (AsmSymbol | undefined)[] = [];
  /** The end of the last `s_getpc_b64`, in a function that has far branches. */
  private programCounter: AsmSymbol | undefined = undefined;
  private programCounters = 0;

  constructor(
    private readonly out: Streamer,
    private readonly symbols: GlobalSymbols,
  ) {
    this.inlineAssembly = new InlineAssembly(out, symbols);
  }

  /** `number` counts the module's functions. Returns the size of the code in bytes. */
  emit(fn: MachineFunction, number: number, section: SectionSpec): number {
    const { out } = this;
    this.fn = fn;
    out.useTarget(fn.target);
    const hasFarBranches = this.labelTargets(number);
    let size = 0;
    for (let block = fn.entry, place = 0; block !== NO_BLOCK; block = fn.nextBlock(block), place++) {
      this.startBlock(block, place);
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        const op = fn.opcode(inst);
        const { format, traits, name } = describe(op);
        out.position = fn.position(inst);
        if (format !== Format.Pseudo) size += this.instruction(inst, op);
        else if (op === Op.INLINEASM) this.inlineAssembly.statement(fn, inst, section);
        else if (!(traits & Trait.Meta) && op !== Op.BUNDLE) size += this.instruction(inst, realOpcode(name));
        else if (out.isText && name in COMMENTS) out.line(COMMENTS[name](fn, inst));
        if (hasFarBranches && op === S_GETPC_B64) {
          this.programCounter = new AsmSymbol(`.Lpost_getpc${this.programCounters++}`);
          out.label(this.programCounter);
        }
      }
    }
    return size;
  }

  /** Names the blocks that need a label. Returns whether any is reached by adding to the program counter. */
  private labelTargets(number: number): boolean {
    const { fn } = this;
    const isTarget = new Uint8Array(fn.blocks.length);
    let hasFarBranches = false;
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      // A block that has no successor names no other.
      if (fn.successors(block).length === 0) continue;
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
          if (fn.kind(inst, index) !== Kind.Block) continue;
          isTarget[fn.blockOperand(inst, index)] = 1;
          hasFarBranches ||= !(fn.traits(inst) & Trait.Branch);
        }
      }
    }
    this.labels = new Array(fn.blocks.length).fill(undefined);
    for (let block = fn.entry, place = 0; block !== NO_BLOCK; block = fn.nextBlock(block), place++) {
      if (isTarget[block]) this.labels[block] = new AsmSymbol(`.LBB${number}_${place}`);
    }
    return hasFarBranches;
  }

  private startBlock(block: Block, place: number): void {
    const { out } = this;
    const { alignment, irBlock } = this.fn.blocks[block];
    const label = this.labels[block];
    if (alignment > 4) out.align(alignment);
    if (out.isText && typeof irBlock === "string") out.remark(`%${commentText(irBlock)}`);
    if (label) out.label(label);
    else if (out.isText) out.line(`; %bb.${place}:`);
  }

  private instruction(inst: Inst, op: Opcode): number {
    const { fn } = this;
    const mc = this.inst.reset(op);
    const count = describe(op).operands.length;
    for (let index = 0; index < count; index++) {
      const kind = fn.kind(inst, index);
      if (kind === Kind.Register) mc.add(McKind.Register, fn.reg(inst, index));
      else if (kind === Kind.Immediate) mc.add(McKind.Immediate, fn.imm(inst, index), fn.high(inst, index));
      else mc.add(McKind.Expression, this.out.expressions.push(this.address(inst, index, kind)) - 1);
    }
    return this.out.instruction(mc);
  }

  /** In a branch, a block is its target. In `s_add_u32` and `s_addc_u32`, it is half of the distance from `s_getpc_b64`. */
  private address(inst: Inst, index: number, kind: Kind): Expression {
    const { fn, programCounter } = this;
    if (kind === Kind.Global || kind === Kind.Symbol) {
      const symbol = this.symbols.named(fn.nameOperand(inst, index));
      return offsetBy(new Reference(symbol, RELOCATIONS[fn.relocation(inst, index)]), fn.high(inst, index));
    }
    const label = kind === Kind.Block ? this.labels[fn.blockOperand(inst, index)] : undefined;
    if (label && fn.traits(inst) & Trait.Branch) return new Reference(label);
    if (!label || !programCounter)
      throw new Error(`operand ${index} of ${describe(fn.opcode(inst)).name} has no encoding`);
    const distance = difference(label, programCounter);
    return fn.opcode(inst) === S_ADDC_U32
      ? new Operation(">>", distance, 32n)
      : new Operation("&", distance, 0xffffffffn);
  }
}

function realOpcode(name: string): Opcode {
  const real = REAL_NAMES[name] ?? name.replace(/_term$/, "");
  if (real === name) throw new Error(`${name} was not expanded`);
  return opcode(real);
}
