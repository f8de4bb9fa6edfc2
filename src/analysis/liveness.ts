/**
 * Where each lane is live, as *segments* of slots. It needs no SSA form, and follows the wave's control flow,
 * except that a virtual vector register takes no edge that `BlockInfo.waveSuccessors` names.
 *
 * A segment covers a slot if the lane holds a needed value just after it. So a segment starts at a write and ends
 * at the last read, which leaves that register free for the reader's result. Every write starts a segment, even
 * if nothing reads it. An early-clobber result starts one slot early, where the sources are still live.
 *
 * One forward sweep finds the segments within blocks. Each lane that is read before it is written is then
 * followed backwards through the graph, in one step over any closed stretch of blocks that does not mention it.
 */
import { File, Unit } from "../isa/registers.ts";
import { type Graph, graphFromEdges } from "../support/graph.ts";
import { grown } from "../support/growth.ts";
import { countUpTo } from "../support/search.ts";
import type { LaneTable } from "./lane-table.ts";
import { Shortcuts } from "./shortcuts.ts";

export const NO_SEGMENT = 0;

/** Up to this many, walking every block is cheaper than finding shortcuts. */
const FEW_BLOCKS = 16;

enum Field {
  Start,
  End,
  Next,
  /** The rank of its first block, shifted by `Mark.Bits`, and its `Mark`s. */
  Details,
  Size,
}

enum Mark {
  None = 0,
  Read = 1,
  LiveIn = 2,
  LiveOut = 4,
  Bits = 3,
}

export class Liveness {
  /** By entry of `table.uses` and `table.defs`: the segment that it reads or starts. */
  readonly useSegments: Int32Array;
  readonly defSegments: Int32Array;
  segmentLimit = 1;
  private segments: Int32Array;
  private readonly heads: Int32Array;

  constructor(readonly table: LaneTable) {
    this.useSegments = this.table.fn.scratch.ints(table.uses.count);
    this.defSegments = this.table.fn.scratch.ints(table.defs.count);
    this.segments = this.table.fn.scratch.ints(
      (table.defs.count + (table.blocks.length > 1 ? table.uses.count : 0) + 64) * Field.Size,
    );
    this.heads = this.table.fn.scratch.ints(table.laneCount);
    const exposed = this.sweep();
    if (table.blocks.length > 1) this.extendAcrossBlocks(exposed);
  }

  /** A lane's segments form a list, in no particular order. */
  first(lane: number): number {
    return this.heads[lane];
  }

  next(segment: number): number {
    return this.segments[segment * Field.Size + Field.Next];
  }

  start(segment: number): number {
    return this.segments[segment * Field.Size + Field.Start];
  }

  /** The first slot that it does not cover. */
  end(segment: number): number {
    return this.segments[segment * Field.Size + Field.End];
  }

  /** The rank of the block in which it starts. Only a segment with no read or write in it spans several. */
  rank(segment: number): number {
    return this.details(segment) >> Mark.Bits;
  }

  isDead(segment: number): boolean {
    return (this.details(segment) & (Mark.Read | Mark.LiveOut)) === 0;
  }

  isLiveIn(segment: number): boolean {
    return (this.details(segment) & Mark.LiveIn) !== 0;
  }

  /** Whether its value comes from another block or goes to one. */
  crossesBlocks(segment: number): boolean {
    return (this.details(segment) & (Mark.LiveIn | Mark.LiveOut)) !== 0;
  }

  /** Keeps a segment's register until `end`, as if something read it there. */
  prolong(segment: number, end: number): void {
    this.extend(segment, Math.max(end, this.end(segment)), Mark.None);
  }

  /** By slot: how many lanes of `files` are live. */
  pressure(files: File): Int32Array {
    const { table } = this;
    const pressure = this.table.fn.scratch.ints(table.slotCount + 1);
    for (let lane = 0; lane < table.laneCount; lane++) {
      if (!(table.fileOf(lane) & files)) continue;
      for (let segment = this.first(lane); segment !== NO_SEGMENT; segment = this.next(segment)) {
        pressure[this.start(segment)]++;
        pressure[this.end(segment)]--;
      }
    }
    for (let slot = 1; slot <= table.slotCount; slot++) pressure[slot] += pressure[slot - 1];
    return pressure;
  }

  private details(segment: number): number {
    return this.segments[segment * Field.Size + Field.Details];
  }

  private add(lane: number, start: number, end: number, rank: number, marks: Mark): number {
    const segment = this.segmentLimit++;
    const at = segment * Field.Size;
    if (at === this.segments.length) this.segments = grown(this.segments, 0);
    const { segments } = this;
    segments[at + Field.Start] = start;
    segments[at + Field.End] = end;
    segments[at + Field.Next] = this.heads[lane];
    segments[at + Field.Details] = (rank << Mark.Bits) | marks;
    this.heads[lane] = segment;
    return segment;
  }

  private extend(segment: number, end: number, mark: Mark): void {
    this.segments[segment * Field.Size + Field.End] = end;
    this.segments[segment * Field.Size + Field.Details] |= mark;
  }

