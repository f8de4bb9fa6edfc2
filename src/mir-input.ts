/**
 * What the passes need of MIR that was read, beyond what the verifier asks.
 *
 * The verifier takes all that LLVM's takes, and many passes cope with more than they need. So the strict rules only
 * explain a failure: if a pass fails on a function that breaks one, the fault is the input's.
 */
import { findIntrinsic } from "./ir/intrinsics.ts";
import { Format, Immediates, type InstructionInfo, Role, Trait } from "./isa/instruction-info.ts";
import { Op } from "./isa/opcodes.ts";
import { dwordsOf, firstUnit, isPhysical, isVirtual, NO_REG, type Reg, Unit } from "./isa/registers.ts";
import { codeOf, describe } from "./isa/table.ts";
import { catalogOf } from "./mc/catalog.ts";
import { type MachineFunction, Property } from "./mir/function.ts";
import { type FunctionInfo, Input } from "./mir/function-info.ts";
import { type Inst, Kind, NO_BLOCK, RegFlag } from "./mir/operands.ts";
import { intrinsicName } from "./mir/queries.ts";
import { physicalName } from "./mir/text/names.ts";
import { elementBits } from "./mir/types.ts";
import { isEmittable } from "./passes/emit/code.ts";
import { imageIntrinsic } from "./passes/image-intrinsics.ts";
import { legalize } from "./passes/legalize/legalize.ts";
import { type Pass, pipeline } from "./pipeline.ts";
import { fail, NO_POSITION } from "./support/diagnostics.ts";

/** What the translator finds out, and MIR text has no field for. */
const UNWRITTEN_FIELDS = [
  "kernargOffsets",
  "userSgprCount",
  "preloadedSgprCount",
  "preloadedVgprCount",
  "usesImplicitArguments",
  "usesModes",
  "hasWaveLoops",
  "isStrict",
  "usesGds",
  "usesDynamicLds",
] as const;

const LEAST_OPERANDS: readonly (readonly [RegExp, number])[] = [
  [/^G_AMDGPU_T?BUFFER_/, 8],
  [/^G_AMDGPU_INTRIN_IMAGE_/, 6],
  [/^G_AMDGPU_(S_BUFFER_|LOAD_PAIR|STORE_PAIR|CALL)/, 3],
];

const NEVER_OPERANDS = [Unit.Mode, Unit.StackPointer, Unit.FramePointer];

/** Whether the pipeline has the pass `name` before `first`. The passes end at `undefined`. */
const isBehind = (name: string, first: Pass | undefined): boolean =>
  !first || pipeline.findIndex((pass) => pass.name === name) < pipeline.indexOf(first);

const instructionsOf = (fn: MachineFunction): Inst[] =>
  Array.from({ length: fn.instLimit - 1 }, (_, index) => (index + 1) as Inst);

/** Gets `fn` ready to be taken all the way to code. `translated` is the same function as its IR gives it, if it has a body. */
export function resume(fn: MachineFunction, first: Pass | undefined, translated: FunctionInfo | undefined): void {
  if (isBehind("masks", first) && !isBehind("mode-switches", first))
    fail(NO_POSITION, "MIR text does not say which lanes run, so start before 'masks' or after 'mode-switches'");
  checkStage(fn, first);
  const { info } = fn;
  if (translated) Object.assign(info, Object.fromEntries(UNWRITTEN_FIELDS.map((field) => [field, translated[field]])));
  if (translated?.inputs.every((input, index) => input?.reg === info.inputs[index]?.reg)) return;
  const userInputs = info.inputs.slice(0, Input.WorkgroupIdX).filter((input) => input !== undefined);
  info.userSgprCount = Math.max(0, ...userInputs.map(({ reg }) => firstUnit(reg) + dwordsOf(reg)));
  info.preloadedSgprCount = info.userSgprCount;
  info.preloadedVgprCount = 0;
}

/** The function must be in the form that `first` finds when it compiles IR. */
function checkStage(fn: MachineFunction, first: Pass | undefined): void {
  const { name } = fn.info;
  if (fn.entry === NO_BLOCK) fail(NO_POSITION, `'${name}' has no blocks`);
  if (fn.is(Property.SelectionFailed)) fail(NO_POSITION, `'${name}' is marked as one that could not be selected`);
  const start = fn.position(1 as Inst);
  if (!fn.is(Property.Ssa) && !isBehind("coalesce", first))
    fail(start, `'${name}' is not in SSA form, so the passes must start after 'coalesce'`);
  const needs = (inst: Inst, pass: string): void => {
    if (isBehind(pass, first))
      fail(fn.position(inst), `this instruction needs the pass '${pass}', but the passes start after it`);
  };
  for (const inst of instructionsOf(fn)) {
    if (fn.traits(inst) & Trait.Generic) {
      if (!fn.is(Property.Legalized)) needs(inst, "legalizer");
      needs(inst, fn.is(Property.BanksAssigned) ? "instruction-select" : "regbankselect");
    } else if (fn.isPhi(inst)) needs(inst, "coalesce");
    else if (isBehind("allocate", first)) {
      for (let index = 0; index < fn.operandCount(inst); index++)
        if (fn.isReg(inst, index) && isVirtual(fn.reg(inst, index))) needs(inst, "allocate");
    }
  }
}

