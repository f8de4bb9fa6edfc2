/**
 * A stand-in for the texture unit. A read gives a seeded function of everything that a real one depends on, smooth in
 * its float inputs. A part of the address that is zero adds nothing, so `sample_l` at level 0 equals `sample_lz`.
 */

import { Role } from "../../isa/instruction-info.ts";
import { usesA16 } from "../../isa/instructions/memory/image.ts";
import {
  addressDwords,
  DIMENSIONS,
  type Dimension,
  ImageKind,
  type ImageOperation,
  Level,
} from "../../isa/memory/images.ts";
import { Unit } from "../../isa/registers.ts";
import { f16Bits, f16FromBits, f32Bits, f32FromBits } from "../../support/floats.ts";
import { field } from "../alu/bits.ts";
import { Queue } from "../counters.ts";
import { hex } from "../fault.ts";
import { type Execute, type Instruction, unitsOf } from "../instruction.ts";
import { getComponent, setComponent } from "../memory/vector.ts";
import { mix } from "../random.ts";
import type { Wave } from "../wave.ts";
import type { Recorder } from "./recorder.ts";

/** One value of an address. */
interface Part {
  /** The same for the same meaning, wherever the value lies. */
  readonly id: number;
  readonly isFloat: boolean;
  read(wave: Wave, lane: number): number;
}

enum PartId {
  Offset,
  Bias,
  Comparand,
  Level,
  Clamp,
  Gradients = 8,
  Coordinates = 16,
  Derivatives = 32,
}

/** Before GFX10 the instruction does not give its dimension. */
function dimensionOf(inst: Instruction, assumed: Dimension | undefined): Dimension {
  if (inst.has(Role.Dim)) return DIMENSIONS[inst.field(Role.Dim)];
  const isLayered = inst.field(Role.Layered) !== 0;
  return assumed?.isLayered === isLayered ? assumed : DIMENSIONS[isLayered ? 5 : 1];
}

function addressParts(inst: Instruction, image: ImageOperation, dimension: Dimension): Part[] {
  const { info, target, operands } = inst;
  const units: number[] = [];
  for (let i = info.slot[Role.Vaddr]; i < info.slot[Role.Srsrc]; i++) units.push(...unitsOf(operands.register(i)));
  const parts: Part[] = [];
  let next = 0;
  /** Adds values that start in a new register. Narrow ones are packed in pairs. */
  const add = (ids: number[], isFloat: boolean, isNarrow: boolean): void => {
    for (const [i, id] of ids.entries()) {
      const unit = units[next + (isNarrow ? i >> 1 : i)];
      const bits = (wave: Wave, lane: number): number =>
        field(wave.vector(unit)[lane], isNarrow ? 16 * (i & 1) : 0, isNarrow ? 16 : 32);
      const decode = isNarrow ? f16FromBits : f32FromBits;
      parts.push({ id, isFloat, read: isFloat ? (wave, lane) => decode(bits(wave, lane)) : bits });
    }
    next += isNarrow ? (ids.length + 1) >> 1 : ids.length;
  };
  const run = (first: number, count: number): number[] => Array.from({ length: count }, (_, i) => first + i);
  if (image.kind === ImageKind.Intersect) {
    add(run(PartId.Coordinates, units.length), false, false);
    return parts;
  }
  const isA16 = usesA16(operands, info, target);
  const first = units[0];
  if (!inst.has(Role.Dim)) {
    inst.reads = inst.reads.filter((unit) => !units.includes(unit));
    units.splice(0, units.length, ...run(first, addressDwords(image, dimension, isA16, target)));
    inst.reads.push(...units);
  }
  if (image.hasOffset) add([PartId.Offset], false, false);
  if (image.hasBias) add([PartId.Bias], true, isA16);
  if (image.hasCompare) add([PartId.Comparand], true, false);
  for (const direction of image.hasGradients ? [0, 4] : []) {
    add(run(PartId.Gradients + direction, dimension.gradients), true, image.isG16 || (isA16 && !target.hasG16));
  }
  const coordinates = run(PartId.Coordinates, image.kind === ImageKind.GetResinfo ? 0 : dimension.coordinates);
  const level = image.level === Level.None ? [] : [image.level === Level.Clamp ? PartId.Clamp : PartId.Level];
  add([...coordinates, ...level], image.hasSampler, isA16);
  return parts;
}

/** From 0 to 1. */
const fraction = (hash: number): number => (hash >>> 8) / 0x1000000;

/** Bounded in slope, and finite for every float. */
const tame = (value: number): number => (Number.isNaN(value) ? 3 : Math.asinh(Math.max(Math.min(value, 1e6), -1e6)));

