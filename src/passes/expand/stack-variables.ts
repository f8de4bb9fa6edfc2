/**
 * Keeps small stack variables in registers, where an access costs a few selects and not a trip to memory.
 *
 * Needs: SSA form, definitions before uses in the layout, no `memcpy`.
 * Guarantees: a variable is replaced only if its address goes nowhere but to plain loads and stores.
 *
 * A variable becomes a row of cells. A block that reads a cell before writing it gets a phi, whose sources may need
 * phis in turn. Those that join only one value are then removed.
 */
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import { removeDeadCode } from "../../mir/dead-code.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { addPhiSource } from "../../mir/graph-edits.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST, NO_USE, Predicate } from "../../mir/operands.ts";
import { constantOf } from "../../mir/queries.ts";
import { bitsOf, scalar, type Type } from "../../mir/types.ts";
import { Rewriter } from "../rewrite.ts";

/** An unknown index costs a select for each cell. */
const MAX_INDEXED_CELLS = 16;
/** Of all variables together. This bounds the number of phis in a block, and the need for registers. */
const MAX_CELLS = 64;

/** An address in a variable: `offset` plus what each `G_PTR_ADD` of `terms` adds. */
interface Place {
  readonly offset: number;
  readonly terms: readonly Inst[];
}

interface Site extends Place {
  readonly firstCell: number;
  readonly cellBytes: number;
  /** The offsets that the access may have. */
  readonly candidates: readonly number[];
}

/** The accesses through `address`, or undefined if it escapes. */
function findAccesses(fn: MachineFunction, address: Reg): Map<Inst, Place> | undefined {
  const accesses = new Map<Inst, Place>();
  const pending: [Reg, Place][] = [[address, { offset: 0, terms: [] }]];
  for (const [pointer, place] of pending) {
    for (let use = fn.firstUse(pointer); use !== NO_USE; use = fn.nextUse(use)) {
      const user = fn.user(use);
      const op = fn.opcode(user);
      if (fn.useIndex(use) !== 1) return undefined;
      if (op === Op.G_PTR_ADD && place.terms.length < 4) {
        const known = constantOf(fn, fn.reg(user, 2));
        const terms = known === undefined ? [...place.terms, user] : place.terms;
        pending.push([fn.reg(user, 0), { offset: (place.offset + (known ?? 0)) | 0, terms }]);
        continue;
      }
      const access = op === Op.G_LOAD || op === Op.G_STORE ? fn.memory(user) : undefined;
      if (!access?.isSimple || bitsOf(fn.type(fn.reg(user, 0))) !== 8 * access.bytes) return undefined;
      accesses.set(user, place);
    }
  }
  return accesses;
}

export function promoteStackVariables(fn: MachineFunction): void {
  if (!fn.info.stackObjects.some(({ kind, size }) => kind === "variable" && size <= 4 * MAX_CELLS)) return;
  removeDeadCode(fn);
  const promotion = new Promotion(new Rewriter(fn));
  for (let inst = fn.first(fn.entry); inst !== NO_INST; inst = fn.next(inst)) {
    if (fn.opcode(inst) === Op.G_FRAME_INDEX) promotion.consider(inst);
  }
  promotion.run();
}

class Promotion {
  private readonly sites = new Map<Inst, Site>();
  private readonly cellTypes: Type[] = [];
  /** By block and cell: its value so far, and in the end its last. */
  private readonly values: Reg[][] = [];
  private readonly phis = new Map<Inst, number>();

  constructor(private readonly b: Rewriter) {}

