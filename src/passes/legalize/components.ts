/**
 * Image and format instructions move up to four components. Each has a register of its own, except that most
 * processors pack 16-bit components in pairs. A load may write one more register after them, with its status.
 */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import {
  dwordCount,
  elementBits,
  elementOf,
  isVector,
  laneCount,
  s16,
  s32,
  type Type,
  v2s16,
  vector,
} from "../../mir/types.ts";
import type { Rewriter } from "../rewrite.ts";

export function checkComponents(b: Rewriter, type: Type): void {
  const { name, hasD16Images } = b.fn.target;
  if (elementBits(type) === 16 && !hasD16Images) b.fail(`${name} cannot convert 16-bit components`);
  if ((elementBits(type) !== 16 && elementBits(type) !== 32) || laneCount(type) > 4) {
    b.fail("the data must be one to four components of 16 or 32 bits");
  }
}

/** The type of the registers that a load of `lanes` of the components of `type` writes. */
export function loadedType(b: Rewriter, type: Type, lanes: number, hasStatus: boolean): Type {
  const isPacked = elementBits(type) === 16 && !b.fn.target.hasUnpackedD16;
  const registers = isPacked ? (lanes + 1) >> 1 : lanes;
  return isPacked && !hasStatus ? vector(2 * registers, s16) : vector(registers + Number(hasStatus), s32);
}

export function loadedRegisters(b: Rewriter, loaded: Reg): Reg[] {
  return b.split(loaded, elementOf(b.fn.type(loaded)) === s16 ? v2s16 : s32);
}

/** Exactly `count` pieces, the missing ones undefined. */
export function padded(b: Rewriter, pieces: readonly Reg[], count: number): Reg[] {
  if (pieces.length >= count) return pieces.slice(0, count);
  return [...pieces, ...new Array(count - pieces.length).fill(b.undef(b.fn.type(pieces[0])))];
}

/** A value of `type` from the registers that were loaded. Lanes beyond those are undefined. */
export function fromComponents(b: Rewriter, type: Type, registers: readonly Reg[]): Reg {
  if (elementBits(type) === 32 || b.fn.target.hasUnpackedD16 || !isVector(type)) {
    const lanes = registers.map((register) => b.resize(b.asInteger(register), elementOf(type)));
    return b.merge(type, padded(b, lanes, laneCount(type)));
  }
  const pairs = registers.map((register) => b.cast(register, v2s16));
  if (laneCount(type) % 2 === 0) return b.merge(type, padded(b, pairs, dwordCount(type)));
  return b.merge(type, padded(b, b.lanes(b.merge(vector(2 * pairs.length, s16), pairs)), laneCount(type)));
}

/** Halves go in pairs. An odd one has a register to itself. */
export function packHalves(b: Rewriter, parts: readonly Reg[]): Reg[] {
  if (parts.length === 0 || b.fn.type(parts[0]) !== s16) return parts.map((part) => b.cast(part, v2s16));
  return Array.from({ length: (parts.length + 1) >> 1 }, (_, pair) =>
    b.merge(v2s16, [parts[2 * pair], parts[2 * pair + 1] ?? b.undef(s16)]),
  );
}

/** A vector as the registers that a store reads. */
export function toComponents(b: Rewriter, value: Reg): Reg {
  const type = b.fn.type(value);
  if (elementBits(type) === 32 || !isVector(type)) return value;
  if (b.fn.target.hasUnpackedD16) {
    const lanes = b.lanes(value).map((lane) => b.convert(Op.G_ANYEXT, s32, lane));
    return b.merge(vector(lanes.length, s32), lanes);
  }
  return laneCount(type) === 3 ? b.merge(vector(4, s16), packHalves(b, b.lanes(value))) : value;
}
