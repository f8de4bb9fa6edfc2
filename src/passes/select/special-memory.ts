/** Memory intrinsics that are no plain load, store or atomic: counters and semaphores in GDS, and loads that reroute. */

import { CallingConvention } from "../../ir/attributes.ts";
import { AddressSpace } from "../../ir/types.ts";
import { Role } from "../../isa/instruction-info.ts";
import { CachePolicy } from "../../isa/memory/cache-policy.ts";
import { opcode } from "../../isa/opcodes.ts";
import { classDwords } from "../../isa/register-classes.ts";
import { M0, NO_REG } from "../../isa/registers.ts";
import { opcodeFor } from "../../isa/relations.ts";
import { describe } from "../../isa/table.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { Bank, NO_INST, RegFlag } from "../../mir/operands.ts";
import { splitConstantOffset } from "../../mir/queries.ts";
import { addressSpaceOf, dwordCount } from "../../mir/types.ts";
import { splitPointer } from "../pointers.ts";
import { chooseMode } from "./addressing.ts";
import { selector, uniform } from "./intrinsic-call.ts";
import { emitVectorAtomic } from "./memory.ts";
import type { Selector, Selectors } from "./selection.ts";

const MAX_OFFSET = 0xffff;

/** Adds or subtracts the number of active lanes. M0 holds the address. */
const counter = (operation: string): Selector =>
  selector((s, call) => {
    const { fn } = s;
    const address = call.reg(0);
    const isGds = addressSpaceOf(fn.type(address)) === AddressSpace.Region;
    if (isGds && !fn.target.hasGds) return false;
    const [base, offset] = splitPointer(fn, address);
    const folds = offset >= 0 && offset <= MAX_OFFSET && (fn.target.hasUsableDsOffset || s.known.isNonNegative(base));
    s.copy(M0, uniform(s, folds ? base : address));
    s.with(Role.Offset, folds ? offset : 0).with(Role.Gds, Number(isGds));
    return call.emit(operation);
  });

/** How an ordered count names the stage that asks. Others are 0. */
const ORDERED_STAGES = [undefined, CallingConvention.Pixel, CallingConvention.Vertex, CallingConvention.Geometry];
const UNORDERED_STAGES = [CallingConvention.Hull, CallingConvention.Local, CallingConvention.Export];

/** The offset field is a word of controls. */
const orderedCount = (isSwap: boolean): Selector =>
  selector((s, call) => {
    const { target, info } = s.fn;
    const [index, releases, isDone] = [call.immediate(5), call.flag(6), call.flag(7)];
    const dwords = target.hasWideOrderedCount ? index >> 24 : 1;
    if (dwords < 1 || dwords > 4) s.fail("an ordered count moves from 1 to 4 dwords");
    if (index & ~(target.hasWideOrderedCount ? 0x700003f : 0x3f)) s.fail("the index of an ordered count is invalid");
    if (isDone && !releases) s.fail("an ordered count that ends the wave must release it too");
    if (UNORDERED_STAGES.includes(info.callingConvention)) s.fail("this shader stage has no ordered count");
    const stage = target.hasLegacyGeometry ? Math.max(0, ORDERED_STAGES.indexOf(info.callingConvention)) : 0;
    const controls = releases | (isDone << 1) | (stage << 2) | (Number(isSwap) << 4) | ((dwords - 1) << 6);
    s.copy(M0, call.scalar(0));
    s.with(Role.Vaddr, call.reg(1)).with(Role.Offset, ((index & 0x3f) << 2) | (controls << 8));
    return call.emit("DS_ORDERED_COUNT");
  });

/** Global wave sync. The resource is the sum of the offset field and M0's upper half. */
const waveSync = (operation: string, hasData: boolean): Selector =>
  selector((s, call) => {
    const { fn } = s;
    const op = opcodeFor(operation, fn.target);
    if (op === undefined) return false;
    const resource = call.reg(Number(hasData));
    let [base, offset] = splitConstantOffset(fn, resource);
    if (offset < 0 || offset > MAX_OFFSET) [base, offset] = [resource, 0];
    if (base === NO_REG) s.begin(opcode("S_MOV_B32")).def(M0).imm(0).end();
    else s.begin(opcode("S_LSHL_B32")).def(M0).use(uniform(s, base)).imm(16).end();
    // The data register must be even where pairs are.
    const pair = hasData && fn.target.needsAlignedVgprs ? s.tuple(s.temporary(Bank.Vgpr, 2), [call.reg(0)]) : NO_REG;
    const data = pair ? s.temporary(Bank.Vgpr) : call.reg(0);
    const inst = s.with(Role.Vdata, data).with(Role.Offset, offset).emit(op, fn.memory(call.inst));
    if (pair) {
      fn.replaceWithReg(inst, 0, pair, s.partIndex(pair, 0, 1));
      fn.addReg(inst, pair, RegFlag.Implicit);
    }
    return true;
  });

