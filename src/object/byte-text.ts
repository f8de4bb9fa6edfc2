/** Machine code written as text, such as `0x00,0x00,0xb0,0xbf`, which is what `llvm-mc -disassemble` reads. */
import { Char, Cursor, isDigit, isWordByte } from "../mc/cursor.ts";
import { InstructionDecoder } from "../mc/decoder.ts";
import { MAX_WORDS } from "../mc/form.ts";
import { McInstruction } from "../mc/instruction.ts";
import { InputError, type Position } from "../support/diagnostics.ts";
import type { Streamer } from "./streamer.ts";

const LETTER_X = 120;
const NO_BYTE = 256;
/** By character code: its value as a hexadecimal digit, or -1. */
const DIGITS = Int8Array.from({ length: 256 }, (_, code) => "0123456789abcdef".indexOf(String.fromCharCode(code)));

/** Gives `out` the instructions. A bad line does not stop those after it. Returns what was wrong. */
export function decodeByteText(text: Uint8Array, out: Streamer): InputError[] {
  const errors: InputError[] = [];
  // A byte takes at least a digit and a separator.
  const most = (text.length + 1) >> 1;
  const buffer = new Uint8Array(most);
  const positions = new Int32Array(most);
  /** By the first byte of a line: the first byte of the next. */
  const nextLine = new Int32Array(most + 1);
  let count = 0;
  for (const cursor = new Cursor(text); cursor.position < text.length; cursor.skipLine()) {
    const first = count;
    for (let next = cursor.peek(); ; next = cursor.peek()) {
      if (next === Char.Comma || next === Char.OpenBracket || next === Char.CloseBracket) {
        cursor.position++;
        continue;
      }
      if (!isDigit(next) && (next === Char.Hash || cursor.atEndOfStatement())) break;
      const start: Position = cursor.position;
      const byte = readByte(cursor);
      if (byte >= NO_BYTE) {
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

function readByte(cursor: Cursor): number {
  if (cursor.ahead(0) === Char.Zero && cursor.ahead(1) === LETTER_X && !isWordByte(cursor.ahead(4))) {
    const byte = (DIGITS[cursor.ahead(2)] << 4) | DIGITS[cursor.ahead(3)];
    if (byte >= 0) {
      cursor.position += 4;
      return byte;
    }
  }
  const word = cursor.word();
  return /^(0x[\da-f]+|0b[01]+|\d+)$/i.test(word) ? Number(word.replace(/^0(?=\d)/, "0o")) : NO_BYTE;
}
