/**
 * Turns divergent branches into arithmetic on EXEC.
 *
 * Needs: selected code in SSA form, laid out by the structurizer.
 * Guarantees: only scalar branches, and still SSA form. The graph has both the edges that the wave takes and
 * those that lanes take, so whatever is true along all its paths is true of scalar and of vector registers.
 * `BlockInfo.waveSuccessors` tells them apart, where vector registers may ignore the wave's.
 * EXEC widens only at the start of a block, and a branch narrows it only in a terminator.
 *
 * The wave visits the blocks in layout order (see `Reconvergence`), and skips those that have no lanes. A vector
 * phi needs no change: each lane's copy is made before the lane is switched off. A phi of lane masks is one
 * register for all lanes, so it becomes a variable of the wave, into which each edge merges its active lanes.
 */

import { type ControlFlow, controlFlow } from "../../analysis/control-flow.ts";
import { Reconvergence } from "../../analysis/reconvergence.ts";
import { DIVERGENT_BRANCH } from "../../analysis/uniformity.ts";
import { Format, Trait } from "../../isa/instruction-info.ts";
import { Op, type Opcode } from "../../isa/opcodes.ts";
import { classFiles } from "../../isa/register-classes.ts";
import { File, type Reg } from "../../isa/registers.ts";
import { memoizedByTarget } from "../../isa/relations.ts";
import { IF_ANY_LANE, IF_NO_LANES, S_BRANCH, S_ENDPGM } from "../../mir/branches.ts";
import { isDead } from "../../mir/dead-code.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { addPhiSource, fallsThrough, redirect, renamePhiSource, splitBlock } from "../../mir/graph-edits.ts";
import { LANE_EDGE, WATERFALL_LOOP } from "../../mir/lane-masks.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { isKill } from "../modes/opcodes.ts";
import { Known, type Mask, MaskBuilder, UNDEFINED } from "./algebra.ts";
import { Restore, WavePlan } from "./plan.ts";
import { runUpdates, type Update } from "./variables.ts";
import { lowerWaterfall } from "./waterfall.ts";

export function lowerMasks(fn: MachineFunction): void {
  if (fn.entry === fn.lastBlock) return;
  const waterfalls: Inst[] = [];
  let isDivergent = false;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    isDivergent ||= endsInDivergentBranch(fn, block);
    if (fn.opcode(fn.last(block)) === WATERFALL_LOOP) waterfalls.push(fn.last(block));
  }
  if (isDivergent) lowerDivergentBranches(fn);
  for (const branch of waterfalls) lowerWaterfall(fn, branch);
}

function lowerDivergentBranches(fn: MachineFunction): void {
  const killers = fn.info.usesModes ? splitAfterKills(fn) : [];
  const flow = controlFlow(fn);
  const reconvergence = new Reconvergence(flow);
  for (let node = 0; node < flow.order.length; node++) {
    if (endsInDivergentBranch(fn, flow.order[node])) reconvergence.diverge(node);
  }
  const plan = new WavePlan(
    flow,
    reconvergence,
    killers.map((killer) => flow.position[killer]),
  );
  new MaskLowering(fn, flow, plan).run();
}

const endsInDivergentBranch = (fn: MachineFunction, block: Block): boolean =>
  fn.opcode(fn.firstTerminator(block)) === DIVERGENT_BRANCH;

/** A kill may leave no lane on, so the wave must be able to skip what follows. Returns the blocks that end in one. */
function splitAfterKills(fn: MachineFunction): Block[] {
  const killers: Block[] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    let inst = fn.first(block);
    while (inst !== NO_INST && !isKill(fn.opcode(inst))) inst = fn.next(inst);
    if (inst === NO_INST) continue;
    fn.addEdge(block, splitBlock(fn, block, fn.next(inst)));
    killers.push(block);
  }
  return killers;
}

const ignoresExecOn = memoizedByTarget(({ opcode, traits, format }) => {
  if (traits & (Trait.Call | Trait.NeedsWholeQuad) || opcode === Op.INLINEASM) return true;
  if (format === Format.LdsDir || format === Format.Vinterp) return true;
  return (traits & (Trait.Convergent | Trait.Salu | Trait.Terminator)) === Trait.Convergent;
});

