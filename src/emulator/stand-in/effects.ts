/** Runs a shader, a function or a kernel among stand-ins, with no launch file, and records what it does. */
import { DIMENSIONS } from "../../isa/memory/images.ts";
import { Unit } from "../../isa/registers.ts";
import { inWave64, type LoadedKernel, type LoadedObject, loadCodeObject } from "../../object/code-object.ts";
import { defaultDescriptor } from "../../object/descriptor.ts";
import { SymbolType } from "../../object/elf.ts";
import type { ArgumentMetadata } from "../../object/metadata.ts";
import { targetOptionsOf } from "../../object/target-id.ts";
import { fail, NO_POSITION } from "../../support/diagnostics.ts";
import { lowBits } from "../alu/bits.ts";
import { dispatch, initialMode, mapImage } from "../dispatch.ts";
import { runWorkgroup } from "../execute.ts";
import { checkLaunch, type LaunchArgument } from "../launch.ts";
import { emptyStatistics, type Machine, type RunOptions } from "../machine.ts";
import { scratchDescriptor } from "../memory/buffer.ts";
import { AddressSpace } from "../memory/regions.ts";
import { Program } from "../program.ts";
import { mix, Random } from "../random.ts";
import { IMAGE_ALIGNMENT, reportingErrors } from "../run.ts";
import type { Wave } from "../wave.ts";
import { Workgroup } from "../workgroup.ts";
import { seededWord, type WordKind } from "./memory.ts";
import { type Effects, Recorder } from "./recorder.ts";

/** All but `name`, `dataSeed` and `dimension` are what a kernel's descriptor says for itself. */
export interface EffectOptions extends RunOptions {
  /** The function's symbol. */
  readonly name: string;
  /** Decides the inputs, memory and images. `seed` decides only junk and the order of waves. */
  readonly dataSeed?: number;
  /** A pixel shader starts with some lanes off. A function has a stack and a return address. Default `shader`. */
  readonly kind?: "shader" | "pixel" | "function";
  readonly waveSize?: 32 | 64;
  readonly flushesF32?: boolean;
  /** What the registers from s0 and from v0 hold. Those after them are `any`. */
  readonly inputs?: { readonly sgprs: readonly WordKind[]; readonly vgprs: readonly WordKind[] };
  /** How many bits of each register, from s0 and from v0, hold results. */
  readonly results?: { readonly sgprs: readonly number[]; readonly vgprs: readonly number[] };
  /** Such as `3d`. Before GFX10 an image instruction does not give its dimension, and `2d` or `2darray` is assumed. */
  readonly dimension?: string;
}

export function recordEffects(bytes: Uint8Array, options: EffectOptions): Effects {
  return reportingErrors(options, () => {
    const base = new AddressSpace().nextBase(IMAGE_ALIGNMENT);
    const object = loadCodeObject(bytes, base);
    const kernel = object.kernels.find(({ name }) => name === options.name);
    const recorder = new Recorder(
      options.dataSeed ?? 0,
      !kernel,
      DIMENSIONS.find(({ name }) => name === options.dimension),
      options.kind === "pixel",
    );
    const memory = new AddressSpace(recorder.global);
    if (kernel) dispatch(object, base, memory, checkLaunch(seededLaunch(kernel, recorder)), options, recorder);
    else runFunction(object, base, memory, options, recorder);
    return recorder.effects;
  });
}

const DYNAMIC_LDS = 4096;
/** The high word of the first argument's pointer. */
const FIRST_POINTER = 0x100;

/** One workgroup, of the size that the kernel requires, or else of 64. */
function seededLaunch({ name, metadata }: LoadedKernel, recorder: Recorder): object {
  const { seed, global } = recorder;
  const argumentOf = (slot: ArgumentMetadata, i: number): LaunchArgument => {
    const type = slot[".type_name"] ?? "";
    const kind = /float|double|half/.test(type) ? "float" : /char|short|int|long/.test(type) ? "integer" : "any";
    if (slot[".value_kind"] === "dynamic_shared_pointer") return { local: DYNAMIC_LDS };
    const words = Int32Array.from({ length: (slot[".size"] + 3) >> 2 }, (_, n) =>
      seededWord(seed, mix(mix(seed, i), n), kind),
    );
    if (slot[".value_kind"] !== "by_value") {
      global.kinds.set(FIRST_POINTER + 2 * i, seed % 2 === 0 || kind === "float" ? kind : "any");
      words.set([0x10000000, FIRST_POINTER + 2 * i].slice(0, words.length));
    } else if (/^(unsigned )?u?long$/.test(type)) words[1] = 0;
    return { bytes: new Uint8Array(words.buffer, 0, slot[".size"]) };
  };
  return {
    kernel: name,
    block: metadata?.[".reqd_workgroup_size"] ?? [Math.min(64, metadata?.[".max_flat_workgroup_size"] ?? 64)],
    args: metadata?.[".args"]?.filter((slot) => !slot[".value_kind"].startsWith("hidden_")).map(argumentOf),
  };
}

