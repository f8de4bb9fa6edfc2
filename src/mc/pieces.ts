/** The pieces of text that many formats share. */
import { ConstantCode, constantCode, is64Bit, literalWord } from "../isa/constants.ts";
import { ValueType } from "../isa/instruction-info.ts";
import type { Reg } from "../isa/registers.ts";
import type { Target } from "../isa/target.ts";
import { Char } from "./cursor.ts";
import type { Form, Piece } from "./form.ts";
import { McKind } from "./instruction.ts";
import { registerName } from "./register-codes.ts";

/** Makes the piece for the operand at `index`. */
export type PieceMaker = (index: number, form: Form) => Piece;

export const hex = (value: number): string => `0x${(value >>> 0).toString(16)}`;

const FLOAT_NAMES = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];

function constantText(type: ValueType, low: number, high: number, target: Target): string {
  const code = constantCode(type, low, high, target);
  if (code <= ConstantCode.MinusSixteen) return `${(low << 16) >> 16}`;
  if (code === ConstantCode.InverseTwoPi && is64Bit(type)) return "0.15915494309189532";
  if (code !== ConstantCode.Literal) return FLOAT_NAMES[code - ConstantCode.Half];
  if (type === ValueType.I64 && high !== 0) return hex(high) + (low >>> 0).toString(16).padStart(8, "0");
  return hex(literalWord(type, low, high));
}

/** A register, a constant or an expression, as far as the table allows the operand to be. */
export const value: PieceMaker = (index, { info, target }) => {
  const { type } = info.operands[index];
  return {
    print(inst, expressionText) {
      const low = inst.values[index];
      if (inst.kinds[index] === McKind.Register) return registerName(low as Reg);
      if (inst.kinds[index] === McKind.Expression) return expressionText(low);
      return constantText(type, low, inst.highs[index], target);
    },
    parse: (reader) => reader.value(index),
  };
};

/** A constant with a word to itself, which is never inline. */
export const constant: PieceMaker = (index, form) => {
  const piece = value(index, form);
  // Only `s_setreg_imm32_b32` has an integer here.
  const { type } = form.info.operands[index];
  if (type === ValueType.I32) return piece;
  return {
    print: (inst, expressionText) =>
      inst.isImmediate(index) ? hex(literalWord(type, inst.values[index], 0)) : piece.print(inst, expressionText),
    parse: piece.parse,
  };
};

/** A word that stands for no operand, such as `off` or `offen`. */
export function keyword(word: string): Piece {
  return { print: () => word, parse: (reader) => reader.cursor.eatWord(word) };
}

/** `name` sets the bits `mask` of the operand, and `noname` says that they are clear. */
export function flag(name: string, mask = 1): PieceMaker {
  const negated = `no${name}`;
  return (index) => ({
    print: (inst) => (inst.values[index] & mask ? name : ""),
    parse({ cursor, inst }) {
      if (!cursor.eatWord(name)) return cursor.eatWord(negated);
      inst.values[index] |= mask;
      return true;
    },
  });
}

/** A number from `min` to `max`. */
export function integer(min: number, max: number, spell: (value: number) => string = String): PieceMaker {
  return (index) => ({
    print: (inst) => spell(inst.values[index]),
    parse: (reader) => reader.integer(min, max) && reader.store(index, reader.result),
  });
}

/** One of `names`, which stands for its index. */
export function choice(names: readonly string[]): PieceMaker {
  return (index, form) => {
    const { accepts } = form;
    form.accepts = (inst) => inst.values[index] < names.length && (accepts?.(inst) ?? true);
    return {
      print: (inst) => names[inst.values[index]] ?? `${inst.values[index]}`,
      parse: (reader) => reader.choice(names) && reader.store(index, reader.result),
    };
  };
}

/** `name:` and then `inner`. Unless `always`, it is printed only where the operand differs from its default. */
export function named(name: string, inner: PieceMaker, always = false): PieceMaker {
  const label = `${name}:`;
  return (index, form) => {
    const piece = inner(index, form);
    return {
      print: (inst, expressionText) =>
        always || inst.values[index] !== form.defaults[index] ? label + piece.print(inst, expressionText) : "",
      parse: (reader) => reader.cursor.eatWordBefore(name, Char.Colon) && piece.parse(reader),
    };
  };
}
