/** What a processor asks of an instruction's operands. The assembler, the verifier and operand folding all ask here. */
import { is64Bit, isFloat, isInlineConstant, literalWord } from "./constants.ts";
import {
  Format,
  Immediates,
  type InstructionInfo,
  type OperandInfo,
  Role,
  SourceModifier,
  Trait,
} from "./instruction-info.ts";
import type { DualRow } from "./instructions/vector-dual.ts";
import type { OperandView, Report } from "./operand-view.ts";
import { DppControl, SdwaSelect } from "./packed-fields.ts";
import { classContains, classDwords, classFiles, type RegClass, scalarClass, withoutExec } from "./register-classes.ts";
import {
  dwordsOf,
  EXEC,
  File,
  fileOf,
  firstUnit,
  hasAnyWidth,
  isPhysical,
  M0,
  NO_REG,
  overlaps,
  physical,
  type Reg,
  Unit,
  VCC,
} from "./registers.ts";
import { formatOf } from "./table.ts";
import type { Target } from "./target.ts";

/** The registers that an operand takes in the target's wave size. */
export function operandClass({ regClass, isLaneMask }: OperandInfo, target: Target): RegClass {
  if (!isLaneMask || target.waveSize === 64) return regClass;
  return classContains(regClass, EXEC) ? scalarClass(1) : withoutExec(scalarClass(1));
}

/** Reports the faults that remain when each operand is in its class. */
export function checkOperands(view: OperandView, info: InstructionInfo, target: Target, report: Report): void {
  if (info.format !== Format.Pseudo) {
    if (info.traits & Trait.Valu) checkVectorAlu(view, info, target, report);
    else if (info.traits & Trait.Salu) checkScalarAlu(view, info, target, report);
    if (view.isAssembly && target.needsAlignedVgprs) checkAlignment(view, info, report);
  }
  info.row.rule?.(view, info, target, report);
}

let faultCount = 0;
const countFault: Report = () => {
  faultCount++;
};

/** Whether `checkOperands` finds nothing. */
export function areOperandsLegal(view: OperandView, info: InstructionInfo, target: Target): boolean {
  faultCount = 0;
  checkOperands(view, info, target, countFault);
  return faultCount === 0;
}

const isSource = (role: Role): boolean => (role >= Role.Src0 && role <= Role.Src2) || role === Role.Constant;

/** Whether the operand takes the word after the instruction. */
function isLiteral(view: OperandView, index: number, { role, immediates, type }: OperandInfo, target: Target): boolean {
  if (role === Role.Constant) return true;
  if (!isSource(role) || immediates === Immediates.Field || view.register(index) !== NO_REG) return false;
  return !view.isImmediate(index) || !isInlineConstant(type, view.low(index), view.high(index), target);
}

function literalOf(view: OperandView, index: number, info: InstructionInfo): number {
  // No word has a fraction, so no word equals an address.
  if (!view.isImmediate(index)) return view.low(index) + 0.5;
  return literalWord(info.operands[index].type, view.low(index), view.high(index));
}

/** The first operand that is a literal, or -1. All must be the same word. */
function checkLiterals(
  view: OperandView,
  info: InstructionInfo,
  target: Target,
  report: Report,
  message: string,
): number {
  let first = -1;
  for (let i = info.defCount; i < info.operands.length; i++) {
    if (!isLiteral(view, i, info.operands[i], target)) continue;
    if (first < 0) first = i;
    else if (literalOf(view, i, info) !== literalOf(view, first, info)) report(message, view.isAssembly ? i : -1);
  }
  return first;
}

function checkScalarAlu(view: OperandView, info: InstructionInfo, target: Target, report: Report): void {
  if (info.format === Format.Sop2 || info.format === Format.Sopc) {
    checkLiterals(view, info, target, report, "SOP2/SOPC instruction requires too many immediate constants");
  }
  const simm16 = info.slot[Role.Simm16];
  if (info.format === Format.Sopk && simm16 >= 0 && (view.low(simm16) < -0x8000 || view.low(simm16) > 0xffff)) {
    report("invalid immediate for SOPK instruction", -1);
  }
}

