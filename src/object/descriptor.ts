/**
 * The 64-byte kernel descriptor, which tells the hardware how to start a kernel.
 *
 * One table gives each field's directive, bits, processors and default. It drives the `.amdhsa_` directives in both
 * directions, the bytes in both directions, and the resource registers that Mesa and PAL take in place of a descriptor.
 */
import type { Target } from "../isa/target.ts";
import { alignUp } from "../support/integers.ts";
import { mayBeOn } from "./target-id.ts";

export const DESCRIPTOR_SIZE = 64;
/** The byte offset of the signed 64-bit distance from the descriptor to the kernel's code. */
export const ENTRY_OFFSET_FIELD = 16;

/** The descriptor's 32-bit words. */
export enum Word {
  GroupSegmentSize = 0,
  PrivateSegmentSize = 1,
  KernargSize = 2,
  Rsrc3 = 11,
  Rsrc1 = 12,
  Rsrc2 = 13,
  Properties = 14,
}

type Condition = (target: Target) => boolean;

export interface FieldInfo {
  /** Undefined for a setting that only feeds the register counts. */
  readonly word: Word | undefined;
  readonly shift: number;
  readonly width: number;
  readonly exists: Condition;
  readonly initial: number | Condition;
}

const always: Condition = () => true;
const since =
  (generation: number): Condition =>
  (target) =>
    target.generation >= generation;
const before =
  (generation: number): Condition =>
  (target) =>
    target.generation < generation;
const architectedScratch: Condition = (target) => target.hasArchitectedFlatScratch;
const bufferScratch: Condition = (target) => !target.hasArchitectedFlatScratch;
const unifiedFile: Condition = (target) => target.hasUnifiedRegisterFile;
const preloading: Condition = (target) => target.hasKernargPreload;

function bits(word: Word, shift: number, width = 1, exists = always, initial: number | Condition = 0): FieldInfo {
  return { word, shift, width, exists, initial };
}

function derived(width: number, exists = always, initial: number | Condition = 0): FieldInfo {
  return { word: undefined, shift: 0, width, exists, initial };
}

