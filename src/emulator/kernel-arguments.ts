/** Lays a launch's arguments out as the kernel's metadata asks, and adds the hidden ones. */
import type { Kernel } from "../object/code-object.ts";
import type { ArgumentMetadata } from "../object/metadata.ts";
import { fail, NO_POSITION } from "../support/diagnostics.ts";
import { alignUp } from "../support/integers.ts";
import { type Argument, badField, type CheckedLaunch } from "./launch.ts";
import { type AddressSpace, PRIVATE_APERTURE, SHARED_APERTURE } from "./memory/regions.ts";
import { encodeElements } from "./values.ts";

const MAX_ARGUMENT_BYTES = 2 ** 24;

export interface KernelArguments {
  readonly bytes: Uint8Array;
  /** Static and dynamic together. */
  readonly ldsSize: number;
}

/** The metadata's kind for each kind of launch argument. Raw bytes fit any. */
const VALUE_KINDS = {
  buffer: "global_buffer",
  null: "global_buffer",
  local: "dynamic_shared_pointer",
  value: "by_value",
  bytes: "by_value",
};

const WANTED: Record<string, string> = {
  global_buffer: 'a buffer, such as {"buffer": 64, "type": "f32"}',
  dynamic_shared_pointer: 'dynamic LDS, such as {"local": 256}',
  by_value: 'a value, such as {"i32": 7}',
};

const sizeOf = ({ kind, bytes }: Argument): number =>
  kind === "local" ? 4 : kind === "buffer" || kind === "null" ? 8 : bytes.length;

/** Without metadata, each argument follows the last, aligned to its size. */
function naturalLayout(args: readonly Argument[]): ArgumentMetadata[] {
  let end = 0;
  return args.map((argument) => {
    const size = sizeOf(argument);
    const offset = alignUp(end, size & -size || 1);
    end = offset + size;
    return { ".offset": offset, ".size": size, ".value_kind": VALUE_KINDS[argument.kind] };
  });
}

function checkFit(field: string, argument: Argument, slot: ArgumentMetadata): void {
  const kind = slot[".value_kind"];
  const name = slot[".name"] ? ` '${slot[".name"]}'` : "";
  if (argument.kind !== "bytes" && VALUE_KINDS[argument.kind] !== kind) {
    badField(
      field,
      `does not fit the kernel's argument${name}, which takes ${WANTED[kind] ?? `the bytes of its ${kind}`}`,
    );
  }
  if (sizeOf(argument) !== slot[".size"]) {
    badField(field, `has ${sizeOf(argument)} bytes, but the kernel's argument${name} has ${slot[".size"]}`);
  }
}

export const dimensionCount = ({ grid, block }: CheckedLaunch): number =>
  Math.max(
    grid.findLastIndex((size, axis) => size * block[axis] > 1),
    0,
  ) + 1;

/** Those that are not here are zero. */
function hiddenValues(launch: CheckedLaunch, queueAddress: number, dynamicLds: number): Record<string, number> {
  const values: Record<string, number> = {
    hidden_grid_dims: dimensionCount(launch),
    hidden_dynamic_lds_size: dynamicLds,
    hidden_private_base: PRIVATE_APERTURE,
    hidden_shared_base: SHARED_APERTURE,
    hidden_queue_ptr: queueAddress,
  };
  for (const [axis, name] of [..."xyz"].entries()) {
    values[`hidden_block_count_${name}`] = launch.grid[axis];
    values[`hidden_group_size_${name}`] = launch.block[axis];
  }
  return values;
}

export function placeArguments(
  kernel: Kernel,
  launch: CheckedLaunch,
  memory: AddressSpace,
  queueAddress: number,
): KernelArguments {
  const { args } = launch;
  const slots = kernel.metadata ? (kernel.metadata[".args"] ?? []) : naturalLayout(args);
  const isHidden = (slot: ArgumentMetadata): boolean => slot[".value_kind"].startsWith("hidden_");
  const explicit = slots.filter((slot) => !isHidden(slot));
  if (explicit.length !== args.length)
    badField("args", `has ${args.length} entries, but '${kernel.name}' takes ${explicit.length}`);

  const end = slots.reduce(
    (size, slot) => Math.max(size, slot[".offset"] + slot[".size"]),
    kernel.descriptor.kernarg_size,
  );
  if (end > MAX_ARGUMENT_BYTES)
    fail(NO_POSITION, `'${kernel.name}' has ${end} bytes of arguments; the limit is ${MAX_ARGUMENT_BYTES}`);
  const bytes = new Uint8Array(alignUp(end, 16));
  const put = (slot: ArgumentMetadata, value: number): void =>
    bytes.set(encodeElements("u64", [value]).subarray(0, slot[".size"]), slot[".offset"]);
  const staticLds = kernel.descriptor.group_segment_fixed_size;
  let ldsSize = staticLds + launch.lds;
  for (const [i, argument] of args.entries()) {
    const slot = explicit[i];
    checkFit(`args[${i}]`, argument, slot);
    if (argument.kind === "buffer") put(slot, memory.allocate(`the buffer args[${i}]`, argument.bytes).base);
    else if (argument.kind === "local") {
      const start = alignUp(ldsSize, Math.max(slot[".pointee_align"] ?? 0, 16));
      put(slot, start);
      ldsSize = start + argument.bytes.length;
    } else bytes.set(argument.bytes, slot[".offset"]);
    if (argument.kind === "local") checkLds(`args[${i}].local`, kernel, ldsSize);
  }
  checkLds("lds", kernel, ldsSize);
  const hidden = hiddenValues(launch, queueAddress, ldsSize - staticLds);
  for (const slot of slots.filter(isHidden)) put(slot, hidden[slot[".value_kind"]] ?? 0);
  return { bytes, ldsSize };
}

function checkLds(field: string, { target }: Kernel, size: number): void {
  if (size > target.ldsSize) badField(field, `brings LDS to ${size} bytes, but ${target.name} has ${target.ldsSize}`);
}