function isScalarRegister(view: OperandView, index: number): boolean {
  const reg = view.register(index);
  if (isPhysical(reg)) return fileOf(reg) === File.Scalar;
  return reg !== NO_REG && classFiles(view.registerClass(index)) === File.Scalar;
}

const isVectorRegister = (view: OperandView, index: number): boolean =>
  view.register(index) !== NO_REG && !isScalarRegister(view, index);

/** How many scalar registers and literals the instruction may read. */
export function constantBusLimit({ operation }: InstructionInfo, target: Target): number {
  const isWideShift = operation === "V_LSHLREV_B64" || operation === "V_LSHRREV_B64" || operation === "V_ASHRREV_I64";
  return isWideShift ? 1 : target.constantBusLimit;
}

/** Whether a register needs the constant bus for a value that no earlier source has brought. */
function takesBus(view: OperandView, index: number, info: InstructionInfo): boolean {
  if (!isSource(info.operands[index].role) || !isScalarRegister(view, index)) return false;
  const reg = view.register(index);
  if (isPhysical(reg) && (firstUnit(reg) === Unit.Null || firstUnit(reg) === Unit.LdsDirect)) return false;
  if (reg === M0 && info.operation === "V_WRITELANE_B32") return false;
  for (let i = info.defCount; i < index; i++) {
    const other = view.register(i);
    if (other === reg && view.subRegister(i) === view.subRegister(index)) return false;
    if (isPhysical(other) && isPhysical(reg) && firstUnit(other) === firstUnit(reg) && hasAnyWidth(firstUnit(reg)))
      return false;
  }
  return true;
}

/** VCC or M0, where the instruction reads it without naming it. As for LLVM, a named `vcc_lo` is another value. */
function implicitScalar({ implicitUses }: InstructionInfo): Reg {
  for (let i = 0; i < implicitUses.length; i++) {
    if (implicitUses[i] === VCC || implicitUses[i] === M0) return implicitUses[i];
  }
  return NO_REG;
}

function checkConstantBus(
  view: OperandView,
  info: InstructionInfo,
  target: Target,
  report: Report,
  literal: number,
): void {
  const implicit = implicitScalar(info);
  let count = (literal >= 0 ? 1 : 0) + (implicit === NO_REG ? 0 : 1);
  let last = literal;
  let isLiteralTwice = false;
  for (let i = info.defCount; i < info.operands.length; i++) {
    // Operands of two widths each fetch the literal.
    const refetches =
      literal >= 0 && i > literal && is64Bit(info.operands[i].type) !== is64Bit(info.operands[literal].type);
    if (refetches && !isLiteralTwice && isLiteral(view, i, info.operands[i], target)) isLiteralTwice = true;
    else if (!takesBus(view, i, info) || view.register(i) === implicit) continue;
    count++;
    last = Math.max(last, i);
  }
  if (count > 1 && count > constantBusLimit(info, target)) {
    const kind = info.operation === "V_WRITELANE_B32" ? "WRITELANE" : "VOP*";
    report(`${kind} instruction violates constant bus restriction`, view.isAssembly ? last : -1);
  }
}

function checkVectorAlu(view: OperandView, info: InstructionInfo, target: Target, report: Report): void {
  const { slot, traits } = info;
  if (info.format < Format.Vop1 || info.format > Format.Vopd) return;
  const literal = checkLiterals(view, info, target, report, "VOP2/VOP3 instruction uses more than one literal");
  if (literal >= 0 && !target.hasVop3Literal && formatOf(info, target) >= Format.Vop3) {
    report("VOP3 instruction uses literal", view.isAssembly ? literal : -1);
  }
  checkConstantBus(view, info, target, report, literal);
  if (view.isAssembly) checkSourceOnlyRegisters(view, info, report);

  if (traits & Trait.Sdwa) checkSdwa(view, info, target, report);
  else if (traits & Trait.Dpp) checkDpp(view, info, target, report);
  else if (traits & Trait.Mfma) checkMfma(view, info, target, report);
  else if (info.format === Format.Vopd) checkBanks(view, info, target, report);
  else if (slot[Role.Sdst] >= 0 && slot[Role.Src2Modifiers] >= 0) checkDivisionScale(view, info, report);

  if (!target.hasIntegerClamp && isSet(view, slot[Role.Clamp]) && !isFloat(info.operands[0].type)) {
    report("integer clamping is not supported on this GPU", -1);
  }
  if (info.operation === "V_ACCVGPR_WRITE_B32" && !target.hasUnifiedRegisterFile && isScalarRegister(view, 1)) {
    report(
      "Invalid register class: v_accvgpr_write with an SGPR is not supported on this GPU",
      view.isAssembly ? 1 : -1,
    );
  }
}

