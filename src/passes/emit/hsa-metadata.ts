/** What an HSA runtime is told of each kernel: its arguments, those that the runtime itself fills, and its needs. */
import { Attribute } from "../../ir/attributes.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import type { IrModule } from "../../ir/module.ts";
import { AddressSpace, type IrType, TypeKind } from "../../ir/types.ts";
import type { Target } from "../../isa/target.ts";
import { type FunctionInfo, Input } from "../../mir/function-info.ts";
import type { ArgumentMetadata, HsaMetadata, KernelMetadata } from "../../object/metadata.ts";
import { targetId } from "../../object/target-id.ts";
import { alignUp } from "../../support/integers.ts";
import type { Program } from "./program.ts";

const ADDRESS_SPACES = ["generic", "global", "region", "local", "constant", "private"];
const ACCESSES = ["read_only", "write_only", "read_write"];
const SCALAR_NAMES: Readonly<Record<number, string>> = { 8: "char", 16: "short", 32: "int", 64: "long" };

function hiddenSize(info: FunctionInfo, target: Target, version: number): number {
  if (!info.usesImplicitArguments) return 0;
  if (target.os === "mesa3d") return 16;
  return info.integerAttribute("amdgpu-implicitarg-num-bytes", version >= 5 ? 256 : 56);
}

const hiddenStart = (info: FunctionInfo, target: Target): number =>
  alignUp(info.explicitKernargSize, target.os === "amdhsa" ? 8 : 4);

export function kernargSize(info: FunctionInfo, target: Target, version: number): number {
  const hidden = hiddenSize(info, target, version);
  return alignUp(hidden > 0 ? hiddenStart(info, target) + hidden : info.explicitKernargSize, 4);
}

function hiddenArguments({ info, target }: Program, module: IrModule, version: number): ArgumentMetadata[] {
  const list: ArgumentMetadata[] = [];
  const total = hiddenSize(info, target, version);
  if (total === 0) return list;
  const start = hiddenStart(info, target);
  const add = (name: string, offset: number, size: number, isWanted = true): void => {
    // Version 4 lists every slot.
    if (offset + size > total || !(isWanted || version < 5)) return;
    list.push({ ".offset": start + offset, ".size": size, ".value_kind": `hidden_${isWanted ? name : "none"}` });
  };
  const triple = (name: string, offset: number, size: number): void => {
    for (let axis = 0; axis < 3; axis++) add(`${name}_${"xyz"[axis]}`, offset + axis * size, size);
  };
  const unless = (attribute: string): boolean => info.attribute(`amdgpu-no-${attribute}`) === undefined;
  const prints = module.namedMetadata.has("llvm.printf.fmts");
  if (version < 5) {
    triple("global_offset", 0, 8);
    add(prints ? "printf_buffer" : "hostcall_buffer", 24, 8, prints || unless("hostcall-ptr"));
    add("default_queue", 32, 8, unless("default-queue"));
    add("completion_action", 40, 8, unless("completion-action"));
    add("multigrid_sync_arg", 48, 8, unless("multigrid-sync-arg"));
    return list;
  }
  triple("block_count", 0, 4);
  triple("group_size", 12, 2);
  triple("remainder", 18, 2);
  triple("global_offset", 40, 8);
  add("grid_dims", 64, 2);
  add("printf_buffer", 72, 8, prints);
  add("hostcall_buffer", 80, 8, unless("hostcall-ptr"));
  add("multigrid_sync_arg", 88, 8, unless("multigrid-sync-arg"));
  add("heap_v1", 96, 8, unless("heap-ptr"));
  add("default_queue", 104, 8, unless("default-queue"));
  add("completion_action", 112, 8, unless("completion-action"));
  add("dynamic_lds_size", 120, 4, info.usesDynamicLds || info.ir.signature.parameterTypes.some(isLdsPointer));
  add("private_base", 192, 4, !target.hasApertureRegisters);
  add("shared_base", 196, 4, !target.hasApertureRegisters);
  add("queue_ptr", 200, 8, unless("queue-ptr") || info.inputs[Input.QueuePointer] !== undefined);
  return list;
}

const isLdsPointer = (type: IrType): boolean =>
  type.kind === TypeKind.Pointer && type.addressSpace === AddressSpace.Local;

function valueKind(type: IrType, baseType: string, qualifiers: string): string {
  if (qualifiers.includes("pipe")) return "pipe";
  if (/^image[123]d\w*_t$/.test(baseType)) return "image";
  if (baseType === "sampler_t" || baseType === "queue_t") return baseType.slice(0, -2);
  if (type.kind !== TypeKind.Pointer) return "by_value";
  return isLdsPointer(type) ? "dynamic_shared_pointer" : "global_buffer";
}

