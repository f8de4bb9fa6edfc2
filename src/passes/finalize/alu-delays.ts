/**
 * Tells the hardware, with `s_delay_alu`, which instructions would stall on an earlier result, so that another wave
 * can issue meanwhile. The code is right without these hints, so they follow only the layout from block to block.
 *
 * Needs: the final instructions.
 */
import { Format, type InstructionInfo, Trait } from "../../isa/instruction-info.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { DELAY_ALU, DEPCTR, Delay } from "../../isa/packed-fields.ts";
import { dwordsOf, firstUnit, Unit } from "../../isa/registers.ts";
import { memoized, Rate, rateOf } from "../../isa/relations.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, InstFlag, NO_BLOCK, NO_INST } from "../../mir/operands.ts";

const S_DELAY_ALU = opcode("S_DELAY_ALU");
const S_NOP = opcode("S_NOP");
const S_WAITCNT_DEPCTR = opcode("S_WAITCNT_DEPCTR");

enum Pipe {
  Vector,
  Transcendental,
  Scalar,
  Other,
  /** It starts only when the vector unit has finished. */
  Drains,
  NoCode,
}

/** By `Rate`, in cycles. */
const VECTOR_LATENCIES: Readonly<Record<Rate, number>> = {
  [Rate.Full]: 5,
  [Rate.Wide]: 6,
  [Rate.Quarter]: 8,
  [Rate.Transcendental]: 10,
  [Rate.Double]: 38,
  [Rate.DoubleTranscendental]: 40,
  [Rate.Matrix]: 5,
};
const LONGEST = 40;
/** How far back a hint can point, and how far ahead its second half. */
const VECTOR_REACH = 4;
const TRANSCENDENTAL_REACH = 3;
const MAX_SKIP = 5;

interface Timing {
  readonly pipe: Pipe;
  readonly latency: number;
  readonly defCount: number;
  readonly count: number;
}

function pipeOf({ opcode: op, format, traits, name }: InstructionInfo): Pipe {
  if (traits & Trait.Meta || op === Op.BUNDLE) return Pipe.NoCode;
  if (format >= Format.Ds || name.startsWith("S_SENDMSG_RTN")) return Pipe.Drains;
  if (traits & Trait.Valu) return traits & Trait.Transcendental ? Pipe.Transcendental : Pipe.Vector;
  return traits & Trait.Salu ? Pipe.Scalar : Pipe.Other;
}

const timingOf = memoized((info): Timing => {
  const { opcode: op, operands, defCount, traits, operation } = info;
  const scalarLatency = traits & Trait.MayRaiseFpException ? 4 : 2;
  return {
    pipe: pipeOf(info),
    latency: traits & Trait.Valu ? VECTOR_LATENCIES[rateOf(op)] : scalarLatency,
    defCount,
    // The other lanes pass through without being read.
    count: operands.length - (operation === "V_WRITELANE_B32" ? 1 : 0),
  };
});

export function insertAluDelays(fn: MachineFunction): void {
  if (!fn.target.hasDelayAlu) return;
  const hints = new Hints(fn);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    hints.startBlock(fn.predecessors(block).includes(fn.previousBlock(block)));
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) hints.visit(inst);
  }
}

class Hints {
  private readonly b: Builder;
  private clock = 0;
  private vectors = 0;
  private transcendentals = 0;
  /** By unit: when its value is ready, the `Pipe` that makes it, and the two counts above as they were then. */
  private readonly results: Int32Array;
  /** The last hint, if its second half is free, and how many instructions have followed it. */
  private open: Inst = NO_INST;
  private skipped = 0;

  constructor(private readonly fn: MachineFunction) {
    this.b = new Builder(fn);
    this.results = fn.scratch.ints(4 * Unit.Agpr0);
  }

  startBlock(continues: boolean): void {
    this.open = NO_INST;
    if (!continues) this.clock += LONGEST;
  }

  visit(inst: Inst): void {
    const { fn, results } = this;
    const op = fn.opcode(inst);
    const { pipe, latency, defCount, count } = timingOf(op);
    if (pipe === Pipe.NoCode) return;
    if (pipe === Pipe.Drains || (op === S_WAITCNT_DEPCTR && DEPCTR.vaVdst.get(fn.imm(inst, 0)) === 0)) {
      this.clock += LONGEST;
    } else if (pipe !== Pipe.Other) {
      this.awaitSources(inst, defCount, count);
      for (let index = 0; index < defCount; index++) {
        const reg = fn.reg(inst, index);
        for (let at = 4 * firstUnit(reg), end = at + 4 * dwordsOf(reg); at < end; at += 4) {
          results[at] = this.clock + latency;
          results[at + 1] = pipe;
          results[at + 2] = this.vectors;
          results[at + 3] = this.transcendentals;
        }
      }
      if (pipe === Pipe.Vector) this.vectors++;
      else if (pipe === Pipe.Transcendental) this.transcendentals++;
    }
    this.clock += op === S_NOP ? fn.imm(inst, 0) + 1 : 1;
    this.skipped++;
  }

  private awaitSources(inst: Inst, start: number, count: number): void {
    const { fn, results, clock } = this;
    let vector = VECTOR_REACH + 1;
    let transcendental = TRANSCENDENTAL_REACH + 1;
    let vectorsSince = VECTOR_REACH;
    let scalar = 0;
    for (let index = start; index < count; index++) {
      if (!fn.isReg(inst, index)) continue;
      const reg = fn.reg(inst, index);
      for (let at = 4 * firstUnit(reg), end = at + 4 * dwordsOf(reg); at < end; at += 4) {
        if (results[at] <= clock) continue;
        if (results[at + 1] === Pipe.Vector) vector = Math.min(vector, this.vectors - results[at + 2]);
        else if (results[at + 1] === Pipe.Scalar) scalar = Math.max(scalar, results[at] - clock);
        else if (this.transcendentals - results[at + 3] < transcendental) {
          transcendental = this.transcendentals - results[at + 3];
          vectorsSince = Math.min(VECTOR_REACH, this.vectors - results[at + 2]);
        }
        results[at] = 0;
      }
    }
    // Four bits each, the most important lowest. Waiting for a transcendental covers what came before it.
    let delays = scalar > 0 ? Delay.Salu1 + scalar - 1 : Delay.None;
    if (vector <= vectorsSince) delays = (delays << 4) | (Delay.Valu1 + vector - 1);
    if (transcendental <= TRANSCENDENTAL_REACH) delays = (delays << 4) | (Delay.Transcendental1 + transcendental - 1);
    if (delays !== Delay.None && !fn.hasFlag(inst, InstFlag.Bundled)) this.hint(inst, delays & 15, (delays >> 4) & 15);
  }

  private hint(inst: Inst, first: Delay, second: Delay): void {
    const { fn, open } = this;
    if (second === Delay.None && open !== NO_INST && this.skipped <= MAX_SKIP) {
      fn.setImm(open, 0, DELAY_ALU.second.set(DELAY_ALU.skip.set(fn.imm(open, 0), this.skipped), first));
      this.open = NO_INST;
      return;
    }
    // Nothing may stand between terminators.
    if (fn.traits(inst) & Trait.Terminator && inst !== fn.firstTerminator(fn.blockOf(inst))) return;
    const hint = this.b.before(inst).begin(S_DELAY_ALU).imm(DELAY_ALU.second.set(first, second)).end();
    this.open = second === Delay.None ? hint : NO_INST;
    this.skipped = 0;
  }
}
