/** Fields and text that the memory formats share. */
import { Role, Trait } from "../../../isa/instruction-info.ts";
import { AccessKind } from "../../../isa/memory/access.ts";
import { CachePolicy, Scope, TemporalHint } from "../../../isa/memory/cache-policy.ts";
import { hasSignedOffset } from "../../../isa/memory/offsets.ts";
import { Char } from "../../cursor.ts";
import type { Bits, Form, Header, Piece } from "../../form.ts";
import { flag, integer, keyword, named, type PieceMaker, value } from "../../pieces.ts";
import { ACCUMULATOR_BIT } from "../../register-codes.ts";

/** A format marked by the top `width` bits of its first word. */
export function header(mark: number, words: number, opcode: Bits[], width = 6): Header {
  return { words, match: mark << (32 - width), mask: -1 << (32 - width), opcode };
}

/** Any 32-bit number. The operand rules know the range. */
export function anyOffset(spell?: (value: number) => string): PieceMaker {
  return (index, form) => {
    const { print, parse } = integer(-(2 ** 31), 2 ** 32 - 1, spell)(index, form);
    return {
      print,
      parse(reader) {
        reader.positions[index] = reader.cursor.start();
        return parse(reader);
      },
    };
  };
}

export const offsetModifier: PieceMaker = named("offset", anyOffset());

export function offsetField(form: Form, at: number, width: number): void {
  if (hasSignedOffset(form.info, form.target)) form.signedField(Role.Offset, at, width);
  else form.field(Role.Offset, at, width);
}

/** The operand's text, or `off` where the instruction has none such. */
export function operandOrOff(form: Form, role: Role): void {
  if (form.has(role)) form.operand(role, value);
  else form.operands.push(keyword("off"));
}

/** The bit that puts the data in accumulators, where the processor has one. */
export function accumulatorField(form: Form, at: number): void {
  if (!form.target.hasUnifiedRegisterFile) return;
  for (const role of [Role.Vdst, Role.Vdata, Role.Data1]) form.field(role, at, 1, ACCUMULATOR_BIT);
}

/** An atomic has two opcodes, and the policy's lowest bit says which it is. */
function tieReturnToPolicy(form: Form): void {
  const { access } = form.info.row;
  const index = form.info.slot[Role.CachePolicy];
  if (access?.kind !== AccessKind.Atomic) return;
  form.accepts = (inst) => (inst.values[index] & CachePolicy.Glc) === Number(access.returns);
}

export const NO_BIT = -1;

/** Where a format keeps each bit of the cache policy, before GFX12. */
export interface PolicyBits {
  readonly glc: number;
  readonly slc?: number;
  readonly dlc?: number;
  readonly scc?: number;
}

/** Adds the fields and the modifiers of the bits that the processor has. */
export function policyFlags(form: Form, places: PolicyBits): void {
  const { target } = form;
  const isRenamed = target.instructionSet === "gfx940" && places.scc !== undefined;
  const add = (name: string, bit: CachePolicy, at: number | undefined): void => {
    if (at === undefined) return;
    if (at !== NO_BIT) form.field(Role.CachePolicy, at, 1, 31 - Math.clz32(bit));
    form.modifier(Role.CachePolicy, flag(name, bit));
  };
  add(isRenamed ? "sc0" : "glc", CachePolicy.Glc, places.glc);
  add(isRenamed ? "nt" : "slc", CachePolicy.Slc, places.slc);
  if (target.generation >= 10) add("dlc", CachePolicy.Dlc, places.dlc);
  if (target.hasUnifiedRegisterFile) add(isRenamed ? "sc1" : "scc", CachePolicy.Scc, places.scc);
  tieReturnToPolicy(form);
}

const hints = (kind: string, names: string): string[] =>
  names.split(" ").map((name) => (name.startsWith("0x") ? name : `TH_${kind}_${name}`));

/** The names of the eight hints, then of the one that is renamed at system scope. */
function hintNames({ info }: Form): string[] {
  if (info.traits & Trait.Atomic) return hints("ATOMIC", "RT RETURN NT NT_RETURN CASCADE_RT 0x5 CASCADE_NT 0x7");
  if (info.traits & Trait.MayStore) return hints("STORE", "RT NT HT RT_WB NT_RT RT_NT NT_HT NT_WB BYPASS");
  return hints("LOAD", "RT NT HT LU NT_RT RT_NT NT_HT 0x7 BYPASS");
}

function hint(index: number, form: Form): Piece {
  const names = hintNames(form);
  const spellings = [...names, "TH_DEFAULT", ...(names[1] === "TH_ATOMIC_RETURN" ? ["TH_ATOMIC_RT_RETURN"] : [])];
  const meanings = [0, 1, 2, 3, 4, 5, 6, 7, ...(names.length > 8 ? [TemporalHint.LastUse, 0] : [0, 1])];
  return {
    print(inst) {
      const policy = inst.values[index] & (TemporalHint.Mask | Scope.Mask);
      const code = policy & TemporalHint.Mask;
      if (code === TemporalHint.Regular) return "";
      const name = (policy === (TemporalHint.LastUse | Scope.System) && names[8]) || names[code];
      return `th:${name}`;
    },
    parse(reader) {
      if (!reader.cursor.eatWordBefore("th", Char.Colon) || !reader.choice(spellings)) return false;
      return reader.store(index, reader.inst.values[index] | meanings[reader.result]);
    },
  };
}

const SCOPES = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];

const scope: PieceMaker = (index) => ({
  print: (inst) => (inst.values[index] & Scope.Mask ? `scope:${SCOPES[(inst.values[index] & Scope.Mask) >> 3]}` : ""),
  parse: (reader) =>
    reader.cursor.eatWordBefore("scope", Char.Colon) &&
    reader.choice(SCOPES) &&
    reader.store(index, reader.inst.values[index] | (reader.result << 3)),
});

/** GFX12's cache policy: two bits of scope, and the temporal hint above them. */
export function hintAndScope(form: Form, at = 50, hintWidth = 3): void {
  form.field(Role.CachePolicy, at, 2, 3);
  form.field(Role.CachePolicy, at + 2, hintWidth);
  form.modifier(Role.CachePolicy, hint);
  form.modifier(Role.CachePolicy, scope);
  tieReturnToPolicy(form);
}

/** The operand code of the null register, which stands for an absent scalar operand from GFX10. */
export const nullCode = ({ target }: Form): number => (target.generation >= 11 ? 124 : 125);
