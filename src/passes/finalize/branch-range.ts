/**
 * Makes every branch reach its target.
 *
 * Needs: the final instructions. Nothing that changes their size may follow.
 * Guarantees: each offset fits its 16 bits, and none is the one that GFX10.1 takes unreliably.
 *
 * A far branch hops from one *island* to the next: a few `s_branch` instructions that the code around them jumps
 * over. Unlike arithmetic on the program counter, that needs no register and leaves SCC alone.
 */

import { Format, Trait } from "../../isa/instruction-info.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { NULL } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import { InstructionEncoder } from "../../mc/encoder.ts";
import { MAX_WORDS } from "../../mc/form.ts";
import { McInstruction, McKind } from "../../mc/instruction.ts";
import { S_BRANCH } from "../../mir/branches.ts";
import { Builder } from "../../mir/builder.ts";
import { type MachineFunction, Property } from "../../mir/function.ts";
import { redirect, splitBlock } from "../../mir/graph-edits.ts";
import { type Block, type Inst, InstFlag, Kind, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { fail } from "../../support/diagnostics.ts";
import { intTable } from "../../support/tables.ts";

/** Distances are in words. */
const REACH = 0x7fff;
const UNRELIABLE_OFFSET = 0x3f;
/** Leaves room for the islands themselves. */
const ISLAND_SPACING = 0x6000;
const SURELY_PASSABLE_HOPS = 2000;

const S_NOP = opcode("S_NOP");
const S_GETPC_B64 = opcode("S_GETPC_B64");
const S_WAITCNT_VSCNT = opcode("S_WAITCNT_VSCNT");

export function fitBranches(fn: MachineFunction): void {
  if (fn.entry === fn.lastBlock) return;
  if (mayBeLong(fn)) bridgeFarBranches(fn);
  if (fn.target.hasBranchOffset3fBug) while (padUnreliableBranches(fn));
}

function mayBeLong(fn: MachineFunction): boolean {
  let words = 0;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      words += MAX_WORDS * (fn.opcode(inst) === Op.INLINEASM ? statementCount(fn, inst) : 1);
    }
  }
  return words > REACH;
}

const statementCount = (fn: MachineFunction, asm: Inst): number =>
  fn.nameOperand(asm, 0).match(/^\s*[^\s;]/gm)?.length ?? 0;

/** Where everything is. Inline assembly counts as long as it can be. */
class Addresses {
  /** By instruction: the address after it. */
  readonly ends: Int32Array;
  /** By block. */
  readonly starts: Int32Array;
  readonly branches: Inst[] = [];
  /** By block: the words of inline assembly, whose size is only a bound, up to its start and up to its end. */
  private readonly estimatedBefore: Int32Array;
  private readonly estimatedThrough: Int32Array;
  private estimated = 0;
  private readonly encoder: InstructionEncoder;
  private readonly scratch = new McInstruction();

  constructor(private readonly fn: MachineFunction) {
    this.ends = intTable(fn.instLimit);
    this.starts = intTable(fn.blocks.length);
    this.estimatedBefore = intTable(fn.blocks.length);
    this.estimatedThrough = intTable(fn.blocks.length);
    this.encoder = new InstructionEncoder(fn.target);
    let address = 0;
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      this.starts[block] = address;
      this.estimatedBefore[block] = this.estimated;
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        address += this.words(inst);
        this.ends[inst] = address;
        if (fn.traits(inst) & Trait.Branch && fn.kind(inst, 0) === Kind.Block) this.branches.push(inst);
      }
      this.estimatedThrough[block] = this.estimated;
    }
  }

  offset(branch: Inst): number {
    return this.starts[this.fn.blockOperand(branch, 0)] - this.ends[branch];
  }

  /** Of a forward branch, if the inline assembly that it passes is empty. */
  leastOffset(branch: Inst): number {
    const { fn } = this;
    const passed = this.estimatedBefore[fn.blockOperand(branch, 0)] - this.estimatedThrough[fn.blockOf(branch)];
    return this.offset(branch) - passed;
  }

  private words(inst: Inst): number {
    const { fn } = this;
    const { opcode: op, format, traits, operands } = describe(fn.opcode(inst));
    if (op === Op.INLINEASM) {
      const most = MAX_WORDS * statementCount(fn, inst);
      this.estimated += most;
      return most;
    }
    // The pseudo-instructions that remain are calls and returns.
    if (format === Format.Pseudo) return traits & Trait.Meta ? 0 : 1;
    const mc = this.scratch.reset(op);
    for (let index = 0; index < operands.length; index++) {
      const kind = fn.kind(inst, index);
      if (kind === Kind.Register) mc.add(McKind.Register, fn.reg(inst, index));
      else if (kind === Kind.Immediate) mc.add(McKind.Immediate, fn.imm(inst, index), fn.high(inst, index));
      else mc.add(McKind.Expression, 0);
    }
    return this.encoder.size(mc) >> 2;
  }
}

