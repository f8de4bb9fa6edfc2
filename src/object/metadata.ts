/** The metadata note, which tells a runtime each kernel's arguments and needs. Keys are spelled as in the note. */
import { decode, Encoder } from "@msgpack/msgpack";
import { fail, NO_POSITION } from "../support/diagnostics.ts";

/** Only PAL's hashes need `bigint`. */
export type MetadataValue = string | number | bigint | boolean | readonly MetadataValue[] | MetadataMap;
export type MetadataMap = { readonly [key: string]: MetadataValue | undefined };

export type ArgumentMetadata = {
  ".access"?: string;
  ".actual_access"?: string;
  ".address_space"?: string;
  ".is_const"?: boolean;
  ".is_pipe"?: boolean;
  ".is_restrict"?: boolean;
  ".is_volatile"?: boolean;
  ".name"?: string;
  ".offset": number;
  ".pointee_align"?: number;
  ".size": number;
  ".type_name"?: string;
  /** `by_value`, `global_buffer`, `dynamic_shared_pointer` and so on. Those that the runtime fills start `hidden_`. */
  ".value_kind": string;
};

export type KernelMetadata = {
  ".agpr_count"?: number;
  ".args"?: readonly ArgumentMetadata[];
  ".device_enqueue_symbol"?: string;
  ".group_segment_fixed_size": number;
  ".kernarg_segment_align": number;
  ".kernarg_segment_size": number;
  ".kind"?: string;
  ".language"?: string;
  ".language_version"?: readonly number[];
  ".max_flat_workgroup_size": number;
  ".max_num_workgroups_x"?: number;
  ".max_num_workgroups_y"?: number;
  ".max_num_workgroups_z"?: number;
  ".name": string;
  ".private_segment_fixed_size": number;
  ".reqd_workgroup_size"?: readonly number[];
  ".sgpr_count": number;
  ".sgpr_spill_count"?: number;
  /** The descriptor's symbol. */
  ".symbol": string;
  ".uniform_work_group_size"?: number;
  ".uses_dynamic_stack"?: boolean;
  ".vec_type_hint"?: string;
  ".vgpr_count": number;
  ".vgpr_spill_count"?: number;
  ".wavefront_size": number;
  ".workgroup_processor_mode"?: number;
  ".workgroup_size_hint"?: readonly number[];
};

export type HsaMetadata = {
  "amdhsa.kernels": readonly KernelMetadata[];
  "amdhsa.printf"?: readonly string[];
  "amdhsa.target"?: string;
  "amdhsa.version": readonly number[];
};

export const isMap = (value: unknown): value is MetadataMap =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const encoder = new Encoder({ ignoreUndefined: true });

function withSortedKeys(value: MetadataValue | undefined): MetadataValue | undefined {
  if (Array.isArray(value)) return value.map(withSortedKeys) as MetadataValue;
  if (!isMap(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, withSortedKeys(value[key])]),
  );
}

/** Keys must be in alphabetical order, as LLVM writes them. */
export const encodeMetadata = (metadata: MetadataMap): Uint8Array => encoder.encode(metadata);

/** The one map whose keys are numbers. */
export const PAL_REGISTERS = ".registers";

export function sortedEntries(map: MetadataMap, hasNumericKeys: boolean): [string | number, MetadataValue][] {
  const keys = Object.keys(map).filter((key) => map[key] !== undefined);
  const sorted = hasNumericKeys ? keys.map(Number).sort((a, b) => a - b) : keys.sort();
  return sorted.map((key) => [key, map[key] as MetadataValue]);
}

/** The library writes only strings as keys, so it is given the scalars one by one. */
export function encodePalMetadata(metadata: MetadataMap): Uint8Array {
  const bytes: number[] = [];
  const wideEncoder = new Encoder({ useBigInt64: true });
  const header = (count: number, shortMark: number, longMark: number): void => {
    if (count < 16) bytes.push(shortMark | count);
    else if (count < 2 ** 16) bytes.push(longMark, count >> 8, count);
    else bytes.push(longMark + 1, count >> 24, count >> 16, count >> 8, count);
  };
  const write = (value: MetadataValue, name?: string | number): void => {
    if (isMap(value)) {
      const entries = sortedEntries(value, name === PAL_REGISTERS);
      header(entries.length, 0x80, 0xde);
      for (const [key, item] of entries) {
        write(key);
        write(item, key);
      }
    } else if (Array.isArray(value)) {
      header(value.length, 0x90, 0xdc);
      for (const item of value) write(item);
    } else {
      for (const byte of (typeof value === "bigint" ? wideEncoder : encoder).encodeSharedRef(value)) bytes.push(byte);
    }
  };
  write(metadata);
  return Uint8Array.from(bytes);
}

export function decodeMetadata(bytes: Uint8Array, useBigInt64 = false): MetadataMap {
  let metadata: unknown;
  try {
    // No collection has more members than the note has bytes.
    metadata = decode(bytes, { useBigInt64, maxArrayLength: bytes.length, maxMapLength: bytes.length });
  } catch (error) {
    fail(NO_POSITION, `the metadata note is not valid MessagePack: ${(error as Error).message}`);
  }
  return isMap(metadata) ? metadata : fail(NO_POSITION, "the metadata note is not a map");
}

const REQUIRED_OF_ARGUMENT = { ".offset": "number", ".size": "number", ".value_kind": "string" };
const REQUIRED_OF_KERNEL = {
  ".name": "string",
  ".symbol": "string",
  ".group_segment_fixed_size": "number",
  ".private_segment_fixed_size": "number",
  ".kernarg_segment_align": "number",
  ".kernarg_segment_size": "number",
  ".max_flat_workgroup_size": "number",
  ".sgpr_count": "number",
  ".vgpr_count": "number",
  ".wavefront_size": "number",
};

/** Those that the disassembler or the emulator reads. */
const OPTIONAL_FIELDS = [
  ".name",
  ".type_name",
  ".address_space",
  ".pointee_align",
  ".reqd_workgroup_size",
  ".sgpr_spill_count",
  ".vgpr_spill_count",
];

/** Checks what a runtime cannot do without. */
export function checkHsaMetadata(metadata: MetadataMap, position: number): HsaMetadata {
  const list = (map: MetadataMap, key: string): readonly MetadataValue[] =>
    Array.isArray(map[key]) ? map[key] : fail(position, `invalid metadata: '${key}' must be a list`);
  const record = (value: MetadataValue, what: string, required: Record<string, string>): MetadataMap => {
    if (!isMap(value)) fail(position, `invalid metadata: ${what} must be a map`);
    for (const [key, type] of Object.entries(required)) {
      const item = value[key];
      const isCount = typeof item !== "number" || (Number.isInteger(item) && item >= 0);
      if (typeof item !== type || !isCount) fail(position, `invalid metadata: ${what} needs '${key}', a ${type}`);
    }
    for (const key of OPTIONAL_FIELDS) {
      if ([value[key]].flat().some((item) => typeof item === "object"))
        fail(position, `invalid metadata: '${key}' cannot hold a list of lists or a map`);
    }
    return value;
  };
  list(metadata, "amdhsa.version");
  for (const item of list(metadata, "amdhsa.kernels")) {
    const kernel = record(item, "a kernel", REQUIRED_OF_KERNEL);
    if (".args" in kernel) for (const arg of list(kernel, ".args")) record(arg, "an argument", REQUIRED_OF_ARGUMENT);
  }
  return withSortedKeys(metadata) as HsaMetadata;
}
