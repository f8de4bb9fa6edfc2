/** The walk that the stages on generic instructions share. */
import { KnownBits } from "../analysis/known-bits.ts";
import { Op } from "../isa/opcodes.ts";
import { isVirtual, NO_REG, type Reg } from "../isa/registers.ts";
import { isDead } from "../mir/dead-code.ts";
import { type MachineFunction, Property } from "../mir/function.ts";
import { GenericBuilder } from "../mir/generic-builder.ts";
import { type Inst, NO_BLOCK, NO_INST } from "../mir/operands.ts";
import { constantOf, definedBy, isConstantOpcode } from "../mir/queries.ts";
import { s32, type Type } from "../mir/types.ts";
import { fail } from "../support/diagnostics.ts";

/** A rewrite changed or erased the instruction itself. */
export const CHANGED = -1 as Reg;
export const UNCHANGED: Reg = NO_REG;

/**
 * Builds whatever it needs at the cursor, which is before `inst`. Returns the register that replaces `inst`'s
 * only result, or `CHANGED`, or `UNCHANGED`.
 */
export type Rewrite = (b: Rewriter, inst: Inst) => Reg;

/** Rewrites by generic opcode. */
export type Rewrites = Partial<Record<Op, Rewrite>>;

export class Rewriter extends GenericBuilder {
  readonly known: KnownBits = new KnownBits(this.fn);
  /** A dead copy is erased only together with its last user, as in LLVM's legalizer. */
  keepsCopies = false;

  /** The register of `inst`'s operand `index`. */
  operand(inst: Inst, index: number): Reg {
    return this.fn.reg(inst, index);
  }

  /** The type of that register. */
  typeAt(inst: Inst, index: number): Type {
    return this.fn.type(this.fn.reg(inst, index));
  }

  /** The instruction that defines operand `index`, if it is an `opcode`. */
  inner(inst: Inst, index: number, opcode: Op): Inst {
    return definedBy(this.fn, this.fn.reg(inst, index), opcode);
  }

  /** The same, if nothing else uses its result. */
  innerOnce(inst: Inst, index: number, opcode: Op): Inst {
    return this.fn.hasOneUse(this.fn.reg(inst, index)) ? this.inner(inst, index, opcode) : NO_INST;
  }

  /** Operand `index`, if it is a constant that fits a signed 32-bit number. `inst` may be `NO_INST`. */
  constantAt(inst: Inst, index: number): number | undefined {
    return inst === NO_INST ? undefined : constantOf(this.fn, this.fn.reg(inst, index));
  }

  /** Whether integer operations of `type` may be made: any before legalizing, and only those on words after it. */
  allows(type: Type): boolean {
    return type === s32 || !this.fn.is(Property.Legalized);
  }

  /** Reports something about the instruction being rewritten. */
  fail(message: string): never {
    fail(this.position, message);
  }
}

/** One rewrite for several opcodes. */
export function forOpcodes(opcodes: readonly Op[], rewrite: Rewrite): Rewrites {
  return Object.fromEntries(opcodes.map((opcode) => [opcode, rewrite]));
}

/** A rewrite that looks up the opcode in each table in turn, until one changes the instruction. */
export function dispatch(...tables: Rewrites[]): Rewrite {
  const byOpcode: (readonly Rewrite[])[] = new Array(Op.Count).fill([]);
  for (const table of tables) {
    for (const key in table) byOpcode[+key] = byOpcode[+key].concat(table[+key as Op] as Rewrite);
  }
  return (b, inst) => {
    const opcode = b.fn.opcode(inst);
    if (opcode >= Op.Count) return UNCHANGED;
    const rewrites = byOpcode[opcode];
    for (let index = 0; index < rewrites.length; index++) {
      const result = rewrites[index](b, inst);
      if (result !== UNCHANGED) return result;
    }
    return UNCHANGED;
  };
}

/**
 * Applies `visit` to every instruction, definitions before uses, and again to whatever it builds or changes.
 * So a rewrite may take one small step and leave the rest to others. Dead instructions are erased on the way.
 */
export function rewriteAll(b: Rewriter, visit: Rewrite): void {
  const { fn } = b;
  const pending: Inst[] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; ) {
      if (isDead(fn, inst) && !(b.keepsCopies && fn.opcode(inst) === Op.COPY)) {
        const next = fn.next(inst);
        eraseWithOperands(fn, inst, pending);
        inst = next;
        continue;
      }
      const previous = fn.previous(inst);
      const result = visit(b.before(inst), inst);
      if (result === UNCHANGED) {
        inst = fn.next(inst);
        continue;
      }
      if (result !== CHANGED) fn.replaceUses(fn.reg(inst, 0), result);
      const isReplaced = fn.blockOf(inst) !== NO_BLOCK && (result !== CHANGED || isDead(fn, inst));
      let resume = previous === NO_INST ? fn.first(block) : fn.next(previous);
      if (isReplaced) {
        if (resume === inst) resume = fn.next(inst);
        eraseWithOperands(fn, inst, pending);
      }
      inst = resume;
    }
  }
}

/** Replaces all of `inst`'s results, in order. */
export function replaceResults(fn: MachineFunction, inst: Inst, results: readonly Reg[]): Reg {
  for (let index = 0; index < results.length; index++) fn.replaceUses(fn.reg(inst, index), results[index]);
  return isDead(fn, inst) ? CHANGED : erase(fn, inst);
}

export function erase(fn: MachineFunction, inst: Inst): Reg {
  fn.erase(inst);
  return CHANGED;
}

/**
 * Erases a dead instruction and what only it needed, so that counts of uses stay true. Constants stay until the
 * final sweep, since they are likely to be wanted again. So do a phi's operands, which may lie ahead of the walk.
 */
function eraseWithOperands(fn: MachineFunction, dead: Inst, pending: Inst[]): void {
  for (let inst: Inst | undefined = dead; inst !== undefined; inst = pending.pop()) {
    if (fn.blockOf(inst) === NO_BLOCK || (inst !== dead && !isDead(fn, inst))) continue;
    for (let index = fn.isPhi(inst) ? -1 : fn.operandCount(inst) - 1; index >= 0; index--) {
      const reg = fn.reg(inst, index);
      if (!fn.isUse(inst, index) || !isVirtual(reg)) continue;
      const def = fn.definition(reg);
      if (def !== NO_INST && !isConstantOpcode(fn.opcode(def))) pending.push(def);
    }
    fn.erase(inst);
  }
}
