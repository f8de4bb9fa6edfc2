/** Where the hardware puts an entry point's inputs, and reading them from there. */
import type { Value } from "../../ir/body.ts";
import { ConstantKind } from "../../ir/constants.ts";
import { AddressSpace } from "../../ir/types.ts";
import { RETURN_ADDRESS } from "../../isa/calling-convention.ts";
import { Op } from "../../isa/opcodes.ts";
import { dwordsOf, NO_REG, type Reg, sgpr, ttmp, vgpr } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Input, type Preloaded } from "../../mir/function-info.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { pointer, s32, scalar, type Type } from "../../mir/types.ts";
import { alignUp } from "../../support/integers.ts";
import type { Needs } from "../module/needs.ts";
import type { Translator } from "./translator.ts";

export const CONSTANT_POINTER: Type = pointer(AddressSpace.Constant, 64);

const WORKGROUP_IDS = [Input.WorkgroupIdX, Input.WorkgroupIdY, Input.WorkgroupIdZ];
const WORKITEM_ID_BITS = 10;

/** Gives `input` the next scalar registers. */
export function preload({ info }: MachineFunction, input: Input, dwords: number): void {
  info.inputs[input] = { reg: sgpr(info.preloadedSgprCount, dwords), mask: -1 };
  info.preloadedSgprCount += dwords;
}

/** Enables a kernel's inputs, in the order in which the hardware packs them. */
export function preloadKernelInputs(fn: MachineFunction, needs: Needs): void {
  const { info, target } = fn;
  const setsUpScratch = !target.hasArchitectedFlatScratch && (target.os === "amdhsa" || target.os === "mesa3d");
  const hasArguments = info.explicitKernargSize > 0 || needs.needs(Input.KernargPointer) || info.usesImplicitArguments;
  if (setsUpScratch) preload(fn, Input.PrivateSegmentBuffer, 4);
  if (needs.needs(Input.DispatchPointer)) preload(fn, Input.DispatchPointer, 2);
  if (needs.needs(Input.QueuePointer)) preload(fn, Input.QueuePointer, 2);
  if (hasArguments) preload(fn, Input.KernargPointer, 2);
  if (needs.needs(Input.DispatchId)) preload(fn, Input.DispatchId, 2);
  if (setsUpScratch && target.hasFlat && (needs.hasCalls || needs.exposesStack)) preload(fn, Input.FlatScratchInit, 2);

  const workgroupIds = WORKGROUP_IDS.filter((input) => input === Input.WorkgroupIdX || needs.needs(input));
  if (target.hasUserSgprInit16Bug && target.waveSize === 32) {
    info.preloadedSgprCount = Math.max(info.preloadedSgprCount, 16 - workgroupIds.length);
  }
  info.userSgprCount = info.preloadedSgprCount;
  if (target.hasArchitectedSgprs) useArchitectedWorkgroupIds(fn, workgroupIds);
  else for (const input of workgroupIds) preload(fn, input, 1);

  const dimensions = [Input.WorkitemIdY, Input.WorkitemIdZ].findLastIndex((input) => needs.needs(input)) + 2;
  info.preloadedVgprCount = target.hasPackedWorkitemIds ? 1 : dimensions;
  for (let dimension = 0; dimension < dimensions; dimension++) {
    const isPacked = target.hasPackedWorkitemIds && dimensions > 1;
    info.inputs[Input.WorkitemIdX + dimension] = isPacked
      ? { reg: vgpr(0), mask: workitemIdMask(dimension) }
      : { reg: vgpr(dimension), mask: -1 };
  }
}

/** Where a dimension's id is when all three share a register. */
export const workitemIdMask = (dimension: number): number =>
  ((1 << WORKITEM_ID_BITS) - 1) << (WORKITEM_ID_BITS * dimension);

