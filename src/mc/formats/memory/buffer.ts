/** MUBUF, MTBUF, and GFX12's VBUFFER. */
import { Format, Role } from "../../../isa/instruction-info.ts";
import { AccessKind, Addressing } from "../../../isa/memory/access.ts";
import { DEFAULT_FORMAT } from "../../../isa/memory/buffer-formats.ts";
import type { Bits, Form, FormatDescription } from "../../form.ts";
import { keyword, value } from "../../pieces.ts";
import { bufferFormat, leadingFormat } from "./buffer-format.ts";
import {
  accumulatorField,
  header,
  hintAndScope,
  NO_BIT,
  offsetField,
  offsetModifier,
  operandOrOff,
  type PolicyBits,
  policyFlags,
} from "./parts.ts";

/** Where a generation keeps its one-bit fields. */
interface Layout {
  readonly offen: number;
  readonly idxen: number;
  readonly tfe: number;
  readonly policy?: PolicyBits;
}

function layoutOf({ target: { generation }, info }: Form): Layout {
  if (generation >= 12) return { offen: 62, idxen: 63, tfe: 22 };
  if (generation === 11) return { offen: 54, idxen: 55, tfe: 53, policy: { glc: 14, slc: 12, dlc: 13 } };
  const hasMoved = info.format === Format.Mubuf && (generation === 8 || generation === 9);
  return {
    offen: 12,
    idxen: 13,
    tfe: 55,
    policy: { glc: 14, dlc: 15, ...(hasMoved ? { slc: 17, scc: 15 } : { slc: 54, scc: 53 }) },
  };
}

function describeOperands(form: Form): void {
  const vdata = form.has(Role.Vdst) ? Role.Vdst : Role.Vdata;
  if (form.target.generation >= 12) {
    form.field(Role.Soffset, 0, 7);
    form.field(vdata, 32, 8);
    form.field(Role.Srsrc, 41, 7);
    form.fix(55, 7, form.has(Role.BufferFormat) ? 0 : DEFAULT_FORMAT);
    form.field(Role.BufferFormat, 55, 7);
    form.field(Role.Vaddr, 64, 8);
    offsetField(form, 72, 24);
  } else {
    offsetField(form, 0, 12);
    form.field(Role.BufferFormat, 19, 7);
    form.field(Role.Vaddr, 32, 8);
    form.field(vdata, 40, 8);
    form.field(Role.Srsrc, 48, 5, 2);
    form.field(Role.Soffset, 56, 8);
    if (form.has(vdata) && form.target.hasUnifiedRegisterFile) accumulatorField(form, 55);
  }
  if (!form.has(Role.Srsrc)) return;
  form.operand(vdata, value);
  if (form.info.stem !== "BUFFER_STORE_LDS_DWORD") operandOrOff(form, Role.Vaddr);
  form.operand(Role.Srsrc, value);
  form.operand(Role.BufferFormat, leadingFormat);
  form.operand(Role.Soffset, value);
}

function describe(form: Form): void {
  const { addressing = Addressing.None, usesLds, hasTfe } = form.info.row.access ?? {};
  const { offen, idxen, tfe, policy } = layoutOf(form);
  /** A word that belongs to the opcode, and the bit that it stands for. */
  const mark = (name: string, at: number): void => {
    form.fix(at, 1, 1);
    form.requiredModifier(keyword(name));
  };
  describeOperands(form);
  form.modifier(Role.BufferFormat, bufferFormat);
  if (addressing & Addressing.Index) mark("idxen", idxen);
  if (addressing & Addressing.Vector) mark("offen", offen);
  if (addressing & Addressing.Address64) mark("addr64", 15);
  form.modifier(Role.Offset, offsetModifier);
  const isLdsStore = form.info.stem === "BUFFER_STORE_LDS_DWORD";
  if (isLdsStore) mark("lds", 16);
  // GFX10's atomics take the word `dlc`, but have no bit for it.
  const lacksDlc = form.target.generation === 10 && form.info.row.access?.kind === AccessKind.Atomic;
  // CDNA 2 has only one way to write its cache back.
  if (form.info.stem === "BUFFER_WBL2" && form.target.instructionSet === "gfx90a") return;
  if (policy) policyFlags(form, lacksDlc ? { ...policy, dlc: NO_BIT } : policy);
  else hintAndScope(form);
  if (usesLds && !isLdsStore && form.target.generation < 11) mark("lds", 16);
  if (hasTfe) mark("tfe", tfe);
}

export const untypedBuffer: FormatDescription = {
  header: ({ generation }) =>
    generation >= 12 ? header(0x31, 3, [[14, 8]]) : header(0x38, 2, [[18, generation >= 10 ? 8 : 7]]),
  describe,
};

export const typedBuffer: FormatDescription = {
  header({ generation }) {
    if (generation >= 12) return header(0x31, 3, [[14, 8]]);
    const low: Bits = generation < 8 || generation === 10 ? [16, 3] : [15, 4];
    return header(0x3a, 2, generation === 10 ? [low, [53, 1]] : [low]);
  },
  describe,
};
