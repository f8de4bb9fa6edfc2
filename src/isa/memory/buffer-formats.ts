/**
 * The formats of typed buffer instructions. Up to GFX9 the code is a data format with a number format above it.
 * Later generations number the pairs that they support.
 */
import type { Target } from "../target.ts";

/** Component widths, most significant first. */
export const DATA_FORMATS: readonly string[] = (
  "INVALID 8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 " +
  "32_32 16_16_16_16 32_32_32 32_32_32_32 RESERVED_15"
).split(" ");

export enum NumberFormat {
  UNORM,
  SNORM,
  USCALED,
  SSCALED,
  UINT,
  SINT,
  RESERVED_6,
  FLOAT,
}

/** A data format (an index into `DATA_FORMATS`) and a number format, as GFX6 to GFX9 encode them. */
export type FormatPair = number;

export const formatPair = (data: number, number: NumberFormat): FormatPair => data | (number << 4);
export const dataFormatOf = (pair: FormatPair): number => pair & 15;
export const numberFormatOf = (pair: FormatPair): NumberFormat => pair >> 4;

/** One byte, normalized: what an instruction that names no format has, on every generation. */
export const DEFAULT_FORMAT = 1;

/** The number formats that a data format comes in, as bits. GFX11 drops most of those of the packed formats. */
function numberFormats(data: string, isTrimmed: boolean): number {
  const fixed = 0b0011_1111;
  const integer = 0b0011_0000;
  const normalized = 0b0000_0011;
  const float = 0b1000_0000;
  if (data === "INVALID") return 1;
  if (data === "RESERVED_15") return 0;
  if (data.startsWith("32")) return integer | float;
  if (data.startsWith("16")) return fixed | float;
  if (data.includes("11")) return isTrimmed ? float : fixed | float;
  return isTrimmed && data === "10_10_10_2" ? integer | normalized : fixed;
}

const unified: FormatPair[][] = [];

/** The pair that each format code stands for, from GFX10; `undefined` where codes are pairs already. */
export function unifiedFormats({ generation }: Target): readonly FormatPair[] | undefined {
  if (generation < 10) return undefined;
  unified[generation] ??= DATA_FORMATS.flatMap((name, data) => {
    const numbers = numberFormats(name, generation > 10);
    return [0, 1, 2, 3, 4, 5, 6, 7].filter((number) => numbers & (1 << number)).map((n) => formatPair(data, n));
  });
  return unified[generation];
}

/** What a format code means on the processor, if anything. */
export function decodeFormat(target: Target, code: number): FormatPair | undefined {
  const pairs = unifiedFormats(target);
  return pairs ? pairs[code] : code;
}

const WORD_FORMATS = ["32", "32_32", "32_32_32", "32_32_32_32"];

/** The code for `count` components of the same kind as `code`'s; -1 unless those are 32 bits wide. */
export function withComponents(target: Target, code: number, count: number): number {
  const pair = decodeFormat(target, code);
  if (pair === undefined || !WORD_FORMATS.includes(DATA_FORMATS[dataFormatOf(pair)])) return -1;
  const wanted = formatPair(DATA_FORMATS.indexOf(WORD_FORMATS[count - 1]), numberFormatOf(pair));
  return unifiedFormats(target)?.indexOf(wanted) ?? wanted;
}
