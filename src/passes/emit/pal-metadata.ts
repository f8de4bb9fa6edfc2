/** PAL's note. The front end starts it in the IR, and each function adds its registers and needs. */
import { CallingConvention } from "../../ir/attributes.ts";
import type { IrModule } from "../../ir/module.ts";
import { totalSgprs } from "../../object/descriptor.ts";
import { decodeMetadata, isMap, type MetadataValue, PAL_REGISTERS } from "../../object/metadata.ts";
import { RSRC1, ShaderRegister, STAGE_NAMES, Stage } from "../../object/pal-registers.ts";
import type { Streamer } from "../../object/streamer.ts";
import { alignUp } from "../../support/integers.ts";
import type { Program } from "./program.ts";
import { extraLdsBlocks, ldsBlocks, ldsUnit, resourceRegisters, stageOf } from "./shader-registers.ts";

type Table = Record<string, MetadataValue>;

/** The older note gives each stage's needs as if they were registers, from these numbers on. */
enum LegacyKey {
  Vgprs = 0x10000021,
  Sgprs = 0x10000028,
  ScratchSize = 0x10000044,
}

/** The register and the bit that put a stage in wave32. */
const WAVE32_BITS: ReadonlyMap<Stage, readonly [ShaderRegister, number]> = new Map([
  [Stage.Hs, [ShaderRegister.VGT_SHADER_STAGES_EN, 21]],
  [Stage.Gs, [ShaderRegister.VGT_SHADER_STAGES_EN, 22]],
  [Stage.Vs, [ShaderRegister.VGT_SHADER_STAGES_EN, 23]],
  [Stage.Ps, [ShaderRegister.SPI_PS_IN_CONTROL, 15]],
  [Stage.Cs, [ShaderRegister.COMPUTE_DISPATCH_INITIATOR, 15]],
]);

/** The bits of `SPI_PS_INPUT_ENA`, from the lowest. */
const PIXEL_INPUTS =
  "persp_sample persp_center persp_centroid persp_pull_model linear_sample linear_center linear_centroid " +
  "line_stipple_tex pos_x_float pos_y_float pos_z_float pos_w_float front_face ancillary sample_coverage pos_fixed_pt";

/** The map at `key`, which is made if there is none. */
function child(parent: Table, key: string): Table {
  if (!Object.hasOwn(parent, key) || !isMap(parent[key])) {
    Object.defineProperty(parent, key, { value: {}, enumerable: true, configurable: true });
  }
  return parent[key] as Table;
}

export class PalMetadata {
  private readonly root: Table = {};
  private readonly pipeline: Table;
  private readonly registers: Table;
  private readonly isLegacy: boolean;
  /** From version 3 on, settings are named fields, not register bits. */
  private readonly hasNamedFields: boolean;

  constructor(module: IrModule) {
    const packed = module.namedMetadata.get("amdgpu.pal.metadata.msgpack")?.[0]?.bytes(0);
    if (packed?.length) this.root = decodeMetadata(packed, true) as Table;
    const { "amdpal.pipelines": pipelines, "amdpal.version": version } = this.root;
    const [first, ...others] = Array.isArray(pipelines) ? pipelines : [];
    this.pipeline = isMap(first) ? (first as Table) : {};
    this.root["amdpal.pipelines"] = [this.pipeline, ...others];
    this.registers = child(this.pipeline, PAL_REGISTERS);
    this.hasNamedFields = Array.isArray(version) && version[0] >= 3;

    const pairs = packed ? undefined : module.namedMetadata.get("amdgpu.pal.metadata")?.[0];
    this.isLegacy = pairs !== undefined;
    for (let index = 0; pairs && index + 1 < pairs.operands.length; index += 2) {
      this.setBits(pairs.integer(index) ?? 0, pairs.integer(index + 1) ?? 0);
    }
  }