/** The `src_` registers. Only the first source reads LDS, and a reversed operation's first source is its second. */
function checkSourceOnlyRegisters(
  view: OperandView,
  { operands, defCount, traits, name }: InstructionInfo,
  report: Report,
): void {
  const result = defCount > 0 ? firstUnit(view.register(0)) : 0;
  if (result !== Unit.Null && hasAnyWidth(result)) report("this register can only be read", 0);
  for (let i = 0; i < operands.length; i++) {
    if (view.register(i) !== physical(Unit.LdsDirect)) continue;
    if (operands[i].role !== Role.Src0) report("lds_direct may be used as src0 only", i);
    else if (traits & (Trait.Sdwa | Trait.Mfma) || /(SUBB?|SH[LR])REV/.test(name)) {
      report("lds_direct cannot be used with this instruction", i);
    }
  }
}

const isSet = (view: OperandView, index: number): boolean => index >= 0 && view.low(index) !== 0;

function checkSdwa(view: OperandView, { slot, format }: InstructionInfo, target: Target, report: Report): void {
  if (format === Format.Vopc && target.hasScalarSdwa && isSet(view, slot[Role.Clamp])) {
    report("Clamp not allowed in VOPC SDWA instructions on this GPU", -1);
  }
  if (target.hasScalarSdwa) return;
  for (const index of [slot[Role.Src0], slot[Role.Src1]]) {
    if (index < 0 || isVectorRegister(view, index)) continue;
    report("Only VGPRs allowed as operands in SDWA instructions on VI", view.isAssembly ? index : -1);
  }
  if (slot[Role.Src2] >= 0 && view.low(slot[Role.DstSel]) !== SdwaSelect.Dword) {
    report("an accumulating SDWA instruction must write the whole register", -1);
  }
  if (isSet(view, slot[Role.Omod])) report("OMod not allowed in SDWA instructions on VI", -1);
  if (slot[Role.Sdst] >= 0 && view.register(slot[Role.Sdst]) !== VCC) {
    report("Only VCC allowed as dst in SDWA instructions on VI", -1);
  }
}

/** What is wrong with a DPP control on the processor, if anything. */
export function dppControlFault(control: number, isWide: boolean, target: Target): string | undefined {
  const row = control & ~15;
  if (row === DppControl.RowShare && (target.hasDpp64 || target.hasDpp8)) return undefined;
  if (isWide) return "Invalid dpp_ctrl value: DP ALU dpp only support row_newbcast";
  if (control < DppControl.RowShiftLeft || control === DppControl.RowMirror || control === DppControl.RowHalfMirror) {
    return undefined;
  }
  if (row <= DppControl.RowRotateRight) return control === row ? "Invalid dpp_ctrl value" : undefined;
  if (row === DppControl.RowShare)
    return "Invalid dpp_ctrl value: row_newbroadcast/row_share is not supported before GFX90A/GFX10";
  if (row === DppControl.RowXorMask) {
    return target.hasDpp8
      ? undefined
      : "Invalid dpp_ctrl value: row_share and row_xmask are not supported before GFX10";
  }
  const isWaveShift = row === DppControl.WaveShiftLeft && control % 4 === 0;
  if (!isWaveShift && control !== DppControl.RowBroadcast15 && control !== DppControl.RowBroadcast31) {
    return "Invalid dpp_ctrl value";
  }
  const kind = isWaveShift ? "wavefront shifts" : "broadcasts";
  return target.hasDpp8 ? `Invalid dpp_ctrl value: ${kind} are not supported on GFX10+` : undefined;
}