function explicitArgument({ ir, kernargOffsets }: FunctionInfo, index: number): ArgumentMetadata {
  const noted = (kind: string): string | undefined => ir.metadata.get(kind)?.string(index) || undefined;
  const attributes = ir.signature.parameterAttributes(index);
  const type = attributes.byRef ?? ir.signature.parameterTypes[index];
  const qualifiers = noted("kernel_arg_type_qual") ?? "";
  const kind = valueKind(type, noted("kernel_arg_base_type") ?? "", qualifiers);
  const access = noted("kernel_arg_access_qual");
  const reads = !attributes.has(Attribute.WriteOnly);
  const writes = !attributes.has(Attribute.ReadOnly | Attribute.ReadNone);
  const isOneWay = attributes.has(Attribute.NoAlias) && !(reads && writes);
  return {
    ".access": ACCESSES.find((name) => name === access),
    ".actual_access": isOneWay ? ACCESSES[+writes] : undefined,
    ".address_space": kind === "global_buffer" || isLdsPointer(type) ? ADDRESS_SPACES[type.addressSpace] : undefined,
    ".is_const": qualifiers.includes("const") || undefined,
    ".is_pipe": qualifiers.includes("pipe") || undefined,
    ".is_restrict": qualifiers.includes("restrict") || undefined,
    ".is_volatile": qualifiers.includes("volatile") || undefined,
    ".name": noted("kernel_arg_name") ?? ir.body?.name(ir.body.argument(index)),
    ".offset": kernargOffsets[index] ?? 0,
    ".pointee_align": isLdsPointer(type) ? attributes.align || 1 : undefined,
    ".size": type.allocSize,
    ".type_name": noted("kernel_arg_type"),
    ".value_kind": kind,
  };
}

const integers = (node: MetadataNode | undefined): number[] | undefined =>
  node?.operands.map((_, index) => node.integer(index) ?? 0);

/** OpenCL's name of the type in `vec_type_hint`. */
function typeHint(node: MetadataNode | undefined): string | undefined {
  const type = node?.constant(0)?.type;
  if (!type) return undefined;
  const { kind, bits, isFloat } = type.scalar;
  const integer = (node?.integer(1) ? "" : "u") + (SCALAR_NAMES[bits] ?? `i${bits}`);
  const scalar = kind === TypeKind.Integer ? integer : isFloat ? ["half", "float", "double"][bits >> 5] : undefined;
  return (scalar ?? "unknown") + (type.kind === TypeKind.Vector ? type.count : "");
}

export function kernelMetadata(program: Program, name: string, module: IrModule, version: number): KernelMetadata {
  const { info, target, resources, descriptor } = program;
  const { metadata, signature } = info.ir;
  const args = signature.parameterTypes.map((_, index) => explicitArgument(info, index));
  args.push(...hiddenArguments(program, module, version));
  const language = integers(module.namedMetadata.get("opencl.ocl.version")?.[0]);
  const maxWorkgroups = info.attribute("amdgpu-max-num-workgroups")?.split(",").map(Number) ?? [];
  const has = (attribute: string): boolean => info.attribute(attribute) !== undefined;
  return {
    ".agpr_count": target.hasAgprs ? resources.agprs : undefined,
    ".args": args,
    ".device_enqueue_symbol": info.attribute("runtime-handle"),
    ".group_segment_fixed_size": descriptor.group_segment_fixed_size,
    ".kernarg_segment_align": Math.max(info.kernargAlign, 4),
    ".kernarg_segment_size": descriptor.kernarg_size,
    ".kind": has("device-init") ? "init" : has("device-fini") ? "fini" : undefined,
    ".language": language && "OpenCL C",
    ".language_version": language,
    ".max_flat_workgroup_size": info.workgroupSize[1],
    ".max_num_workgroups_x": maxWorkgroups[0] || undefined,
    ".max_num_workgroups_y": maxWorkgroups[1] || undefined,
    ".max_num_workgroups_z": maxWorkgroups[2] || undefined,
    ".name": name,
    ".private_segment_fixed_size": descriptor.private_segment_fixed_size,
    ".reqd_workgroup_size": integers(metadata.get("reqd_work_group_size")),
    ".sgpr_count": resources.totalSgprs(target),
    ".sgpr_spill_count": info.spilledSgprs,
    ".symbol": `${name}.kd`,
    ".uniform_work_group_size": version >= 5 && info.flagAttribute("uniform-work-group-size", false) ? 1 : undefined,
    ".uses_dynamic_stack": version >= 5 ? resources.hasDynamicStack : undefined,
    ".vec_type_hint": typeHint(metadata.get("vec_type_hint")),
    ".vgpr_count": resources.totalVgprs(target),
    ".vgpr_spill_count": info.spilledVgprs,
    ".wavefront_size": target.waveSize,
    ".workgroup_processor_mode": version >= 5 && target.supportsWave32 ? +!target.cuMode : undefined,
    ".workgroup_size_hint": integers(metadata.get("work_group_size_hint")),
  };
}

export function moduleMetadata(
  kernels: KernelMetadata[],
  module: IrModule,
  target: Target,
  version: number,
): HsaMetadata {
  return {
    "amdhsa.kernels": kernels,
    "amdhsa.printf": module.namedMetadata.get("llvm.printf.fmts")?.flatMap((node) => node.string(0) ?? []),
    "amdhsa.target": targetId(target),
    "amdhsa.version": [1, version >= 5 ? 2 : 1],
  };
}
