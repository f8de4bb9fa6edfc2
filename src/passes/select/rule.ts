/**
 * The words in which selection rules are written.
 *
 *     vector(s32, add(shl(x, y), z), inst("V_LSHL_ADD_U32", x, y, z))
 *
 * A rule names operations, not opcodes: the table says which opcode does each on a processor, and a rule applies
 * only where all of its operations exist. Commutative operations match either way round. Inner operations match
 * only if nothing else uses them. Float sources take negations and absolute values as modifiers by themselves.
 */
import type { KnownBits } from "../../analysis/known-bits.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { Inst } from "../../mir/operands.ts";
import { constantOf } from "../../mir/queries.ts";
import { NO_TYPE, type Type } from "../../mir/types.ts";
import type { Selection } from "./selection.ts";

export enum Shape {
  Variable,
  Constant,
  Operation,
}

export type Test = (reg: Reg, known: KnownBits, fn: MachineFunction) => boolean;

/** One class for every node keeps the matcher monomorphic. */
export class Pattern {
  constructor(
    readonly shape: Shape,
    /** A variable's slot, a constant's value, or an operation's opcode. */
    readonly key: number,
    readonly operands: readonly Pattern[] = [],
    readonly type: Type = NO_TYPE,
    readonly test: Test | undefined = undefined,
    readonly intrinsic: string | undefined = undefined,
    /** It matches even if something else uses its result. */
    readonly isShared: boolean = false,
  ) {}

  of(type: Type): Pattern {
    return new Pattern(this.shape, this.key, this.operands, type, this.test, this.intrinsic, this.isShared);
  }

  where(test: Test): Pattern {
    return new Pattern(this.shape, this.key, this.operands, this.type, test, this.intrinsic, this.isShared);
  }

  /** For an operation that costs nothing to repeat. */
  shared(): Pattern {
    return new Pattern(this.shape, this.key, this.operands, this.type, this.test, this.intrinsic, true);
  }
}

export const VARIABLES: readonly Pattern[] = Array.from({ length: 8 }, (_, slot) => new Pattern(Shape.Variable, slot));
export const [x, y, z, w] = VARIABLES;

type Operand = Pattern | number;

const asPattern = (operand: Operand): Pattern =>
  typeof operand === "number" ? new Pattern(Shape.Constant, operand) : operand;

export const op = (opcode: Op, ...operands: Operand[]): Pattern =>
  new Pattern(Shape.Operation, opcode, operands.map(asPattern));

/** `name` follows `llvm.amdgcn.`. */
export const intrinsic = (name: string, ...operands: Operand[]): Pattern =>
  new Pattern(Shape.Operation, Op.G_INTRINSIC, operands.map(asPattern), NO_TYPE, undefined, `llvm.amdgcn.${name}`);

const operator =
  (opcode: Op) =>
  (...operands: Operand[]): Pattern =>
    op(opcode, ...operands);

export const add = operator(Op.G_ADD);
export const sub = operator(Op.G_SUB);
export const mul = operator(Op.G_MUL);
export const and = operator(Op.G_AND);
export const or = operator(Op.G_OR);
export const xor = operator(Op.G_XOR);
export const shl = operator(Op.G_SHL);
export const lshr = operator(Op.G_LSHR);
export const ashr = operator(Op.G_ASHR);
export const not = (operand: Operand): Pattern => xor(operand, -1);

export const constantThat =
  (holds: (value: number) => boolean): Test =>
  (reg, _, fn) => {
    const value = constantOf(fn, reg);
    return value !== undefined && holds(value);
  };

export const fitsUnsigned =
  (bits: number): Test =>
  (reg, known) =>
    known.unsignedBits(reg) <= bits;

export const fitsSigned =
  (bits: number): Test =>
  (reg, known) =>
    known.signedBits(reg) <= bits;

/** What a pattern's variables stand for. */
export interface Match {
  readonly fn: MachineFunction;
  readonly known: KnownBits;
  reg(variable: Pattern): Reg;
  /** Of a variable that is a constant register or an immediate operand. */
  value(variable: Pattern): number;
}

/** A variable; a constant, perhaps computed from the match; or the result of another instruction. */
export type Argument = Pattern | number | ((m: Match) => number) | Template;

export enum Form {
  Instruction,
  /** The same, with its clamp bit set. */
  Clamped,
  /** Its arguments, as the words of one value. */
  Tuple,
  /** One word of its first argument. */
  Word,
  /** Its argument with a source modifier. */
  Negated,
}

export class Template {
  constructor(
    readonly form: Form,
    readonly operation: string,
    readonly args: readonly Argument[],
  ) {}
}

/** Arguments go to the sources in order, and then to the fields that are not modifiers. */
export const inst = (operation: string, ...args: Argument[]): Template =>
  new Template(Form.Instruction, operation, args);
export const clamped = (operation: string, ...args: Argument[]): Template =>
  new Template(Form.Clamped, operation, args);
export const tuple = (...args: Argument[]): Template => new Template(Form.Tuple, "", args);
export const low = (pair: Argument): Template => new Template(Form.Word, "", [pair, 0]);
export const high = (pair: Argument): Template => new Template(Form.Word, "", [pair, 1]);
export const negated = (source: Pattern): Template => new Template(Form.Negated, "", [source]);

/** For a sequence that is not a tree, such as a chain of carries. */
export type Procedure = (s: Selection, result: Reg, m: Match, inst: Inst) => void;

export interface Conditions {
  readonly needs?: (target: Target) => boolean;
  readonly when?: (m: Match) => boolean;
  /** It departs from LLVM's GlobalISel, so `-global-isel` leaves it out. */
  readonly isOurs?: boolean;
}

export interface Rule extends Conditions {
  readonly isScalar: boolean;
  /** Of the result. A pointer counts as the integer of its size. */
  readonly type: Type;
  readonly match: Pattern;
  readonly emit: Template | Procedure;
}

const ruleOn =
  (isScalar: boolean) =>
  (type: Type, match: Pattern, emit: Template | Procedure, conditions: Conditions = {}): Rule => ({
    isScalar,
    type,
    match,
    emit,
    needs: conditions.needs,
    when: conditions.when,
    isOurs: conditions.isOurs,
  });

export const scalar = ruleOn(true);
export const vector = ruleOn(false);