/** Keyed by directive, less `.amdhsa_`, in the order that assembly lists them. */
export const descriptorFields = {
  group_segment_fixed_size: bits(Word.GroupSegmentSize, 0, 32),
  private_segment_fixed_size: bits(Word.PrivateSegmentSize, 0, 32),
  kernarg_size: bits(Word.KernargSize, 0, 32),
  user_sgpr_count: bits(Word.Rsrc2, 1, 5),
  user_sgpr_private_segment_buffer: bits(Word.Properties, 0, 1, bufferScratch),
  user_sgpr_dispatch_ptr: bits(Word.Properties, 1),
  user_sgpr_queue_ptr: bits(Word.Properties, 2),
  user_sgpr_kernarg_segment_ptr: bits(Word.Properties, 3),
  user_sgpr_dispatch_id: bits(Word.Properties, 4),
  user_sgpr_flat_scratch_init: bits(Word.Properties, 5, 1, bufferScratch),
  user_sgpr_kernarg_preload_length: bits(Word.Properties, 16, 7, preloading),
  user_sgpr_kernarg_preload_offset: bits(Word.Properties, 23, 9, preloading),
  user_sgpr_private_segment_size: bits(Word.Properties, 6),
  wavefront_size32: bits(Word.Properties, 10, 1, since(10), (target) => target.waveSize === 32),
  uses_dynamic_stack: bits(Word.Properties, 11),
  system_sgpr_private_segment_wavefront_offset: bits(Word.Rsrc2, 0, 1, bufferScratch),
  enable_private_segment: bits(Word.Rsrc2, 0, 1, architectedScratch),
  system_sgpr_workgroup_id_x: bits(Word.Rsrc2, 7, 1, always, 1),
  system_sgpr_workgroup_id_y: bits(Word.Rsrc2, 8),
  system_sgpr_workgroup_id_z: bits(Word.Rsrc2, 9),
  system_sgpr_workgroup_info: bits(Word.Rsrc2, 10),
  system_vgpr_workitem_id: bits(Word.Rsrc2, 11, 2),
  next_free_vgpr: derived(10),
  next_free_sgpr: derived(8),
  accum_offset: derived(9, unifiedFile),
  reserve_vcc: derived(1, always, 1),
  reserve_flat_scratch: derived(1, (target) => target.hasFlat && bufferScratch(target), 1),
  reserve_xnack_mask: derived(1, since(8), (target) => mayBeOn(target.xnack)),
  float_round_mode_32: bits(Word.Rsrc1, 12, 2),
  float_round_mode_16_64: bits(Word.Rsrc1, 14, 2),
  float_denorm_mode_32: bits(Word.Rsrc1, 16, 2),
  float_denorm_mode_16_64: bits(Word.Rsrc1, 18, 2, always, 3),
  dx10_clamp: bits(Word.Rsrc1, 21, 1, before(12), 1),
  ieee_mode: bits(Word.Rsrc1, 23, 1, before(12), 1),
  fp16_overflow: bits(Word.Rsrc1, 26, 1, since(9)),
  tg_split: bits(Word.Rsrc3, 16, 1, unifiedFile, (target) => target.tgSplit),
  workgroup_processor_mode: bits(Word.Rsrc1, 29, 1, since(10), (target) => !target.cuMode),
  memory_ordered: bits(Word.Rsrc1, 30, 1, since(10), 1),
  forward_progress: bits(Word.Rsrc1, 31, 1, since(10)),
  shared_vgpr_count: bits(Word.Rsrc3, 0, 4, (target) => target.generation === 10 || target.generation === 11),
  inst_pref_size: bits(Word.Rsrc3, 4, 8, since(11)),
  round_robin_scheduling: bits(Word.Rsrc1, 21, 1, since(12)),
  exception_fp_ieee_invalid_op: bits(Word.Rsrc2, 24),
  exception_fp_denorm_src: bits(Word.Rsrc2, 25),
  exception_fp_ieee_div_zero: bits(Word.Rsrc2, 26),
  exception_fp_ieee_overflow: bits(Word.Rsrc2, 27),
  exception_fp_ieee_underflow: bits(Word.Rsrc2, 28),
  exception_fp_ieee_inexact: bits(Word.Rsrc2, 29),
  exception_int_div_zero: bits(Word.Rsrc2, 30),
};

export type DescriptorField = keyof typeof descriptorFields;

/** A field that the processor lacks is zero. */
export type KernelDescriptor = Record<DescriptorField, number>;

export const descriptorEntries = Object.entries(descriptorFields) as [DescriptorField, FieldInfo][];

/** Register counts are stored in blocks, less one. */
const VGPR_BLOCKS = bits(Word.Rsrc1, 0, 6);
const SGPR_BLOCKS = bits(Word.Rsrc1, 6, 4);
const ACCUM_BLOCKS = bits(Word.Rsrc3, 0, 6);
const SGPR_BLOCK = 8;
const ACCUM_BLOCK = 4;

/** The count that every kernel must declare on a processor with `hasSgprInitBug`. */
const FIXED_SGPR_COUNT = 96;

const ZEROS = Object.fromEntries(descriptorEntries.map(([name]) => [name, 0])) as KernelDescriptor;

export function defaultDescriptor(target: Target): KernelDescriptor {
  const descriptor = { ...ZEROS };
  for (const [name, { exists, initial }] of descriptorEntries) {
    if (initial !== 0 && exists(target)) descriptor[name] = typeof initial === "number" ? initial : +initial(target);
  }
  return descriptor;
}

/** The user SGPRs that the enabled inputs fill. */
export function impliedUserSgprs(descriptor: KernelDescriptor): number {
  const pointers =
    descriptor.user_sgpr_dispatch_ptr +
    descriptor.user_sgpr_queue_ptr +
    descriptor.user_sgpr_kernarg_segment_ptr +
    descriptor.user_sgpr_dispatch_id +
    descriptor.user_sgpr_flat_scratch_init;
  const words = descriptor.user_sgpr_kernarg_preload_length + descriptor.user_sgpr_private_segment_size;
  return 4 * descriptor.user_sgpr_private_segment_buffer + 2 * pointers + words;
}

