/**
 * Shaders' arguments and results. `inreg` arguments arrive in consecutive SGPRs and the others in consecutive VGPRs.
 * Floats of up to 32 bits leave in VGPRs and other results in SGPRs, for a part that the driver appends.
 */

import { Attribute, CallingConvention } from "../../ir/attributes.ts";
import type { Body, Value } from "../../ir/body.ts";
import { opcode } from "../../isa/opcodes.ts";
import { type Reg, sgpr, vgpr, WHOLE } from "../../isa/registers.ts";
import { Input } from "../../mir/function-info.ts";
import { RegFlag } from "../../mir/operands.ts";
import { s32 } from "../../mir/types.ts";
import { byteTable } from "../../support/tables.ts";
import { preload, readLiveIn, useArchitectedWorkgroupIds } from "./inputs.ts";
import { fromParts, partTypes, toParts } from "./register-parts.ts";
import type { Translator } from "./translator.ts";
import { leavesOf } from "./types.ts";

const SI_RETURN_TO_EPILOG = opcode("SI_RETURN_TO_EPILOG");
const READ_FIRST_LANE = opcode("V_READFIRSTLANE_B32");

const MAX_ARGUMENT_SGPRS = 44;
const MAX_ARGUMENT_VGPRS = 136;

/** Bits of `SPI_PS_INPUT_ADDR`, which has one for each of a pixel shader's first vector arguments. */
enum PixelInput {
  Count = 16,
  PerspectiveSample = 1,
  AnyPerspective = 0xf,
  AnyInterpolation = 0x7f,
  PositionW = 1 << 11,
}

export function translateShaderArguments(t: Translator): void {
  const { fn, b, body } = t;
  const { info, target } = fn;
  if (target.os === "mesa3d") preload(fn, Input.ImplicitBufferPointer, 2);
  // The driver knows which arguments are user data, and adds their number itself.
  info.userSgprCount = info.preloadedSgprCount;
  if (target.hasArchitectedSgprs && info.callingConvention === CallingConvention.Compute)
    useArchitectedWorkgroupIds(fn);
  const skipped = info.callingConvention === CallingConvention.Pixel ? choosePixelInputs(t) : [];

  for (let argument = 0 as Value; argument < body.argumentCount; argument++) {
    if (skipped.includes(argument)) continue;
    const isScalar = info.ir.signature.parameterAttributes(argument).has(Attribute.InReg);
    const leaves = leavesOf(body.type(argument), b.position).map(({ type }) => {
      const parts = partTypes(t, type).map((partType) => {
        const reg = isScalar ? sgpr(info.preloadedSgprCount++) : vgpr(info.preloadedVgprCount++);
        return readLiveIn(b, reg, partType);
      });
      return fromParts(t, parts, type);
    });
    t.setLeaves(argument, leaves);
  }
  checkRoom(t, info.preloadedSgprCount, info.preloadedVgprCount, "arguments");
}

function checkRoom(t: Translator, sgprs: number, vgprs: number, what: string): void {
  for (const [needed, most, file] of [
    [sgprs, MAX_ARGUMENT_SGPRS, "SGPRs"],
    [vgprs, MAX_ARGUMENT_VGPRS, "VGPRs"],
  ] as const) {
    if (needed > most) t.fail(`a shader's ${what} need ${needed} ${file}, ${needed - most} more than they may take`);
  }
}

/** The hardware loads only the inputs that are asked for. Returns the arguments that get no register. */
function choosePixelInputs(t: Translator): Value[] {
  const { info, target } = t.fn;
  const used = usedArguments(t.body);
  const skipped: Value[] = [];
  info.pixelInputAddresses = info.integerAttribute("InitialPSInputAddr", 0);
  for (let argument = 0 as Value, input = 0; argument < used.length && input < PixelInput.Count; argument++) {
    if (info.ir.signature.parameterAttributes(argument).has(Attribute.InReg)) continue;
    const bit = 1 << input++;
    if (used[argument]) info.pixelInputEnables |= bit;
    else if (!(info.pixelInputAddresses & bit)) skipped.push(argument);
  }
  info.pixelInputAddresses |= info.pixelInputEnables;
  if (wouldHang(info.pixelInputAddresses)) {
    info.pixelInputAddresses |= PixelInput.PerspectiveSample;
    info.pixelInputEnables |= PixelInput.PerspectiveSample;
    info.preloadedVgprCount = 2;
  }
  // PAL uses these settings as they are, where Mesa completes them.
  if (target.os === "amdpal" && wouldHang(info.pixelInputEnables)) {
    info.pixelInputEnables |= info.pixelInputAddresses & -info.pixelInputAddresses;
  }
  return skipped;
}

/** The hardware needs some interpolation mode, and a perspective one for the W position. */
function wouldHang(inputs: number): boolean {
  return !(inputs & (inputs & PixelInput.PositionW ? PixelInput.AnyPerspective : PixelInput.AnyInterpolation));
}

function usedArguments(body: Body): Uint8Array {
  const used = byteTable(body.argumentCount);
  for (let inst = body.argumentCount as Value; inst < body.firstConstant; inst++) {
    for (let index = body.operandCount(inst) - 1; index >= 0; index--) {
      const operand = body.operand(inst, index);
      if (operand < used.length) used[operand] = 1;
    }
  }
  return used;
}

export function translateShaderReturn(t: Translator, result: Value): void {
  const { fn, b } = t;
  const values = t.leaves(result);
  const returned: Reg[] = [];
  let sgprs = 0;
  let vgprs = 0;
  leavesOf(t.body.type(result), b.position).forEach(({ type }, leaf) => {
    for (const part of toParts(t, values[leaf], type, fn.info.ir.signature.resultAttributes)) {
      const isVector = type.scalar.isFloat && type.scalar.bits <= 32;
      const reg = isVector ? vgpr(vgprs++) : sgpr(sgprs++);
      returned.push(reg);
      // LLVM does not trust a scalar result to be uniform.
      const isRead = fn.options.globalIsel && !isVector;
      b.copy(reg, isRead ? b.begin(READ_FIRST_LANE).def(fn.newReg(s32)).use(part).value() : part);
    }
  });
  checkRoom(t, sgprs, vgprs, "results");
  b.begin(SI_RETURN_TO_EPILOG);
  for (const reg of returned) b.use(reg, WHOLE, RegFlag.Implicit);
  b.end();
}