interface Island {
  readonly address: number;
  /** The first instruction after it. */
  readonly before: Inst;
  /** The block after it, once it has a hop. */
  shore: Block;
  /** By final target. */
  readonly hops: Map<Block, Block>;
}

function bridgeFarBranches(fn: MachineFunction): void {
  const addresses = new Addresses(fn);
  // Islands lengthen the branches that pass them, so those near the limit hop too.
  const far = addresses.branches.filter((branch) => Math.abs(addresses.offset(branch)) > REACH - 0x1000);
  if (far.length === 0) return;
  const islands = placeIslands(fn, addresses);
  const b = new Builder(fn);
  for (const branch of far) {
    const target = fn.blockOperand(branch, 0);
    const [from, to] = [addresses.ends[branch], addresses.starts[target]];
    const passed = islands.filter(({ address }) => address >= Math.min(from, to) && address < Math.max(from, to));
    if (passed.length === 0) fail(fn.position(branch), "a branch cannot reach across this much inline assembly");
    let next = target;
    for (const island of from < to ? passed.reverse() : passed) next = hop(b, island, target, next);
    redirect(fn, fn.blockOf(branch), target, next);
  }
  fn.properties &= ~Property.TracksLiveness;
  if (islands.some(({ hops }) => hops.size > SURELY_PASSABLE_HOPS)) refuseCrowdedIslands(fn);
}

/** Thousands of hops make an island so long that branches no longer get past it. */
function refuseCrowdedIslands(fn: MachineFunction): void {
  const addresses = new Addresses(fn);
  const branch = addresses.branches.find((each) => Math.abs(addresses.offset(each)) > REACH);
  if (branch !== undefined) fail(fn.position(branch), "too many branches of more than 128 KiB pass one place");
}

function placeIslands(fn: MachineFunction, { ends }: Addresses): Island[] {
  const islands: Island[] = [];
  let due = ISLAND_SPACING;
  for (let block = fn.entry, address = 0; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; address = ends[inst], inst = fn.next(inst)) {
      if (address < due || !canFollowIsland(fn, inst)) continue;
      islands.push({ address, before: inst, shore: NO_BLOCK, hops: new Map() });
      due = address + ISLAND_SPACING;
    }
  }
  return islands;
}

/** Clauses stay whole, and so do sums that start from the program counter. */
function canFollowIsland(fn: MachineFunction, inst: Inst): boolean {
  const previous = fn.previous(inst);
  if (previous === NO_INST) return true;
  if (fn.hasFlag(inst, InstFlag.Bundled) || fn.opcode(previous) === S_GETPC_B64) return false;
  for (let index = 0; index < fn.operandCount(inst); index++) if (fn.kind(inst, index) === Kind.Global) return false;
  return !(fn.traits(inst) & Trait.Terminator);
}

/** The island's block for branches to `target`, which goes on to `next`. */
function hop(b: Builder, island: Island, target: Block, next: Block): Block {
  const { fn } = b;
  if (island.shore === NO_BLOCK) {
    const split = fn.blockOf(island.before);
    island.shore = splitBlock(fn, split, island.before);
    b.at(split, NO_INST);
    if (fn.target.hasLdsBranchVmemHazard) b.begin(S_WAITCNT_VSCNT).use(NULL).imm(0).end();
    b.begin(S_BRANCH).target(island.shore).end();
    fn.addEdge(split, island.shore);
  }
  let block = island.hops.get(target);
  if (block === undefined) {
    block = fn.newBlock(fn.previousBlock(island.shore));
    b.at(block, NO_INST).begin(S_BRANCH).target(next).end();
    fn.addEdge(block, next);
    island.hops.set(target, block);
  }
  return block;
}

/** Returns whether it added anything, which moves other branches. */
function padUnreliableBranches(fn: MachineFunction): boolean {
  const addresses = new Addresses(fn);
  const b = new Builder(fn);
  let isPadded = false;
  for (const branch of addresses.branches) {
    if (addresses.offset(branch) < UNRELIABLE_OFFSET) continue;
    const next = fn.nextBlock(fn.blockOf(branch));
    for (let offset = addresses.leastOffset(branch); offset <= UNRELIABLE_OFFSET; offset++) {
      b.before(branch).at(next, fn.first(next)).begin(S_NOP).imm(0).end();
      isPadded = true;
    }
  }
  return isPadded;
}
