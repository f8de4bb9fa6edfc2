/**
 * Gives every virtual register a physical one, and makes the function's frame.
 *
 * Needs: no phis, and frame indices resolved.
 * Guarantees: physical registers only; no `COPY`, `IMPLICIT_DEF` or `_term` instruction; unread results marked dead.
 *
 * It works in rounds, and nearly always needs one. A round that leaves a register without room spills down to the
 * limit. If the pressure was not the cause, the registers that were refused are cut into pieces, or go first next
 * time. Every round aims lower, and in the end each piece spans one instruction, so the rounds end.
 */
import { LaneTable } from "../../analysis/lane-table.ts";
import { Liveness } from "../../analysis/liveness.ts";
import { classDwords } from "../../isa/register-classes.ts";
import { File, isVirtual, type Reg, subDwords, Unit } from "../../isa/registers.ts";
import type { UnitSet } from "../../isa/unit-set.ts";
import { type MachineFunction, Property } from "../../mir/function.ts";
import { filesOf } from "../../mir/moves.ts";
import type { Inst } from "../../mir/operands.ts";
import { fail } from "../../support/diagnostics.ts";
import { Assignment, baseOf, Urgency } from "./assignment.ts";
import { RegisterBudget } from "./budget.ts";
import { type Call, findCalls } from "./calls.ts";
import { AllocationChecker } from "./checker.ts";
import { keepClauseSources, keepUnreadResults } from "./clauses.ts";
import { setUpScratch } from "./entry-scratch.ts";
import { calleeSavedUnits, Frame } from "./frame.ts";
import { HomeNumbers } from "./homes.ts";
import { addPrologue } from "./prologue.ts";
import { expandPseudos, rewriteOperands } from "./rewrite.ts";
import { insertSpillCode } from "./spill-code.ts";
import { SpillPlan } from "./spill-plan.ts";
import { splitIntoPieces } from "./webs.ts";

const FILES: readonly File[] = [File.Scalar, File.Vector, File.Accumulator];
/** After this many failures, milder remedies end: the reloads that they add can leave the same gaps again. */
const PATIENCE = 8;

export function allocate(fn: MachineFunction): void {
  fn.forgetUses();
  const checker = fn.options.verify ? new AllocationChecker(fn) : undefined;
  const frame = new Allocator(fn).run();
  rewriteOperands(frame);
  checker?.check(frame.homes);
  expandPseudos(frame);
  if (fn.info.isEntry) setUpScratch(fn, frame);
  else addPrologue(fn, frame);
  fn.info.scratchDescriptor = frame.descriptor;
  fn.properties = (fn.properties | Property.Allocated) & ~Property.TracksLiveness;
}

class Allocator {
  private budget: RegisterBudget;
  private heedsRequests = true;
  private readonly calleeSaved: UnitSet | undefined;
  private readonly urgencies = new Map<Reg, Urgency>();
  private readonly homes = new Map<Reg, File>();
  /** By `File`: how many rounds have failed in it. */
  private readonly failures: number[] = [0, 0, 0, 0, 0];
  /** Whether registers may be spent on fewer waits. The first failure ends that. */
  private isRoomy = true;

  constructor(private readonly fn: MachineFunction) {
    this.budget = new RegisterBudget(fn);
    this.calleeSaved = calleeSavedUnits(fn);
  }

  run(): Frame {
    const { xnack } = this.fn.target;
    for (;;) {
      const liveness = new Liveness(LaneTable.of(this.fn));
      if (this.isRoomy && (xnack === "on" || xnack === "any")) keepClauseSources(liveness);
      if (this.isRoomy && !this.fn.options.globalIsel) keepUnreadResults(liveness);
      const calls = findCalls(liveness.table);
      const frame = this.bestAttempt(liveness, calls);
      if (!frame.fits) this.relaxBudget();
      else if (frame.assignment.refused.length === 0) return frame;
      else if (this.isRoomy) this.isRoomy = false;
      else this.makeRoom(frame.assignment, calls);
    }
  }

  /** Placing long lives first suits tuples. Single registers within the limit fit best in the order of their starts. */
  private bestAttempt(liveness: Liveness, calls: readonly Call[]): Frame {
    const frame = this.attempt(liveness, calls, !this.isRoomy);
    if (frame.assignment.refused.length === 0 || this.homes.size === 0) return frame;
    const plain = this.attempt(liveness, calls, false);
    return plain.fits && plain.assignment.refused.length === 0 ? plain : frame;
  }