  add(program: Program, name: string): void {
    const { info, target, resources, descriptor } = program;
    const stage = stageOf(program);
    const needs = {
      ".sgpr_count": Math.max(totalSgprs(descriptor, target), 1),
      ".vgpr_count": descriptor.next_free_vgpr,
    };
    if (!info.isEntry) {
      if (info.callingConvention !== CallingConvention.Gfx && info.callingConvention < CallingConvention.Chain) return;
      Object.assign(child(child(this.pipeline, ".shader_functions"), name), needs, {
        ".backend_stack_size": info.frameSize,
        ".lds_size": info.ldsSize,
        ".stack_frame_size_in_bytes": info.frameSize,
      });
      // Whichever compute shader calls it must make room for it.
      if (!this.hasNamedFields) this.setResourceRegisters(program);
      return;
    }
    const scratchSize = alignUp(resources.stackSize, 16);
    if (this.isLegacy) {
      this.registers[LegacyKey.Vgprs + stage] = needs[".vgpr_count"];
      this.registers[LegacyKey.Sgprs + stage] = needs[".sgpr_count"];
      this.registers[LegacyKey.ScratchSize + stage] = scratchSize;
    }
    const fields = child(child(this.pipeline, ".hardware_stages"), `.${STAGE_NAMES[stage]}`);
    Object.assign(fields, needs, { ".entry_point": name, ".scratch_memory_size": scratchSize });
    if (target.hasAgprs) fields[".agpr_count"] = resources.agprs;
    if (this.hasNamedFields) this.setNamedFields(program, fields);
    else this.setStageRegisters(program);
  }

  emit(out: Streamer): void {
    if (this.isLegacy) out.palRegisters(Object.entries(this.registers).flat().map(Number));
    else out.palMetadata(this.root);
  }

  private setBits(register: number, bits: number): void {
    this.registers[register] = (Number(this.registers[register] ?? 0) | bits) >>> 0;
  }

  private setResourceRegisters(program: Program): void {
    for (const [index, bits] of resourceRegisters(program).entries())
      this.setBits(RSRC1[stageOf(program)] + index, bits);
  }

  private setStageRegisters(program: Program): void {
    const stage = stageOf(program);
    this.setResourceRegisters(program);
    if (stage === Stage.Ps) {
      this.setBits(ShaderRegister.SPI_PS_INPUT_ENA, program.info.pixelInputEnables);
      this.setBits(ShaderRegister.SPI_PS_INPUT_ADDR, program.info.pixelInputAddresses);
    }
    const wave32 = WAVE32_BITS.get(stage);
    if (wave32 && program.target.waveSize === 32) this.setBits(wave32[0], 1 << wave32[1]);
  }

  private setNamedFields(program: Program, fields: Table): void {
    const { info, target, resources, descriptor } = program;
    const stage = stageOf(program);
    Object.assign(fields, {
      ".debug_mode": false,
      ".ieee_mode": target.generation < 12 ? info.mode.ieee : undefined,
      ".lds_size": ldsBlocks(program) * ldsUnit(program),
      ".mem_ordered": descriptor.memory_ordered > 0,
      ".scratch_en": resources.stackSize > 0 || resources.hasDynamicStack,
      ".wgp_mode": descriptor.workgroup_processor_mode > 0,
    });
    if (stage === Stage.Cs) Object.assign(fields, { ".excp_en": 0, ".trap_present": false });
    if (stage !== Stage.Ps) return;
    const graphics = child(this.pipeline, ".graphics_registers");
    graphics[".ps_extra_lds_size"] = extraLdsBlocks(program) * (target.generation >= 11 ? 1024 : 512);
    for (const [bit, input] of PIXEL_INPUTS.split(" ").entries()) {
      child(graphics, ".spi_ps_input_ena")[`.${input}_ena`] = ((info.pixelInputEnables >> bit) & 1) === 1;
      child(graphics, ".spi_ps_input_addr")[`.${input}_ena`] = ((info.pixelInputAddresses >> bit) & 1) === 1;
    }
  }
}
