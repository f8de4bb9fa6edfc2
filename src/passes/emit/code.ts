/** A function's blocks and instructions. */

import { Format, type InstructionInfo, Trait } from "../../isa/instruction-info.ts";
import { Op, type Opcode, opcode } from "../../isa/opcodes.ts";
import { describe } from "../../isa/table.ts";
import { McInstruction, McKind } from "../../mc/instruction.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Block, type Inst, Kind, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { physicalName } from "../../mir/text/names.ts";
import { RelocationType } from "../../object/elf.ts";
import { AsmSymbol, type Expression, offsetBy, Reference } from "../../object/expression.ts";
import type { SectionSpec, Streamer } from "../../object/streamer.ts";
import { TextStreamer } from "../../object/text-streamer.ts";
import { byteTable } from "../../support/tables.ts";
import { blockComments } from "./comments.ts";
import { InlineAssembly } from "./inline-assembly.ts";
import type { Listing } from "./listing.ts";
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
  SI_END_WAVE: "S_ENDPGM",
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

export class CodeEmitter {
  readonly inlineAssembly: InlineAssembly;
  private readonly inst = new McInstruction();
  private fn!: MachineFunction;
  /** Counts the function's instructions. */
  private index = 0;
  /** By `Block`. */
  private labels: (AsmSymbol | undefined)[] = [];

  constructor(
    private readonly out: Streamer,
    private readonly symbols: GlobalSymbols,
    private readonly listing?: Listing,
  ) {
    this.inlineAssembly = new InlineAssembly(out, symbols);
  }

  /** `number` counts the module's functions. Returns the size of the code in bytes. */
  emit(fn: MachineFunction, number: number, section: SectionSpec): number {
    const { out } = this;
    this.fn = fn;
    out.useTarget(fn.target);
    this.labelTargets(number);
    const comments = out.isText ? blockComments(fn, number) : undefined;
    this.listing?.startFunction(fn);
    this.index = 0;
    let size = 0;
    for (let block = fn.entry, place = 0; block !== NO_BLOCK; block = fn.nextBlock(block), place++) {
      this.startBlock(block, place, comments?.[place]);
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst), this.index++) {
        const op = fn.opcode(inst);
        const { format, traits, name } = describe(op);
        out.position = fn.position(inst);
        if (format !== Format.Pseudo) size += this.instruction(inst, op);
        else if (op === Op.INLINEASM) this.inlineAssembly.statement(fn, inst, section);
        else if (!(traits & Trait.Meta) && op !== Op.BUNDLE) size += this.instruction(inst, realOpcode(name));
        else if (out.isText && name in COMMENTS) out.line(COMMENTS[name](fn, inst));
      }
    }
    return size;
  }

  /** Names the blocks that a branch leads to. */
  private labelTargets(number: number): void {
    const { fn } = this;
    const isTarget = byteTable(fn.blocks.length);
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      if (fn.successors(block).length === 0) continue;
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        if (fn.traits(inst) & Trait.Branch && fn.kind(inst, 0) === Kind.Block) isTarget[fn.blockOperand(inst, 0)] = 1;
      }
    }
    this.labels = new Array(fn.blocks.length).fill(undefined);
    for (let block = fn.entry, place = 0; block !== NO_BLOCK; block = fn.nextBlock(block), place++) {
      if (isTarget[block]) this.labels[block] = new AsmSymbol(`.LBB${number}_${place}`);
    }
  }

  private startBlock(block: Block, place: number, comment: string | undefined): void {
    const { out } = this;
    const { alignment } = this.fn.blocks[block];
    const label = this.labels[block];
    if (alignment > 4) out.align(alignment);
    if (comment) out.remark(comment);
    if (label) out.label(label);
    else if (out.isText) out.line(`; %bb.${place}:`);
  }

  private instruction(inst: Inst, op: Opcode): number {
    const { fn, out } = this;
    if (this.listing && out instanceof TextStreamer) this.listing.add(this.index, out.position, out.length);
    const mc = this.inst.reset(op);
    const count = describe(op).operands.length;
    for (let index = 0; index < count; index++) {
      const kind = fn.kind(inst, index);
      if (kind === Kind.Register) mc.add(McKind.Register, fn.reg(inst, index));
      else if (kind === Kind.Immediate) mc.add(McKind.Immediate, fn.imm(inst, index), fn.high(inst, index));
      else mc.add(McKind.Expression, out.expressions.push(this.address(inst, index, kind)) - 1);
    }
    return out.instruction(mc);
  }

  private address(inst: Inst, index: number, kind: Kind): Expression {
    const { fn } = this;
    if (kind === Kind.Global || kind === Kind.Symbol) {
      const symbol = this.symbols.named(fn.nameOperand(inst, index));
      return offsetBy(new Reference(symbol, RELOCATIONS[fn.relocation(inst, index)]), fn.high(inst, index));
    }
    const label = kind === Kind.Block ? this.labels[fn.blockOperand(inst, index)] : undefined;
    if (!label) throw new Error(`operand ${index} of ${describe(fn.opcode(inst)).name} has no encoding`);
    return new Reference(label);
  }
}

const realName = (name: string): string => REAL_NAMES[name] ?? name.replace(/_term$/, "");

export const isEmittable = ({ format, traits, name, opcode: op }: InstructionInfo): boolean =>
  format !== Format.Pseudo ||
  (traits & Trait.Meta) !== 0 ||
  op === Op.INLINEASM ||
  op === Op.BUNDLE ||
  realName(name) !== name;

function realOpcode(name: string): Opcode {
  const real = realName(name);
  if (real === name) throw new Error(`${name} was not expanded`);
  return opcode(real);
}