export function useArchitectedWorkgroupIds({ info }: MachineFunction, inputs: readonly Input[] = WORKGROUP_IDS): void {
  const places = [
    { reg: ttmp(9), mask: -1 },
    { reg: ttmp(7), mask: inputs.includes(Input.WorkgroupIdZ) ? 0xffff : -1 },
    { reg: ttmp(7), mask: 0xffff << 16 },
  ];
  for (const input of inputs) info.inputs[input] = places[input - Input.WorkgroupIdX];
}

/** Copies a physical register that is live into the function. */
export function readLiveIn(b: GenericBuilder, reg: Reg, type: Type): Reg {
  const { liveIns } = b.fn.blocks[b.fn.entry];
  if (!liveIns.includes(reg)) liveIns.push(reg);
  return b.define(Op.COPY, type).use(reg).value();
}

/** The value of an input, read once at the top of the function. */
export function readInput(t: Translator, input: Input): Reg {
  if (t.inputs[input] === NO_REG) t.inputs[input] = buildInput(t, input);
  return t.inputs[input];
}

function buildInput(t: Translator, input: Input): Reg {
  const { info, target } = t.fn;
  if (input === Input.ImplicitArgumentPointer && info.isKernel) {
    const offset = alignUp(info.explicitKernargSize, target.os === "amdhsa" ? 8 : 4);
    const segment = readInput(t, Input.KernargPointer);
    return inPrologue(t, (b) => b.offsetPointer(segment, offset));
  }
  if (input === Input.KernargPointer && !info.isKernel) return inPrologue(t, (b) => b.constant(CONSTANT_POINTER, 0));
  const place = info.inputs[input];
  if (!place) t.fail(`'${info.name}' is not given the input ${Input[input]} in its calling convention`);
  const { reg, mask } = place;
  const isPointer = dwordsOf(reg) === 2 && input !== Input.DispatchId;
  const type = isPointer ? CONSTANT_POINTER : scalar(32 * dwordsOf(reg));
  const maximum = input >= Input.WorkitemIdX ? info.maxWorkitemId(input - Input.WorkitemIdX) : -1;
  return inPrologue(t, (b) => {
    if (maximum === 0) return b.constant(s32, 0);
    const whole = readLiveIn(b, reg, type);
    const shift = 31 - Math.clz32(mask & -mask);
    const shifted = b.lshr(whole, shift);
    const value = mask < 0 ? shifted : b.withConstant(Op.G_AND, shifted, mask >>> shift);
    if (maximum < 0) return value;
    return b
      .define(Op.G_ASSERT_ZEXT, s32)
      .use(value)
      .imm(32 - Math.clz32(maximum))
      .value();
  });
}

/** The work-item ids that the function has, in one register as a callee expects them. */
export function readPackedWorkitemIds(t: Translator): Reg {
  const { info, target } = t.fn;
  const first = info.inputs[Input.WorkitemIdX] as Preloaded;
  if (target.hasPackedWorkitemIds || !info.isEntry) return inPrologue(t, (b) => readLiveIn(b, first.reg, s32));
  let packed = readInput(t, Input.WorkitemIdX);
  for (const dimension of [1, 2]) {
    if (!info.inputs[Input.WorkitemIdX + dimension]) continue;
    packed = t.b.or(packed, t.b.shl(readInput(t, Input.WorkitemIdX + dimension), WORKITEM_ID_BITS * dimension));
  }
  return packed;
}

/** `llvm.returnaddress`. Only the function's own is known. */
export function readReturnAddress(t: Translator, call: Value): Reg {
  const depth = t.body.constant(t.body.operand(call, 0));
  const isOwn = !t.fn.info.isEntry && depth?.kind === ConstantKind.Integer && depth.low === 0;
  return isOwn ? inPrologue(t, (b) => readLiveIn(b, RETURN_ADDRESS, t.typeOf(call))) : t.b.constant(t.typeOf(call), 0);
}

export function inPrologue(t: Translator, build: (b: GenericBuilder) => Reg): Reg {
  const b = t.atPrologueEnd();
  const reg = build(b);
  t.prologueEnd = b.cursor ? t.fn.previous(b.cursor) : t.fn.last(t.fn.entry);
  return reg;
}
