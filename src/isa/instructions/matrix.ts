/** Matrix multiply-accumulate: MFMA and SMFMAC on CDNA, WMMA and SWMMAC on RDNA. Operand sizes follow from the names. */
import { Format, Immediates, type OperandInfo, Role, Trait, ValueType } from "../instruction-info.ts";
import { type Codes, eachInRun } from "../instruction-sets.ts";
import { vectorClass } from "../register-classes.ts";
import { EXEC, File, MODE } from "../registers.ts";
import { type Declare, type Family, field, operand, type Row, type Variants } from "./family.ts";
import { modifiers } from "./vector-encodings.ts";

const _ = null;

/** D = A × B + C, where A is `size` × `depth`, B is `depth` × `size`, and there are `blocks` such products. */
export interface MatrixShape {
  readonly size: number;
  readonly depth: number;
  readonly blocks: number;
  /** The types as the name spells them: `F32`, `BF16`, `IU8`, `FP8`. */
  readonly sum: string;
  readonly left: string;
  readonly right: string;
  /** A holds two of each four elements, and `Role.Src2` says which; C is then `Role.Old`. */
  readonly isSparse: boolean;
}

export interface MatrixRow extends Row {
  readonly shape: MatrixShape;
}

function shapeOf(name: string, blocks: number): MatrixShape {
  const [, kind, sum, size, depth, left, right] =
    /^([A-Z]+)_(\w+?)_(\d+)X\d+X(\d+)_?([A-Z]+\d+)(?:_([BF]\w8))?/.exec(name) ?? [];
  return { size: +size, depth: +depth, blocks, sum, left, right: right ?? left, isSparse: kind.startsWith("S") };
}

const bitsOf = (type: string): number => Number(type.replace(/\D+/, ""));
const dwordsPerLane = (bits: number, lanes: number): number => Math.ceil(bits / lanes / 32);
const factorBits = ({ size, depth, blocks, left }: MatrixShape): number => size * depth * blocks * bitsOf(left);
const sumBits = ({ size, blocks, sum }: MatrixShape): number => size * size * blocks * bitsOf(sum);

const SUM_TYPES: Readonly<Record<string, ValueType>> = {
  F16: ValueType.F16,
  BF16: ValueType.Bf16,
  I32: ValueType.I32,
  F32: ValueType.F32,
  F64: ValueType.F64,
};

const EITHER_FILE = File.Vector | File.Accumulator;
const registers = (role: Role, dwords: number, files: File, more?: Partial<OperandInfo>): OperandInfo =>
  operand(role, vectorClass(dwords, false, files), more);
const addend = (dwords: number, files: File, type: ValueType, isTied: boolean): OperandInfo =>
  registers(Role.Src2, dwords, files, { type, immediates: Immediates.Inline, tiedTo: isTied ? 0 : -1 });

function mfmaRow(shape: MatrixShape, codes: Codes, results: OperandInfo[], others: OperandInfo[]): MatrixRow {
  const right = dwordsPerLane(factorBits(shape), 64);
  const factors = [
    registers(Role.Src0, shape.isSparse ? right / 2 : right, EITHER_FILE),
    registers(Role.Src1, right, EITHER_FILE),
  ];
  return {
    format: Format.Vop3p,
    traits: Trait.Valu | Trait.Mfma | Trait.Convergent,
    results,
    inputs: [...factors, ...others],
    implicitUses: [MODE, EXEC],
    suffix: "_e64",
    codes,
    shape,
  };
}

/** C and D are in one file. Where they are wide, they must be the same registers (`_mac`) or not overlap. */
function mfmaVariants(shape: MatrixShape, codes: Codes): Variants {
  const { size, depth, blocks, sum, left, right } = shape;
  const dwords = dwordsPerLane(sumBits(shape), 64);
  const factors = left.endsWith("F8") || left === "FP8" ? `${left}_${right}` : left;
  const gfx940 = `v_mfma_${sum}_${size}x${size}x${depth}_${blocks > 1 ? `${blocks}b_` : ""}${factors}`.toLowerCase();
  const variant = (files: File, isTied: boolean) => (): Row => ({
    ...mfmaRow(
      shape,
      codes,
      [registers(Role.Vdst, dwords, files, { isEarlyClobber: dwords > 4 && !isTied })],
      [addend(dwords, files, SUM_TYPES[sum], isTied), ...[Role.Cbsz, Role.Abid, Role.Blgp].map(field)],
    ),
    needs: (target) => files === File.Accumulator || target.hasUnifiedRegisterFile,
    mnemonics: { gfx940 },
  });
  return {
    _e64: variant(File.Accumulator, false),
    _vgprcd_e64: variant(File.Vector, false),
    ...(dwords > 4 && { _mac_e64: variant(File.Accumulator, true), _mac_vgprcd_e64: variant(File.Vector, true) }),
  };
}

