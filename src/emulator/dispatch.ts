/** Does the work of the runtime and the dispatcher: sets up memory, and starts each workgroup's waves. */

import { processors } from "../isa/processors.ts";
import { Unit } from "../isa/registers.ts";
import type { LoadedKernel, LoadedObject } from "../object/code-object.ts";
import type { KernelDescriptor } from "../object/descriptor.ts";
import { SectionFlag, viewOf } from "../object/elf.ts";
import { fail, NO_POSITION } from "../support/diagnostics.ts";
import { alignUp } from "../support/integers.ts";
import { checkLimit, Limit } from "../support/limits.ts";
import { runWorkgroup } from "./execute.ts";
import { dimensionCount, placeArguments } from "./kernel-arguments.ts";
import { badField, type CheckedLaunch } from "./launch.ts";
import {
  emptyStatistics,
  type Machine,
  type RegisterLimits,
  type RunOptions,
  type StandIn,
  type Statistics,
} from "./machine.ts";
import { scratchDescriptor } from "./memory/buffer.ts";
import {
  type AddressSpace,
  highAddress,
  PRIVATE_APERTURE,
  SCRATCH_BASE,
  SCRATCH_SPACING,
  SHARED_APERTURE,
} from "./memory/regions.ts";
import { Program } from "./program.ts";
import { Random } from "./random.ts";
import { Mode, type Wave } from "./wave.ts";
import { Workgroup } from "./workgroup.ts";

const MAX_WORKGROUP_SIZE = 1024;

const product = (sizes: readonly number[]): number => sizes[0] * sizes[1] * sizes[2];

/** The three coordinates of the `index`th point of a box. */
const coordinates = (index: number, [x, y]: readonly number[]): number[] => [
  index % x,
  Math.floor(index / x) % y,
  Math.floor(index / (x * y)),
];

function chooseKernel({ kernels, target }: LoadedObject, { kernel, cpu }: CheckedLaunch): LoadedKernel {
  if (kernels.length === 0) fail(NO_POSITION, "the object has no kernel; compile it for the triple amdgcn-amd-amdhsa");
  const processor = processors.find(({ names }) => cpu !== undefined && names.includes(cpu));
  if (cpu !== undefined && processor !== target.processor)
    badField("cpu", `is ${cpu}, but the object is for ${target.name}`);
  const found = kernel === undefined && kernels.length === 1 ? kernels[0] : kernels.find(({ name }) => name === kernel);
  return (
    found ?? badField("kernel", `must be one of the object's kernels: ${kernels.map(({ name }) => name).join(", ")}`)
  );
}

function checkSizes({ name, metadata, target }: LoadedKernel, { block, grid }: CheckedLaunch): void {
  const most = Math.min(metadata?.[".max_flat_workgroup_size"] ?? Infinity, MAX_WORKGROUP_SIZE);
  if (product(block) > most) badField("block", `has ${product(block)} work-items, but '${name}' allows ${most}`);
  const required = metadata?.[".reqd_workgroup_size"];
  if (required && String(required) !== String(block)) badField("block", `must be [${required}], as '${name}' requires`);
  const waves = product(grid) * Math.ceil(product(block) / target.waveSize);
  if (waves > Limit.LaunchWaves) badField("grid", `makes ${waves} waves, over the limit of ${Limit.LaunchWaves}`);
}

function registerLimits({ descriptor, target }: LoadedKernel): RegisterLimits {
  const { next_free_sgpr: sgprs, next_free_vgpr: all, accum_offset: split } = descriptor;
  if (target.hasUnifiedRegisterFile) return { sgprs, vgprs: Math.min(split, all), agprs: Math.max(all - split, 0) };
  return { sgprs, vgprs: all, agprs: target.hasAgprs ? all : 0 };
}

export function initialMode(descriptor: KernelDescriptor, generation: number): number {
  return (
    (descriptor.float_round_mode_32 << Mode.RoundF32) |
    (descriptor.float_round_mode_16_64 << Mode.RoundF16F64) |
    (descriptor.float_denorm_mode_32 << Mode.DenormalsF32) |
    (descriptor.float_denorm_mode_16_64 << Mode.DenormalsF16F64) |
    // GFX12 has no such bit, and always clamps NaN to zero.
    ((generation >= 12 ? 1 : descriptor.dx10_clamp) << Mode.Dx10Clamp) |
    (descriptor.ieee_mode << Mode.Ieee) |
    (descriptor.fp16_overflow << Mode.Fp16Overflow)
  );
}

