/** Checks the types of generic instructions. */
import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { dwordsOf, firstUnit, isPhysical, isVirtual, Unit } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import { type MachineFunction, Property } from "../function.ts";
import type { Inst } from "../operands.ts";
import { addressSpaceOf, bitsOf, elementBits, elementOf, isVector, laneCount, NO_TYPE, type Type } from "../types.ts";
import type { Faults } from "./faults.ts";

export function checkGeneric(fn: MachineFunction, inst: Inst, faults: Faults): void {
  if (fn.is(Property.Selected)) faults.at(inst, "Unexpected generic instruction in a Selected function");
  const { operands } = describe(fn.opcode(inst));
  const types: Type[] = [];
  const byTypeIndex: Type[] = [];
  const faultsBefore = faults.list.length;
  for (let index = 0; index < fn.operandCount(inst); index++) {
    const reg = fn.isReg(inst, index) ? fn.reg(inst, index) : undefined;
    const type = reg !== undefined && isVirtual(reg) ? fn.type(reg) : NO_TYPE;
    const typeIndex = operands[index]?.typeIndex ?? -1;
    if (type !== NO_TYPE) types.push(type);
    if (reg === undefined || typeIndex < 0) continue;
    byTypeIndex[typeIndex] ||= type;
    if (isPhysical(reg)) faults.at(inst, "Generic instruction cannot have physical register", index);
    else if (type === NO_TYPE) faults.at(inst, "Generic instruction is missing a virtual register type", index);
    else if (type !== byTypeIndex[typeIndex] && !(fn.traits(inst) & Trait.Variadic)) {
      faults.at(inst, "Type mismatch in generic instruction", index);
    }
  }
  const problem = faults.list.length === faultsBefore && shapeProblem(fn, inst, types);
  if (problem) faults.at(inst, problem);
}

const holdsPointers = (type: Type): boolean => addressSpaceOf(type) >= 0;
const allSame = (types: readonly Type[]): boolean => types.every((type) => type === types[0]);
const totalBits = (types: readonly Type[]): number => types.reduce((sum, type) => sum + bitsOf(type), 0);

/** `types` are those of the register operands, in order. */
function shapeProblem(fn: MachineFunction, inst: Inst, types: readonly Type[]): string | false {
  const [result, source] = types;
  const sources = types.slice(1);
  const opcode = fn.opcode(inst);
  const lanesDiffer =
    laneCount(result) !== laneCount(source) && "operand types must preserve number of vector elements";
  switch (opcode) {
    case Op.G_CONSTANT:
    case Op.G_FCONSTANT:
      return isVector(result) && "Instruction cannot use a vector result type";
    case Op.G_AMDGPU_CALL:
      for (let index = fn.defCount(inst) + 4; index < fn.operandCount(inst); index += 2) {
        const reg = fn.reg(inst, index);
        if (!isPhysical(reg) || dwordsOf(reg) < 1 || dwordsOf(reg) > 2 || firstUnit(reg) >= Unit.Count)
          return "G_AMDGPU_CALL needs a physical register after each argument";
      }
      return false;
    case Op.G_PHI:
      return !allSame(types) && "Generic Instruction G_PHI has operands with incompatible/missing types";
    case Op.G_LOAD:
    case Op.G_SEXTLOAD:
    case Op.G_ZEXTLOAD:
    case Op.G_STORE:
      return holdsPointers(source)
        ? accessProblem(fn, inst, result)
        : "Generic memory instruction must access a pointer";
    case Op.G_BITCAST:
      if (holdsPointers(result) !== holdsPointers(source) && !isVector(result) && !isVector(source)) {
        return "bitcast cannot convert between pointers and other types";
      }
      return bitsOf(result) !== bitsOf(source)
        ? "bitcast sizes must match"
        : result === source && "bitcast must change the type";
    case Op.G_INTTOPTR:
      return holdsPointers(result) ? lanesDiffer : "inttoptr result type must be a pointer";
    case Op.G_PTRTOINT:
      return holdsPointers(source) ? lanesDiffer : "ptrtoint source type must be a pointer";
    case Op.G_ADDRSPACE_CAST:
      return types.every(holdsPointers) ? lanesDiffer : "addrspacecast types must be pointers";
    case Op.G_PTR_ADD:
      if (!holdsPointers(result)) return "gep first operand must be a pointer";
      return holdsPointers(types[2]) && "gep offset operand must not be a pointer";
    case Op.G_SEXT:
    case Op.G_ZEXT:
    case Op.G_ANYEXT:
    case Op.G_FPEXT:
      return (
        lanesDiffer ||
        (elementBits(result) <= elementBits(source) && "Generic extend has destination type no larger than source")
      );
    case Op.G_TRUNC:
    case Op.G_FPTRUNC:
      return (
        lanesDiffer ||
        (elementBits(result) >= elementBits(source) && "Generic truncate has destination type no smaller than source")
      );
    case Op.G_ICMP:
    case Op.G_FCMP:
      return lanesDiffer && "Generic vector icmp/fcmp must preserve number of lanes";
    case Op.G_SELECT:
      return isVector(source) && lanesDiffer;
    case Op.G_MERGE_VALUES:
      if (types.some(isVector)) return "G_MERGE_VALUES cannot operate on vectors";
      if (!allSame(sources)) return "G_MERGE_VALUES source types do not match";
      return bitsOf(result) !== totalBits(sources) && "G_MERGE_VALUES result size is inconsistent";
    case Op.G_UNMERGE_VALUES:
      if (!allSame(types.slice(0, -1))) return "G_UNMERGE_VALUES destination types do not match";
      return (
        totalBits(types) !== 2 * bitsOf(types[types.length - 1]) &&
        "G_UNMERGE_VALUES source operand does not match the destinations"
      );
    case Op.G_BUILD_VECTOR:
      if (!isVector(result) || isVector(source)) return "G_BUILD_VECTOR must produce a vector from scalar operands";
      if (sources.some((type) => type !== elementOf(result)))
        return "G_BUILD_VECTOR result element type must match source type";
      return sources.length !== laneCount(result) && "G_BUILD_VECTOR must have an operand for each elemement";
    case Op.G_CONCAT_VECTORS:
      if (!types.every(isVector)) return "G_CONCAT_VECTOR requires vector source and destination operands";
      if (!allSame(sources)) return "G_CONCAT_VECTOR source operand types are not homogeneous";
      return bitsOf(result) !== totalBits(sources) && "G_CONCAT_VECTOR num dest and source elements should match";
    default:
      return false;
  }
}

function accessProblem(fn: MachineFunction, inst: Inst, value: Type): string | false {
  const access = fn.memory(inst);
  if (!access || access.next) return "Generic instruction accessing memory must have one mem operand";
  const opcode = fn.opcode(inst);
  if (opcode === Op.G_SEXTLOAD || opcode === Op.G_ZEXTLOAD) {
    return bitsOf(access.type) >= bitsOf(value) && "Generic extload must have a narrower memory type";
  }
  if (access.bytes <= (bitsOf(value) + 7) >> 3) return false;
  return opcode === Op.G_LOAD
    ? "load memory size cannot exceed result size"
    : "store memory size cannot exceed value size";
}