/** Whether some instruction may read or write the vector registers of lanes that wait. */
function reachesWaitingLanes(fn: MachineFunction): boolean {
  const ignoresExec = ignoresExecOn(fn.target);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    if (!fn.blocks[block].hasWaitingLanes) continue;
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst))
      if (ignoresExec(fn.opcode(inst))) return true;
  }
  return false;
}

class MaskLowering {
  private readonly b: MaskBuilder;
  /** By node: the block that its edges lead to. A join that may have no lanes gets one of its own. */
  private readonly heads: Block[];
  /** By anchor: the EXEC at its end. */
  private readonly saved = new Map<number, Mask>();
  /** By join: the updates of the mask of its waiting lanes. */
  private readonly gatherings = new Map<number, Update[]>();
  /** The edges that only the wave takes, as pairs of blocks. */
  private readonly waveEdges: Block[] = [];

  constructor(
    private readonly fn: MachineFunction,
    private readonly flow: ControlFlow,
    private readonly plan: WavePlan,
  ) {
    this.b = new MaskBuilder(fn);
    this.heads = [...flow.order];
  }

  run(): void {
    const { fn, b, plan, heads, waveEdges } = this;
    const { order } = this.flow;
    const { joins, isDivergent } = plan.reconvergence;
    for (const block of order) if (fallsThrough(fn, block)) this.branch(S_BRANCH, block, fn.nextBlock(block));
    for (const join of joins) if (plan.restore[join] !== Restore.Saved) this.guard(join);
    for (const join of joins) this.prepareRestore(join);
    for (let node = 0; node < order.length; node++) {
      if (isDivergent[node]) this.lowerDivergentBranch(node);
      else this.lowerUniformBranch(node);
      const hasWaitingLanes = plan.nextStop[node] < order.length;
      fn.blocks[order[node]].hasWaitingLanes = fn.blocks[heads[node]].hasWaitingLanes = hasWaitingLanes;
      if (heads[node] !== order[node]) this.skipIfEmpty(heads[node], node, order[node]);
    }
    for (const node of plan.killers) {
      if (plan.nextStop[node] === order.length) continue;
      fn.erase(fn.last(order[node]));
      this.skipIfEmpty(order[node], node, order[node + 1]);
    }

    const variables = [...this.gatherings.values()];
    const sources: Reg[] = [];
    for (const join of joins) {
      for (const phi of this.maskPhis(join)) variables.push(this.replacePhi(phi, join, sources));
    }
    for (let at = 0; at < waveEdges.length; at += 2) {
      for (let phi = fn.first(waveEdges[at + 1]); phi !== NO_INST && fn.isPhi(phi); phi = fn.next(phi)) {
        addPhiSource(fn, phi, fn.reg(phi, 0), waveEdges[at], RegFlag.Undef);
      }
    }
    if (fn.options.optLevel > 0 && !reachesWaitingLanes(fn)) this.markWaveEdges();
    for (const updates of variables) runUpdates(b, updates);
    for (const reg of sources) {
      if (fn.definition(reg) !== NO_INST && isDead(fn, fn.definition(reg))) fn.erase(fn.definition(reg));
    }
  }

  /** Lets one side of a branch use the vector registers whose values only the other side's lanes need. */
  private markWaveEdges(): void {
    const { fn, waveEdges } = this;
    for (let at = 0; at < waveEdges.length; at += 2) {
      const from = fn.blocks[waveEdges[at]];
      from.waveSuccessors ??= [];
      from.waveSuccessors.push(waveEdges[at + 1]);
    }
  }

  // Joins

  /** Moves a join's phis to a block of their own, which can end in a branch past the rest. */
  private guard(join: number): void {
    const { fn } = this;
    const { order } = this.flow;
    if (this.plan.nextStop[join] === order.length) return;
    const block = order[join];
    const head = fn.newBlock(fn.previousBlock(block));
    while (fn.first(block) !== NO_INST && fn.isPhi(fn.first(block))) fn.moveBefore(fn.first(block), head, NO_INST);
    for (const from of [...fn.predecessors(block)].reverse()) redirect(fn, from, block, head);
    this.heads[join] = head;
  }