/** Gives the object's image its place at `base`. */
export function mapImage(memory: AddressSpace, { image, file }: LoadedObject, base: number): void {
  const sections = file.sections.filter(({ flags }) => flags & SectionFlag.Alloc && flags & SectionFlag.Write);
  memory.allocate("the code object", image, base).writable = sections.map(({ address, size }) => [
    address,
    address + size,
  ]);
}

/** Runs the launch. Its buffers change in place. */
export function dispatch(
  object: LoadedObject,
  base: number,
  memory: AddressSpace,
  launch: CheckedLaunch,
  options: RunOptions,
  standIn?: StandIn,
): Statistics {
  const kernel = chooseKernel(object, launch);
  checkSizes(kernel, launch);
  mapImage(memory, object, base);
  const start = new Dispatch(kernel, memory, launch, options, standIn);
  const { machine } = start;
  const program = new Program(machine, object, base);
  const items = product(launch.block);
  const workgroup = new Workgroup(machine, Math.ceil(items / machine.target.waveSize));
  const order = machine.random.order(product(launch.grid));
  for (let i = 0; i < product(launch.grid); i++) {
    workgroup.reset(coordinates(order(i), launch.grid), items, kernel.entryAddress);
    for (const wave of workgroup.waves) start.initialize(wave);
    runWorkgroup(program, workgroup);
  }
  return machine.statistics;
}

/** The code that loads preloaded arguments itself, for firmware that cannot, comes before the kernel's own. */
const PRELOAD_HEADER_BYTES = 256;

class Dispatch {
  readonly machine: Machine;
  private readonly userSgprs: number[];

  constructor(
    private readonly kernel: LoadedKernel,
    memory: AddressSpace,
    private readonly launch: CheckedLaunch,
    options: RunOptions,
    standIn: StandIn | undefined,
  ) {
    const { descriptor, target } = kernel;
    const constant = (name: string, bytes: Uint8Array): number => {
      const region = memory.allocate(name, bytes);
      region.writable = [];
      return region.base;
    };
    const queue = constant("the queue", queueBytes());
    const { bytes, ldsSize } = placeArguments(kernel, launch, memory, queue);
    const kernarg = constant("the kernel arguments", bytes);
    const scratchSize = descriptor.private_segment_fixed_size + (descriptor.uses_dynamic_stack ? launch.stack : 0);
    if (scratchSize * target.waveSize > SCRATCH_SPACING)
      badField("stack", `brings scratch to ${scratchSize} bytes a lane, which is too much`);
    const lanes = alignUp(product(launch.block), target.waveSize);
    checkLimit(NO_POSITION, scratchSize * lanes, Limit.WorkgroupScratchBytes, "bytes of scratch for a workgroup");
    this.machine = {
      target,
      options,
      memory,
      random: new Random(options.seed ?? 0),
      statistics: emptyStatistics(),
      limits: registerLimits(kernel),
      ldsSize,
      scratchSize,
      hasSplitWorkgroups: descriptor.workgroup_processor_mode + descriptor.tg_split > 0,
      standIn,
    };
    const packet = constant("the dispatch packet", this.packetBytes(kernarg));
    this.userSgprs = this.userValues({ queue, kernarg, packet }, viewOf(bytes));
  }

  private packetBytes(kernarg: number): Uint8Array {
    const { block, grid } = this.launch;
    const { scratchSize, ldsSize } = this.machine;
    const words = new Uint32Array(16);
    words.set([
      KERNEL_DISPATCH | (dimensionCount(this.launch) << 16),
      block[0] | (block[1] << 16),
      block[2],
      ...grid.map((size, axis) => size * block[axis]),
      scratchSize,
      ldsSize,
      ...pointer(this.kernel.descriptorAddress),
      ...pointer(kernarg),
    ]);
    return new Uint8Array(words.buffer);
  }

