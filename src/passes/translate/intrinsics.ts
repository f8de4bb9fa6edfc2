/** Calls of intrinsics. Target-independent ones become generic opcodes; the target's stay calls until selection. */

import type { Value } from "../../ir/body.ts";
import { IrOpcode } from "../../ir/instructions.ts";
import { AddressSpace, TypeKind } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { InstFlag, Predicate } from "../../mir/operands.ts";
import { elementBits, laneCount, s1, s32, vector } from "../../mir/types.ts";
import { multiplyAddOpcode } from "../floats.ts";
import { INPUT_INTRINSICS } from "../module/needs.ts";
import { castAddressSpace, pointsInto } from "./address-spaces.ts";
import { computable, computableOperand, computed, computedType, flagsOf, translateCast } from "./arithmetic.ts";
import { fmaToOdd } from "./bfloat.ts";
import { stateTranslations } from "./hardware-state.ts";
import { readInput, readReturnAddress } from "./inputs.ts";
import { headerTranslations } from "./kernel-arguments.ts";
import { translateMasked } from "./masked.ts";
import { translateBulkMemory } from "./memory.ts";
import { atomicTranslations } from "./memory-intrinsics.ts";
import { restoreStack, saveStack } from "./stack.ts";
import { immediate, translateTargetIntrinsic } from "./target-intrinsics.ts";
import type { Translation, Translator } from "./translator.ts";
import { endWave, translateDebugTrap, translateTrap } from "./traps.ts";
import { leavesOf } from "./types.ts";

/** An operation on the call's first `count` arguments. */
const operation =
  (opcode: Op, count: number): Translation =>
  (t, call) => {
    const type = t.body.type(call);
    t.b.define(opcode, computedType(t, type)).flags(flagsOf(t, call));
    for (let index = 0; index < count; index++) t.b.use(computableOperand(t, call, index));
    return computed(t, t.b.value(), type);
  };

const isSet = (t: Translator, call: Value, index: number): boolean => immediate(t, call, index) !== 0;

const countZeros =
  (defined: Op, undefinedAtZero: Op): Translation =>
  (t, call) =>
    t.b.unary(isSet(t, call, 1) ? undefinedAtZero : defined, t.operand(call, 0));

const withOverflow =
  (opcode: Op): Translation =>
  (t, call) => {
    const left = t.operand(call, 0);
    t.setLeaves(call, t.b.pair(opcode, vector(laneCount(t.fn.type(left)), s1), left, t.operand(call, 1)));
    return NO_REG;
  };

/** In lane order, after the starting value if there is one. */
const reduction =
  (opcode: Op): Translation =>
  (t, call) => {
    const count = t.body.callSite(call).argumentCount;
    const type = t.body.type(call);
    const lanes = Array.from({ length: count }, (_, index) => t.b.lanes(t.operand(call, index))).flat();
    const step = (left: Reg, right: Reg): Reg =>
      t.b.binary(opcode, computable(t, left, type), computable(t, right, type), flagsOf(t, call));
    return lanes.reduce((left, right) => computed(t, step(left, right), type));
  };

const threeWayCompare =
  (less: Predicate, greater: Predicate): Translation =>
  (t, call) => {
    const { b } = t;
    const holds = (predicate: Predicate): Reg =>
      b.resize(b.compare(predicate, t.operand(call, 0), t.operand(call, 1)), t.typeOf(call), Op.G_ZEXT);
    return b.sub(holds(greater), holds(less));
  };

/** A shift has overflowed if the shift `back` does not undo it. */
const saturatingShift =
  (back: Op): Translation =>
  (t, call) => {
    const { b } = t;
    const [x, count, type] = [t.operand(call, 0), t.operand(call, 1), t.typeOf(call)];
    const shifted = b.binary(Op.G_SHL, x, count);
    const ones = b.constant(type, -1);
    const limit =
      back === Op.G_LSHR
        ? ones
        : b.xor(b.ashr(x, elementBits(type) - 1), b.bigConstant(type, (1n << BigInt(elementBits(type) - 1)) - 1n));
    return b.select(b.compare(Predicate.Eq, b.binary(back, shifted, count), x), shifted, limit);
  };

const roundToInteger =
  (rounding: Op): Translation =>
  (t, call) =>
    t.b.convert(Op.G_FPTOSI, t.typeOf(call), t.b.unary(rounding, computableOperand(t, call, 0)));

function fusedMultiplyAdd(t: Translator, call: Value): Reg {
  const type = t.body.type(call);
  if (type.scalar.kind !== TypeKind.BFloat || flagsOf(t, call) & InstFlag.ApproximateFunctions)
    return operation(Op.G_FMA, 3)(t, call);
  const [x, y, z] = [0, 1, 2].map((index) => computableOperand(t, call, index));
  return computed(t, fmaToOdd(t.b, x, y, z), type);
}