  private skipIfEmpty(block: Block, node: number, rest: Block): void {
    this.waveBranch(IF_NO_LANES, block, this.plan.nextStop[node]);
    this.branch(S_BRANCH, block, rest);
  }

  private atStart(join: number): MaskBuilder {
    return this.b.at(this.heads[join], this.fn.firstNonPhi(this.heads[join]));
  }

  private restoreExec(join: number, op: Opcode, left: Mask, right?: Mask): void {
    this.fn.blocks[this.heads[join]].execRestore = this.atStart(join).emit(op, this.b.exec.reg, left, right);
  }

  private prepareRestore(join: number): void {
    const { fn, b, plan } = this;
    const { op, exec } = b;
    const restore = plan.restore[join];
    if (restore === Restore.Saved) {
      // A wave ends the same way whichever lanes are on.
      if (fn.opcode(fn.first(this.heads[join])) === S_ENDPGM) return;
      this.restoreExec(join, op.move, this.savedAt(plan.anchor[join]));
    } else if (restore !== Restore.OtherSide) {
      const take = (waiting: Mask): Mask => {
        if (restore === Restore.Added) this.restoreExec(join, op.or, exec, waiting);
        else this.restoreExec(join, op.move, waiting);
        return waiting;
      };
      this.gatherings.set(join, [
        { block: this.flow.order[plan.anchor[join]], apply: () => b.constant(Known.NoLanes) },
        { block: this.heads[join], apply: take },
      ]);
    }
  }

  private savedAt(node: number): Mask {
    const { b } = this;
    const anchor = this.fn.info.usesModes ? node : this.plan.sameLanes[node];
    const saved = this.saved.get(anchor) ?? b.beforeTerminators(this.flow.order[anchor]).compute(b.op.move, b.exec);
    this.saved.set(anchor, saved);
    return saved;
  }

  /** Phis where lanes wait are divergent, so those in scalar registers are of lane masks. */
  private maskPhis(join: number): Inst[] {
    const { fn } = this;
    const phis: Inst[] = [];
    for (let phi = fn.first(this.heads[join]); phi !== NO_INST && fn.isPhi(phi); phi = fn.next(phi)) {
      if (classFiles(fn.regClass(fn.reg(phi, 0))) === File.Scalar) phis.push(phi);
    }
    return phis;
  }

  private replacePhi(phi: Inst, join: number, sources: Reg[]): Update[] {
    const { fn, b } = this;
    const updates: Update[] = [{ block: this.flow.order[this.plan.anchor[join]], apply: () => UNDEFINED }];
    for (let index = 1; index < fn.operandCount(phi); index += 2) {
      const block = fn.blockOperand(phi, index + 1);
      const value = b.at(block, NO_INST).read(fn.reg(phi, index));
      updates.push({ block, apply: (old) => b.merge(old, value) });
      if (value.known !== Known.Nothing) sources.push(fn.reg(phi, index));
    }
    const result = fn.reg(phi, 0);
    fn.erase(phi);
    const take = (value: Mask): Mask => {
      if (value === UNDEFINED) this.atStart(join).begin(Op.IMPLICIT_DEF).def(result).end();
      else this.atStart(join).copy(result, b.register(value));
      return value;
    };
    return [...updates, { block: this.heads[join], apply: take }];
  }

  // Branches

  private branch(op: Opcode, from: Block, to: Block): void {
    this.b.at(from, NO_INST).begin(op).target(to).end();
    this.fn.addEdge(from, to);
  }

  private waveBranch(op: Opcode, from: Block, node: number): void {
    const to = this.heads[node];
    if (!this.fn.successors(from).includes(to)) this.waveEdges.push(from, to);
    this.branch(op, from, to);
  }

