/** The hardware registers that start a program, for the drivers that write them themselves. Here too is Mesa's format. */
import { CallingConvention } from "../../ir/attributes.ts";
import { descriptorFields, encodeDescriptor, Word } from "../../object/descriptor.ts";
import { defaultHeader, headerFields, setHeaderFields } from "../../object/kernel-header.ts";
import { RSRC1, ShaderRegister, Stage } from "../../object/pal-registers.ts";
import { mayBeOn } from "../../object/target-id.ts";
import { type Program, scratchField } from "./program.ts";

const STAGES: ReadonlyMap<CallingConvention, Stage> = new Map([
  [CallingConvention.Local, Stage.Ls],
  [CallingConvention.Hull, Stage.Hs],
  [CallingConvention.Export, Stage.Es],
  [CallingConvention.Geometry, Stage.Gs],
  [CallingConvention.Vertex, Stage.Vs],
  [CallingConvention.Pixel, Stage.Ps],
]);

/** By graphics `Stage`: where its first resource register has the bits that follow the float mode. */
const MEMORY_ORDERED_BITS = [0, 1 << 24, 0, 1 << 25, 1 << 27, 1 << 25];
const WGP_MODE_BITS = [0, 1 << 26, 0, 1 << 27, 0, 0];
const COMMON_BITS = 24;
const REGISTER_COUNT_BITS = 10;
const SCRATCH_SIZE_SHIFT = 12;
export const EXTRA_LDS_SHIFT = 8;

/** Mesa's own numbers, for statistics. */
const SPILLED_SGPRS = 1;
const SPILLED_VGPRS = 2;

export const stageOf = ({ info }: Program): Stage => STAGES.get(info.callingConvention) ?? Stage.Cs;

export const ldsUnit = ({ target }: Program): number => (target.generation < 7 ? 256 : 512);

export const ldsBlocks = (program: Program): number => Math.ceil(program.info.ldsSize / ldsUnit(program));

/** A pixel shader's LDS, besides its attributes. */
export const extraLdsBlocks = (program: Program): number =>
  Math.ceil(ldsBlocks(program) / (program.target.generation >= 11 ? 2 : 1));

/** The descriptor's words, with the LDS size that an HSA runtime would add. */
function computeWords(program: Program): Uint32Array {
  const words = encodeDescriptor(program.descriptor, program.target);
  words[Word.Rsrc2] |= ldsBlocks(program) << headerFields.granulated_lds_size.bit;
  return words;
}

/** The stage's two resource registers. */
export function resourceRegisters(program: Program): [number, number] {
  const words = computeWords(program);
  const stage = stageOf(program);
  if (stage === Stage.Cs) return [words[Word.Rsrc1], words[Word.Rsrc2]];
  const { memory_ordered: isOrdered, workgroup_processor_mode: isWgp } = program.descriptor;
  const own = isOrdered * MEMORY_ORDERED_BITS[stage] + isWgp * WGP_MODE_BITS[stage];
  const usesScratch = words[Word.Rsrc2] & (1 << descriptorFields.enable_private_segment.shift);
  const extraLds = stage === Stage.Ps ? extraLdsBlocks(program) << EXTRA_LDS_SHIFT : 0;
  return [(words[Word.Rsrc1] % 2 ** COMMON_BITS) | own, usesScratch | extraLds];
}

/** The words of `.AMDGPU.config`: each register's address, then its value. */
export function mesaConfig(program: Program): number[] {
  const { info, target, resources } = program;
  const stage = stageOf(program);
  const [first, second] = resourceRegisters(program);
  const scratch = Math.ceil((resources.stackSize * target.waveSize) / scratchField(target).unit) << SCRATCH_SIZE_SHIFT;
  const words: number[] = [];
  const set = (register: number, value: number): number => words.push(4 * register, value);
  if (stage === Stage.Cs) {
    set(RSRC1[stage], first);
    set(RSRC1[stage] + 1, second);
    set(ShaderRegister.COMPUTE_TMPRING_SIZE, scratch);
  } else {
    set(RSRC1[stage], first % 2 ** REGISTER_COUNT_BITS);
    set(ShaderRegister.SPI_TMPRING_SIZE, scratch);
  }
  if (stage === Stage.Ps) {
    set(RSRC1[stage] + 1, extraLdsBlocks(program) << EXTRA_LDS_SHIFT);
    set(ShaderRegister.SPI_PS_INPUT_ENA, info.pixelInputEnables);
    set(ShaderRegister.SPI_PS_INPUT_ADDR, info.pixelInputAddresses);
  }
  set(SPILLED_SGPRS, info.spilledSgprs);
  set(SPILLED_VGPRS, info.spilledVgprs);
  return words;
}

export function mesaKernelHeader(program: Program): Uint32Array {
  const { info, target, resources, descriptor } = program;
  const header = defaultHeader(target);
  header.set(computeWords(program).subarray(Word.Rsrc1, Word.Properties + 1), Word.Rsrc1);
  header[Word.Properties] &= ~(1 << descriptorFields.uses_dynamic_stack.shift);
  setHeaderFields(header, {
    // Four bytes.
    private_element_size: 1,
    is_ptr64: 1,
    is_dynamic_callstack: +resources.hasDynamicStack,
    is_xnack_enabled: +mayBeOn(target.xnack),
    workitem_private_segment_byte_size: resources.stackSize,
    workgroup_group_segment_byte_size: info.ldsSize,
    kernarg_segment_byte_size: descriptor.kernarg_size,
    wavefront_sgpr_count: resources.totalSgprs(target),
    workitem_vgpr_count: resources.totalVgprs(target),
    kernarg_segment_alignment: Math.log2(Math.max(info.kernargAlign, 16)),
  });
  return header;
}