  private attempt(liveness: Liveness, calls: readonly Call[], isCrowded: boolean): Frame {
    const { budget, calleeSaved } = this;
    const assignment = new Assignment(liveness, calls, this.urgencies, calleeSaved, isCrowded);
    const frame = new Frame(assignment, new HomeNumbers(liveness, this.homes), calls, calleeSaved);
    const agprs = this.agprsNeeded(liveness);
    const vgprs = budget.vgprs(agprs);
    const { forbidden } = assignment;
    forbidden.addRange(budget.sgprs, Unit.VccLo);
    forbidden.addRange(Unit.VccHi + 1, Unit.Vgpr0);
    forbidden.addRange(Unit.Vgpr0 + vgprs, Unit.Agpr0);
    forbidden.addRange(Unit.Agpr0 + budget.agprs(vgprs), Unit.Count);
    frame.reserveScalars(vgprs);
    assignment.assignScalars();
    frame.reserveVectors(agprs > 0);
    assignment.assignVectors();
    frame.reserveAgprs(budget.agprs(vgprs));
    return frame;
  }

  /** With room for the gaps between tuples. */
  private agprsNeeded(liveness: Liveness): number {
    if (!liveness.table.usesAgprs) return 0;
    const peak = liveness.pressure(File.Accumulator).reduce((a, b) => Math.max(a, b));
    return peak + 8 * this.failures[File.Accumulator];
  }

  private makeRoom({ liveness, refused, forbidden }: Assignment, calls: readonly Call[]): void {
    const { fn, urgencies } = this;
    const plan = new SpillPlan(liveness);
    for (const file of FILES) {
      const regs = refused.filter((reg) => filesOf(fn, reg) === file);
      if (regs.length === 0) continue;
      const failures = this.failures[file]++;
      const available = countAllowed(forbidden, file);
      if (plan.lowerPressure(file, Math.max(0, available - 2 - ((failures * failures) >> 1))) && failures === 0)
        continue;
      for (const reg of regs) {
        const urgency = urgencies.get(reg) ?? Urgency.None;
        if (urgency === Urgency.Unspillable) {
          this.relaxBudget(() => checkOperandsFit(fn, file, available));
          return;
        }
        const triesAgain = urgency === Urgency.None && calls.length === 0 && failures === 0;
        if (failures < PATIENCE && (triesAgain || plan.dropLongGaps(reg, calls) || urgency === Urgency.None))
          urgencies.set(reg, Urgency.Refused);
        else plan.evictEverywhere(reg);
      }
    }
    if (plan.cutRegisters.size === 0) return;
    insertSpillCode(plan, this.homes);
    const isMinimal = (reg: Reg): boolean => plan.minimal.has(reg) || urgencies.get(reg) === Urgency.Unspillable;
    for (const [piece, reg] of splitIntoPieces(fn, plan.cutRegisters))
      if (isMinimal(reg)) urgencies.set(piece, Urgency.Unspillable);
  }

  /** Attributes only ask for a number of registers, so they give way where one instruction needs more. */
  private relaxBudget(explain?: () => void): void {
    const { fn } = this;
    if (!this.heedsRequests) {
      explain?.();
      fail(fn.info.ir.position, `an instruction of '${fn.info.name}' needs more registers than there are`);
    }
    this.heedsRequests = false;
    this.budget = new RegisterBudget(fn, false);
    this.failures.fill(0);
  }
}

/** Fails at an instruction whose results or sources alone take more than the `available` registers of `file`. */
function checkOperandsFit(fn: MachineFunction, file: File, available: number): void {
  for (let inst = 1 as Inst; inst < fn.instLimit; inst++) {
    const taken = [0, 0];
    for (let index = 0; index < fn.operandCount(inst); index++) {
      const reg = fn.reg(inst, index);
      if (fn.isReg(inst, index) && isVirtual(reg) && filesOf(fn, reg) === file)
        taken[Number(fn.isDef(inst, index))] += subDwords(fn.subReg(inst, index)) || classDwords(fn.regClass(reg));
    }
    const needed = Math.max(...taken);
    if (needed <= available) continue;
    const name = file === File.Scalar ? "SGPRs" : file === File.Accumulator ? "AGPRs" : "VGPRs";
    fail(fn.position(inst), `this needs ${needed} ${name}, ${needed - available} more than '${fn.info.name}' can have`);
  }
}

function countAllowed(forbidden: UnitSet, file: File): number {
  let count = 0;
  for (let unit = baseOf(file); unit < (file === File.Scalar ? Unit.VccLo : baseOf(file) + 256); unit++) {
    if (!forbidden.has(unit)) count++;
  }
  return count;
}