  /** Returns the lanes that some block reads before it writes them, with repeats. */
  private sweep(): number[] {
    const { table, heads, useSegments, defSegments } = this;
    const { uses, defs, blockStarts } = table;
    const { starts: useStarts, lanes: useLanes } = uses;
    const { starts: defStarts, lanes: defLanes } = defs;
    const exposed: number[] = [];
    let use = 0;
    let def = 0;
    for (let rank = 0; rank < table.blocks.length; rank++) {
      const entry = blockStarts[rank];
      const firstInBlock = this.segmentLimit;
      for (let slot = entry + 1, blockEnd = blockStarts[rank + 1]; slot < blockEnd; slot++) {
        for (const end = useStarts[slot + 1]; use < end; use++) {
          const lane = useLanes[use];
          let segment = heads[lane];
          if (segment >= firstInBlock) {
            this.extend(segment, slot, Mark.Read);
          } else {
            if (segment === NO_SEGMENT || !this.isLiveIn(segment)) exposed.push(lane);
            segment = this.add(lane, entry, slot, rank, Mark.LiveIn | Mark.Read);
          }
          useSegments[use] = segment;
        }
        for (const end = defStarts[slot + 1]; def < end; def++) {
          const lane = defLanes[def];
          const isEarly = defs.isEarlyClobber(def) && this.end(heads[lane]) < slot;
          defSegments[def] = this.add(lane, isEarly ? slot - 1 : slot, slot + 1, rank, Mark.None);
        }
      }
    }
    return exposed;
  }

  /** Over ranks. Early exits would spoil every shortcut, so edges to an end that needs no value are left out. */
  private graph(): Graph {
    const { fn, blocks, ranks, blockStarts, uses } = this.table;
    const edges: number[] = [];
    for (let rank = 0; rank < blocks.length; rank++) {
      let mayNeedValue = fn.successors(blocks[rank]).length > 0;
      for (let use = uses.starts[blockStarts[rank]]; !mayNeedValue && use < uses.starts[blockStarts[rank + 1]]; use++) {
        mayNeedValue = this.isLiveIn(this.useSegments[use]);
      }
      if (mayNeedValue) for (const predecessor of fn.predecessors(blocks[rank])) edges.push(ranks[predecessor], rank);
    }
    return graphFromEdges(blocks.length, edges);
  }

  /** By edge of the graph's predecessors. */
  private waveEdges({ nodeCount, predecessors: { starts, targets } }: Graph): Int32Array {
    const { fn, blocks } = this.table;
    const marks = fn.scratch.ints(targets.length);
    for (let rank = 0; rank < nodeCount; rank++) {
      for (let edge = starts[rank]; edge < starts[rank + 1]; edge++) {
        if (fn.blocks[blocks[targets[edge]]].waveSuccessors?.includes(blocks[rank])) marks[edge] = 1;
      }
    }
    return marks;
  }

  private extendAcrossBlocks(exposed: readonly number[]): void {
    const { table } = this;
    const { blockStarts } = table;
    const { scratch } = table.fn;
    const graph = this.graph();
    const { starts, targets } = graph.predecessors;
    const shortcuts = graph.nodeCount > FEW_BLOCKS ? new Shortcuts(graph) : undefined;
    const isDone = scratch.ints(table.laneCount);
    const isWaveEdge = this.waveEdges(graph);
    // By rank, for the lane at hand: `visits` names the lane, and `lasts` is the block's last segment, if any.
    const visits = scratch.ints(graph.nodeCount + 1).fill(-1);
    const lasts = scratch.ints(graph.nodeCount + 1);
    // Ranks: of the blocks that the lane is live into, and, ascending to the table's end, of those that read or write it.
    const liveInto = scratch.ints(graph.nodeCount);
    const mentions = scratch.ints(graph.nodeCount);
    for (let index = 0; index < exposed.length; index++) {
      const lane = exposed[index];
      if (isDone[lane]) continue;
      isDone[lane] = 1;
      const isPerLane = lane >= Unit.Count && table.fileOf(lane) > File.Scalar;
      let count = 0;
      let firstMention = mentions.length;
      for (let segment = this.first(lane); segment !== NO_SEGMENT; segment = this.next(segment)) {
        const rank = this.rank(segment);
        if (visits[rank] !== lane) {
          visits[rank] = lane;
          lasts[rank] = segment;
          mentions[--firstMention] = rank;
        }
        if (this.isLiveIn(segment)) liveInto[count++] = rank;
      }
      const firstThrough = count;
      for (let at = 0; at < count; at++) {
        const into = liveInto[at];
        let peer = into;
        if (shortcuts) {
          const next = countUpTo(mentions, into - 1, firstMention);
          peer = shortcuts.earliestPeer(into, next > firstMention ? mentions[next - 1] : 0);
        }
        const skips = peer + 1 < into;
        if (skips) this.add(lane, blockStarts[peer + 1], blockStarts[into], peer + 1, Mark.LiveIn | Mark.LiveOut);
        for (let edge = starts[into], end = skips ? edge + 1 : starts[into + 1]; edge < end; edge++) {
          if (isPerLane && !skips && isWaveEdge[edge]) continue;
          const rank = skips ? peer : targets[edge];
          if (visits[rank] !== lane) {
            visits[rank] = lane;
            lasts[rank] = NO_SEGMENT;
            liveInto[count++] = rank;
          } else if (lasts[rank] !== NO_SEGMENT) {
            this.extend(lasts[rank], blockStarts[rank + 1], Mark.LiveOut);
          }
        }
      }
      // Neighbouring blocks that the lane only passes through share one segment.
      for (let at = firstThrough; at < count; at++) {
        const rank = liveInto[at];
        if (rank > 0 && visits[rank - 1] === lane && lasts[rank - 1] === NO_SEGMENT) continue;
        let after = rank + 1;
        while (visits[after] === lane && lasts[after] === NO_SEGMENT) after++;
        this.add(lane, blockStarts[rank], blockStarts[after], rank, Mark.LiveIn | Mark.LiveOut);
      }
    }
  }
}
