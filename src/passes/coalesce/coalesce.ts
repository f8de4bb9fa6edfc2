/**
 * Leaves SSA form, with as few copies as it can.
 *
 * Needs: selected code in SSA form, in which every definition dominates its uses and is not a terminator.
 * Guarantees: no phi, `REG_SEQUENCE` or `INSERT_SUBREG`; tied operands name the same lanes; each class is in one file.
 *
 * The two ends of each move (`moves.ts`) become one register where they never hold different values at once.
 * Moves in deeper loops are tried first, and otherwise earlier ones. Only those left over become copies.
 * Copies to and from physical registers stay, as hints to the allocator.
 */
import type { LaneList } from "../../analysis/lane-table.ts";
import { Op } from "../../isa/opcodes.ts";
import { File, isVirtual, type Reg, subOffset, Unit } from "../../isa/registers.ts";
import { Builder } from "../../mir/builder.ts";
import { type MachineFunction, Property } from "../../mir/function.ts";
import { filesOf, isConstantMove, lanesOf, moveOpcode } from "../../mir/moves.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { sortedByKey } from "../../support/counting-sort.ts";
import { forwardCopies } from "./forward.ts";
import { MergeSets } from "./merge-sets.ts";
import { laneMask, MoveKind, Moves } from "./moves.ts";
import { ParallelCopy, placeOf, regAt } from "./parallel-copy.ts";

export function coalesce(fn: MachineFunction): void {
  forwardCopies(fn);
  fn.forgetUses();
  const moves = new Moves(fn);
  if (moves.count > 0) {
    const sets = new MergeSets(fn, moves);
    const order = byPriority(moves);
    for (let turn = 0; turn < order.length; turn++) sets.tryMerging(order[turn]);
    const rewriter = new Rewriter(fn, moves, sets);
    rewriter.renameOperands();
    rewriter.emitMoves();
  }
  fn.properties &= ~Property.Ssa;
}

const DEEPEST_LOOP = 6;

/** Deeper loops first, and wishes last. */
function byPriority(moves: Moves): Int32Array {
  const depths = moves.table.loopDepths();
  const turns = moves.table.fn.scratch.ints(moves.count);
  for (let move = 0; move < moves.count; move++) {
    turns[move] =
      moves.kind(move) === MoveKind.Wish ? DEEPEST_LOOP + 1 : Math.max(0, DEEPEST_LOOP - depths[moves.rank(move)]);
  }
  return sortedByKey(turns, DEEPEST_LOOP + 2);
}

class Rewriter {
  private readonly builder: Builder;
  private readonly copies: ParallelCopy;
  /** The instructions that only asked for moves. They go last, since they mark places until then. */
  private readonly spent: Inst[] = [];
  /** Pairs of a place and the move of a constant to repeat there, or `NO_INST` to leave it undefined. */
  private readonly constants: number[] = [];
  /** Where the vector phis of `phiBlock` put their copies. */
  private phiBlock: Block = NO_BLOCK;
  private phiCursor: Inst = NO_INST;

  constructor(
    private readonly fn: MachineFunction,
    private readonly moves: Moves,
    private readonly sets: MergeSets,
  ) {
    this.builder = new Builder(fn);
    this.copies = new ParallelCopy(this.builder);
  }

  renameOperands(): void {
    const { fn, moves } = this;
    const { uses, defs, undefinedUses } = moves.table;
    this.renameAll(uses);
    this.renameAll(defs);
    for (let at = 0; at < undefinedUses.length; at += 2) this.copyTie(undefinedUses[at] as Inst, undefinedUses[at + 1]);
    for (let move = 0; move < moves.count; move++) {
      if (moves.kind(move) !== MoveKind.Tied) continue;
      const inst = moves.inst(move);
      for (let index = fn.operandCount(inst) - 1; index > 0; index--) this.copyTie(inst, index);
    }
  }

  emitMoves(): void {
    const { fn, moves, constants, spent } = this;
    for (let move = 0; move < moves.count; ) {
      const first = move;
      const kind = moves.kind(first);
      let isPlaced = false;
      for (; move < moves.count && moves.slot(move) === moves.slot(first); move++) {
        const needed = this.lanesToMove(move);
        if (needed === 0) continue;
        if (!isPlaced) this.placeCursor(move);
        isPlaced = true;
        this.addMove(move, needed);
      }
      if (kind === MoveKind.Element || kind === MoveKind.OutOfCarrier) spent.push(moves.inst(first));
      if (!isPlaced) continue;
      this.copies.flush();
      for (let at = 0; at < constants.length; at += 2) this.emitConstant(constants[at], constants[at + 1] as Inst);
      constants.length = 0;
    }
    for (const inst of spent) fn.erase(inst);
  }

