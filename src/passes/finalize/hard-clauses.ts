/**
 * Puts `s_clause` before runs of like accesses to nearby memory, which stops other waves from issuing between them.
 *
 * Needs: waits in place, since one ends a run.
 * Guarantees: each clause is a bundle, so later passes put nothing in it that the hardware forbids.
 */
import type { Body, Value } from "../../ir/body.ts";
import { ConstantKind } from "../../ir/constants.ts";
import { IrOpcode } from "../../ir/instructions.ts";
import { Format, type InstructionInfo, Role, Trait } from "../../isa/instruction-info.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { describe } from "../../isa/table.ts";
import type { Target } from "../../isa/target.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, InstFlag, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { Path, pathOf } from "./wait-events.ts";

const S_NOP = opcode("S_NOP");
const S_CLAUSE = opcode("S_CLAUSE");

const NO_KIND = 0;

export function insertHardClauses(fn: MachineFunction): void {
  const { target } = fn;
  if (target.maxClauseLength === 0) return;
  const b = new Builder(fn);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let first = fn.first(block); first !== NO_INST; first = fn.next(first)) {
      const kind = fn.hasFlag(first, InstFlag.Bundled) ? NO_KIND : kindOf(describe(fn.opcode(first)), target);
      if (kind === NO_KIND) continue;
      let last = first;
      let length = 1;
      // No-ops may lie within a clause, and count towards its length.
      for (
        let inst = fn.next(first), span = 2;
        inst !== NO_INST && span <= target.maxClauseLength;
        inst = fn.next(inst)
      ) {
        const info = describe(fn.opcode(inst));
        if (info.traits & Trait.Meta && info.opcode !== Op.BUNDLE) continue;
        if (info.opcode !== S_NOP) {
          if (kindOf(info, target) !== kind || !shareBase(fn, last, inst)) break;
          last = inst;
          length = span;
        }
        span++;
      }
      if (last !== first) bundle(b, first, last, length);
      first = last;
    }
  }
}

/** Instructions may share a clause if this number is the same. From GFX11, loads, stores and atomics differ. */
function kindOf(info: InstructionInfo, target: Target): number {
  const { format, traits } = info;
  const direction = traits & (Trait.MayLoad | Trait.MayStore);
  if (!(direction & Trait.MayLoad) && !(direction && target.hasClauseKinds)) return NO_KIND;
  if (format === Format.Smem) return info.slot[Role.CachePolicy] < 0 ? NO_KIND : 1;
  if (format < Format.Flat || format > Format.Vsample || baseIndex(info) < 0) return NO_KIND;
  // An LDS transfer has no data register, and counts as both a load and a store.
  if (info.row.access?.usesLds) return NO_KIND;
  const family = format === Format.Flat ? 2 : 3;
  if (!target.hasClauseKinds) return target.hasNsaClauseBug && info.name.includes("_nsa_") ? NO_KIND : family;
  return direction | family | (format === Format.Mimg ? pathOf(info) << 4 : Path.None);
}

function baseIndex({ slot }: InstructionInfo): number {
  if (slot[Role.Srsrc] >= 0) return slot[Role.Srsrc];
  return slot[Role.Vaddr] >= 0 ? slot[Role.Vaddr] : slot[Role.Saddr];
}

/** Whether they go through the same register, or to the same object. */
function shareBase(fn: MachineFunction, first: Inst, second: Inst): boolean {
  const base = (inst: Inst): number => fn.imm(inst, baseIndex(describe(fn.opcode(inst))));
  if (base(first) === base(second)) return true;
  const one = fn.memory(first);
  const other = fn.memory(second);
  const { body } = fn.info.ir;
  if (!body || typeof one?.pointer !== "number" || typeof other?.pointer !== "number") return false;
  const object = underlyingObject(body, one.pointer);
  const kind = body.constant(object)?.kind;
  return (
    kind !== ConstantKind.Undef && kind !== ConstantKind.Poison && object === underlyingObject(body, other.pointer)
  );
}

function underlyingObject(body: Body, pointer: Value): Value {
  let value = pointer;
  for (let steps = 0; steps < 6 && value < body.firstConstant; steps++) {
    const op = body.opcode(value);
    if (op !== IrOpcode.GetElementPtr && op !== IrOpcode.BitCast && op !== IrOpcode.AddrSpaceCast) break;
    value = body.operand(value, 0);
  }
  return value;
}

function bundle(b: Builder, first: Inst, last: Inst, length: number): void {
  const { fn } = b;
  b.before(first).begin(Op.BUNDLE).end();
  const clause = b
    .begin(S_CLAUSE)
    .imm(length - 1)
    .end();
  for (let inst = clause; inst !== fn.next(last); inst = fn.next(inst))
    fn.setFlags(inst, fn.flags(inst) | InstFlag.Bundled);
}
