/** The registers that have a role in calls, in LLVM's conventions. */
import { type Reg, sgpr, Unit } from "./registers.ts";
import type { Target } from "./target.ts";
import { UnitSet } from "./unit-set.ts";

export const CALL_SCRATCH_DESCRIPTOR: Reg = sgpr(0, 4);
export const RETURN_ADDRESS: Reg = sgpr(30, 2);
export const STACK_POINTER: Reg = sgpr(32);
export const FRAME_POINTER: Reg = sgpr(33);
export const STACK_ALIGNMENT = 16;
/** A callable function can use this many without saving any. */
export const CALLER_SAVED_VGPRS = 144;

/** MIR's name for the registers that a callee preserves. `isGraphics` is for `amdgpu_gfx`. */
export function registerMaskName(target: Target, isGraphics: boolean): string {
  return `csr_amdgpu${isGraphics ? "_si_gfx" : ""}${target.hasUnifiedRegisterFile ? "_gfx90ainsts" : ""}`;
}

export function preservedUnits(maskName: string): UnitSet {
  const units = new UnitSet();
  if (maskName.includes("_si_gfx")) {
    units.addRange(4, 30);
    units.addRange(64, Unit.VccLo);
  } else {
    units.addRange(30, Unit.VccLo);
  }
  // Stripes of eight, so that a function with any register limit has some of each kind.
  for (let first = 40; first < 256; first += 16) units.addRange(Unit.Vgpr0 + first, Unit.Vgpr0 + first + 8);
  if (maskName.endsWith("_gfx90ainsts")) units.addRange(Unit.Agpr0 + 32, Unit.Count);
  return units;
}

/** A buffer's stack pointer counts the bytes of the whole wave. One for scratch instructions counts a lane's. */
export const stackScale = (target: Target): number => (target.hasArchitectedFlatScratch ? 1 : target.waveSize);
