/** Interpolation of a pixel's inputs. The arithmetic is real; each attribute's values at the vertices are seeded. */
import { Format, Role } from "../../isa/instruction-info.ts";
import { Unit } from "../../isa/registers.ts";
import { F16, f16Bits, f16FromBits, f32Bits, f32FromBits, Rounding, roundTo } from "../../support/floats.ts";
import { clampTo } from "../alu/meaning.ts";
import { Queue } from "../counters.ts";
import { type Execute, type Instruction, Modifier } from "../instruction.ts";
import { mix } from "../random.ts";
import type { Wave } from "../wave.ts";
import { seededWord } from "./memory.ts";

/** An attribute's value at the first vertex, and its differences to the other two, in the order of a quad's lanes. */
enum Parameter {
  P0,
  P10,
  P20,
}

type Read = (wave: Wave, lane: number) => number;

export function bindInterpolation(inst: Instruction, seed: number): Execute {
  const attribute = mix(mix(seed, inst.field(Role.Attribute)), inst.field(Role.Channel));
  // Both halves of the word are tame as 16-bit floats too.
  const word = (wave: Wave, parameter: Parameter): number =>
    (seededWord(seed, mix(mix(attribute, parameter), wave.scalars[Unit.M0]), "float") & ~0x4000) | 0x3000;
  if (inst.info.format === Format.LdsDir) return loadParameters(inst, word);
  if (inst.operation === "V_INTERP_MOV_F32")
    return eachLane(inst, (wave) => word(wave, (inst.field(Role.Src0) + 1) % 3));

  const modifiers = inst.modifiers();
  const isHalf = inst.operation.includes("F16");
  const isSecondStep = inst.operation.startsWith("V_INTERP_P2");
  const source = (role: Role, isNarrow: boolean, quadLane?: Parameter): Read => {
    const bits = modifiers[role - Role.Src0] ?? 0;
    const shift = bits & Modifier.OpSel || inst.field(Role.High) ? 16 : 0;
    return (wave, lane) => {
      const register = wave.vector(inst.unit(role))[quadLane === undefined ? lane : (lane & ~3) + quadLane];
      const value = isNarrow ? f16FromBits(register >> shift) : f32FromBits(register);
      return (bits & Modifier.Neg ? -1 : 1) * (bits & Modifier.Abs ? Math.abs(value) : value);
    };
  };
  const parameter =
    (which: Parameter): Read =>
    (wave) =>
      isHalf ? f16FromBits(word(wave, which) >> (16 * inst.field(Role.High))) : f32FromBits(word(wave, which));

  const slope = isSecondStep ? Parameter.P20 : Parameter.P10;
  const isInRegisters = inst.info.format === Format.Vinterp;
  const [a, b] = isInRegisters
    ? [source(Role.Src0, isHalf, slope), source(Role.Src1, false)]
    : [parameter(slope), source(Role.Src0, false)];
  let addend = parameter(Parameter.P0);
  if (isSecondStep) addend = source(inst.has(Role.Src2) ? Role.Src2 : Role.Vdst, false);
  else if (inst.has(Role.Src2)) addend = source(Role.Src2, isHalf, isInRegisters ? Parameter.P0 : undefined);

  if (isInRegisters) inst.exportWait = inst.field(Role.Wait);
  return eachLane(inst, (wave, lane) => {
    const sum = a(wave, lane) * b(wave, lane) + addend(wave, lane);
    const value = inst.field(Role.Clamp) ? clampTo(sum, 0, 1) : sum;
    if (!isHalf || !isSecondStep) return f32Bits(value);
    const bits = f16Bits(
      roundTo(F16, value, inst.operation.includes("RTZ") ? Rounding.TowardZero : Rounding.NearestEven),
    );
    const old = wave.vector(inst.unitAt(0))[lane];
    return modifiers[0] & Modifier.DstOpSel ? (old & 0xffff) | (bits << 16) : (old & ~0xffff) | bits;
  });
}

/** Every lane reads before any writes, since lanes read their neighbours. */
function eachLane(inst: Instruction, compute: Read): Execute {
  return (wave) => {
    const { list, count } = wave.active();
    const lanes = list.subarray(0, count);
    const words = Int32Array.from(lanes, (lane) => compute(wave, lane));
    for (const [i, lane] of lanes.entries()) wave.vector(inst.unitAt(0))[lane] = words[i];
  };
}

/** Writes whole quads, even if only one of their lanes is active. */
function loadParameters(inst: Instruction, word: (wave: Wave, parameter: Parameter) => number): Execute {
  inst.queue = Queue.ParameterLoad;
  return (wave) => {
    const { list, count } = wave.active();
    const quad = [word(wave, Parameter.P0), word(wave, Parameter.P10), word(wave, Parameter.P20), 0];
    for (const lane of list.subarray(0, count)) wave.vector(inst.unitAt(0)).set(quad, lane & ~3);
    wave.counters.issue(Queue.ParameterLoad, inst, inst.writes);
  };
}