  consider(frameIndex: Inst): void {
    const { fn } = this.b;
    const object = fn.info.stackObjects[fn.imm(frameIndex, 1)];
    const accesses = object.kind === "variable" ? findAccesses(fn, fn.reg(frameIndex, 0)) : undefined;
    if (!accesses) return;
    const stepOf = (inst: Inst): number => Math.min(object.align, (fn.memory(inst) as MemoryAccess).align);
    let [multiples, limit] = [4 | object.size, MAX_CELLS - this.cellTypes.length];
    for (const [inst, { offset, terms }] of accesses) {
      const { bytes } = fn.memory(inst) as MemoryAccess;
      const start = terms.length > 0 ? 0 : offset;
      if (start < 0 || start + bytes > object.size) return;
      multiples |= bytes | (terms.length > 0 ? stepOf(inst) : offset);
      if (terms.length > 0) limit = Math.min(limit, MAX_INDEXED_CELLS);
    }
    const cellBytes = multiples & -multiples;
    if (object.size > limit * cellBytes) return;
    for (const [inst, place] of accesses) {
      const count = Math.floor((object.size - (fn.memory(inst) as MemoryAccess).bytes) / stepOf(inst)) + 1;
      const candidates =
        place.terms.length > 0 ? Array.from({ length: count }, (_, n) => n * stepOf(inst)) : [place.offset];
      this.sites.set(inst, { ...place, firstCell: this.cellTypes.length, cellBytes, candidates });
    }
    this.cellTypes.push(...new Array(object.size / cellBytes).fill(scalar(8 * cellBytes)));
  }

  run(): void {
    const { fn } = this.b;
    if (this.sites.size === 0) return;
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        const site = this.sites.get(inst);
        if (site) this.replace(inst, site);
      }
    }
    for (const [phi, cell] of this.phis) {
      for (const from of fn.predecessors(fn.blockOf(phi))) addPhiSource(fn, phi, this.valueIn(from, cell), from);
    }
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      for (let inst = fn.first(block); fn.isPhi(inst); inst = fn.next(inst)) removeIfNeedless(fn, inst);
    }
    removeDeadCode(fn);
  }

  private valueIn(block: Block, cell: number): Reg {
    const { b } = this;
    this.values[block] ??= [];
    if (!this.values[block][cell]) {
      const isStart = b.fn.predecessors(block).length === 0;
      const { block: current, cursor } = b;
      const value = b
        .at(block, b.fn.first(block))
        .define(isStart ? Op.G_IMPLICIT_DEF : Op.G_PHI, this.cellTypes[cell])
        .value();
      b.at(current, cursor);
      if (!isStart) this.phis.set(b.fn.definition(value), cell);
      this.values[block][cell] = value;
    }
    return this.values[block][cell];
  }

  private replace(inst: Inst, { offset, terms, firstCell, cellBytes, candidates }: Site): void {
    const b = this.b.before(inst);
    const { fn, block } = b;
    const data = fn.reg(inst, 0);
    const bits = bitsOf(fn.type(data));
    const isStore = fn.opcode(inst) === Op.G_STORE;
    const pieces = isStore ? b.split(b.asInteger(data), scalar(8 * cellBytes)) : [];
    const index = terms.reduce((sum, add) => (sum ? b.add(sum, fn.reg(add, 2)) : fn.reg(add, 2)), NO_REG);
    this.values[block] ??= [];
    for (const candidate of candidates) {
      const isHere = index && b.compareWith(Predicate.Eq, index, candidate - offset);
      for (let piece = 0; piece < bits / 8 / cellBytes; piece++) {
        const cell = firstCell + candidate / cellBytes + piece;
        if (!isStore)
          pieces[piece] = pieces[piece]
            ? b.select(isHere, this.valueIn(block, cell), pieces[piece])
            : this.valueIn(block, cell);
        else
          this.values[block][cell] = isHere
            ? b.select(isHere, pieces[piece], this.valueIn(block, cell))
            : pieces[piece];
      }
    }
    if (!isStore) fn.replaceUses(data, b.cast(b.merge(scalar(bits), pieces), fn.type(data)));
    fn.erase(inst);
  }
}

/** A phi of only itself and one other value is that value. Its removal may leave other phis so. */
function removeIfNeedless(fn: MachineFunction, first: Inst): void {
  const pending = [first];
  for (const phi of pending) {
    if (fn.blockOf(phi) === NO_BLOCK) continue;
    const result = fn.reg(phi, 0);
    let only = NO_REG;
    for (let index = 1; index < fn.operandCount(phi) && only !== result; index += 2) {
      const source = fn.reg(phi, index);
      if (source !== result && source !== only) only = only ? result : source;
    }
    if (only === result || only === NO_REG) continue;
    for (let use = fn.firstUse(result); use !== NO_USE; use = fn.nextUse(use)) {
      if (fn.isPhi(fn.user(use))) pending.push(fn.user(use));
    }
    fn.replaceUses(result, only);
    fn.erase(phi);
  }
}
