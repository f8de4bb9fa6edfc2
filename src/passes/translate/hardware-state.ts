/** Intrinsics that read and write the wave's state: the float environment, clocks and named registers. */

import type { Value } from "../../ir/body.ts";
import { ConstantKind } from "../../ir/constants.ts";
import { MetadataNode } from "../../ir/metadata.ts";
import { TypeKind } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { HardwareRegister, Message, packHwreg } from "../../isa/packed-fields.ts";
import { dwordsOf, NO_REG, type Reg, ttmp } from "../../isa/registers.ts";
import { opcodeFor } from "../../isa/relations.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { Kind, Predicate } from "../../mir/operands.ts";
import { findPhysical } from "../../mir/text/names.ts";
import { bitsOf, elementBits, s1, s16, s32, s64, type Type } from "../../mir/types.ts";
import { inPrologue, readLiveIn } from "./inputs.ts";
import type { Translation, Translator } from "./translator.ts";

const { Mode, TrapStatus, ShaderCycles, ShaderCyclesHi } = HardwareRegister;

/** Starts a call of a target intrinsic that has side effects. */
const effect = (b: GenericBuilder, name: string, type: Type): GenericBuilder =>
  b.define(Op.G_INTRINSIC_W_SIDE_EFFECTS, type).named(Kind.Intrinsic, `llvm.amdgcn.${name}`);

export const getRegister = (b: GenericBuilder, field: number): Reg => effect(b, "s.getreg", s32).imm(field).value();

export function setRegister(b: GenericBuilder, field: number, value: Reg): Reg {
  b.begin(Op.G_INTRINSIC_W_SIDE_EFFECTS).named(Kind.Intrinsic, "llvm.amdgcn.s.setreg").imm(field).use(value).end();
  return NO_REG;
}

/** An argument such as `metadata !"round.upward"`, or a node that holds such a string. */
export function metadataText(t: Translator, call: Value, index: number): string {
  const constant = t.body.constant(t.body.operand(call, index));
  const metadata = constant?.kind === ConstantKind.Metadata ? constant.metadata : undefined;
  const text = metadata instanceof MetadataNode ? metadata.string(0) : metadata;
  return typeof text === "string" ? text : t.fail(`argument ${index + 1} must be a metadata string`);
}

// Rounding

/** In the order of the hardware's numbers. C's `FLT_ROUNDS` starts at the last, and so is one more, modulo 4. */
const ROUNDINGS = ["round.tonearest", "round.upward", "round.downward", "round.towardzero"];
const ROUNDING_FIELDS = packHwreg(Mode, 0, 4);
/** `FLT_ROUNDS` has no 4 to 7 here. From 8 on it counts the twelve ways for `float` and the other formats to differ. */
const FIRST_MIXED = 8;
const UNUSED_ROUNDINGS = 4;

/** The values of the rounding fields, in the order of `FLT_ROUNDS`: `float`'s field counts more slowly. */
const FIELDS = Array.from({ length: 16 }, (_, index) => (index >> 2) | ((index & 3) << 2));
const FIELDS_IN_ORDER = [15, 0, 5, 10, ...FIELDS.filter((fields) => fields % 5 !== 0)];

/** The low four bits of the result are `table[index]`. */
function lookUp(b: GenericBuilder, table: readonly number[], index: Reg): Reg {
  const nibbles = table.reduceRight((all, entry) => (all << 4n) | BigInt(entry), 0n);
  return b.resize(b.binary(Op.G_LSHR, b.bigConstant(s64, nibbles), b.shl(index, 2)), s32);
}

function getRounding({ b }: Translator): Reg {
  const places = FIELDS.map((_, fields) => FIELDS_IN_ORDER.indexOf(fields));
  const place = b.withConstant(Op.G_AND, lookUp(b, places, getRegister(b, ROUNDING_FIELDS)), 15);
  const isPlain = b.compareWith(Predicate.Ult, place, FIRST_MIXED - UNUSED_ROUNDINGS);
  return b.select(isPlain, place, b.withConstant(Op.G_ADD, place, UNUSED_ROUNDINGS));
}

function setRounding(t: Translator, call: Value): Reg {
  const { b } = t;
  const rounding = t.operand(call, 0);
  const place = b.binary(Op.G_UMIN, rounding, b.withConstant(Op.G_ADD, rounding, -UNUSED_ROUNDINGS));
  return setRegister(b, ROUNDING_FIELDS, lookUp(b, FIELDS_IN_ORDER, place));
}

function truncateWithRounding(t: Translator, call: Value): Reg {
  const { b, body } = t;
  const rounding = ROUNDINGS.indexOf(metadataText(t, call, 1));
  const source = t.operand(call, 0);
  if (rounding < 0 || body.type(call).scalar.kind !== TypeKind.Half || elementBits(t.fn.type(source)) !== 32)
    t.fail("llvm.fptrunc.round is supported only from float to half, with a fixed direction and ties to even");
  return b.merge(
    t.typeOf(call),
    b
      .lanes(source)
      .map((lane) =>
        b
          .define(Op.G_INTRINSIC, s16)
          .named(Kind.Intrinsic, "llvm.amdgcn.fptrunc.round")
          .use(lane)
          .imm(rounding)
          .value(),
      ),
  );
}