/** Fails if `fn`, which is as it was read, gives the pass `failed` a reason to fail. Spoils `fn`. */
export function blameInput(fn: MachineFunction, first: Pass | undefined, failed: string): void {
  checkStage(fn, first);
  for (const inst of instructionsOf(fn)) {
    const info = describe(fn.opcode(inst));
    const reject = (complaint: string): never => fail(fn.position(inst), `${info.name} ${complaint}`);
    if (info.format !== Format.Pseudo && codeOf(info, fn.target) < 0) reject(`does not exist on ${fn.target.name}`);
    const problem = shapeProblem(fn, inst, info);
    if (problem) reject(problem);
    const isLate =
      info.traits & Trait.Branch ? isBehind("masks", first) : failed === "emit" && isBehind("allocate", first);
    if (isLate && !isEmittable(info)) reject("has no encoding, and the passes start after the one that expands it");
    for (let index = 0; index < fn.operandCount(inst); index++) {
      const problem = operandProblem(fn, inst, index, info, first);
      if (problem) reject(`cannot have ${problem} as operand ${index}`);
    }
  }
  if (!isBehind("legalizer", first) || isBehind("instruction-select", first)) return;
  const made = fn.instLimit as Inst;
  legalize(fn);
  if (fn.instLimit > made)
    fail(fn.position(made), "this instruction is not legal, but the passes start after 'legalizer'");
}

/** Of instructions whose rows say too little about their operands. */
function shapeProblem(fn: MachineFunction, inst: Inst, { name, opcode }: InstructionInfo): string | false {
  const [count, first] = [fn.operandCount(inst), fn.defCount(inst)];
  const [, least = 0] = LEAST_OPERANDS.find(([pattern]) => pattern.test(name)) ?? [];
  if (count < least) return `needs at least ${least} operands`;
  if (opcode === Op.G_ICMP || opcode === Op.G_FCMP)
    return elementBits(fn.type(fn.reg(inst, 0))) !== 1 && "needs a result of one bit";
  if (!/^G_(AMDGPU_INTRIN_|INTRINSIC($|_W_|_CONV))/.test(name)) return false;
  if (first === count || fn.kind(inst, first) !== Kind.Intrinsic) return "needs the name of an intrinsic";
  if (name.startsWith("G_INTRINSIC")) {
    const lists = findIntrinsic(intrinsicName(fn, inst))?.signature.match(/\([^()]*\)(?=\s*(\||$))/g) ?? [];
    const counts = lists.map((list) => list.match(/[^\s()]+/g)?.length ?? 0);
    return counts.every((wanted) => count - first - 1 < wanted) && "has too few operands for its intrinsic";
  }
  return name.includes("_IMAGE_") && !imageIntrinsic(intrinsicName(fn, inst)) && "needs an image intrinsic";
}

function operandProblem(
  fn: MachineFunction,
  inst: Inst,
  index: number,
  info: InstructionInfo,
  first: Pass | undefined,
): string | false {
  const kind = fn.kind(inst, index);
  const hasCode = (reg: Reg): boolean => isPhysical(reg) && catalogOf(fn.target).registers.codeOf(reg) >= 0;
  // A call names the register of each argument and result by a number.
  if (info.opcode === Op.G_AMDGPU_CALL && kind === Kind.Immediate && index > fn.defCount(inst) + 2)
    return !hasCode(fn.imm(inst, index) as Reg) && "a number that is no register's";
  const reg = kind === Kind.Register ? fn.reg(inst, index) : NO_REG;
  const isExplicit = isPhysical(reg) && !(fn.regFlags(inst, index) & RegFlag.Implicit);
  if (isExplicit && NEVER_OPERANDS.includes(firstUnit(reg))) return `$${physicalName(reg)}`;
  const operand = info.operands[index];
  if (!operand || info.traits & Trait.Generic) return false;
  if (kind === Kind.Register) {
    if (reg === NO_REG) return "$noreg";
    const mayBeReplaced =
      firstUnit(reg) === Unit.ScratchDescriptor && !isBehind("allocate", first) && !fn.isDef(inst, index);
    return isPhysical(reg) && !hasCode(reg) && !mayBeReplaced && `$${physicalName(reg)}`;
  }
  if (operand.role === Role.Target) return kind !== Kind.Block && "anything but a block";
  const isAddress =
    kind === Kind.Global || kind === Kind.Symbol || (kind === Kind.FrameIndex && !isBehind("frame-indices", first));
  const fits = kind === Kind.Immediate || (isAddress && operand.immediates !== Immediates.Field);
  return !fits && info.format !== Format.Pseudo && "this kind of value";
}
