/** How opcodes are related. Each answer is worked out from the table once, and is an array look-up afterwards. */
import { is64Bit } from "./constants.ts";
import { Format, type InstructionInfo, Trait, ValueType } from "./instruction-info.ts";
import type { MatrixRow } from "./instructions/matrix.ts";
import { FLOAT_CONDITIONS, INTEGER_CONDITIONS } from "./instructions/operations.ts";
import { COMPONENTS, type Component, canBeX } from "./instructions/vector-dual.ts";
import { Encoding, encodingSuffix, type VectorRow } from "./instructions/vector-encodings.ts";
import type { Opcode } from "./opcodes.ts";
import { describe, findOpcode, isAvailable } from "./table.ts";
import type { Target } from "./target.ts";

export { Encoding };

/** A fact about opcodes, worked out for each when it is first asked for. */
export function memoized<T>(derive: (info: InstructionInfo) => T): (op: Opcode) => T {
  const known: ({ readonly value: T } | undefined)[] = [];
  const learn = (op: Opcode): T => {
    const value = derive(describe(op));
    while (known.length <= op) known.push(undefined);
    known[op] = { value };
    return value;
  };
  return (op) => {
    const entry = op < known.length ? known[op] : undefined;
    return entry === undefined ? learn(op) : entry.value;
  };
}

/** The same, for a fact that depends on the processor. */
export function memoizedByTarget<T>(
  derive: (info: InstructionInfo, target: Target) => T,
): (target: Target) => (op: Opcode) => T {
  const tables = new WeakMap<Target, (op: Opcode) => T>();
  return (target) => {
    const table = tables.get(target) ?? memoized((info) => derive(info, target));
    tables.set(target, table);
    return table;
  };
}

export const ifAvailable = (op: Opcode | undefined, target: Target): Opcode | undefined =>
  op !== undefined && isAvailable(op, target) ? op : undefined;

/** By `Encoding`. */
const encodings = Array.from({ length: Encoding.LongDpp8 + 1 }, (_, encoding) =>
  memoized(({ row, stem }): Opcode | undefined => {
    const { base } = row as Partial<VectorRow>;
    return base === undefined ? undefined : findOpcode(base + encodingSuffix(encoding, stem.startsWith("V_CMP")));
  }),
);

/** The same vector operation in another encoding, if the processor has it there. Match their operands by `Role`. */
export function inEncoding(op: Opcode, encoding: Encoding, target: Target): Opcode | undefined {
  return ifAvailable(encodings[encoding](op), target);
}

/** What MIR may add to an operation's name, the most capable variant first. */
const TAGS = ["_gfx9", "", "_t16", "_fake16", "_gfx11", "_gfx12", "_pseudo", "_OP_SEL", "_nosdst", "_t16_nosdst"];

/**
 * The opcode that does an ALU `operation` on the processor, in the long encoding where there is a choice:
 * `V_ADD_F16` may be `V_ADD_F16_fake16_e64`. This looks names up, so ask once for each target.
 */
export function opcodeFor(operation: string, target: Target): Opcode | undefined {
  const named = (name: string): Opcode | undefined => ifAvailable(findOpcode(name), target);
  const isVector = operation.startsWith("V_");
  for (const tag of TAGS) {
    const op = (isVector ? named(`${operation}${tag}_e64`) : undefined) ?? named(operation + tag);
    if (op !== undefined) return op;
  }
  return named(`${operation.replace("_F64", "_NUM_F64")}_e64`) ?? named(`${operation}_e32`);
}

/** In pairs. */
const MIRRORED = "LT GT LE GE NLT NGT NLE NGE SUB SUBREV SUBB SUBBREV LSHL LSHLREV LSHR LSHRREV ASHR ASHRREV".split(
  " ",
);

const mirrorOf = memoized(({ opcode, name, traits, format }): Opcode | undefined => {
  if (traits & Trait.Commutative) return opcode;
  if (traits & (Trait.Dpp | Trait.Sdwa) || format === Format.Sopk || format === Format.Vopd) return undefined;
  const words = name.split("_");
  const at = words[1]?.startsWith("CMP") ? 2 : 1;
  const place = MIRRORED.indexOf(words[at]);
  return place < 0 ? undefined : findOpcode(words.with(at, MIRRORED[place ^ 1]).join("_"));
});