function declareMfma(declare: Declare): void {
  const run = (names: string, first: Codes, blocks: readonly number[] = []): void =>
    eachInRun(names, first, (name, codes) =>
      declare(`V_MFMA_${name}`, () =>
        mfmaVariants(shapeOf(`MFMA_${name}`, blocks[names.split(" ").indexOf(name)] ?? 1), codes()),
      ),
    );
  const BLOCKS = [2, 4, 16];
  run("F32_32X32X1F32 F32_16X16X1F32 F32_4X4X1F32 - F32_32X32X2F32 F32_16X16X4F32", { gfx908: 0x40 }, BLOCKS);
  run("F32_32X32X4F16 F32_16X16X4F16 F32_4X4X4F16 - F32_32X32X8F16 F32_16X16X16F16", { gfx908: 0x48 }, BLOCKS);
  run("I32_32X32X4I8 I32_16X16X4I8 I32_4X4X4I8", { gfx908: 0x50 }, BLOCKS);
  run("I32_32X32X8I8 I32_16X16X16I8", { gfx908: 0x54, gfx940: _ });
  run("I32_32X32X16I8 I32_16X16X32I8", { gfx940: 0x56 });
  run("F32_32X32X2BF16 F32_16X16X2BF16", { gfx908: 0x68, gfx940: _ }, BLOCKS);
  run("F32_4X4X2BF16 F32_32X32X4BF16 F32_16X16X8BF16", { gfx908: 0x6b, gfx940: _ }, [16]);
  run("F32_32X32X4BF16_1K F32_16X16X4BF16_1K F32_4X4X4BF16_1K", { gfx90a: 0x63, gfx940: 0x5d }, BLOCKS);
  run("F32_32X32X8BF16_1K F32_16X16X16BF16_1K", { gfx90a: 0x66, gfx940: 0x60 });
  run("F64_16X16X4F64 F64_4X4X4F64", { gfx90a: 0x6e }, [1, 4]);
  run("F32_16X16X8XF32 F32_32X32X4XF32", { gfx940: 0x3e });
  run(`${byteFloats("F32_16X16X32")} ${byteFloats("F32_32X32X16")}`, { gfx940: 0x70 });
}

const byteFloats = (stem: string): string => `${stem}_BF8_BF8 ${stem}_BF8_FP8 ${stem}_FP8_BF8 ${stem}_FP8_FP8`;

function declareSparseMfma(declare: Declare): void {
  const run = (names: string, gfx940: number): void =>
    eachInRun(names, { gfx940 }, (name, codes) =>
      declare(`V_SMFMAC_${name}`, () => ({
        _e64: () => {
          const shape = shapeOf(`SMFMAC_${name}`, 1);
          const dwords = dwordsPerLane(sumBits(shape), 64);
          const sum = registers(Role.Old, dwords, EITHER_FILE, { tiedTo: 0 });
          const others = [registers(Role.Src2, 1, File.Vector), field(Role.Cbsz), field(Role.Abid), sum];
          const aliases = [`v_smfmac_${name.replace(/_(?=[^_]+$)(?!.*8$)|_(?=I8)/, "").toLowerCase()}`];
          return { ...mfmaRow(shape, codes(), [registers(Role.Vdst, dwords, EITHER_FILE)], others), aliases };
        },
      })),
    );
  run("F32_16X16X32_F16 - F32_32X32X16_F16 - F32_16X16X32_BF16 - F32_32X32X16_BF16", 0x62);
  run("I32_16X16X64_I8 - I32_32X32X32_I8", 0x6a);
  run(`${byteFloats("F32_16X16X64")} ${byteFloats("F32_32X32X32")}`, 0x78);
}

interface Wmma {
  readonly shape: MatrixShape;
  readonly lanes: 32 | 64;
  /** GFX11 repeats A and B in each 16 lanes, and gives each element of C and D a register. */
  readonly isRepeated: boolean;
  readonly isTied: boolean;
}