  /** Keeps in the graph the edges of `block` that no branch names any more. */
  private markLaneEdges(block: Block): void {
    const { fn, b } = this;
    for (const successor of fn.successors(block)) {
      let inst = fn.firstTerminator(block);
      while (inst !== NO_INST && !(fn.traits(inst) & Trait.Branch && fn.blockOperand(inst, 0) === successor)) {
        inst = fn.next(inst);
      }
      if (inst === NO_INST) b.at(block, fn.last(block)).begin(LANE_EDGE).target(successor).end();
    }
  }

  private gather(join: number, block: Block, lanes: () => Mask): void {
    this.gatherings.get(join)?.push({ block, apply: (waiting) => this.b.union(waiting, lanes()) });
  }

  private lowerUniformBranch(node: number): void {
    const { fn, plan, heads } = this;
    const { successors } = this.flow.graph;
    const block = this.flow.order[node];
    const stop = plan.nextStop[node];
    let isDiverted = false;
    // The earlier edge first, since the later may be diverted to the same block.
    for (let index = successors.count(node) - 1; index >= 0; index--) {
      const target = successors.at(node, index);
      if (plan.restore[target] === Restore.None) continue;
      const gathers = plan.gathers(node, target);
      // Arithmetic on masks is for this edge alone, and would overwrite the branch's condition.
      const needsBlock = successors.count(node) > 1 && (gathers || this.maskPhis(target).length > 0);
      const from = needsBlock ? this.splitEdge(block, heads[target]) : block;
      if (gathers) this.gather(target, from, () => this.b.exec);
      if (target <= stop) continue;
      if (!fn.successors(from).includes(heads[stop])) this.waveEdges.push(from, heads[stop]);
      redirect(fn, from, heads[target], heads[stop]);
      fn.addEdge(from, heads[target]);
      if (needsBlock) this.markLaneEdges(from);
      else isDiverted = true;
    }
    if (isDiverted) this.markLaneEdges(block);
  }

  private splitEdge(from: Block, to: Block): Block {
    const { fn } = this;
    const block = fn.newBlock(from);
    redirect(fn, from, to, block);
    renamePhiSource(fn, to, from, block);
    this.branch(S_BRANCH, block, to);
    return block;
  }

  private lowerDivergentBranch(node: number): void {
    const { fn, b, plan, heads } = this;
    const { op } = b;
    const block = this.flow.order[node];
    const later = this.flow.graph.successors.at(node, 0);
    const earlier = this.flow.graph.successors.at(node, 1);
    const stop = Math.min(plan.nextStop[node], later);
    const branch = fn.firstTerminator(block);
    const reg = fn.reg(branch, 0);
    // Which value of the condition sends a lane to the earlier block. A mask is cheapest used as it is.
    let stays = fn.blockOperand(branch, 1) === heads[earlier];
    if (stays === plan.gathers(node, later) && b.invert(reg)) stays = !stays;
    const condition = b.before(branch).held(reg);

    if (plan.restore[later] === Restore.OtherSide) {
      this.restoreExec(later, stays ? op.andNot : op.and, this.savedAt(node), condition);
    }
    if (plan.gathers(node, later)) this.gather(later, block, () => b.activeWhere(condition, !stays));
    if (plan.gathers(node, earlier)) this.gather(earlier, block, () => b.activeWhere(condition, stays));
    if (plan.gathers(node, later) || plan.gathers(node, earlier)) b.reserve(reg);
    const isOnlyReader = b.privateOrigin(reg) !== NO_INST;
    fn.erase(fn.next(branch));
    fn.erase(branch);

    const restore = plan.restore[earlier];
    if (restore === Restore.None || (restore === Restore.Added && earlier <= stop)) {
      b.at(block, NO_INST).narrow(condition, stays, isOnlyReader);
    }
    if (earlier <= node) {
      this.branch(IF_ANY_LANE, block, heads[earlier]);
      this.waveBranch(S_BRANCH, block, stop);
    } else {
      if (restore === Restore.None) this.waveBranch(IF_NO_LANES, block, stop);
      this.waveBranch(S_BRANCH, block, Math.min(earlier, stop));
    }
    this.markLaneEdges(block);
  }
}