  private userValues(addresses: Record<"queue" | "kernarg" | "packet", number>, args: DataView): number[] {
    const { descriptor, target } = this.kernel;
    const { scratchSize } = this.machine;
    const preloaded = Array.from({ length: descriptor.user_sgpr_kernarg_preload_length }, (_, i) => {
      const offset = 4 * (descriptor.user_sgpr_kernarg_preload_offset + i);
      return offset < args.byteLength ? args.getInt32(offset, true) : 0;
    });
    const inputs: [isEnabled: number, words: number[]][] = [
      [descriptor.user_sgpr_private_segment_buffer, scratchDescriptor(target)],
      [descriptor.user_sgpr_dispatch_ptr, pointer(addresses.packet)],
      [descriptor.user_sgpr_queue_ptr, pointer(addresses.queue)],
      [descriptor.user_sgpr_kernarg_segment_ptr, pointer(addresses.kernarg)],
      [descriptor.user_sgpr_dispatch_id, [0, 0]],
      [descriptor.user_sgpr_flat_scratch_init, target.hasGlobalInstructions ? pointer(SCRATCH_BASE) : [0, scratchSize]],
      [descriptor.user_sgpr_private_segment_size, [scratchSize]],
      [1, preloaded],
    ];
    return enabled(inputs).slice(0, descriptor.user_sgpr_count);
  }

  initialize(wave: Wave): void {
    const { descriptor, target } = this.kernel;
    const { scalars, workgroup } = wave;
    const {
      system_sgpr_workgroup_id_x: hasX,
      system_sgpr_workgroup_id_y: hasY,
      system_sgpr_workgroup_id_z: hasZ,
    } = descriptor;
    const [x, y, z] = workgroup.id;
    const inSgprs = Number(!target.hasArchitectedSgprs);
    scalars.set(this.userSgprs);
    const system = enabled([
      [hasX & inSgprs, [x]],
      [hasY & inSgprs, [y]],
      [hasZ & inSgprs, [z]],
      [
        descriptor.system_sgpr_workgroup_info,
        [(Number(wave.index === 0) << 31) | (wave.index << 20) | (wave.index << 6) | workgroup.waves.length],
      ],
      [descriptor.system_sgpr_private_segment_wavefront_offset, [wave.scratch.base - SCRATCH_BASE]],
    ]);
    scalars.set(system, descriptor.user_sgpr_count);
    if (target.hasArchitectedSgprs) scalars.set([(y * hasY) | ((z * hasZ) << 16), wave.index << 25, x], Unit.Ttmp0 + 7);
    if (descriptor.enable_private_segment) wave.setAddress(Unit.FlatScratchLo, wave.scratch.base);
    scalars[Unit.Mode] = initialMode(descriptor, target.generation);
    if (descriptor.user_sgpr_kernarg_preload_length > 0) wave.pc += PRELOAD_HEADER_BYTES;
    this.setWorkitemIds(wave);
  }

  private setWorkitemIds(wave: Wave): void {
    const { descriptor, target } = this.kernel;
    const axes = Math.min(descriptor.system_vgpr_workitem_id, 2) + 1;
    for (let lane = 0; lane < wave.active().count; lane++) {
      const id = coordinates(wave.index * wave.size + lane, this.launch.block);
      if (target.hasPackedWorkitemIds)
        wave.vector(Unit.Vgpr0)[lane] = id[0] | (axes > 1 ? id[1] << 10 : 0) | (axes > 2 ? id[2] << 20 : 0);
      else for (let axis = 0; axis < axes; axis++) wave.vector(Unit.Vgpr0 + axis)[lane] = id[axis];
    }
  }
}

const KERNEL_DISPATCH = 2;

const pointer = (address: number): number[] => [address | 0, highAddress(address)];

const enabled = (inputs: [isEnabled: number, words: number[]][]): number[] =>
  inputs.flatMap(([isEnabled, words]) => (isEnabled ? words : []));

/** All that kernels read of the queue is where the apertures are. */
function queueBytes(): Uint8Array {
  const words = new Uint32Array(64);
  words.set([SHARED_APERTURE, PRIVATE_APERTURE], 16);
  return new Uint8Array(words.buffer);
}
