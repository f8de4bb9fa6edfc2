/**
 * Sets of virtual registers that will be one register. The widest member *leads* its set, and each of the others
 * lies at an offset within it. Two sets can merge unless they would keep different values in one lane at one time.
 */
import type { LaneTable } from "../../analysis/lane-table.ts";
import { Liveness, NO_SEGMENT } from "../../analysis/liveness.ts";
import { classAlignment, classDwords, classFiles, narrowedTo } from "../../isa/register-classes.ts";
import { isVirtual, NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { filesOf } from "../../mir/moves.ts";
import { MoveKind, type Moves } from "./moves.ts";
import { ValueTrees } from "./value-trees.ts";

/** The value of a lane that holds nothing of interest, and so can share with any other. */
const UNDEFINED = -1;

export class MergeSets {
  private readonly table: LaneTable;
  private readonly liveness: Liveness;
  /** By register. A leader has no parent. */
  private readonly parents: Int32Array;
  private readonly offsets: Int32Array;
  /** By leader: the last leader that it conflicted with, and at which offset. */
  private readonly refusals: Int32Array;
  /** By lane: the lane that first held its value, or 0 for itself. */
  private readonly values: Int32Array;
  /** A tree for each lane, filled when the lane is first asked about. */
  private readonly trees: ValueTrees;
  private readonly isPlanted: Int32Array;

  constructor(
    private readonly fn: MachineFunction,
    private readonly moves: Moves,
  ) {
    const { table } = moves;
    this.table = table;
    this.liveness = new Liveness(table);
    this.parents = fn.scratch.ints(fn.regLimit);
    this.offsets = fn.scratch.ints(fn.regLimit);
    this.refusals = fn.scratch.ints(fn.regLimit);
    this.values = fn.scratch.ints(table.laneCount);
    this.trees = new ValueTrees(fn.scratch, table.laneCount, 2 * this.liveness.segmentLimit + moves.count);
    this.isPlanted = fn.scratch.ints(table.laneCount);
    for (let move = 0; move < moves.count; move++) this.numberValues(move);
    for (let move = 0; move < moves.count; move++) this.addHandover(move);
  }

  leader(reg: Reg): Reg {
    const { parents, offsets } = this;
    let leader = reg;
    let offset = 0;
    for (; parents[leader] !== NO_REG; leader = parents[leader] as Reg) offset += offsets[leader];
    for (let member: number = reg, next = member; member !== leader; member = next) {
      const step = offsets[member];
      next = parents[member];
      parents[member] = leader;
      offsets[member] = offset;
      offset -= step;
    }
    return leader;
  }

  /** Where `reg` starts within its leader. Follows `leader(reg)`. */
  offset(reg: Reg): number {
    return this.offsets[reg];
  }

  isUndefined(reg: Reg, offset: number): boolean {
    return reg === NO_REG || (isVirtual(reg) && this.values[this.table.firstLane(reg) + offset] === UNDEFINED);
  }

  /** Whether a lane of a leader holds a value just after `slot`. */
  isOccupied(leader: Reg, offset: number, slot: number): boolean {
    return this.trees.covers(this.tree(this.table.firstLane(leader) + offset), slot);
  }

  /** Puts a move's two ends in the same lanes, if that is possible. */
  tryMerging(move: number): void {
    const { fn, moves } = this;
    if (!this.isWithinFile(move)) return;
    const to = this.leader(moves.to(move));
    const from = this.leader(moves.from(move));
    if (to === from) return;
    const shift =
      this.offset(moves.to(move)) + moves.toOffset(move) - this.offset(moves.from(move)) - moves.fromOffset(move);
    if (classDwords(fn.regClass(to)) >= classDwords(fn.regClass(from))) this.tryPlacing(from, to, shift);
    else this.tryPlacing(to, from, -shift);
  }

  private tryPlacing(inner: Reg, outer: Reg, offset: number): void {
    const { fn, table, trees } = this;
    const innerClass = fn.regClass(inner);
    const dwords = classDwords(innerClass);
    if (offset < 0 || offset + dwords > classDwords(fn.regClass(outer))) return;
    const attempt = outer * 32 + offset;
    if (offset % classAlignment(innerClass) !== 0 || this.refusals[inner] === attempt) return;
    const innerLane = table.firstLane(inner);
    const outerLane = table.firstLane(outer) + offset;
    for (let index = 0; index < dwords; index++) {
      if (trees.conflict(this.tree(innerLane + index), this.tree(outerLane + index))) {
        this.refusals[inner] = attempt;
        return;
      }
    }
    for (let index = 0; index < dwords; index++) trees.merge(outerLane + index, innerLane + index);
    this.parents[inner] = outer;
    this.offsets[inner] = offset;
    fn.setRegClass(outer, narrowedTo(fn.regClass(outer), innerClass));
  }

  private isWithinFile(move: number): boolean {
    const from = this.moves.from(move);
    return isVirtual(from) && filesOf(this.fn, from) === classFiles(this.fn.regClass(this.moves.to(move)));
  }

  private value(lane: number): number {
    return this.values[lane] || lane;
  }

  /**
   * The value that a move puts in one of its lanes. Across files it is a new one: a scalar copied to a vector
   * register in a divergent loop leaves each work-item with the value of its own last round.
   */
  private movedValue(move: number, index: number): number {
    const { moves } = this;
    const offset = moves.fromOffset(move) + index;
    if (this.isUndefined(moves.from(move), offset)) return UNDEFINED;
    return this.isWithinFile(move) ? this.value(this.table.firstLane(moves.from(move)) + offset) : UNDEFINED - 1 - move;
  }

  /** Gives tuples' lanes the values of their elements, and drops the moves of lanes that nothing reads. */
  private numberValues(move: number): void {
    const { fn, moves, liveness } = this;
    const kind = moves.kind(move);
    if (kind === MoveKind.Tied || kind === MoveKind.Wish) return;
    const first = this.table.firstLane(fn.reg(moves.inst(move), 0)) + moves.toOffset(move);
    for (let index = 0; index < moves.dwords(move); index++) {
      if (!(moves.mask(move) & (1 << index))) continue;
      const segment = liveness.first(first + index);
      if (liveness.next(segment) === NO_SEGMENT && liveness.isDead(segment)) {
        moves.dropLanes(move, 1 << index);
        this.values[first + index] = UNDEFINED;
      } else if (kind === MoveKind.Element) {
        this.values[first + index] = this.movedValue(move, index);
      }
    }
  }

  /** Records what liveness does not see: carriers' lives, and a tied result's time as its own source. */
  private addHandover(move: number): void {
    const { moves, table } = this;
    const kind = moves.kind(move);
    if (kind === MoveKind.Element || kind === MoveKind.Wish) return;
    const slot = moves.slot(move);
    const to = table.firstLane(moves.to(move));
    for (let index = 0; index < moves.dwords(move); index++) {
      if (!(moves.mask(move) & (1 << index))) continue;
      if (kind === MoveKind.OutOfCarrier) {
        const carrier = this.tree(table.firstLane(moves.from(move)) + index);
        this.trees.add(carrier, table.blockStarts[moves.rank(move)], slot, to + index);
        continue;
      }
      const value = this.movedValue(move, index);
      const end = kind === MoveKind.Tied ? slot + 1 : table.blockStarts[moves.rank(move) + 1];
      if (value !== UNDEFINED) this.trees.add(this.tree(to + index), slot, end, value);
    }
  }

  private tree(lane: number): number {
    if (this.isPlanted[lane] || this.values[lane] === UNDEFINED) return lane;
    this.isPlanted[lane] = 1;
    const { liveness } = this;
    for (let segment = liveness.first(lane); segment !== NO_SEGMENT; segment = liveness.next(segment)) {
      this.trees.add(lane, liveness.start(segment), liveness.end(segment), this.value(lane));
    }
    return lane;
  }
}
