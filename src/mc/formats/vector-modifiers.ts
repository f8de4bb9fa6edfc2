/** The text of vector instructions' sources and modifiers. */
import { Role, SourceModifier, ValueType } from "../../isa/instruction-info.ts";
import { dppControlFault, isWideDpp } from "../../isa/operand-rules.ts";
import { DppControl } from "../../isa/packed-fields.ts";
import { NO_REG } from "../../isa/registers.ts";
import { f64FromBits } from "../../support/floats.ts";
import { Char } from "../cursor.ts";
import type { Form, Piece } from "../form.ts";
import { McKind } from "../instruction.ts";
import type { OperandReader } from "../operand-reader.ts";
import { type PieceMaker, value } from "../pieces.ts";
import { registerName } from "../register-codes.ts";

const { Neg, Abs, SignExtend } = SourceModifier;

/** Whether a `-` at the cursor is a modifier rather than a number's sign. */
function startsNegation(reader: OperandReader): boolean {
  const { cursor } = reader;
  const start = cursor.start();
  if (!cursor.eat(Char.Minus)) return false;
  const after = cursor.start();
  const isModifier = cursor.eat(Char.Bar) || cursor.eatWord("abs") || reader.register() !== NO_REG;
  cursor.position = isModifier ? after : start;
  return isModifier;
}

function doubleText(high: number): string | undefined {
  const double = f64FromBits(0, high);
  return Number.isFinite(double) && double !== 0 ? double.toExponential() : undefined;
}

function signedSource(index: number, modifiers: number, form: Form): Piece {
  const isDouble = form.info.operands[index].type === ValueType.F64;
  const bare = value(index, form);
  return {
    print(inst, expressionText) {
      let text = bare.print(inst, expressionText);
      const bits = inst.values[modifiers];
      // LLVM's assembler takes no modifier on a double that is written as its bits.
      if (isDouble && bits & (Neg | Abs) && text.startsWith("0x")) text = doubleText(inst.highs[index]) ?? text;
      if (bits & Abs) return bits & Neg ? `-|${text}|` : `|${text}|`;
      if (bits & Neg) return inst.kinds[index] === McKind.Register ? `-${text}` : `neg(${text})`;
      return text;
    },
    parse(reader) {
      const { cursor, inst } = reader;
      const minus = startsNegation(reader);
      const neg = !minus && cursor.eatWordBefore("neg", Char.OpenParen);
      const bars = cursor.eat(Char.Bar);
      const abs = !bars && cursor.eatWordBefore("abs", Char.OpenParen);
      inst.values[modifiers] |= (minus || neg ? Neg : 0) | (bars || abs ? Abs : 0);
      return (
        reader.value(index, bars) &&
        (!bars || reader.expect(Char.Bar)) &&
        (!abs || reader.expect(Char.CloseParen)) &&
        (!neg || reader.expect(Char.CloseParen))
      );
    },
  };
}

function extendedSource(index: number, modifiers: number, form: Form): Piece {
  const bare = value(index, form);
  return {
    print(inst, expressionText) {
      const text = bare.print(inst, expressionText);
      return inst.values[modifiers] & SignExtend ? `sext(${text})` : text;
    },
    parse(reader) {
      if (!reader.cursor.eatWordBefore("sext", Char.OpenParen)) return reader.value(index);
      reader.inst.values[modifiers] |= SignExtend;
      return reader.value(index) && reader.expect(Char.CloseParen);
    },
  };
}

/** A source, with what the modifier operand before it allows. */
export const modifiedSource: PieceMaker = (index, form) => {
  const before = form.info.operands[index - 1];
  const isModifiers = before !== undefined && before.role >= Role.Src0Modifiers && before.role <= Role.Src2Modifiers;
  if (!isModifiers || before.type === ValueType.None) return value(index, form);
  return (before.type === ValueType.F32 ? signedSource : extendedSource)(index, index - 1, form);
};

/** VCC where the encoding leaves no choice, so that input may leave it out. */
export function impliedVcc({ target }: Form): Piece {
  const name = registerName(target.vcc);
  return { print: () => name, parse: ({ cursor }) => cursor.eatWord(name) || true };
}

/** Reads `[a,b,...]`, at most `count` numbers of `width` bits, into one number, the first lowest. -1 on a fault. */
function readList(reader: OperandReader, width: number, count: number, isExact: boolean): number {
  if (!reader.expect(Char.OpenBracket)) return -1;
  let packed = 0;
  let length = 0;
  do {
    if (!reader.integer(0, (1 << width) - 1)) return -1;
    packed |= reader.result << (length++ * width);
  } while (length < count && reader.cursor.eat(Char.Comma));
  if (isExact && length < count && !reader.expect(Char.Comma)) return -1;
  return reader.expect(Char.CloseBracket) ? packed : -1;
}

function listText(packed: number, width: number, count: number): string {
  let text = "[";
  for (let i = 0; i < count; i++) text += `${i > 0 ? "," : ""}${(packed >> (i * width)) & ((1 << width) - 1)}`;
  return `${text}]`;
}

/** A bit of an operand. An operand of -1 keeps a place in a list, and must have its default. */
export type OperandBit = readonly [operand: number, mask: number];