  private renameAll(list: LaneList): void {
    const { fn, sets } = this;
    const { table } = this.moves;
    for (let slot = 0, entry = 0; slot < table.slotCount; slot++) {
      const inst = table.inst(slot);
      for (const end = list.starts[slot + 1]; entry < end; entry += list.dwords(entry)) {
        if (list.lanes[entry] < Unit.Count || inst === NO_INST) continue;
        const reg = table.regOf(list.lanes[entry]);
        const leader = sets.leader(reg);
        if (leader === reg) continue;
        const index = list.operand(entry);
        const offset = sets.offset(reg) + subOffset(fn.subReg(inst, index));
        fn.replaceWithReg(
          inst,
          index,
          leader,
          lanesOf(fn, leader, offset, list.dwords(entry)),
          fn.regFlags(inst, index),
        );
      }
    }
  }

  private copyTie(inst: Inst, index: number): void {
    const { fn } = this;
    const result = fn.tiedTo(inst, index);
    if (result >= 0)
      fn.replaceWithReg(inst, index, fn.reg(inst, result), fn.subReg(inst, result), fn.regFlags(inst, index));
  }

  private destination(move: number): number {
    return this.place(this.moves.to(move), this.moves.toOffset(move));
  }

  private source(move: number): number {
    return this.place(this.moves.from(move), this.moves.fromOffset(move));
  }

  private place(reg: Reg, offset: number): number {
    return isVirtual(reg) ? placeOf(this.sets.leader(reg), this.sets.offset(reg) + offset) : placeOf(reg, offset);
  }

  private lanesToMove(move: number): number {
    return this.destination(move) === this.source(move) ? 0 : this.moves.mask(move);
  }

  private placeCursor(move: number): void {
    const { fn, moves, builder } = this;
    const kind = moves.kind(move);
    const block = moves.table.blocks[moves.rank(move)];
    const { execRestore } = fn.blocks[block];
    builder.before(moves.inst(move));
    if (kind === MoveKind.IntoCarrier) {
      builder.beforeTerminators(block);
    } else if (
      kind === MoveKind.OutOfCarrier &&
      execRestore !== NO_INST &&
      filesOf(fn, moves.to(move)) !== File.Scalar
    ) {
      if (this.phiBlock !== block) this.phiCursor = fn.next(execRestore);
      this.phiBlock = block;
      builder.at(block, this.phiCursor);
    }
  }

  private addMove(move: number, needed: number): void {
    const { moves, sets, copies, constants } = this;
    const to = this.destination(move);
    const from = this.source(move);
    const dwords = moves.dwords(move);
    let defined = needed;
    for (let index = 0; index < dwords; index++) {
      if (!(needed & (1 << index)) || !sets.isUndefined(moves.from(move), moves.fromOffset(move) + index)) continue;
      defined &= ~(1 << index);
      // With no definition at all, the lane would seem to be live from the function's entry.
      if (!sets.isOccupied(regAt(to), (to & 31) + index, moves.slot(move))) constants.push(to + index, NO_INST);
    }
    if (defined !== laneMask(dwords)) {
      for (let index = 0; index < dwords; index++) if (defined & (1 << index)) copies.add(to + index, from + index, 1);
    } else if (this.repeatsConstant(move)) {
      constants.push(to, this.fn.definition(moves.from(move)));
    } else {
      copies.add(to, from, dwords);
    }
  }

  /** A constant is made afresh, so that the first one need not live until then. LLVM does that only for phis. */
  private repeatsConstant(move: number): boolean {
    const { fn, moves } = this;
    const from = moves.from(move);
    const file = filesOf(fn, moves.to(move));
    if (!isVirtual(from) || file === File.Accumulator || !isConstantMove(fn, fn.definition(from))) return false;
    return moves.kind(move) === MoveKind.IntoCarrier || (!fn.options.globalIsel && file === filesOf(fn, from));
  }

  private emitConstant(place: number, constant: Inst): void {
    const { fn, builder } = this;
    const reg = regAt(place);
    builder.begin(constant === NO_INST ? Op.IMPLICIT_DEF : moveOpcode(filesOf(fn, reg)));
    builder.def(reg, lanesOf(fn, reg, place & 31, 1));
    if (constant !== NO_INST) builder.from(constant, 1);
    builder.end();
  }
}
