/** Machine code written as text, such as `0x00,0x00,0xb0,0xbf`, which is what `llvm-mc -disassemble` reads. */
import { Char, Cursor } from "../mc/cursor.ts";
import { InstructionDecoder } from "../mc/decoder.ts";
import { MAX_WORDS } from "../mc/form.ts";
import { McInstruction } from "../mc/instruction.ts";
import { InputError, type Position } from "../support/diagnostics.ts";
import type { Streamer } from "./streamer.ts";

/** By character code: its value as a hexadecimal digit, or NaN. */
const DIGITS = Array.from({ length: 256 }, (_, code) => Number.parseInt(String.fromCharCode(code), 16));

/** Gives `out` the instructions. A bad line does not stop those after it. Returns what was wrong. */
export function decodeByteText(text: Uint8Array, out: Streamer): InputError[] {
  const errors: InputError[] = [];
  const buffer = new Uint8Array(text.length);
  const positions: Int32Array = new Int32Array(text.length);
  /** By the first byte of a line: the first byte of the next. */
  const nextLine = new Int32Array(text.length + 1);
  let count = 0;
  for (const cursor = new Cursor(text); cursor.position < text.length; cursor.skipLine()) {
    const first = count;
    while (!cursor.atEndOfStatement() && cursor.ahead(0) !== Char.Hash) {
      if (cursor.eat(Char.Comma) || cursor.eat(Char.OpenBracket) || cursor.eat(Char.CloseBracket)) continue;
      const start: Position = cursor.position;
      const byte = readByte(cursor);
      if (!(byte < 256)) {
        errors.push(new InputError(start, "expected a byte, such as 0xbf"));
        count = first;
        break;
      }
      positions[count] = start;
      buffer[count++] = byte;
    }
    nextLine[first] = count;
  }

  const bytes = buffer.subarray(0, count);
  const decoder = new InstructionDecoder(out.target);
  const inst = new McInstruction();
  for (let at = 0; at < count; ) {
    const size = decoder.decode(bytes, at, inst);
    if (size > 0) out.instruction(inst);
    else errors.push(new InputError(positions[at], "invalid instruction encoding"));
    // A short line is one instruction, and the rest of it would be misread as the start of another.
    const lineSize = nextLine[at] - at;
    at += size || (lineSize > 0 && lineSize <= 4 * MAX_WORDS ? lineSize : 4);
  }
  return errors.sort((a, b) => a.position - b.position);
}

/** NaN if there is none. */
function readByte(cursor: Cursor): number {
  const start = cursor.position;
  cursor.skipWord();
  const { bytes, position } = cursor;
  const isUsual = position === start + 4 && bytes[start] === Char.Zero && bytes[start + 1] === 120;
  if (isUsual) return 16 * DIGITS[bytes[start + 2]] + DIGITS[bytes[start + 3]];
  const word = cursor.text(start, position);
  return /^(0x[\da-f]+|0b[01]+|\d+)$/i.test(word) ? Number(word.replace(/^0(?=\d)/, "0o")) : Number.NaN;
}