/** What the float parts add to a texel's phase. Implicit derivatives come from the quad's lanes, active or not. */
function phaseOf(wave: Wave, lane: number, derives: boolean, parts: readonly Part[], hash: number): number {
  let phase = 0;
  const weigh = (id: number, value: number): void => {
    phase += (0.5 + fraction(mix(hash, id))) * tame(value);
  };
  for (const { id, read } of parts.filter((part) => part.isFloat)) {
    weigh(id, id === PartId.Level ? Math.max(read(wave, lane), 0) : read(wave, lane));
    if (!derives || id < PartId.Coordinates) continue;
    for (const other of [1, 2, 3])
      weigh(PartId.Derivatives * other + id, read(wave, (lane & ~3) + other) - read(wave, lane & ~3));
  }
  return phase;
}

export function bindImage(inst: Instruction, recorder: Recorder): Execute {
  const image = inst.info.row.image as ImageOperation;
  const { kind } = image;
  const dimension = dimensionOf(inst, recorder.dimension);
  const parts = addressParts(inst, image, dimension);
  // Only a pixel shader has helper lanes. Elsewhere a derivative is undefined unless the whole quad is active.
  const derives = (wave: Wave, lane: number): boolean =>
    image.needsWholeQuad &&
    (recorder.hasHelperLanes || field(wave.scalars[Unit.ExecLo + (lane >> 5)], lane & 28, 4) === 15);
  const descriptors = [...unitsOf(inst.register(Role.Srsrc)), ...unitsOf(inst.register(Role.Ssamp))];
  const mask = kind === ImageKind.Intersect ? 15 : inst.field(Role.Dmask);
  const isGather = kind === ImageKind.Gather || kind === ImageKind.MsaaLoad;
  const channels = [0, 1, 2, 3].filter((channel) => isGather || (mask >> channel) & 1);
  const isD16 = inst.field(Role.D16) !== 0;
  const name = image.name.replace(/_(MIP|LZ|L|B|O|G16)(?=_|$)/g, "");
  const variant = [DIMENSIONS.indexOf(dimension), image.hasSampler ? inst.field(Role.Unorm) : 0, isGather ? mask : 0];
  const identity = [...new TextEncoder().encode(name), ...variant].reduce(mix, recorder.seed);
  const results = unitsOf(inst.register(Role.Vdst));
  const hasStatus = results.length > 0 && inst.field(Role.Tfe) + inst.field(Role.Lwe) > 0;
  const isSample = image.hasSampler || (kind === ImageKind.MsaaLoad && inst.target.hasSplitCounters);
  // An atomic always names a result, but writes it only if the lowest bit of its cache policy says so.
  const returns = results.length > 0 && (kind !== ImageKind.Atomic || (inst.field(Role.CachePolicy) & 1) === 1);
  const queue = kind === ImageKind.Intersect ? Queue.Bvh : isSample ? Queue.Sample : returns ? Queue.Load : Queue.Store;
  inst.queue = queue;
  if (!returns) inst.writes = [];

  const texel = (wave: Wave, lane: number, resource: number, hash: number, channel: number): number => {
    if (kind === ImageKind.GetResinfo || kind === ImageKind.Atomic) return 1 + field(mix(hash, channel), 0, 6);
    const value =
      0.5 +
      0.4 *
        Math.sin(
          7 * fraction(mix(hash, channel)) + phaseOf(wave, lane, derives(wave, lane), parts, mix(resource, channel)),
        );
    return isD16 ? f16Bits(value) : f32Bits(value);
  };

  return (wave) => {
    const resource = descriptors.reduce((hash, unit) => mix(hash, wave.scalars[unit]), identity);
    const { list, count } = wave.active();
    const lanes = Array.from(list.subarray(0, count), (lane) => {
      const exact = parts.filter(({ isFloat, read }) => !isFloat && read(wave, lane) !== 0);
      const hash = exact.reduce((sum, { id, read }) => mix(mix(sum, id), read(wave, lane)), resource);
      for (const [i, channel] of inst.has(Role.Vdata) ? channels.entries() : []) {
        recorder.recordLane(
          wave,
          lane,
          `image ${hex(hash >>> 0)}.${"xyzw"[channel]}`,
          getComponent(wave, inst, isD16, lane, i) | 0,
        );
      }
      return { lane, words: returns ? channels.map((channel) => texel(wave, lane, resource, hash, channel)) : [] };
    });
    for (const { lane, words } of lanes) {
      for (const [i, word] of words.entries()) setComponent(wave, inst, isD16, lane, i, word);
      if (hasStatus) wave.vector(results[results.length - 1])[lane] = 0;
    }
    wave.counters.issue(queue, inst, inst.writes);
    if (inst.target.storesReadDataLate) wave.counters.issue(Queue.StoreData, inst, unitsOf(inst.register(Role.Vdata)));
  };
}