// The rest of the float environment

const MODE_FIELDS = packHwreg(Mode, 0, 23);
const EXCEPTION_FLAGS = packHwreg(TrapStatus, 0, 5);
/** Rounding, denormals, clamping, IEEE mode and exception enables; and then whether `half` overflows to infinity. */
const FLOAT_MODE_BITS = 0x7f3ff;
const HALF_OVERFLOW_BIT = 23;

function getFloatMode(t: Translator, call: Value): Reg {
  const { b } = t;
  const hasOverflowBit = t.fn.target.hasPackedMath;
  const mode = getRegister(b, packHwreg(Mode, 0, hasOverflowBit ? HALF_OVERFLOW_BIT + 1 : 19));
  const bits = b.withConstant(Op.G_AND, mode, FLOAT_MODE_BITS | (Number(hasOverflowBit) << HALF_OVERFLOW_BIT));
  return b.resize(bits, t.typeOf(call), Op.G_ZEXT);
}

function getEnvironment(t: Translator, call: Value): Reg {
  if (t.typeOf(call) !== s64) t.fail("the float environment is an i64");
  return t.b.merge(s64, [getRegister(t.b, MODE_FIELDS), getRegister(t.b, EXCEPTION_FLAGS)]);
}

function setEnvironment(t: Translator, call: Value): Reg {
  if (t.fn.type(t.operand(call, 0)) !== s64) t.fail("the float environment is an i64");
  const [mode, exceptions] = t.b.words(t.operand(call, 0));
  setRegister(t.b, MODE_FIELDS, mode);
  return setRegister(t.b, EXCEPTION_FLAGS, exceptions);
}

// Clocks

function readCycles({ b, fn: { target } }: Translator): Reg {
  if (opcodeFor("S_MEMTIME", target)) return effect(b, "s.memtime", s64).value();
  if (!target.hasWideCycleCounter) return b.resize(getRegister(b, packHwreg(ShaderCycles, 0, 20)), s64, Op.G_ZEXT);
  // If the upper word changes meanwhile, the moment of that change lies within the reading.
  const [before, low, high] = [ShaderCyclesHi, ShaderCycles, ShaderCyclesHi].map((id) => getRegister(b, packHwreg(id)));
  return b.merge(s64, [b.select(b.compare(Predicate.Eq, before, high), low, b.constant(s32, 0)), high]);
}

/** Zero, as LLVM IR defines it, where there is no such clock. */
function readRealTime({ b, fn: { target } }: Translator): Reg {
  if (opcodeFor("S_MEMREALTIME", target)) return effect(b, "s.memrealtime", s64).value();
  if (!opcodeFor("S_SENDMSG_RTN_B64", target)) return b.constant(s64, 0);
  return effect(b, "s.sendmsg.rtn", s64).imm(Message.GetRealTime).value();
}

// Named registers

function namedRegister(t: Translator, call: Value, type: Type): Reg {
  const name = metadataText(t, call, 0);
  const isKnown =
    /^(m0|exec(_lo|_hi)?)$/.test(name) ||
    (t.fn.target.hasFlat && !t.fn.target.supportsWave32 && /^flat_scratch(_lo|_hi)?$/.test(name));
  const reg = isKnown ? findPhysical(name.replace("flat_scratch", "flat_scr")) : undefined;
  if (reg === undefined) t.fail(`the register '${name}' cannot be named on ${t.fn.target.name}`);
  return bitsOf(type) === 32 * dwordsOf(reg) ? reg : t.fail(`the register '${name}' has ${32 * dwordsOf(reg)} bits`);
}

function readRegister(t: Translator, call: Value): Reg {
  const type = t.typeOf(call);
  const reg = namedRegister(t, call, type);
  if (reg === t.fn.target.exec) {
    return t.b
      .define(Op.G_INTRINSIC_CONVERGENT, type)
      .named(Kind.Intrinsic, "llvm.amdgcn.ballot")
      .use(t.b.constant(s1, 1))
      .value();
  }
  return t.b.define(Op.COPY, type).use(reg).value();
}

function writeRegister(t: Translator, call: Value): Reg {
  const value = t.operand(call, 1);
  t.b.copy(namedRegister(t, call, t.fn.type(value)), value);
  return NO_REG;
}

const WAVE_ID_SHIFT = 25;

function readWaveId(t: Translator): Reg {
  if (!t.fn.target.hasArchitectedSgprs) t.fail(`llvm.amdgcn.wave.id is not supported on ${t.fn.target.name}`);
  const word = inPrologue(t, (b) => readLiveIn(b, ttmp(8), s32));
  return t.b.withConstant(Op.G_AND, t.b.lshr(word, WAVE_ID_SHIFT), 31);
}

export const stateTranslations: Readonly<Record<string, Translation>> = {
  "get.rounding": getRounding,
  "set.rounding": setRounding,
  "fptrunc.round": truncateWithRounding,
  "get.fpmode": getFloatMode,
  "get.fpenv": getEnvironment,
  "set.fpenv": setEnvironment,
  readcyclecounter: readCycles,
  readsteadycounter: readRealTime,
  "read_register read_volatile_register": readRegister,
  write_register: writeRegister,
  "amdgcn.wave.id": readWaveId,
};