function multiplyAdd(t: Translator, call: Value): Reg {
  const { b } = t;
  const [x, y, z] = [computableOperand(t, call, 0), computableOperand(t, call, 1), computableOperand(t, call, 2)];
  const flags = flagsOf(t, call) | InstFlag.AllowContract;
  const fused = multiplyAddOpcode(t.fn, t.fn.type(x));
  const result = fused
    ? b.ternary(fused, x, y, z, flags)
    : b.binary(Op.G_FADD, b.binary(Op.G_FMUL, x, y, flags), z, flags);
  return computed(t, result, t.body.type(call));
}

function fractionAndExponent(t: Translator, call: Value): Reg {
  const [fraction, exponent] = t.body.type(call).members;
  const results = t.b.pair(Op.G_FFREXP, vector(exponent.count, s32), computableOperand(t, call, 0));
  t.setLeaves(call, [computed(t, results[0], fraction), t.b.resize(results[1], t.lower(exponent), Op.G_SEXT)]);
  return NO_REG;
}

/** Both have the operand's type. */
const twoResults =
  (compute: (b: GenericBuilder, x: Reg, flags: InstFlag) => Reg[]): Translation =>
  (t, call) => {
    const results = compute(t.b, computableOperand(t, call, 0), flagsOf(t, call));
    t.setLeaves(
      call,
      results.map((result) => computed(t, result, t.body.operandType(call, 0))),
    );
    return NO_REG;
  };

/** An infinity's fraction is zero, not the difference from itself. */
function fractionAndWhole(b: GenericBuilder, x: Reg): Reg[] {
  const whole = b.unary(Op.G_INTRINSIC_TRUNC, x);
  const fraction = b.select(
    b.compare(Predicate.Oeq, x, whole),
    b.float(b.fn.type(x), 0),
    b.binary(Op.G_FSUB, x, whole),
  );
  return [b.binary(Op.G_FCOPYSIGN, fraction, x), whole];
}

/** These only move the sign bit, so they need no conversion of a `bfloat`. */
function signOperation(opcode: Op, count: number): Translation {
  return (t, call) => {
    if (t.body.type(call).scalar.kind !== TypeKind.BFloat) return operation(opcode, count)(t, call);
    return count === 1
      ? t.b.unary(opcode, t.operand(call, 0))
      : t.b.binary(opcode, t.operand(call, 0), t.operand(call, 1));
  };
}

/** Where `count` lanes start and end in the first argument, if argument `index` says where they start. */
function lanesAt(t: Translator, call: Value, index: number, count: number): [start: number, end: number] {
  const start = immediate(t, call, index);
  if (start < 0 || start + count > t.body.operandType(call, 0).count) t.fail("the lanes lie outside the vector");
  return [start, start + count];
}

const conversion =
  (opcode: IrOpcode): Translation =>
  (t, call) =>
    translateCast(t, opcode, t.operand(call, 0), t.body.operandType(call, 0), t.body.type(call), flagsOf(t, call));

const withHalf =
  (opcode: Op): Translation =>
  (t, call) =>
    (t.fn.type(t.operand(call, 0)) === t.typeOf(call) ? firstArgument : operation(opcode, 1))(t, call);

const firstArgument: Translation = (t, call) => t.operand(call, 0);
const nothing: Translation = () => NO_REG;
const constant =
  (value: (t: Translator, call: Value) => number): Translation =>
  (t, call) =>
    t.b.constant(t.typeOf(call), value(t, call));

