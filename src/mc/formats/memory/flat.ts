/** FLAT, with its global and scratch segments. */
import { Format, Role } from "../../../isa/instruction-info.ts";
import { AccessKind } from "../../../isa/memory/access.ts";
import type { Form, FormatDescription } from "../../form.ts";
import { keyword, value } from "../../pieces.ts";
import {
  accumulatorField,
  header,
  hintAndScope,
  nullCode,
  offsetField,
  offsetModifier,
  operandOrOff,
  policyFlags,
} from "./parts.ts";

/** What the scalar address field holds when there is none. */
function absentBase(form: Form): number {
  const { generation } = form.target;
  const { format } = form.info;
  if (generation < 10) return format === Format.Flat ? 0 : 0x7f;
  return generation === 10 && format === Format.Scratch && !form.has(Role.Vaddr) ? 0x7f : nullCode(form);
}

function describeText(form: Form): void {
  const { format, row } = form.info;
  if (row.access?.kind === AccessKind.Other) return;
  form.operand(Role.Vdst, value);
  if (format === Format.Scratch) operandOrOff(form, Role.Vaddr);
  else form.operand(Role.Vaddr, value);
  form.operand(Role.Vdata, value);
  if (format !== Format.Flat) operandOrOff(form, Role.Saddr);
  form.modifier(Role.Offset, offsetModifier);
}

function describe(form: Form): void {
  const { generation, flatOffsetBits, instructionSet } = form.target;
  /** A bit says that a scratch access has a vector address, where it may have a scalar one too. */
  const marksVector = form.info.format === Format.Scratch && form.target.hasScratchWithBothAddresses;
  const base = generation >= 12 ? 0 : 48;
  describeText(form);
  if (form.has(Role.Saddr)) form.field(Role.Saddr, base, 7);
  else form.fix(base, 7, absentBase(form));
  if (marksVector && form.has(Role.Vaddr)) form.fix(generation >= 12 ? 49 : generation === 11 ? 55 : 13, 1, 1);

  if (generation >= 12) {
    form.field(Role.Vdst, 32, 8);
    form.field(Role.Vdata, 55, 8);
    form.field(Role.Vaddr, 64, 8);
    offsetField(form, 72, 24);
    hintAndScope(form);
    return;
  }
  if (flatOffsetBits > 0) offsetField(form, 0, flatOffsetBits);
  form.field(Role.Vaddr, 32, 8);
  form.field(Role.Vdata, 40, 8);
  form.field(Role.Vdst, 56, 8);
  accumulatorField(form, 55);
  policyFlags(form, generation === 11 ? { glc: 14, slc: 15, dlc: 13 } : { glc: 16, slc: 17, dlc: 12, scc: 25 });
  if (form.info.row.access?.usesLds && instructionSet !== "gfx940") {
    form.fix(13, 1, 1);
    form.requiredModifier(keyword("lds"));
  }
}

function segment(number: number): FormatDescription {
  return {
    header({ generation, hasFlat }) {
      if (!hasFlat) return undefined;
      const { match, mask, ...rest } = generation >= 12 ? header(0x3b, 3, [[14, 8]]) : header(0x37, 2, [[18, 7]]);
      const at = generation >= 12 ? 24 : generation === 11 ? 16 : 14;
      return { ...rest, match: match | (number << at), mask: mask | (3 << at) };
    },
    describe,
  };
}

export const flat: FormatDescription = segment(0);
export const scratch: FormatDescription = segment(1);
export const global: FormatDescription = segment(2);
