/**
 * Matrix multiply-accumulate: MFMA and WMMA. Both compute `D = A × B + C` on matrices spread over all lanes,
 * whatever EXEC says. Sums are made in double precision and rounded once; the hardware does not document its order.
 */
import { Role, Trait } from "../isa/instruction-info.ts";
import { dwordsOf, Unit } from "../isa/registers.ts";
import { BF16, F16, F32, f32Bits, f64FromBits, f64High, f64Low, floatBits, floatFromBits } from "../support/floats.ts";
import { field, lowBits } from "./alu/bits.ts";
import { decodeFloat8 } from "./alu/float8.ts";
import { clampTo } from "./alu/meaning.ts";
import { type Execute, type Instruction, Modifier } from "./instruction.ts";
import type { Wave } from "./wave.ts";

const FORMATS = { F16, BF16, F32, XF32: F32 };

const NAME =
  /^V_(?:MFMA|WMMA)_([A-Z]+\d+)_(\d+)X\d+X(\d+)_?(F16|BF16|X?F32|F64|I8|IU8|IU4|FP8|BF8)(?:_(FP8|BF8))?(?:_|$)/;

const bitsOf = (type: string): number => Number(type.replace(/\D+/, ""));

/** Where an element is: its lane, and its index among that lane's elements. */
type Place = readonly [lane: number, index: number];

/** Elements of one type, packed into the lanes of a register tuple. */
class Elements {
  readonly width: number;
  /** How many each lane holds. */
  readonly count: number;
  private readonly unit: number;

  constructor(
    private readonly inst: Instruction,
    private readonly operand: number,
    private readonly type: string,
    private readonly modifiers = 0,
  ) {
    this.width = bitsOf(type);
    this.unit = inst.unitAt(operand);
    this.count = (dwordsOf(inst.operands.register(operand)) * 32) / this.width;
  }

  get(wave: Wave, [lane, index]: Place): number {
    const { type, width, unit } = this;
    const word = (at: number): number =>
      unit < Unit.Vgpr0
        ? this.inst.scalarAt(this.operand, width === 64 ? at & 1 : 0)(wave)
        : wave.vector(unit + at)[lane];
    if (type === "F64") return f64FromBits(word(2 * index), word(2 * index + 1));
    const isSigned = type[0] === "I" && (type[1] !== "U" || (this.modifiers & Modifier.Neg) !== 0);
    const bits = field(word((index * width) >> 5), unit < Unit.Vgpr0 ? 0 : (index * width) & 31, width, isSigned);
    if (type[0] === "I") return bits;
    if (type === "FP8" || type === "BF8") return decodeFloat8(type, bits, this.inst.target);
    return floatFromBits(FORMATS[type as keyof typeof FORMATS], type === "XF32" ? bits & ~0x1fff : bits);
  }

  set(wave: Wave, [lane, index]: Place, value: number): void {
    const { type, width, unit } = this;
    if (type === "F64") {
      wave.vector(unit + 2 * index)[lane] = f64Low(value);
      wave.vector(unit + 2 * index + 1)[lane] = f64High(value);
      return;
    }
    const format = FORMATS[type as keyof typeof FORMATS];
    // The matrix unit narrows a sum to bf16 by dropping its low bits.
    const bits = type === "I32" ? value : format === BF16 ? f32Bits(value) >>> 16 : floatBits(format, value);
    const register = wave.vector(unit + ((index * width) >> 5));
    const shift = (index * width) & 31;
    register[lane] = (register[lane] & ~(lowBits(width) << shift)) | (bits << shift);
  }
}

interface Layout {
  readonly blocks: number;
  /** Of an element of C and D. */
  output(block: number, row: number, column: number): Place;
  /** Of A's element in row `line`, or B's in column `line`. `user` is the lane that holds the result. */
  input(which: 0 | 1, block: number, line: number, k: number, user: number): Place;
}

