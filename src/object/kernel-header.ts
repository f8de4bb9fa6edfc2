/** `amd_kernel_code_t`: the 256 bytes in front of a kernel's code, which Mesa reads in place of a descriptor. */
import type { Target } from "../isa/target.ts";
import { descriptorFields, Word } from "./descriptor.ts";
import { isaVersion } from "./target-id.ts";

export const HEADER_SIZE = 256;

export interface HeaderField {
  /** From the start of the header. Of a 64-bit field, only the low word is ever set. */
  readonly bit: number;
  readonly width: number;
}

const at = (byte: number, size: number): HeaderField => ({ bit: 8 * byte, width: 8 * size });
const inWord = (word: Word, shift: number, width = 1): HeaderField => ({ bit: 32 * word + shift, width });

/** The resource registers and the properties are where the descriptor has them. */
function like(name: keyof typeof descriptorFields): HeaderField {
  const { word, shift, width } = descriptorFields[name];
  return inWord(word as Word, shift, width);
}

export const headerFields = {
  amd_code_version_major: at(0, 4),
  amd_code_version_minor: at(4, 4),
  amd_machine_kind: at(8, 2),
  amd_machine_version_major: at(10, 2),
  amd_machine_version_minor: at(12, 2),
  amd_machine_version_stepping: at(14, 2),
  kernel_code_entry_byte_offset: at(16, 4),
  kernel_code_prefetch_byte_size: at(32, 4),
  granulated_workitem_vgpr_count: inWord(Word.Rsrc1, 0, 6),
  granulated_wavefront_sgpr_count: inWord(Word.Rsrc1, 6, 4),
  priority: inWord(Word.Rsrc1, 10, 2),
  float_mode: inWord(Word.Rsrc1, 12, 8),
  priv: inWord(Word.Rsrc1, 20),
  enable_dx10_clamp: like("dx10_clamp"),
  debug_mode: inWord(Word.Rsrc1, 22),
  enable_ieee_mode: like("ieee_mode"),
  enable_wgp_mode: like("workgroup_processor_mode"),
  enable_mem_ordered: like("memory_ordered"),
  enable_fwd_progress: like("forward_progress"),
  enable_sgpr_private_segment_wave_byte_offset: like("enable_private_segment"),
  user_sgpr_count: like("user_sgpr_count"),
  enable_trap_handler: inWord(Word.Rsrc2, 6),
  enable_sgpr_workgroup_id_x: like("system_sgpr_workgroup_id_x"),
  enable_sgpr_workgroup_id_y: like("system_sgpr_workgroup_id_y"),
  enable_sgpr_workgroup_id_z: like("system_sgpr_workgroup_id_z"),
  enable_sgpr_workgroup_info: like("system_sgpr_workgroup_info"),
  enable_vgpr_workitem_id: like("system_vgpr_workitem_id"),
  enable_exception_msb: inWord(Word.Rsrc2, 13, 2),
  granulated_lds_size: inWord(Word.Rsrc2, 15, 9),
  enable_exception: inWord(Word.Rsrc2, 24, 7),
  enable_sgpr_private_segment_buffer: like("user_sgpr_private_segment_buffer"),
  enable_sgpr_dispatch_ptr: like("user_sgpr_dispatch_ptr"),
  enable_sgpr_queue_ptr: like("user_sgpr_queue_ptr"),
  enable_sgpr_kernarg_segment_ptr: like("user_sgpr_kernarg_segment_ptr"),
  enable_sgpr_dispatch_id: like("user_sgpr_dispatch_id"),
  enable_sgpr_flat_scratch_init: like("user_sgpr_flat_scratch_init"),
  enable_sgpr_private_segment_size: like("user_sgpr_private_segment_size"),
  enable_sgpr_grid_workgroup_count_x: inWord(Word.Properties, 7),
  enable_sgpr_grid_workgroup_count_y: inWord(Word.Properties, 8),
  enable_sgpr_grid_workgroup_count_z: inWord(Word.Properties, 9),
  enable_wavefront_size32: like("wavefront_size32"),
  enable_ordered_append_gds: inWord(Word.Properties, 16),
  private_element_size: inWord(Word.Properties, 17, 2),
  is_ptr64: inWord(Word.Properties, 19),
  is_dynamic_callstack: inWord(Word.Properties, 20),
  is_debug_enabled: inWord(Word.Properties, 21),
  is_xnack_enabled: inWord(Word.Properties, 22),
  workitem_private_segment_byte_size: at(60, 4),
  workgroup_group_segment_byte_size: at(64, 4),
  gds_segment_byte_size: at(68, 4),
  kernarg_segment_byte_size: at(72, 4),
  workgroup_fbarrier_count: at(80, 4),
  wavefront_sgpr_count: at(84, 2),
  workitem_vgpr_count: at(86, 2),
  reserved_vgpr_first: at(88, 2),
  reserved_vgpr_count: at(90, 2),
  reserved_sgpr_first: at(92, 2),
  reserved_sgpr_count: at(94, 2),
  debug_wavefront_private_segment_offset_sgpr: at(96, 2),
  debug_private_segment_buffer_sgpr: at(98, 2),
  kernarg_segment_alignment: at(100, 1),
  group_segment_alignment: at(101, 1),
  private_segment_alignment: at(102, 1),
  wavefront_size: at(103, 1),
  call_convention: at(104, 4),
  runtime_loader_kernel_symbol: at(120, 4),
};

export const headerEntries: readonly (readonly [string, HeaderField])[] = Object.entries(headerFields);

export const readHeaderField = (words: Uint32Array, { bit, width }: HeaderField): number =>
  (words[bit >> 5] >> bit) & (-1 >>> -width);

export function setHeaderFields(words: Uint32Array, values: Partial<Record<keyof typeof headerFields, number>>): void {
  for (const [name, value] of Object.entries(values)) {
    const { bit, width } = headerFields[name as keyof typeof headerFields];
    const mask = (-1 >>> -width) << bit;
    words[bit >> 5] = (words[bit >> 5] & ~mask) | ((value << bit) & mask);
  }
}

/** Alignments and the wave size are powers of two. */
export function defaultHeader(target: Target): Uint32Array {
  const words = new Uint32Array(HEADER_SIZE / 4);
  const [major, minor, stepping] = isaVersion(target);
  setHeaderFields(words, {
    amd_code_version_major: 1,
    amd_code_version_minor: 2,
    amd_machine_kind: 1,
    amd_machine_version_major: major,
    amd_machine_version_minor: minor,
    amd_machine_version_stepping: stepping,
    kernel_code_entry_byte_offset: HEADER_SIZE,
    enable_wgp_mode: +!target.cuMode,
    enable_mem_ordered: +target.supportsWave32,
    enable_wavefront_size32: +(target.waveSize === 32),
    kernarg_segment_alignment: 4,
    group_segment_alignment: 4,
    private_segment_alignment: 4,
    wavefront_size: Math.log2(target.waveSize),
    call_convention: -1,
  });
  return words;
}
