/**
 * A function in machine IR: blocks in layout order, each a list of instructions.
 *
 *     for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block))
 *       for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) ...
 *
 * An erased instruction keeps its links, so such a loop may erase the instruction that it is at.
 */
import { Trait } from "../isa/instruction-info.ts";
import { Op } from "../isa/opcodes.ts";
import type { Reg } from "../isa/registers.ts";
import type { Target } from "../isa/target.ts";
import { type Scratch, scratch } from "../support/scratch.ts";
import type { FunctionInfo } from "./function-info.ts";
import { InstField, InstructionStore } from "./instructions.ts";
import type { CodeOptions } from "./module.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST } from "./operands.ts";

/** What is known to hold of a function at its stage of the pipeline. */
export enum Property {
  None = 0,
  Ssa = 1 << 0,
  Legalized = 1 << 1,
  BanksAssigned = 1 << 2,
  Selected = 1 << 3,
  /** Selection gave up, as `-global-isel-abort=0` allows, and generic instructions remain. */
  SelectionFailed = 1 << 4,
  /** Every register is physical. */
  Allocated = 1 << 5,
  /** Each block lists the physical registers that are live into it. */
  TracksLiveness = 1 << 6,
  /** Sources may name more scalar registers than the constant bus carries. Operand folding ends this. */
  LooseSources = 1 << 7,
}

export class BlockInfo {
  first: Inst = NO_INST;
  last: Inst = NO_INST;
  next: Block = NO_BLOCK;
  previous: Block = NO_BLOCK;
  readonly successors: Block[] = [];
  readonly predecessors: Block[] = [];
  liveIns: Reg[] = [];
  /** The lane masks that MIR text gave some of them, which are kept only for printing. */
  liveInMasks: Map<Reg, string> | undefined = undefined;
  /** The IR block that it comes from: its name, or its number if it has none. */
  irBlock: string | number | undefined = undefined;
  /** Successors' probabilities, out of 2^31, where MIR text gave them. */
  probabilities: number[] | undefined = undefined;
  /** In bytes; 0 for no special alignment. */
  alignment = 0;
  /** Switches on the lanes that wait for this block. Vector code that is added to the block must come after it. */
  execRestore: Inst = NO_INST;
  /** Control flow may have switched some lanes off while it runs. Known from the masks stage on. */
  hasWaitingLanes = false;
  /** Successors to which the wave goes without any of this block's lanes, so that no vector value follows it. */
  waveSuccessors: Block[] | undefined = undefined;
}

export class MachineFunction extends InstructionStore {
  /** By `Block`. Removed blocks keep their place. */
  readonly blocks: BlockInfo[] = [];
  entry: Block = NO_BLOCK;
  lastBlock: Block = NO_BLOCK;
  properties: Property = Property.Ssa | Property.TracksLiveness;
  /** Counts changes to blocks and edges, so that cached analyses of the graph know when they are stale. */
  graphVersion = 0;
  /** How many instructions are in blocks. */
  instCount = 0;
  /** Side tables from here are taken back when the pass ends. */
  readonly scratch: Scratch = scratch;

  constructor(
    readonly info: FunctionInfo,
    readonly target: Target,
    readonly options: CodeOptions,
    expectedInstructions: number,
  ) {
    super(expectedInstructions, options.maxInstructions);
  }

  is(property: Property): boolean {
    return (this.properties & property) !== 0;
  }

  // Blocks

  /** An empty block, placed after `after`: at the end by default, and first for `NO_BLOCK`. */
  newBlock(after: Block = this.lastBlock): Block {
    const block = (this.blocks.push(new BlockInfo()) - 1) as Block;
    this.linkBlock(block, after);
    return block;
  }

  nextBlock(block: Block): Block {
    return this.blocks[block].next;
  }

  previousBlock(block: Block): Block {
    return this.blocks[block].previous;
  }

  /** Changes the layout only: branches and fall-through are the caller's to mend. */
  moveBlock(block: Block, after: Block): void {
    this.unlinkBlock(block);
    this.linkBlock(block, after);
  }

  /** Erases the block with its instructions and its outgoing edges. */
  removeBlock(block: Block): void {
    for (let inst = this.first(block); inst !== NO_INST; inst = this.next(inst)) this.erase(inst);
    for (const successor of [...this.successors(block)]) this.removeEdge(block, successor);
    this.unlinkBlock(block);
  }

  // Edges. Two blocks have at most one. Phis and branches are the caller's to keep in step.

  successors(block: Block): readonly Block[] {
    return this.blocks[block].successors;
  }