function mfmaLayout(inst: Instruction, size: number, perLane: number, outputs: Elements): Layout {
  const blocks = (outputs.count * 64) / (size * size);
  const groups = 64 / size;
  const height = outputs.width === 64 ? 1 : 4;
  const pattern = outputs.width === 64 ? 0 : inst.field(Role.Blgp);
  const broadcast = (lane: number): number =>
    pattern < 4 ? [lane, lane & 31, lane | 32, (lane + 16) & 63][pattern] : (lane & 15) + 16 * (pattern - 4);
  return {
    blocks,
    output(block, row, column) {
      const group = height === 1 ? row * blocks + block : (block * size + row) >> 2;
      return [(group % groups) * size + column, Math.floor(group / groups) * height + (row % height)];
    },
    input(which, block, line, k) {
      const own = which === 0 ? (block & ~lowBits(inst.field(Role.Cbsz))) + inst.field(Role.Abid) : block;
      const lane = line + size * (own + blocks * Math.floor(k / perLane));
      return [which === 0 ? lane : broadcast(lane), k % perLane];
    },
  };
}

function wmmaLayout(inst: Instruction, perLane: number, outputs: Elements): Layout {
  const groups = inst.target.waveSize / 16;
  if (inst.target.generation === 11) {
    // Each 16 lanes have a whole copy of A and B, and every result takes a register.
    const half = inst.field(Role.Src2Modifiers) & Modifier.OpSel ? 1 : 0;
    const index = (register: number): number => (outputs.width === 16 ? 2 * register + half : register);
    return {
      blocks: 1,
      output: (_, row, column) => [(row % groups) * 16 + column, index(Math.floor(row / groups))],
      input: (_which, _block, line, k, user) => [(user & ~15) + line, k],
    };
  }
  return {
    blocks: 1,
    output: (_, row, column) => [(row >> 3) * 16 + (groups === 4 ? (row & 4) * 8 : 0) + column, row % outputs.count],
    input: (_which, _block, line, k) => [Math.floor(k / perLane) * 16 + line, k % perLane],
  };
}

/** The sign that the modifiers give each source's `k`th element. */
function signsOf(inst: Instruction, type: string): (source: number, k: number) => number {
  const modifiers = inst.modifiers();
  if (type === "F64") return (source) => (field(inst.field(Role.Blgp), source, 1) ? -1 : 1);
  return (source, k) => (type[0] !== "I" && modifiers[source] & (k & 1 ? Modifier.NegHigh : Modifier.Neg) ? -1 : 1);
}

export function bindMatrix(inst: Instruction): Execute {
  const [, resultType, rows, depthText, type, secondType = type] = NAME.exec(inst.operation) ?? inst.unsupported();
  const [size, depth] = [Number(rows), Number(depthText)];
  const { slot, traits } = inst.info;
  const modifiers = inst.modifiers();
  const [a, b] = [Role.Src0, Role.Src1].map(
    (role, i) => new Elements(inst, slot[role], i === 0 ? type : secondType, modifiers[i]),
  );
  const [c, d] = [slot[Role.Src2], 0].map((operand) => new Elements(inst, operand, resultType));
  const layout = traits & Trait.Mfma ? mfmaLayout(inst, size, a.count, d) : wmmaLayout(inst, a.count, d);
  const sign = signsOf(inst, type);
  const clamps = resultType === "I32" && inst.field(Role.Clamp) !== 0;
  const isAbsolute = resultType !== "I32" && (modifiers[2] & Modifier.Abs) !== 0;

  return (wave) => {
    const [left, right] = [a, b].map((elements) =>
      Array.from({ length: wave.size }, (_, lane) =>
        Float64Array.from({ length: elements.count }, (_, i) => elements.get(wave, [lane, i])),
      ),
    );
    const results: [Place, number][] = [];
    for (let i = 0; i < layout.blocks * size * size; i++) {
      const [block, row, column] = [Math.floor(i / (size * size)), Math.floor(i / size) % size, i % size];
      const place = layout.output(block, row, column);
      let sum = sign(2, 0) * (isAbsolute ? Math.abs(c.get(wave, place)) : c.get(wave, place));
      for (let k = 0; k < depth; k++) {
        const x = layout.input(0, block, row, k, place[0]);
        const y = layout.input(1, block, column, k, place[0]);
        sum += sign(0, k) * left[x[0]][x[1]] * sign(1, k) * right[y[0]][y[1]];
      }
      results.push([place, clamps ? clampTo(sum, -0x80000000, 0x7fffffff) : sum]);
    }
    for (const [place, sum] of results) d.set(wave, place, sum);
  };
}