/** VCC, XNACK_MASK and FLAT_SCRATCH lie, in that order, after a wave's own SGPRs. From GFX10 on, only VCC counts. */
export function extraSgprs(target: Target, usesVcc: boolean, usesFlatScratch: boolean): number {
  if (target.generation < 10) {
    if (usesFlatScratch || target.hasArchitectedFlatScratch) return target.generation < 8 ? 4 : 6;
    if (mayBeOn(target.xnack)) return 4;
  }
  return usesVcc ? 2 : 0;
}

export function totalSgprs(descriptor: KernelDescriptor, target: Target): number {
  return (
    descriptor.next_free_sgpr + extraSgprs(target, descriptor.reserve_vcc > 0, descriptor.reserve_flat_scratch > 0)
  );
}

/** By how many a wave has too many SGPRs, if that is positive. `total` counts the extra ones too. */
export function sgprExcess(target: Target, own: number, total: number): number {
  if (target.hasSgprInitBug) return total - FIXED_SGPR_COUNT;
  return (target.generation < 8 ? total : own) - target.addressableSgprs;
}

const vgprBlock = (descriptor: KernelDescriptor, target: Target): number =>
  descriptor.wavefront_size32 || target.hasUnifiedRegisterFile ? 8 : 4;

const blocks = (count: number, block: number): number => alignUp(Math.max(count, 1), block) / block - 1;

export const vgprBlocks = (descriptor: KernelDescriptor, target: Target): number =>
  blocks(descriptor.next_free_vgpr, vgprBlock(descriptor, target));

/** Zero where every wave has all the SGPRs, and the field is reserved. */
export function sgprBlocks(descriptor: KernelDescriptor, target: Target): number {
  if (target.sgprFileSize === 0) return 0;
  return blocks(target.hasSgprInitBug ? FIXED_SGPR_COUNT : totalSgprs(descriptor, target), SGPR_BLOCK);
}

/** The descriptor's words, with the entry offset left zero. */
export function encodeDescriptor(descriptor: KernelDescriptor, target: Target): Uint32Array {
  const words = new Uint32Array(DESCRIPTOR_SIZE / 4);
  const put = ({ word, shift }: FieldInfo, value: number): void => {
    if (word !== undefined) words[word] |= value << shift;
  };
  for (const [name, field] of descriptorEntries) put(field, descriptor[name]);
  put(VGPR_BLOCKS, vgprBlocks(descriptor, target));
  put(SGPR_BLOCKS, sgprBlocks(descriptor, target));
  put(ACCUM_BLOCKS, blocks(descriptor.accum_offset, ACCUM_BLOCK));
  return words;
}

/** Register counts come back rounded up to whole blocks, which is what the hardware grants. */
export function decodeDescriptor(view: DataView, at: number, target: Target): KernelDescriptor {
  const get = ({ word, shift, width }: FieldInfo): number =>
    word === undefined ? 0 : (view.getUint32(at + 4 * word, true) >>> shift) % 2 ** width;
  const descriptor = { ...ZEROS };
  for (const [name, field] of descriptorEntries) if (field.exists(target)) descriptor[name] = get(field);
  descriptor.reserve_xnack_mask = +mayBeOn(target.xnack);
  descriptor.next_free_vgpr = (get(VGPR_BLOCKS) + 1) * vgprBlock(descriptor, target);
  const granted = (get(SGPR_BLOCKS) + 1) * SGPR_BLOCK - extraSgprs(target, false, false);
  descriptor.next_free_sgpr = Math.min(target.sgprFileSize === 0 ? Infinity : granted, target.addressableSgprs);
  if (target.hasUnifiedRegisterFile) descriptor.accum_offset = (get(ACCUM_BLOCKS) + 1) * ACCUM_BLOCK;
  return descriptor;
}