/** By name, less `llvm.`. Several names may share a row. */
const TRANSLATIONS: Readonly<Record<string, Translation>> = {
  ...stateTranslations,
  ...headerTranslations,
  ...atomicTranslations,
  returnaddress: readReturnAddress,
  "memcpy memcpy.inline": (t, call) => translateBulkMemory(t, call, Op.G_MEMCPY),
  "masked.load masked.gather": (t, call) => translateMasked(t, call, false),
  "masked.store masked.scatter": (t, call) => translateMasked(t, call, true),
  memmove: (t, call) => translateBulkMemory(t, call, Op.G_MEMMOVE),
  "memset memset.inline": (t, call) => translateBulkMemory(t, call, Op.G_MEMSET),
  "amdgcn.addrspacecast.nonnull": (t, call) =>
    castAddressSpace(t, t.operand(call, 0), t.typeOf(call), InstFlag.NoUnsignedWrap),
  "amdgcn.is.shared": (t, call) => pointsInto(t, t.operand(call, 0), AddressSpace.Local),
  "amdgcn.is.private": (t, call) => pointsInto(t, t.operand(call, 0), AddressSpace.Private),
  stacksave: saveStack,
  stackrestore: restoreStack,
  abs: operation(Op.G_ABS, 1),
  smin: operation(Op.G_SMIN, 2),
  smax: operation(Op.G_SMAX, 2),
  umin: operation(Op.G_UMIN, 2),
  umax: operation(Op.G_UMAX, 2),
  fshl: operation(Op.G_FSHL, 3),
  fshr: operation(Op.G_FSHR, 3),
  bswap: operation(Op.G_BSWAP, 1),
  bitreverse: operation(Op.G_BITREVERSE, 1),
  ctpop: operation(Op.G_CTPOP, 1),
  ctlz: countZeros(Op.G_CTLZ, Op.G_CTLZ_ZERO_UNDEF),
  cttz: countZeros(Op.G_CTTZ, Op.G_CTTZ_ZERO_UNDEF),
  "uadd.sat": operation(Op.G_UADDSAT, 2),
  "sadd.sat": operation(Op.G_SADDSAT, 2),
  "usub.sat": operation(Op.G_USUBSAT, 2),
  "ssub.sat": operation(Op.G_SSUBSAT, 2),
  "ushl.sat": saturatingShift(Op.G_LSHR),
  "sshl.sat": saturatingShift(Op.G_ASHR),
  "uadd.with.overflow": withOverflow(Op.G_UADDO),
  "sadd.with.overflow": withOverflow(Op.G_SADDO),
  "usub.with.overflow": withOverflow(Op.G_USUBO),
  "ssub.with.overflow": withOverflow(Op.G_SSUBO),
  "umul.with.overflow": withOverflow(Op.G_UMULO),
  "smul.with.overflow": withOverflow(Op.G_SMULO),
  ucmp: threeWayCompare(Predicate.Ult, Predicate.Ugt),
  scmp: threeWayCompare(Predicate.Slt, Predicate.Sgt),
  ptrmask: operation(Op.G_PTRMASK, 2),

  fabs: signOperation(Op.G_FABS, 1),
  copysign: signOperation(Op.G_FCOPYSIGN, 2),
  canonicalize: operation(Op.G_FCANONICALIZE, 1),
  fma: fusedMultiplyAdd,
  fmuladd: multiplyAdd,
  "minnum minimumnum": operation(Op.G_FMINNUM, 2),
  "maxnum maximumnum": operation(Op.G_FMAXNUM, 2),
  minimum: operation(Op.G_FMINIMUM, 2),
  maximum: operation(Op.G_FMAXIMUM, 2),
  sqrt: operation(Op.G_FSQRT, 1),
  exp: operation(Op.G_FEXP, 1),
  exp2: operation(Op.G_FEXP2, 1),
  exp10: operation(Op.G_FEXP10, 1),
  log: operation(Op.G_FLOG, 1),
  log2: operation(Op.G_FLOG2, 1),
  log10: operation(Op.G_FLOG10, 1),
  pow: operation(Op.G_FPOW, 2),
  powi: operation(Op.G_FPOWI, 2),
  sin: operation(Op.G_FSIN, 1),
  cos: operation(Op.G_FCOS, 1),
  ldexp: operation(Op.G_FLDEXP, 2),
  sincos: twoResults((b, x, flags) => [b.unary(Op.G_FSIN, x, flags), b.unary(Op.G_FCOS, x, flags)]),
  modf: twoResults(fractionAndWhole),
  frexp: fractionAndExponent,
  floor: operation(Op.G_FFLOOR, 1),
  ceil: operation(Op.G_FCEIL, 1),
  trunc: operation(Op.G_INTRINSIC_TRUNC, 1),
  round: operation(Op.G_INTRINSIC_ROUND, 1),
  "rint nearbyint roundeven": operation(Op.G_INTRINSIC_ROUNDEVEN, 1),
  "lround llround": roundToInteger(Op.G_INTRINSIC_ROUND),
  "lrint llrint": roundToInteger(Op.G_INTRINSIC_ROUNDEVEN),
  "fptosi.sat": operation(Op.G_FPTOSI_SAT, 1),
  "fptoui.sat": operation(Op.G_FPTOUI_SAT, 1),
  "is.fpclass": (t, call) =>
    t.b
      .define(Op.G_IS_FPCLASS, t.typeOf(call))
      .use(computableOperand(t, call, 0))
      .imm(immediate(t, call, 1))
      .value(),
  "convert.to.fp16": withHalf(Op.G_FPTRUNC),
  "convert.from.fp16": withHalf(Op.G_FPEXT),

  "vector.reduce.add": reduction(Op.G_ADD),
  "vector.reduce.mul": reduction(Op.G_MUL),
  "vector.reduce.and": reduction(Op.G_AND),
  "vector.reduce.or": reduction(Op.G_OR),
  "vector.reduce.xor": reduction(Op.G_XOR),
  "vector.reduce.smin": reduction(Op.G_SMIN),
  "vector.reduce.smax": reduction(Op.G_SMAX),
  "vector.reduce.umin": reduction(Op.G_UMIN),
  "vector.reduce.umax": reduction(Op.G_UMAX),
  "vector.reduce.fadd": reduction(Op.G_FADD),
  "vector.reduce.fmul": reduction(Op.G_FMUL),
  "vector.reduce.fmin": reduction(Op.G_FMINNUM),
  "vector.reduce.fmax": reduction(Op.G_FMAXNUM),
  "vector.reduce.fminimum": reduction(Op.G_FMINIMUM),
  "vector.reduce.fmaximum": reduction(Op.G_FMAXIMUM),

  "trap ubsantrap": translateTrap,
  "amdgcn.endpgm": endWave,
  debugtrap: translateDebugTrap,
  "expect expect.with.probability ssa.copy annotation ptr.annotation": firstArgument,
  "launder.invariant.group strip.invariant.group": firstArgument,
  "arithmetic.fence": operation(Op.G_FREEZE, 1),
  "assume donothing sideeffect prefetch var.annotation experimental.noalias.scope.decl fake.use": nothing,
  "lifetime.start lifetime.end invariant.end amdgcn.unreachable": nothing,
  "experimental.convergence.anchor experimental.convergence.entry experimental.convergence.loop": nothing,
  "amdgcn.dead": (t, call) => {
    t.setLeaves(
      call,
      leavesOf(t.body.type(call), t.b.position).map(({ type }) => t.b.undef(t.lower(type))),
    );
    return NO_REG;
  },
  "allow.runtime.check allow.ubsan.check": constant(() => 1),
  "vector.reverse": (t, call) => t.b.merge(t.typeOf(call), t.lanes(t.body.operand(call, 0)).toReversed()),
  "vector.extract": (t, call) =>
    t.b.merge(t.typeOf(call), t.lanes(t.body.operand(call, 0)).slice(...lanesAt(t, call, 1, t.body.type(call).count))),
  "vector.insert": (t, call) => {
    const part = t.lanes(t.body.operand(call, 1));
    const [start] = lanesAt(t, call, 2, part.length);
    return t.b.merge(t.typeOf(call), t.lanes(t.body.operand(call, 0)).toSpliced(start, part.length, ...part));
  },
  "invariant.start is.constant": constant(() => 0),
  objectsize: constant((t, call) => (isSet(t, call, 1) ? 0 : -1)),
  "amdgcn.wavefrontsize": constant((t) => t.fn.target.waveSize),
  "amdgcn.groupstaticsize": constant((t) => t.plan.lds.ldsSize),
};