const STACK_BYTES = 16384;

/** Runs one wave. */
function runFunction(
  object: LoadedObject,
  base: number,
  memory: AddressSpace,
  options: EffectOptions,
  recorder: Recorder,
): void {
  const symbol = object.file.symbols.find(({ name, type }) => name === options.name && type === SymbolType.Function);
  if (!symbol) fail(NO_POSITION, `the object has no function '${options.name}'`);
  const target = options.waveSize === 64 ? inWave64(targetOptionsOf(object.file)) : object.target;
  const machine: Machine = {
    target,
    options,
    memory,
    random: new Random(options.seed ?? 0),
    statistics: emptyStatistics(),
    limits: { sgprs: target.addressableSgprs, vgprs: 256, agprs: target.hasAgprs ? 256 : 0 },
    ldsSize: 0,
    scratchSize: STACK_BYTES,
    hasSplitWorkgroups: false,
    standIn: recorder,
  };
  mapImage(memory, object, base);
  const workgroup = new Workgroup(machine, 1);
  workgroup.reset([0, 0, 0], target.waveSize, base + symbol.value);
  const [wave] = workgroup.waves;
  // A shader that returns values runs off its end, into the next part.
  const exit = base + symbol.value + symbol.size;
  seedRegisters(wave, options, recorder.seed, exit);
  runWorkgroup(new Program(machine, object, base, exit), workgroup);
  if (!wave.hasReturned) return;
  for (const [n, bits] of options.results?.sgprs.entries() ?? [])
    recorder.effects.set(`result s${n}`, wave.scalars[n] & lowBits(bits));
  const { list, count } = wave.active();
  for (const [n, bits] of options.results?.vgprs.entries() ?? []) {
    for (const lane of list.subarray(0, count))
      recorder.recordLane(wave, lane, `result v${n}`, wave.vector(Unit.Vgpr0 + n)[lane] & lowBits(bits));
  }
}

const RETURN_ADDRESS = 30;
const STACK_POINTER = 32;
const INPUT_SGPRS = 48;
const INPUT_VGPRS = 40;

function seedRegisters(wave: Wave, { inputs, kind, flushesF32 }: EffectOptions, seed: number, exit: number): void {
  const { scalars, machine } = wave;
  const { target } = machine;
  const sgprs = Math.max(INPUT_SGPRS, inputs?.sgprs.length ?? 0);
  for (let n = 0; n < sgprs; n++) scalars[n] = seededWord(seed, mix(seed, n), inputs?.sgprs[n] ?? "any");
  for (let n = 0; n < Math.max(INPUT_VGPRS, inputs?.vgprs.length ?? 0); n++) {
    const register = wave.vector(Unit.Vgpr0 + n);
    for (let lane = 0; lane < wave.size; lane++)
      register[lane] = seededWord(seed, mix(mix(~seed, n), lane), inputs?.vgprs[n] ?? "any");
  }
  const descriptor = { ...defaultDescriptor(target), float_denorm_mode_32: flushesF32 ? 0 : 3 };
  if (kind !== "function") descriptor.ieee_mode = 0;
  scalars[Unit.Mode] = initialMode(descriptor, target.generation);
  wave.setAddress(Unit.FlatScratchLo, wave.scratch.base);
  if (kind === "pixel") wave.setMask(Unit.ExecLo, mix(seed, -1) | mix(seed, -2), mix(seed, -3) | mix(seed, -4));
  if (kind !== "function") return;
  if (!target.hasArchitectedFlatScratch) scalars.set(scratchDescriptor(target, wave.scratch.base));
  wave.setAddress(RETURN_ADDRESS, exit);
  scalars[STACK_POINTER] = 0;
}