export const isWideDpp = ({ operands }: InstructionInfo): boolean =>
  operands.some(({ regClass, isLaneMask }) => !isLaneMask && classDwords(regClass) > 1);

function checkDpp(view: OperandView, info: InstructionInfo, target: Target, report: Report): void {
  const [control, src1] = [info.slot[Role.DppControl], info.slot[Role.Src1]];
  const fault = control < 0 ? undefined : dppControlFault(view.low(control), isWideDpp(info), target);
  if (fault) report(fault, -1);
  if (src1 >= 0 && !target.hasScalarDppSource && !isVectorRegister(view, src1)) {
    report("DPP src1 must be a VGPR on this GPU", src1);
  }
}

function checkMfma(view: OperandView, { slot, operands }: InstructionInfo, target: Target, report: Report): void {
  if (target.hasMfmaInlineBug && view.isImmediate(slot[Role.Src2])) {
    report("inline constants are not allowed for this operand", slot[Role.Src2]);
  }
  const [result, addend] = [view.register(0), view.register(slot[Role.Src2])];
  if (
    view.isAssembly &&
    operands[0].isEarlyClobber &&
    isPhysical(result) &&
    isPhysical(addend) &&
    result !== addend &&
    overlaps(result, addend)
  ) {
    report("source 2 operand must not partially overlap with dst", slot[Role.Src2]);
  }
}

function checkDivisionScale(view: OperandView, { slot }: InstructionInfo, report: Report): void {
  for (let role = Role.Src0Modifiers; role <= Role.Src2Modifiers; role++) {
    if (view.low(slot[role]) & SourceModifier.Abs) report("ABS not allowed in VOP3B instructions", -1);
  }
  const [scaled, denominator, numerator] = [Role.Src0, Role.Src1, Role.Src2].map((role) => view.register(slot[role]));
  if (view.isAssembly || scaled === NO_REG || denominator === NO_REG || numerator === NO_REG) return;
  if (scaled !== denominator && scaled !== numerator) report("v_div_scale_{f32|f64} require src0 = src1 or src2", -1);
}

/** Whether the halves of a VOPD pair would take operands of one role from the same bank of VGPRs. */
export function shareBank(role: Role, x: Reg, y: Reg): boolean {
  if (!isPhysical(x) || !isPhysical(y) || fileOf(x) !== File.Vector || fileOf(y) !== File.Vector) return false;
  return (firstUnit(x) - firstUnit(y)) % (role === Role.Src0 || role === Role.Src1 ? 4 : 2) === 0;
}

function checkBanks(view: OperandView, info: InstructionInfo, target: Target, report: Report): void {
  const [x, y] = (info.row as DualRow).halves;
  if (shareBank(Role.Vdst, view.register(0), view.register(1)))
    report("one dst register must be even and the other odd", 1);
  // Two moves use different ports from GFX12 on.
  if (target.hasIndependentDualMoves && x.component.roles.length + y.component.roles.length === 2) return;
  for (let position = 0; position < 3; position++) {
    const [left, right] = [x.operands[position + 1], y.operands[position + 1]];
    if (left === undefined || right === undefined) break;
    if (shareBank(Role.Src0 + position, view.register(left), view.register(right))) {
      report(`src${position} operands must use different VGPR banks`, right);
    }
  }
}

function checkAlignment(view: OperandView, { operands }: InstructionInfo, report: Report): void {
  for (let i = 0; i < operands.length; i++) {
    const reg = view.register(i);
    if (reg !== NO_REG && fileOf(reg) !== File.Scalar && dwordsOf(reg) > 1 && firstUnit(reg) % 2 === 1) {
      report("Subtarget requires even aligned vector registers", i);
    }
  }
}
