/** How every calling convention cuts a scalar or a vector into 32-bit registers. */
import { Attribute, type AttributeSet } from "../../ir/attributes.ts";
import { type IrType, TypeKind } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import {
  bitsOf,
  dwordCount,
  elementBits,
  elementOf,
  isFatPointer,
  isVector,
  laneCount,
  s16,
  s32,
  scalar,
  type Type,
  v2s16,
  vector,
} from "../../mir/types.ts";
import type { Translator } from "./translator.ts";

/** With 16-bit instructions, a vector's 16-bit lanes go two to a register. Other lanes never share. */
const isPacked = (t: Translator, type: Type): boolean =>
  isVector(type) && elementBits(type) === 16 && t.fn.target.has16BitInstructions;

/** Without them, a `half` or a `bfloat` travels as a `float`. */
const isPromoted = (t: Translator, type: IrType): boolean =>
  type.scalar.isFloat && type.scalar.bits === 16 && !t.fn.target.has16BitInstructions;

const promoted = ({ b }: Translator, lane: Reg, { scalar: { kind } }: IrType): Reg =>
  kind === TypeKind.Half ? b.convert(Op.G_FPEXT, s32, lane) : b.shl(b.resize(lane, s32), 16);

const demoted = ({ b }: Translator, part: Reg, { scalar: { kind } }: IrType): Reg =>
  kind === TypeKind.Half ? b.convert(Op.G_FPTRUNC, s16, part) : b.resize(b.lshr(part, 16), s16);

/** A fat pointer travels with its offset after its descriptor, though its bits have it before. */
const rotated = (words: Reg[], by: number): Reg[] => (by === 0 ? words : [...words.slice(by), ...words.slice(0, by)]);

/** The types of the registers that carry a value. */
export function partTypes(t: Translator, irType: IrType): Type[] {
  const type = t.lower(irType);
  if (isPacked(t, type)) return new Array(dwordCount(type)).fill(v2s16);
  const element = elementOf(type);
  return new Array(laneCount(type) * dwordCount(element)).fill(bitsOf(element) === 32 ? element : s32);
}

export function toParts(t: Translator, value: Reg, irType: IrType, attributes: Readonly<AttributeSet>): Reg[] {
  const { b } = t;
  const type = t.lower(irType);
  if (isPacked(t, type)) {
    if (laneCount(type) % 2 === 0) return b.split(value, v2s16);
    const lanes = [...b.lanes(value), b.undef(s16)];
    return partTypes(t, irType).map((_, index) => b.merge(v2s16, lanes.slice(2 * index, 2 * index + 2)));
  }
  const extension = extensionOf(attributes, irType);
  const words = scalar(32 * dwordCount(elementOf(type)));
  return b.lanes(value).flatMap((lane) => {
    if (isPromoted(t, irType)) return promoted(t, lane, irType);
    if (elementBits(type) === 32) return lane;
    if (isFatPointer(elementOf(type))) return rotated(b.words(lane), 1);
    return b.split(elementBits(type) % 32 === 0 ? lane : b.resize(lane, words, extension), s32);
  });
}

function extensionOf(attributes: Readonly<AttributeSet>, type: IrType): Op {
  if (attributes.has(Attribute.SignExt)) return Op.G_SEXT;
  return attributes.has(Attribute.ZeroExt) || type.bits === 1 ? Op.G_ZEXT : Op.G_ANYEXT;
}

export function fromParts(t: Translator, parts: readonly Reg[], irType: IrType): Reg {
  const { b } = t;
  const type = t.lower(irType);
  if (isPacked(t, type)) {
    if (laneCount(type) % 2 === 0) return b.merge(type, parts);
    return b.merge(type, b.lanes(b.merge(vector(2 * parts.length, s16), parts)).slice(0, -1));
  }
  const element = elementOf(type);
  const words = dwordCount(element);
  const lanes = Array.from({ length: laneCount(type) }, (_, lane) =>
    isPromoted(t, irType)
      ? demoted(t, parts[lane], irType)
      : b.fromWords(element, rotated(parts.slice(lane * words, (lane + 1) * words), isFatPointer(element) ? -1 : 0)),
  );
  return b.merge(type, lanes);
}