/** The result is a pair even where the register has 32 bits. */
const geometryRegister = (operation: string): Selector =>
  selector((s, call) => {
    const pair = s.temporary(Bank.Vgpr, 2);
    s.with(Role.Vdata, call.reg(0)).with(Role.Offset, call.immediate(1) & MAX_OFFSET);
    if (!call.emit(operation, pair)) return false;
    return s.copy(call.result, pair, s.partIndex(pair, 0, dwordCount(s.fn.type(call.result)))) !== NO_INST;
  });

const rayStack = selector((s, call) => {
  s.with(Role.Vaddr, s.fn.reg(call.inst, 1)).with(Role.Old, call.reg(0));
  s.with(Role.Vdata, call.reg(1)).with(Role.Data1, call.reg(2));
  s.with(Role.Offset, call.immediate(3) & MAX_OFFSET);
  return call.emit("DS_BVH_STACK_RTN_B32");
});

const transposingLoad = (bits: number): Selector =>
  selector((s, call) => {
    const { target } = s.fn;
    const { suffix } = chooseMode(s, call.reg(0), AddressSpace.Global);
    const op = opcodeFor(`GLOBAL_LOAD_TR_B${bits}_w${target.waveSize}${suffix}`, target);
    const dwords = op === undefined ? 0 : classDwords(describe(op).operands[0].regClass);
    return dwords === dwordCount(s.fn.type(call.result)) && call.emit(op);
  });

/** The offset field moves both addresses, so no constant of the global one can join it. */
const loadIntoLds = selector((s, call) => {
  const size =
    ["", "UBYTE", "USHORT", "", "DWORD"][call.immediate(2)] || s.fail("a load into LDS moves 1, 2 or 4 bytes");
  const offset = call.immediate(3);
  if (offset >> (s.fn.target.flatOffsetBits - 1) !== offset >> 31) s.fail("the offset does not fit the instruction");
  s.copy(M0, call.scalar(1));
  const isScalar = s.isScalar(call.reg(0));
  s.with(Role.Vaddr, isScalar ? s.constant(Bank.Vgpr, 0) : call.reg(0)).with(Role.Saddr, call.reg(0));
  s.with(Role.Offset, offset).with(
    Role.CachePolicy,
    call.immediate(4) & ~(CachePolicy.Volatile | CachePolicy.Swizzled),
  );
  return call.emit(`GLOBAL_LOAD_LDS_${size}${isScalar ? "_SADDR" : ""}`);
});

export const specialMemorySelectors: Selectors = {
  "llvm.amdgcn.ds.append": counter("DS_APPEND"),
  "llvm.amdgcn.ds.consume": counter("DS_CONSUME"),
  "llvm.amdgcn.ds.ordered.add": orderedCount(false),
  "llvm.amdgcn.ds.ordered.swap": orderedCount(true),
  "llvm.amdgcn.ds.gws.init": waveSync("DS_GWS_INIT", true),
  "llvm.amdgcn.ds.gws.barrier": waveSync("DS_GWS_BARRIER", true),
  "llvm.amdgcn.ds.gws.sema.br": waveSync("DS_GWS_SEMA_BR", true),
  "llvm.amdgcn.ds.gws.sema.p": waveSync("DS_GWS_SEMA_P", false),
  "llvm.amdgcn.ds.gws.sema.v": waveSync("DS_GWS_SEMA_V", false),
  "llvm.amdgcn.ds.gws.sema.release.all": waveSync("DS_GWS_SEMA_RELEASE_ALL", false),
  "llvm.amdgcn.ds.add.gs.reg.rtn": geometryRegister("DS_ADD_GS_REG_RTN"),
  "llvm.amdgcn.ds.sub.gs.reg.rtn": geometryRegister("DS_SUB_GS_REG_RTN"),
  "llvm.amdgcn.ds.bvh.stack.rtn": rayStack,
  "llvm.amdgcn.global.load.tr.b64": transposingLoad(64),
  "llvm.amdgcn.global.load.tr.b128": transposingLoad(128),
  "llvm.amdgcn.global.load.lds": loadIntoLds,
  "llvm.amdgcn.global.atomic.ordered.add.b64": selector((s, call) => {
    const access = s.fn.memory(call.inst) as MemoryAccess;
    emitVectorAtomic(s, "ATOMIC_ORDERED_ADD_B64", call.result, call.reg(0), call.reg(1), access);
    return true;
  }),
};
