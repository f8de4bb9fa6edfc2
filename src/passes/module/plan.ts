/**
 * The module stage: what must be settled across functions before any is compiled.
 *
 * Guarantees: each function knows the hardware inputs that it or its callees read, and where its LDS variables lie.
 */
import type { GlobalVariable, IrFunction } from "../../ir/module.ts";
import { isEntryConvention } from "../../mir/function-info.ts";
import type { MachineModule } from "../../mir/module.ts";
import { isDynamic, LdsLayout, leftToDriver } from "./lds.ts";
import { findNeeds, type Needs, noteAperture } from "./needs.ts";

export interface FunctionPlan {
  /** Its `inputs` include those of everything that it calls. */
  readonly needs: Needs;
  readonly lds: LdsLayout;
}

export type ModulePlan = ReadonlyMap<IrFunction, FunctionPlan>;

const isEntry = (fn: IrFunction): boolean => isEntryConvention(fn.signature.callingConvention);

export function planModule(module: MachineModule): ModulePlan {
  const needs = new Map<IrFunction, Needs>();
  for (const fn of module.ir.functions)
    if (fn.body) needs.set(fn, findNeeds(fn, module.targetOf(fn), module.options.codeObjectVersion));
  const exposesStack = [...needs.values()].some((own) => own.exposesStack);
  const unplaced = leftToDriver(module);
  for (const [fn, own] of needs) {
    for (const variable of unplaced) own.ldsVariables.delete(variable);
    own.hasWideFlatAtomics &&= exposesStack;
    if (own.hasWideFlatAtomics) noteAperture(own, module.targetOf(fn));
  }
  const usesCommonLds = inheritFromCallees(needs);

  const commonVariables = new Set<GlobalVariable>();
  for (const [fn, { ldsVariables }] of needs) {
    if (!isEntry(fn)) for (const variable of ldsVariables) commonVariables.add(variable);
  }
  const common = new LdsLayout();
  common.placeStatic(commonVariables);

  const plan = new Map<IrFunction, FunctionPlan>();
  const sharers: FunctionPlan[] = [];
  for (const [fn, own] of needs) {
    const shares = commonVariables.size > 0 && usesCommonLds.has(fn);
    const lds = isEntry(fn) ? new LdsLayout(shares ? common : undefined) : common;
    plan.set(fn, { needs: own, lds });
    if (lds === common) continue;
    if (shares) sharers.push({ needs: own, lds });
    if (own.ldsVariables.size === 0) continue;
    lds.placeStatic(own.ldsVariables);
    lds.ldsSize = lds.placeDynamic(own.ldsVariables, lds.ldsSize);
  }
  if ([...commonVariables].some(isDynamic)) shareDynamicLds(common, commonVariables, sharers);
  return plan;
}

/** A callee has one address for dynamic LDS, so every kernel that may reach it pads its variables up to that. */
function shareDynamicLds(common: LdsLayout, variables: Set<GlobalVariable>, kernels: readonly FunctionPlan[]): void {
  const all = [...variables, ...kernels.flatMap(({ needs }) => [...needs.ldsVariables])];
  const start = kernels.reduce((size, { lds }) => Math.max(size, lds.ldsSize), common.ldsSize);
  const address = common.placeDynamic(all, start);
  for (const { needs, lds } of kernels) lds.ldsSize = lds.placeDynamic(needs.ldsVariables, address);
}

/** Passes needs from callees to callers until nothing changes. Returns the functions that may reach common LDS. */
function inheritFromCallees(needs: ReadonlyMap<IrFunction, Needs>): Set<IrFunction> {
  const callers = new Map<IrFunction, IrFunction[]>();
  const usesCommonLds = new Set<IrFunction>();
  for (const [fn, own] of needs) {
    if (own.callsUnknown || (!isEntry(fn) && own.ldsVariables.size > 0)) usesCommonLds.add(fn);
    for (const callee of own.callees) {
      if (!callers.get(callee)?.push(fn)) callers.set(callee, [fn]);
    }
  }
  // A function returns to the list only when it gains a bit, so at most a constant number of times.
  const pending = [...callers.keys()];
  for (let callee = pending.pop(); callee; callee = pending.pop()) {
    const { inputs } = needs.get(callee) as Needs;
    for (const caller of callers.get(callee) ?? []) {
      const own = needs.get(caller) as Needs;
      const gainsLds = usesCommonLds.has(callee) && !usesCommonLds.has(caller);
      if (!gainsLds && (inputs & ~own.inputs) === 0) continue;
      own.inputs |= inputs;
      if (gainsLds) usesCommonLds.add(caller);
      pending.push(caller);
    }
  }
  return usesCommonLds;
}
