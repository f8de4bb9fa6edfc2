/** Calls, and moves of the stack pointer. `translate/calls.ts` gives the operands of `G_AMDGPU_CALL`. */
import { CALL_SCRATCH_DESCRIPTOR, RETURN_ADDRESS, STACK_POINTER, stackScale } from "../../isa/calling-convention.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { dwordsOf, File, fileOf, physical, type Reg, Unit, vgpr, WHOLE } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Bank, type Inst, RegFlag } from "../../mir/operands.ts";
import { always, type Selection, type Selector, type Selectors } from "./selection.ts";

const SI_CALL = opcode("SI_CALL");

/** The operands that hold arguments. The register for each follows it. */
function argumentsOf(fn: MachineFunction, call: Inst): number[] {
  const indices: number[] = [];
  for (let index = fn.defCount(call) + 3; index < fn.operandCount(call); index += 2) indices.push(index);
  return indices;
}

const call: Selector = {
  isScalar: () => false,
  isRepeated: true,
  scalarOperands: (fn, inst) => [
    fn.defCount(inst),
    ...argumentsOf(fn, inst).filter((index) => fileOf(fn.reg(inst, index + 1)) === File.Scalar),
  ],
  select(s, inst) {
    const { fn } = s;
    const results = fn.defCount(inst);
    const passed: Reg[] = [];
    for (const index of argumentsOf(fn, inst)) {
      passed.push(fn.reg(inst, index + 1));
      s.copy(fn.reg(inst, index + 1), fn.reg(inst, index));
    }
    if (!fn.target.hasArchitectedFlatScratch) {
      passed.push(CALL_SCRATCH_DESCRIPTOR);
      s.copy(CALL_SCRATCH_DESCRIPTOR, physical(Unit.ScratchDescriptor, dwordsOf(CALL_SCRATCH_DESCRIPTOR)));
    }
    s.begin(SI_CALL)
      .flags(fn.flags(inst))
      .def(RETURN_ADDRESS)
      .use(fn.reg(inst, results))
      .from(inst, results + 1)
      .from(inst, results + 2);
    for (const reg of [...passed, STACK_POINTER]) s.use(reg, WHOLE, RegFlag.Implicit);
    for (let index = 0; index < results; index++) s.def(vgpr(index), WHOLE, RegFlag.Implicit);
    s.end();
    for (let index = 0; index < results; index++) s.copy(fn.reg(inst, index), vgpr(index));
    return true;
  },
};

/** Converts between a private address and the stack pointer's unit. */
function scale(s: Selection, shift: "S_LSHL_B32" | "S_LSHR_B32", to: Reg, from: Reg): Reg {
  const bits = Math.log2(stackScale(s.fn.target));
  if (bits === 0) s.copy(to, from);
  else s.begin(opcode(shift)).def(to).use(from).imm(bits).end();
  return to;
}

const stackSave: Selector = {
  isScalar: always,
  hasScalarResults: true,
  select(s, inst) {
    scale(s, "S_LSHR_B32", s.fn.reg(inst, 0), STACK_POINTER);
    return true;
  },
};

const movingStack = (onlyRaises: boolean): Selector => ({
  isRepeated: true,
  scalarOperands: () => [0],
  select(s, inst) {
    let top = scale(s, "S_LSHL_B32", s.temporary(Bank.Sgpr), s.fn.reg(inst, 0));
    if (onlyRaises) {
      const asked = top;
      top = s.temporary(Bank.Sgpr);
      s.begin(opcode("S_MAX_U32")).def(top).use(asked).use(STACK_POINTER).end();
    }
    s.copy(STACK_POINTER, top);
    return true;
  },
});

export const callSelectors: Selectors = {
  [Op.G_AMDGPU_CALL]: call,
  [Op.G_STACKSAVE]: stackSave,
  [Op.G_STACKRESTORE]: movingStack(false),
  [Op.G_AMDGPU_RAISE_STACK]: movingStack(true),
};