/** The opcode that gives the same result once the first two sources, with their modifiers, have changed places. */
export function commuted(op: Opcode, target: Target): Opcode | undefined {
  const mirror = mirrorOf(op);
  return mirror === op ? op : ifAvailable(mirror, target);
}

const compareVariants = memoized(({ name }): { opposite?: Opcode; narrowing?: Opcode } => {
  const [, test, type, tag] = /^V_CMP_([A-Z]+)_([FIU]\d+)(\w*)_e64$/.exec(name) ?? [];
  if (test === undefined) return {};
  const tests = type.startsWith("F") ? FLOAT_CONDITIONS : INTEGER_CONDITIONS;
  const opposite = tests[tests.length - 1 - tests.indexOf(test)];
  return {
    opposite: findOpcode(`V_CMP_${opposite}_${type}${tag}_e64`),
    narrowing: findOpcode(`V_CMPX_${test}_${type}${tag}_nosdst_e64_term`),
  };
});

/** The vector compare that holds just where `op` does not. */
export const oppositeCompare = (op: Opcode, target: Target): Opcode | undefined =>
  ifAvailable(compareVariants(op).opposite, target);

/** The same vector compare as a terminator with EXEC as its only result, which GFX10 and later have. */
export const compareIntoExec = (op: Opcode): Opcode | undefined => compareVariants(op).narrowing;

const componentOf = memoized(({ name }): Component | undefined => COMPONENTS.find((each) => `V_${each.name}` === name));

/** Whether the instruction can be the X half of a VOPD pair, and so the Y half too. */
export function canBeDualX(op: Opcode): boolean {
  const component = componentOf(op);
  return component !== undefined && canBeX(component);
}

export const canBeDualY = (op: Opcode): boolean => componentOf(op) !== undefined;

const pairsOf = memoized((): (Opcode | undefined)[] => []);

/** The VOPD opcode that does `x` and `y`. Its operands are the two results, the inputs of `x`, and those of `y`. */
export function dualOpcode(x: Opcode, y: Opcode, target: Target): Opcode | undefined {
  const [first, second] = [componentOf(x), componentOf(y)];
  if (!first || !second || !canBeX(first) || !target.hasDualIssue) return undefined;
  const pairs = pairsOf(x);
  const key = 2 * second.code + (target.generation - 11);
  pairs[key] ??= findOpcode(`V_DUAL_${first.name}_X_${second.name}_gfx${target.generation}`);
  return ifAvailable(pairs[key], target);
}

/** How long a vector instruction keeps its unit, by kind. The processor gives each kind its cycles. */
export enum Rate {
  Full,
  /** 64-bit shifts and integer compares. */
  Wide,
  /** 32-bit integer multiplies, and sums of absolute differences over several windows. */
  Quarter,
  Transcendental,
  Double,
  DoubleTranscendental,
  Matrix,
}

export const rateOf: (op: Opcode) => Rate = memoized(({ traits, operands, operation }): Rate => {
  if (!(traits & Trait.Valu)) return Rate.Full;
  if (traits & (Trait.Mfma | Trait.Wmma)) return Rate.Matrix;
  const isDouble = operation.includes("_F64");
  if (traits & Trait.Transcendental) return isDouble ? Rate.DoubleTranscendental : Rate.Transcendental;
  if (isDouble) return Rate.Double;
  if (/^V_(MUL_(LO|HI)_.32$|MAD_.64|M?QSAD)/.test(operation)) return Rate.Quarter;
  return operands.some(({ type }) => is64Bit(type) || type === ValueType.V2I32) ? Rate.Wide : Rate.Full;
});

/** The passes that an MFMA or SMFMAC instruction takes: 2, 4, 8 or 16. */
export function mfmaPasses({ row }: InstructionInfo, target: Target): number {
  const { size, blocks, left } = (row as MatrixRow).shape;
  if (left === "F64") return Math.max(4, size / 2);
  return target.hasDoubleRateMfma && blocks === 1 && left !== "F32" ? size / 4 : size / 2;
}
