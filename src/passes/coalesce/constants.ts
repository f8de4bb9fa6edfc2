/**
 * Selection sets each constant afresh in every block. This gives the few that are set most often one register for
 * the whole function, outside any loop. Needs SSA form, and keeps it.
 */
import { controlFlow } from "../../analysis/control-flow.ts";
import { Op } from "../../isa/opcodes.ts";
import { classDwords } from "../../isa/register-classes.ts";
import { File, isVirtual } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { filesOf } from "../../mir/moves.ts";
import { type Inst, InstFlag, Kind, NO_USE } from "../../mir/operands.ts";
import { NO_NODE } from "../../support/graph.ts";

/** By `File`: how many registers constants may keep. */
const BUDGETS: readonly number[] = [0, 16, 3];
/** What a move is worth for being in a loop, in moves. */
const LOOP_WORTH = 2;

interface Constant {
  /** In layout order. */
  readonly moves: Inst[];
  worth: number;
}

/** `moves` has the function's moves, in layout order. */
export function shareConstants(fn: MachineFunction, moves: readonly Inst[]): void {
  if (fn.entry === fn.lastBlock || fn.info.hasCalls) return;
  const constants = new Map<number, Constant>();
  for (const move of moves) {
    if (!isShareable(fn, move)) continue;
    const key = (Math.imul(fn.imm(move, 1), 0x9e3779b1) ^ fn.high(move, 1) ^ fn.regClass(fn.reg(move, 0))) >> 1;
    const constant = constants.get(key) ?? { moves: [], worth: -1 };
    constants.set(key, constant);
    if (constant.moves.length > 0 && !areEqual(fn, constant.moves[0], move)) continue;
    constant.moves.push(move);
    constant.worth += controlFlow(fn).loopDepth(fn.blockOf(move)) > 0 ? 1 + LOOP_WORTH : 1;
  }
  const budgets = [...BUDGETS];
  for (const { moves, worth } of [...constants.values()].sort((a, b) => b.worth - a.worth)) {
    if (worth === 0) break;
    const reg = fn.reg(moves[0], 0);
    budgets[filesOf(fn, reg)] -= classDwords(fn.regClass(reg));
    if (budgets[filesOf(fn, reg)] >= 0) hoist(fn, moves);
  }
}

/** A constant that goes into a tuple, a phi or a tied operand needs a register of its own anyway. */
function isShareable(fn: MachineFunction, move: Inst): boolean {
  const reg = fn.reg(move, 0);
  if (fn.kind(move, 1) !== Kind.Immediate || !isVirtual(reg) || fn.hasFlag(move, InstFlag.AnyMode)) return false;
  for (let use = fn.firstUse(reg); use !== NO_USE; use = fn.nextUse(use)) {
    if (fn.opcode(fn.user(use)) < Op.Count || fn.tiedTo(fn.user(use), fn.useIndex(use)) >= 0) return false;
  }
  return !fn.isUnused(reg) && filesOf(fn, reg) <= File.Vector;
}

const areEqual = (fn: MachineFunction, a: Inst, b: Inst): boolean =>
  fn.imm(a, 1) === fn.imm(b, 1) &&
  fn.high(a, 1) === fn.high(b, 1) &&
  fn.regClass(fn.reg(a, 0)) === fn.regClass(fn.reg(b, 0));

function hoist(fn: MachineFunction, [first, ...others]: readonly Inst[]): void {
  const { dominators, loops, order, position } = controlFlow(fn);
  let node = position[fn.blockOf(first)];
  for (const move of others) {
    node = dominators.commonDominator(node, position[fn.blockOf(move)]);
    fn.replaceUses(fn.reg(move, 0), fn.reg(first, 0));
    fn.erase(move);
  }
  while (loops.loopOf[node] !== NO_NODE) node = dominators.immediateDominator(loops.loopOf[node]);
  if (order[node] !== fn.blockOf(first)) fn.moveBefore(first, order[node], fn.firstTerminator(order[node]));
}