function wmmaRow({ shape, lanes, isRepeated, isTied }: Wmma, codes: Codes): MatrixRow {
  const { left, sum, isSparse } = shape;
  const right = dwordsPerLane(factorBits(shape), isRepeated ? 16 : lanes);
  const dwords = dwordsPerLane(isRepeated ? 16 * 16 * 32 : sumBits(shape), lanes);
  const isInteger = sum === "I32";
  const hasFactorModifiers = isInteger || bitsOf(left) > 8;
  const modified = (index: number, input: OperandInfo, hasModifiers: boolean): OperandInfo[] =>
    hasModifiers ? [modifiers(index, ValueType.None), input] : [input];
  const inputs = [
    ...modified(0, registers(Role.Src0, isSparse ? Math.ceil(right / 2) : right, File.Vector), hasFactorModifiers),
    ...modified(1, registers(Role.Src1, right, File.Vector), hasFactorModifiers),
  ];
  const roles: Role[] = [];
  if (isSparse) {
    inputs.push(registers(Role.Old, dwords, File.Vector, { tiedTo: 0 }), registers(Role.Src2, 1, File.Vector));
    // A register of indices serves several instructions unless this one needs all its bits.
    if (shape.depth * 16 < lanes * 32) roles.push(Role.IndexKey);
  } else {
    const type = isRepeated ? ValueType.F32 : SUM_TYPES[sum];
    inputs.push(...modified(2, addend(dwords, File.Vector, type, isTied), isRepeated || !isInteger));
  }
  if (isInteger) roles.push(Role.Clamp);
  if (isRepeated && bitsOf(sum) === 16) roles.push(Role.OpSel, Role.OpSelHi);
  if (hasFactorModifiers || !isSparse) roles.push(Role.NegLo);
  if (isInteger ? isRepeated : hasFactorModifiers || !isSparse) roles.push(Role.NegHi);
  return {
    format: Format.Vop3p,
    traits: Trait.Valu | Trait.Wmma | Trait.Convergent,
    results: [registers(Role.Vdst, dwords, File.Vector, { isEarlyClobber: true })],
    inputs: [...inputs, ...roles.map(field)],
    implicitUses: [EXEC],
    suffix: "_e64",
    codes,
    needs: (target) => target.waveSize === lanes,
    shape,
  };
}

function declareWmma(declare: Declare): void {
  const run = (kind: string, names: string, first: Codes): void =>
    eachInRun(names, first, (name, codes) =>
      declare(`V_${kind}_${name}`, () => {
        const shape = shapeOf(`${kind}_${name}`, 1);
        const isRepeated = first.gfx11 !== undefined;
        const variants: Record<string, () => Row> = {};
        for (const lanes of [32, 64] as const) {
          for (const isTied of shape.isSparse ? [true] : [false, true]) {
            const addresses = isTied ? "_twoaddr" : "_threeaddr";
            const make = (): Row => wmmaRow({ shape, lanes, isRepeated, isTied }, codes());
            variants[isRepeated ? `${addresses}_w${lanes}` : `_w${lanes}${addresses}`] = make;
            // The half of each register that `op_sel` leaves alone is kept.
            if (isRepeated && isTied && bitsOf(shape.sum) === 16) variants[`_TIED_twoaddr_w${lanes}`] = make;
          }
        }
        return variants;
      }),
    );
  const floats = (size: string): string => `F32_${size}_F16 F32_${size}_BF16 F16_${size}_F16 BF16_${size}_BF16`;
  const integers = (size: string): string => `I32_${size}_IU8 I32_${size}_IU4`;
  const bytes = (size: string): string => byteFloats(`F32_${size}`).split(" ").reverse().join(" ");
  run("WMMA", `${floats("16X16X16")} ${integers("16X16X16")}`, { gfx11: 0x40, gfx12: _ });
  run("WMMA", `${floats("16X16X16")} ${integers("16X16X16")} ${bytes("16X16X16")} I32_16X16X32_IU4`, { gfx12: 0x40 });
  run("SWMMAC", `${floats("16X16X32")} ${integers("16X16X32")} I32_16X16X64_IU4 ${bytes("16X16X32")}`, { gfx12: 0x50 });
}

export const matrix: Family = {
  prefixes: ["V_MFMA_", "V_SMFMAC_", "V_WMMA_", "V_SWMMAC_"],
  formats: [Format.Vop3p],
  declare(declare) {
    declareMfma(declare);
    declareSparseMfma(declare);
    declareWmma(declare);
  },
};
