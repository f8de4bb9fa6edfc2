/**
 * Waterfall loops, for operands that must be scalar but differ between lanes.
 *
 * Each turn takes the first active lane's value, runs the instructions for the lanes that share it, and switches
 * those lanes off. The loop has LLVM's form until the masks stage.
 */
import { Op, opcode } from "../../isa/opcodes.ts";
import { scalarClass } from "../../isa/register-classes.ts";
import { NO_REG, type Reg, WHOLE } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { addPhiSource, newPhi, splitBlock } from "../../mir/graph-edits.ts";
import { maskOpcodes, WATERFALL_LOOP } from "../../mir/lane-masks.ts";
import { Access } from "../../mir/memory.ts";
import { Bank, type Block, type Inst, NO_INST, Predicate, RegFlag } from "../../mir/operands.ts";
import { bitsOf, s32, s64 } from "../../mir/types.ts";

const V_READFIRSTLANE_B32 = opcode("V_READFIRSTLANE_B32");

export interface Waterfall {
  /** The run of instructions to repeat. */
  readonly first: Inst;
  readonly last: Inst;
  /** The instruction among them, and its operands, that need scalars. */
  readonly user: Inst;
  readonly operands: readonly number[];
}

/** Takes them in layout order. Needs a bank for every register, and keeps that true. */
export function buildWaterfalls(b: GenericBuilder, waterfalls: readonly Waterfall[]): void {
  // Blocks are numbered in layout order, as in LLVM, but splitting is linear only from the end.
  const blocks = waterfalls.map(() => [0, 1, 2, 3].map(() => b.fn.newBlock()));
  for (let index = waterfalls.length - 1; index >= 0; index--) build(b, waterfalls[index], blocks[index]);
}

function build(b: GenericBuilder, { first, last, user, operands }: Waterfall, blocks: readonly Block[]): void {
  const { fn } = b;
  const { exec } = fn.target;
  const op = maskOpcodes(fn.target);
  const before = fn.blockOf(first);
  const [header, body, restore, rest] = blocks;
  for (const block of [rest, restore, body, header]) fn.moveBlock(block, before);
  splitBlock(fn, before, fn.next(last), rest);
  splitBlock(fn, before, first, body);
  for (const [from, to] of [
    [before, header],
    [header, body],
    [body, restore],
    [body, header],
    [restore, rest],
  ]) {
    fn.addEdge(from, to);
  }

  const saved = fn.newRegOfClass(op.regClass);
  b.before(user).at(before, NO_INST).begin(op.move).def(saved).use(exec).end();

  b.at(header, NO_INST);
  const scalars = new Map<Reg, Reg>();
  let matches = NO_REG;
  for (const index of operands) {
    const vector = fn.reg(user, index);
    if (!scalars.has(vector)) {
      scalars.set(vector, firstLane(b, vector));
      matches = andEqual(b, matches, scalars.get(vector) as Reg, vector);
    }
    fn.setReg(user, index, scalars.get(vector) as Reg);
  }
  if (fn.options.globalIsel && fn.opcode(fn.definition(matches)) === Op.G_ICMP) {
    // In LLVM's MIR, a lone comparison has a wider class than its copy.
    fn.setRegClass(matches, scalarClass(fn.target.waveSize / 32));
    matches = fn.reg(b.copy(fn.newRegOfClass(op.regClass), matches), 0);
  }
  if (!fn.options.globalIsel) exchangeInPlace(fn, user, before, header);
  const remaining = fn.newRegOfClass(op.regClass);
  b.begin(op.saveAnd).def(remaining).use(matches, WHOLE, RegFlag.Kill).end();

  b.at(body, NO_INST).begin(op.xorTerminator).def(exec).use(exec).use(remaining).end();
  b.begin(WATERFALL_LOOP).target(header).end();
  b.at(restore, NO_INST).begin(op.moveTerminator).def(exec).use(saved).end();
}

/**
 * An atomic overwrites its data with its result. Each lane runs it once, so the data that later turns need can share
 * a register with the results of earlier ones. A phi says so, and saves a copy in each turn.
 */
function exchangeInPlace(fn: MachineFunction, atomic: Inst, before: Block, header: Block): void {
  if (fn.defCount(atomic) !== 1 || !fn.memory(atomic)?.is(Access.Store)) return;
  const index = fn.isReg(atomic, 1) ? 1 : 2;
  const [result, data] = [fn.reg(atomic, 0), fn.reg(atomic, index)];
  if (fn.isUnused(result) || fn.type(data) !== fn.type(result) || fn.bank(data) !== Bank.Vgpr) return;
  const phi = newPhi(fn, header, data);
  addPhiSource(fn, phi, data, before);
  addPhiSource(fn, phi, result, fn.blockOf(atomic));
  fn.setReg(atomic, index, fn.reg(phi, 0));
}

/** Gives `bank` to the registers that `build` makes. */
function inBank<T>({ fn }: GenericBuilder, bank: Bank, build: () => T): T {
  const start = fn.regLimit;
  const result = build();
  for (let reg = start as Reg; reg < fn.regLimit; reg++) fn.setBank(reg, bank);
  return result;
}

function firstLane(b: GenericBuilder, vector: Reg): Reg {
  const { fn } = b;
  const words = inBank(b, Bank.Vgpr, () => b.words(vector));
  const read = (word: Reg): Reg => b.begin(V_READFIRSTLANE_B32).def(fn.newReg(s32)).use(word).value();
  return inBank(b, Bank.Sgpr, () => b.fromWords(fn.type(vector), words.map(read)));
}

/** Narrows `matches`, if there is one yet, to the lanes in which `vector` equals `scalar`. */
function andEqual(b: GenericBuilder, matches: Reg, scalar: Reg, vector: Reg): Reg {
  const pieceType = bitsOf(b.fn.type(vector)) % 64 === 0 ? s64 : s32;
  const vectorPieces = inBank(b, Bank.Vgpr, () => b.split(vector, pieceType));
  const scalarPieces = inBank(b, Bank.Sgpr, () => b.split(scalar, pieceType));
  return inBank(b, Bank.Vcc, () =>
    scalarPieces.reduce((all, piece, index) => {
      const isEqual = b.compare(Predicate.Eq, piece, vectorPieces[index]);
      return all === NO_REG ? isEqual : b.and(all, isEqual);
    }, matches),
  );
}
