/**
 * Lowers `G_SWITCH` to two-way branches: a binary search down to a few ranges of cases, which are tested in turn.
 * There are no jump tables, since the lanes of a wave may each want another entry.
 */

import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { addPhiSource, branchOn, jump, removePhiSource } from "../../mir/graph-edits.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST, Predicate } from "../../mir/operands.ts";
import { bitsOf } from "../../mir/types.ts";
import { Rewriter } from "../rewrite.ts";

/** Signed values from `low` to `high` inclusive. */
interface Range {
  readonly low: bigint;
  high: bigint;
}

interface Case extends Range {
  readonly target: Block;
}

/** A search step costs as much as a test and decides no case, so it pays only above this many. */
const LONGEST_CHAIN = 6;

export function lowerSwitches(fn: MachineFunction): void {
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    if (fn.opcode(fn.last(block)) === Op.G_SWITCH) new SwitchLowering(fn, fn.last(block)).run();
  }
}

class SwitchLowering {
  private readonly b: GenericBuilder;
  private readonly value: Reg;
  private otherwise: Block;
  /** The last block of the search, after which the next goes. */
  private tail: Block;
  /** By successor: the blocks that now branch to it. */
  private readonly sources = new Map<Block, Block[]>();

  constructor(
    private readonly fn: MachineFunction,
    private readonly inst: Inst,
  ) {
    this.b = new Rewriter(fn).before(inst);
    this.value = fn.reg(inst, 0);
    this.otherwise = fn.blockOperand(inst, 1);
    this.tail = fn.blockOf(inst);
  }

  run(): void {
    const { fn, sources, tail: block } = this;
    const cases = this.cases();
    // A default that cannot be reached needs no test to tell it from the last case.
    if (fn.first(this.otherwise) === NO_INST && fn.successors(this.otherwise).length === 0 && cases.length > 0) {
      this.otherwise = NO_BLOCK;
    }
    fn.erase(this.inst);
    for (const successor of [...fn.successors(block)].reverse()) {
      sources.set(successor, []);
      fn.removeEdge(block, successor);
    }
    const half = 1n << BigInt(bitsOf(fn.type(this.value)) - 1);
    this.search(block, cases, { low: -half, high: half - 1n });
    for (const [successor, blocks] of sources) {
      for (let phi = fn.first(successor); phi !== NO_INST && fn.isPhi(phi); phi = fn.next(phi)) {
        let index = 2;
        while (fn.blockOperand(phi, index) !== block) index += 2;
        for (const from of blocks) if (from !== block) addPhiSource(fn, phi, fn.reg(phi, index - 1), from);
      }
      if (!blocks.includes(block)) removePhiSource(fn, successor, block);
    }
  }

  /** Ascending, with neighbours that share a target joined. */
  private cases(): Case[] {
    const { fn, inst } = this;
    const all: Case[] = [];
    for (let index = 2; index < fn.operandCount(inst); index += 2) {
      const word = (BigInt(fn.high(inst, index)) << 32n) | BigInt(fn.imm(inst, index) >>> 0);
      const value = BigInt.asIntN(bitsOf(fn.type(this.value)), word);
      const target = fn.blockOperand(inst, index + 1);
      if (target !== this.otherwise) all.push({ low: value, high: value, target });
    }
    const joined: Case[] = [];
    for (const item of all.sort((x, y) => (x.low < y.low ? -1 : 1))) {
      const last = joined.at(-1);
      if (last?.target === item.target && last.high + 1n === item.low) last.high = item.high;
      else joined.push(item);
    }
    return joined;
  }

  private search(block: Block, cases: readonly Case[], bounds: Range): void {
    if (cases.length <= LONGEST_CHAIN) {
      this.chain(block, cases, bounds);
      return;
    }
    const middle = cases.length >> 1;
    const pivot = cases[middle].low;
    const isBelow = this.at(block).compare(Predicate.Slt, this.value, pivot);
    const below = this.newBlock();
    this.search(below, cases.slice(0, middle), { low: bounds.low, high: pivot - 1n });
    const above = this.newBlock();
    this.search(above, cases.slice(middle), { low: pivot, high: bounds.high });
    branchOn(this.fn, block, isBelow, below, above);
  }

  /** One branch for each target. */
  private chain(first: Block, cases: readonly Case[], bounds: Range): void {
    const { fn, b, sources } = this;
    const targets = [...new Set(cases.map(({ target }) => target))];
    const covered = cases.reduce((sum, { low, high }) => sum + high - low + 1n, 0n);
    const isExhaustive = this.otherwise === NO_BLOCK || covered === bounds.high - bounds.low + 1n;
    const last = isExhaustive ? (targets.pop() as Block) : this.otherwise;
    let block = first;
    if (targets.length === 0) jump(fn, block, last);
    targets.forEach((target, index) => {
      let matches = NO_REG;
      for (const range of cases.filter((item) => item.target === target)) {
        const inRange = this.at(block).test(range, bounds);
        matches = matches === NO_REG ? inRange : b.or(matches, inRange);
      }
      const next = index === targets.length - 1 ? last : this.newBlock();
      branchOn(fn, block, matches, target, next);
      sources.get(target)?.push(block);
      if (next !== last) block = next;
    });
    sources.get(last)?.push(block);
  }

  private test({ low, high }: Range, bounds: Range): Reg {
    const { b, value } = this;
    if (low === high) return this.compare(Predicate.Eq, value, low);
    if (low === bounds.low) return this.compare(Predicate.Sle, value, high);
    if (high === bounds.high) return this.compare(Predicate.Sge, value, low);
    const offset = low === 0n ? value : b.add(value, b.bigConstant(this.fn.type(value), -low));
    return this.compare(Predicate.Ule, offset, high - low);
  }

  private compare(predicate: Predicate, left: Reg, right: bigint): Reg {
    return this.b.compare(predicate, left, this.b.bigConstant(this.fn.type(left), right));
  }

  private at(block: Block): this {
    this.b.at(block, NO_INST);
    return this;
  }

  private newBlock(): Block {
    this.tail = this.fn.newBlock(this.tail);
    return this.tail;
  }
}
