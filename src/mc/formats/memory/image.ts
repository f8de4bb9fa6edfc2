/** MIMG, and GFX12's VIMAGE and VSAMPLE. */
import { Format, Role } from "../../../isa/instruction-info.ts";
import { addressSize, dataSize, neededData, sizesFit } from "../../../isa/instructions/memory/image.ts";
import { DIMENSIONS, ImageKind } from "../../../isa/memory/images.ts";
import { firstUnit, physical, type Reg } from "../../../isa/registers.ts";
import { Char } from "../../cursor.ts";
import type { Form, FormatDescription } from "../../form.ts";
import { flag, hex, integer, keyword, named, type PieceMaker, value } from "../../pieces.ts";
import { registerName } from "../../register-codes.ts";
import { accumulatorField, header, hintAndScope, policyFlags } from "./parts.ts";

/** The first bit of each field that varies. */
type Layout = Partial<Record<Role, number>>;

const { Dmask, Dim, Unorm, R128, A16, Tfe, Lwe, Layered, D16, Ssamp } = Role;

function layoutOf({ target, info }: Form): Layout {
  const gfx12 = { [Dim]: 0, [R128]: 4, [D16]: 5, [A16]: 6, [Dmask]: 22 };
  if (info.format === Format.Vimage) return { ...gfx12, [Tfe]: 55 };
  if (info.format === Format.Vsample) return { ...gfx12, [Tfe]: 3, [Unorm]: 13, [Lwe]: 40 };
  if (target.generation === 11) {
    return { [Dim]: 2, [Unorm]: 7, [Dmask]: 8, [R128]: 15, [A16]: 16, [D16]: 17, [Tfe]: 53, [Lwe]: 54 };
  }
  const gfx6 = { [Dmask]: 8, [Unorm]: 12, [Layered]: 14, [R128]: 15, [Tfe]: 16, [Lwe]: 17 };
  return { ...gfx6, [Dim]: 3, [A16]: 62, ...(target.hasD16Images && { [D16]: 63 }) };
}

/** The first bit of each address register, of which there are `count`. */
function addressPlaces(form: Form, count: number): number[] {
  const later = Array.from({ length: 12 }, (_, n) => 64 + 8 * n);
  if (form.target.generation >= 12) return [...later.slice(0, 4), 56];
  const extraWords = (count + 2) >> 2;
  form.words += extraWords;
  if (form.target.generation === 11) form.fix(0, 1, extraWords);
  else if (extraWords > 0) form.fix(1, 2, extraWords);
  return [32, ...later];
}

/** The registers that the modifiers call for. A compiler may reserve more, which an assembler would refuse. */
const data: PieceMaker = (index, form) => {
  const { info, target } = form;
  const { image } = info.row;
  const whole = value(index, form);
  if (!image || !form.has(D16)) return whole;
  return {
    print(inst, expressionText) {
      if (inst.values[info.slot[D16]] === 0 || inst.values[info.slot[Dmask]] === 0)
        return whole.print(inst, expressionText);
      return registerName(physical(firstUnit(inst.register(index)), neededData(inst, info, image, target)));
    },
    parse: whole.parse,
  };
};

/** Separate addresses, in brackets. */
const addressList: PieceMaker = (first, { info }) => {
  const end = info.slot[Role.Srsrc];
  return {
    print(inst) {
      let text = `[${registerName(inst.values[first] as Reg)}`;
      for (let i = first + 1; i < end; i++) text += `, ${registerName(inst.values[i] as Reg)}`;
      return `${text}]`;
    },
    parse(reader) {
      for (let i = first; i < end; i++) {
        if (!reader.cursor.eat(i === first ? Char.OpenBracket : Char.Comma) || !reader.value(i)) return false;
      }
      return reader.cursor.eat(Char.CloseBracket);
    },
  };
};

/** One tuple. In brackets, even consecutive registers are separate addresses. */
const addressTuple: PieceMaker = (index, form) => ({
  print: value(index, form).print,
  parse(reader) {
    const isList = reader.cursor.eat(Char.OpenBracket);
    return reader.value(index) && (!isList || reader.cursor.eat(Char.CloseBracket));
  },
});

const DIMENSION_PREFIX = "SQ_RSRC_IMG_";