/** `name:[0,1,...]`, printed unless every bit is `usual`. */
export function bitList(name: string, bits: readonly OperandBit[], usual: 0 | 1 = 0): Piece {
  const allUsual = usual * ((1 << bits.length) - 1);
  return {
    print(inst) {
      let packed = 0;
      for (let i = 0; i < bits.length; i++) {
        if (bits[i][0] < 0 ? usual : inst.values[bits[i][0]] & bits[i][1]) packed |= 1 << i;
      }
      return packed === allUsual ? "" : `${name}:${listText(packed, 1, bits.length)}`;
    },
    parse(reader) {
      if (!reader.cursor.eatWordBefore(name, Char.Colon)) return false;
      const packed = readList(reader, 1, 4, false);
      if (packed < 0) return false;
      const { values } = reader.inst;
      for (const [i, [operand, mask]] of bits.entries()) {
        const bit = (packed >> i) & 1;
        if (operand >= 0) values[operand] = (values[operand] & ~mask) | (bit * mask);
        else if (bit !== usual) return reader.reject(`invalid ${name} operand`);
      }
      return true;
    },
  };
}

const OUTPUT_MODIFIERS = ["", "mul:2", "mul:4", "div:2"];

export const outputModifier: PieceMaker = (index) => ({
  print: (inst) => OUTPUT_MODIFIERS[inst.values[index]],
  parse(reader) {
    const name = ["mul", "div"].find((each) => reader.cursor.eatWordBefore(each, Char.Colon));
    if (!name || !reader.integer(1, 4)) return false;
    const code = reader.result === 1 ? 0 : OUTPUT_MODIFIERS.indexOf(`${name}:${reader.result}`);
    return code < 0 ? reader.reject(`invalid ${name} value`) : reader.store(index, code);
  },
});

/** Each control's first code, and the numbers that follow its name. */
const DPP_CONTROLS: readonly (readonly [name: string, code: DppControl, min?: number, max?: number])[] = [
  ["row_shl", DppControl.RowShiftLeft + 1, 1, 15],
  ["row_shr", DppControl.RowShiftRight + 1, 1, 15],
  ["row_ror", DppControl.RowRotateRight + 1, 1, 15],
  ["wave_shl", DppControl.WaveShiftLeft, 1, 1],
  ["wave_rol", DppControl.WaveRotateLeft, 1, 1],
  ["wave_shr", DppControl.WaveShiftRight, 1, 1],
  ["wave_ror", DppControl.WaveRotateRight, 1, 1],
  ["row_mirror", DppControl.RowMirror],
  ["row_half_mirror", DppControl.RowHalfMirror],
  ["row_bcast", DppControl.RowBroadcast15, 15, 15],
  ["row_bcast", DppControl.RowBroadcast31, 31, 31],
  ["row_share", DppControl.RowShare, 0, 15],
  ["row_newbcast", DppControl.RowShare, 0, 15],
  ["row_xmask", DppControl.RowXorMask, 0, 15],
];

export const dppControl: PieceMaker = (index, form) => {
  const { info, target } = form;
  const controls = DPP_CONTROLS.filter(([name]) => name !== (target.hasDpp64 ? "row_share" : "row_newbcast"));
  const isWide = isWideDpp(info);
  form.accepts = (inst) => dppControlFault(inst.values[index], isWide, target) === undefined;
  return {
    print(inst) {
      const control = inst.values[index];
      if (control < DppControl.RowShiftLeft) return `quad_perm:${listText(control, 2, 4)}`;
      const [name, code, min] = controls.findLast((each) => each[1] <= control) ?? controls[0];
      return min === undefined ? name : `${name}:${min + control - code}`;
    },
    parse(reader) {
      const { cursor } = reader;
      const start = cursor.start();
      let control = -1;
      if (cursor.eatWordBefore("quad_perm", Char.Colon)) control = readList(reader, 2, 4, true);
      for (const [name, code, min, max = 0] of controls) {
        if (control >= 0) break;
        cursor.position = start;
        if (!cursor.eatWord(name)) continue;
        if (min === undefined) control = code;
        else if (reader.expect(Char.Colon) && reader.integer(min, max)) control = code + reader.result - min;
      }
      if (control < 0) return false;
      const fault = dppControlFault(control, isWide, target);
      return fault ? reader.reject(fault, start) : reader.store(index, control);
    },
  };
};

export const dpp8Lanes: PieceMaker = (index) => ({
  print: (inst) => `dpp8:${listText(inst.values[index], 3, 8)}`,
  parse(reader) {
    const lanes = reader.cursor.eatWordBefore("dpp8", Char.Colon) ? readList(reader, 3, 8, true) : -1;
    return lanes >= 0 && reader.store(index, lanes);
  },
});

/** `name:1` for a bit of the operand. For history's sake, `bound_ctrl:0` sets its bit too. */
export function numberedFlag(name: string, mask: number): PieceMaker {
  return (index) => ({
    print: (inst) => (inst.values[index] & mask ? `${name}:1` : ""),
    parse(reader) {
      if (!reader.cursor.eatWordBefore(name, Char.Colon) || !reader.integer(0, 1)) return false;
      if (reader.result === 1 || (name === "bound_ctrl" && !reader.target.hasLongDpp))
        reader.inst.values[index] |= mask;
      return true;
    },
  });
}
