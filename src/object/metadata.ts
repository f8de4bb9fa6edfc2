/** The metadata note, which tells a runtime each kernel's arguments and needs. Keys are spelled as in the note. */
import { decode, Encoder } from "@msgpack/msgpack";
import { fail, NO_POSITION } from "../support/diagnostics.ts";

export type MetadataValue = string | number | boolean | readonly MetadataValue[] | MetadataMap;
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

const encoder = new Encoder({ ignoreUndefined: true, sortKeys: true });

export const encodeMetadata = (metadata: MetadataMap): Uint8Array => encoder.encode(metadata);

export function decodeMetadata(bytes: Uint8Array): MetadataMap {
  let metadata: unknown;
  try {
    // No collection has more members than the note has bytes.
    metadata = decode(bytes, { maxArrayLength: bytes.length, maxMapLength: bytes.length });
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
    return value;
  };
  list(metadata, "amdhsa.version");
  for (const item of list(metadata, "amdhsa.kernels")) {
    const kernel = record(item, "a kernel", REQUIRED_OF_KERNEL);
    if (".args" in kernel) for (const arg of list(kernel, ".args")) record(arg, "an argument", REQUIRED_OF_ARGUMENT);
  }
  return metadata as HsaMetadata;
}