const dimension: PieceMaker = (index) => ({
  print: (inst) => DIMENSION_PREFIX + DIMENSIONS[inst.values[index]].syntax,
  parse(reader) {
    const start = reader.cursor.start();
    const name = reader.cursor.word().replace(DIMENSION_PREFIX, "");
    const code = DIMENSIONS.findIndex(({ syntax }) => syntax === name);
    return code >= 0 ? reader.store(index, code) : reader.reject("invalid dim value", start);
  },
});

function describeOperands(form: Form): void {
  const { slot } = form.info;
  const { generation } = form.target;
  const vdata = form.has(Role.Vdst) ? Role.Vdst : Role.Vdata;
  const count = slot[Role.Srsrc] - slot[Role.Vaddr];
  const places = addressPlaces(form, count);
  for (let n = 0; n < count; n++) form.operandField(slot[Role.Vaddr] + n, places[n], 8);
  if (generation >= 12) {
    form.field(vdata, 32, 8);
    form.field(Role.Srsrc, 41, 7);
    form.field(Ssamp, 55, 7);
  } else {
    form.field(vdata, 40, 8);
    form.field(Role.Srsrc, 48, 5, 2);
    form.field(Ssamp, generation === 11 ? 58 : 53, 5, 2);
    accumulatorField(form, 16);
  }
  if (dataSize(form.info) === 0) form.operands.push(keyword("off"));
  form.operand(vdata, data);
  form.operand(Role.Vaddr, count > 1 ? addressList : generation >= 10 ? addressTuple : value);
  form.operand(Role.Srsrc, value);
  form.operand(Ssamp, value);
}

/** A ray test has no modifiers but A16, which belongs to its opcode. The hardware still wants some of them set. */
function describeRayTest(form: Form, layout: Layout): void {
  const set = (role: Role, width: number): void => {
    const at = layout[role];
    if (at !== undefined) form.fix(at, width, -1);
  };
  set(Dmask, 4);
  set(Unorm, 1);
  set(R128, 1);
  if (addressSize(form.info) > 9) return;
  set(A16, 1);
  form.defaults[form.info.slot[A16]] = 1;
  form.requiredModifier(keyword("a16"));
}

function describeModifiers(form: Form, layout: Layout): void {
  const { generation } = form.target;
  const add = (role: Role, width: number, make: PieceMaker): void => {
    const at = layout[role];
    if (at === undefined) return;
    form.field(role, at, width);
    if (role === Dim && form.has(Dim)) form.requiredModifier(make(form.info.slot[Dim], form));
    else form.modifier(role, make);
  };
  add(Dmask, 4, named("dmask", integer(0, 15, hex)));
  add(Dim, 3, named("dim", dimension, true));
  add(Unorm, 1, flag("unorm"));
  if (generation >= 12) hintAndScope(form);
  else policyFlags(form, generation === 11 ? { glc: 14, slc: 12, dlc: 13 } : { glc: 13, slc: 25, dlc: 7, scc: 7 });
  add(R128, 1, flag(generation === 9 ? "a16" : "r128"));
  add(A16, 1, flag("a16"));
  add(Tfe, 1, flag("tfe"));
  add(Lwe, 1, flag("lwe"));
  add(Layered, 1, flag("da"));
  add(D16, 1, flag("d16"));
}

function describe(form: Form): void {
  const layout = layoutOf(form);
  describeOperands(form);
  const { image } = form.info.row;
  if (!image || image.kind === ImageKind.Intersect) describeRayTest(form, layout);
  else {
    describeModifiers(form, layout);
    form.accepts = (inst) => sizesFit(inst, form.info, image, form.target);
  }
}

export const image: FormatDescription = {
  header({ generation, hasImages }) {
    if (!hasImages || generation >= 12) return undefined;
    return header(
      0x3c,
      2,
      generation === 11
        ? [[18, 8]]
        : generation === 10
          ? [
              [18, 7],
              [0, 1],
            ]
          : [[18, 7]],
    );
  },
  describe,
};

const gfx12Format = (mark: number): FormatDescription => ({
  header: ({ generation }) => (generation >= 12 ? header(mark, 3, [[14, 8]]) : undefined),
  describe,
});

export const imageWithoutSampler: FormatDescription = gfx12Format(0x34);
export const imageWithSampler: FormatDescription = gfx12Format(0x39);