const translations = new Map<string, Translation>();
for (const [names, translation] of Object.entries(TRANSLATIONS)) {
  for (const name of names.split(" ")) translations.set(`llvm.${name}`, translation);
}
for (const [name, input] of INPUT_INTRINSICS) {
  translations.set(name, (t, call) => t.b.cast(readInput(t, input), t.typeOf(call)));
}

/** Constrained operations that have no plain intrinsic. The expansions of the others assume rounding to nearest. */
const CONSTRAINED = "llvm.experimental.constrained.";
const strictTranslations: Readonly<Record<string, Translation>> = {
  fadd: operation(Op.G_FADD, 2),
  fsub: operation(Op.G_FSUB, 2),
  fmul: operation(Op.G_FMUL, 2),
  fpext: conversion(IrOpcode.FPExt),
  fptrunc: conversion(IrOpcode.FPTrunc),
};
for (const name of "fadd fsub fmul fpext fptrunc fma fmuladd ldexp floor ceil trunc round roundeven minnum maxnum minimum maximum".split(
  " ",
)) {
  const plain = strictTranslations[name] ?? translations.get(`llvm.${name}`);
  translations.set(CONSTRAINED + name, (t, call) => {
    t.fn.info.isStrict = true;
    return plain(t, call);
  });
}

export function translateIntrinsic(t: Translator, call: Value, name: string): void {
  const translation = translations.get(name);
  if (!translation) {
    translateTargetIntrinsic(t, call, name);
    return;
  }
  const result = translation(t, call);
  if (result !== NO_REG) t.set(call, result);
}