  predecessors(block: Block): readonly Block[] {
    return this.blocks[block].predecessors;
  }

  addEdge(from: Block, to: Block): void {
    const { successors } = this.blocks[from];
    const { predecessors } = this.blocks[to];
    if (successors.length < predecessors.length ? successors.includes(to) : predecessors.includes(from)) return;
    successors.push(to);
    predecessors.push(from);
    this.edgesChanged(from);
  }

  removeEdge(from: Block, to: Block): void {
    remove(this.blocks[from].successors, to);
    remove(this.blocks[to].predecessors, from);
    this.edgesChanged(from);
  }

  // Instruction lists

  first(block: Block): Inst {
    return this.blocks[block].first;
  }

  last(block: Block): Inst {
    return this.blocks[block].last;
  }

  next(inst: Inst): Inst {
    return this.insts[inst * InstField.Size + InstField.Next] as Inst;
  }

  previous(inst: Inst): Inst {
    return this.insts[inst * InstField.Size + InstField.Previous] as Inst;
  }

  /** `NO_BLOCK` once it is detached or erased. */
  blockOf(inst: Inst): Block {
    return this.insts[inst * InstField.Size + InstField.Block] as Block;
  }

  isPhi(inst: Inst): boolean {
    const opcode = this.opcode(inst);
    return opcode === Op.G_PHI || opcode === Op.PHI;
  }

  /** `NO_INST` if the block has only phis. */
  firstNonPhi(block: Block): Inst {
    let inst = this.first(block);
    while (inst !== NO_INST && this.isPhi(inst)) inst = this.next(inst);
    return inst;
  }

  /** `NO_INST` if the block just falls through. */
  firstTerminator(block: Block): Inst {
    let terminator = NO_INST;
    for (let inst = this.last(block); inst !== NO_INST && this.traits(inst) & Trait.Terminator; ) {
      terminator = inst;
      inst = this.previous(inst);
    }
    return terminator;
  }

  /** Puts a detached instruction before `before`, or at the block's end if that is `NO_INST`. */
  insert(inst: Inst, block: Block, before: Inst): void {
    const insts = this.insts;
    const info = this.blocks[block];
    const previous = before === NO_INST ? info.last : this.previous(before);
    insts[inst * InstField.Size + InstField.Block] = block;
    insts[inst * InstField.Size + InstField.Next] = before;
    insts[inst * InstField.Size + InstField.Previous] = previous;
    if (previous === NO_INST) info.first = inst;
    else insts[previous * InstField.Size + InstField.Next] = inst;
    if (before === NO_INST) info.last = inst;
    else insts[before * InstField.Size + InstField.Previous] = inst;
    this.instCount++;
  }

  /** Takes it out of its block, with its operands intact. */
  detach(inst: Inst): void {
    const insts = this.insts;
    const info = this.blocks[this.blockOf(inst)];
    const next = this.next(inst);
    const previous = this.previous(inst);
    if (previous === NO_INST) info.first = next;
    else insts[previous * InstField.Size + InstField.Next] = next;
    if (next === NO_INST) info.last = previous;
    else insts[next * InstField.Size + InstField.Previous] = previous;
    insts[inst * InstField.Size + InstField.Block] = NO_BLOCK;
    this.instCount--;
  }

  moveBefore(inst: Inst, block: Block, before: Inst): void {
    this.detach(inst);
    this.insert(inst, block, before);
  }

  erase(inst: Inst): void {
    this.truncateOperands(inst, 0);
    this.detach(inst);
  }

  private edgesChanged(from: Block): void {
    this.blocks[from].probabilities = undefined;
    this.graphVersion++;
  }

  private linkBlock(block: Block, after: Block): void {
    const info = this.blocks[block];
    info.previous = after;
    info.next = after === NO_BLOCK ? this.entry : this.blocks[after].next;
    if (after === NO_BLOCK) this.entry = block;
    else this.blocks[after].next = block;
    if (info.next === NO_BLOCK) this.lastBlock = block;
    else this.blocks[info.next].previous = block;
    this.graphVersion++;
  }

  private unlinkBlock(block: Block): void {
    const { next, previous } = this.blocks[block];
    if (previous === NO_BLOCK) this.entry = next;
    else this.blocks[previous].next = next;
    if (next === NO_BLOCK) this.lastBlock = previous;
    else this.blocks[next].previous = previous;
    this.graphVersion++;
  }
}

function remove(blocks: Block[], block: Block): void {
  const index = blocks.lastIndexOf(block);
  if (index >= 0) blocks.splice(index, 1);
}
