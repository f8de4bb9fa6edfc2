/**
 * Comparisons, selects and uniform branches.
 *
 * A boolean lives in a lane mask. SCC is never live for longer than one instruction: whatever needs a uniform
 * condition there repeats the comparison, which costs no more than testing the mask would.
 */
import { ValueType } from "../../isa/instruction-info.ts";
import { Op, type Opcode, opcode } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { opcodeFor } from "../../isa/relations.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Bank, type Inst, InstFlag, NO_INST, Predicate } from "../../mir/operands.ts";
import { definedBy } from "../../mir/queries.ts";
import { bitsOf, s32 } from "../../mir/types.ts";
import { ModifiedSource } from "./modifiers.ts";
import { always, type Selection, type Selector, type Selectors } from "./selection.ts";

const S_AND_B32 = opcode("S_AND_B32");
const S_AND_B64 = opcode("S_AND_B64");
const S_BRANCH = opcode("S_BRANCH");
const S_CBRANCH_SCC1 = opcode("S_CBRANCH_SCC1");
const S_CMP_LG_U32 = opcode("S_CMP_LG_U32");
const S_CSELECT_B32 = opcode("S_CSELECT_B32");
const S_CSELECT_B64 = opcode("S_CSELECT_B64");
const S_SEXT_I32_I16 = opcode("S_SEXT_I32_I16");
const V_CNDMASK_B32 = opcode("V_CNDMASK_B32_e64");

/** By predicate, from `False` and from `Eq`. */
const FLOAT_TESTS = "F EQ GT GE LT LE LG O U NLG NLE NLT NGE NGT NEQ TRU".split(" ");
const INTEGER_TESTS = "EQ_U NE_U GT_U GE_U LT_U LE_U GT_I GE_I LT_I LE_I".split(" ");

const comparisons = new Map<Target["processor"], Map<number, Opcode | undefined>>();

/** The instruction that compares two values of `bits` bits, if the unit has one. */
export function compareOpcode(
  target: Target,
  isScalar: boolean,
  predicate: Predicate,
  bits: number,
): Opcode | undefined {
  let known = comparisons.get(target.processor);
  if (!known) {
    known = new Map();
    comparisons.set(target.processor, known);
  }
  const key = (bits << 7) | (predicate << 1) | Number(isScalar);
  if (!known.has(key)) {
    const test = predicate < Predicate.Eq ? `${FLOAT_TESTS[predicate]}_F` : INTEGER_TESTS[predicate - Predicate.Eq];
    known.set(
      key,
      opcodeFor(isScalar ? `S_CMP_${test.replace("NE_U", "LG_U")}${bits}` : `V_CMP_${test}${bits}`, target),
    );
  }
  return known.get(key);
}

/** Extending the signs of 16-bit integers keeps their order, signed or not. */
function scalarCompareOpcode(fn: MachineFunction, compare: Inst): Opcode | undefined {
  const bits = bitsOf(fn.type(fn.reg(compare, 2)));
  return compareOpcode(
    fn.target,
    true,
    fn.imm(compare, 1),
    fn.opcode(compare) === Op.G_ICMP ? Math.max(bits, 32) : bits,
  );
}

function compareIntoScc(s: Selection, compare: Inst): void {
  const { fn } = s;
  const source = (index: number): Reg => {
    const reg = fn.reg(compare, index);
    if (bitsOf(fn.type(reg)) !== 16 || fn.opcode(compare) !== Op.G_ICMP) return reg;
    const extended = s.temporary(Bank.Sgpr);
    s.begin(S_SEXT_I32_I16).def(extended).use(reg).end();
    return extended;
  };
  s.begin(scalarCompareOpcode(fn, compare) as Opcode)
    .use(source(2))
    .use(source(3))
    .endSettingScc();
}

/** Sets SCC to a condition that is the same in all active lanes. */
export function setScc(s: Selection, condition: Reg): void {
  const { fn } = s;
  const compare = definedBy(fn, condition, Op.G_ICMP) || definedBy(fn, condition, Op.G_FCMP);
  if (fn.bank(condition) === Bank.Vcc) {
    s.begin(fn.target.waveSize === 32 ? S_AND_B32 : S_AND_B64).def(s.temporary(Bank.Vcc));
    s.use(condition).use(fn.target.exec).endSettingScc();
  } else if (compare !== NO_INST) {
    compareIntoScc(s, compare);
  } else {
    s.begin(S_CMP_LG_U32).use(s.part(condition, 0)).imm(0).endSettingScc();
  }
}

/** Compares the two sources of `inst` that start at operand `first`, lane by lane. Inactive lanes give 0. */
export function compareLanes(s: Selection, result: Reg, predicate: Predicate, inst: Inst, first: number): boolean {
  const { fn } = s;
  const compare = compareOpcode(fn.target, false, predicate, bitsOf(fn.type(fn.reg(inst, first))));
  if (compare === undefined) return false;
  s.begin(compare)
    .def(result)
    .flags(fn.flags(inst) & InstFlag.FastMath);
  if (predicate >= Predicate.Eq) {
    s.from(inst, first)
      .from(inst, first + 1)
      .end();
    return true;
  }
  const source = new ModifiedSource(s);
  for (let index = first; index < first + 2; index++) {
    s.imm(source.read(fn.reg(inst, index), ValueType.F32).modifiers).use(source.reg);
  }
  s.imm(0).end();
  return true;
}

const comparison: Selector = {
  isScalar: (fn, inst) => scalarCompareOpcode(fn, inst) !== undefined,
  select(s, inst) {
    const { fn } = s;
    const result = fn.reg(inst, 0);
    if (fn.bank(result) === Bank.Vcc) return compareLanes(s, result, fn.imm(inst, 1), inst, 2);
    compareIntoScc(s, inst);
    s.begin(fn.target.waveSize === 32 ? S_CSELECT_B32 : S_CSELECT_B64)
      .def(result)
      .imm(-1)
      .imm(0)
      .end();
    return true;
  },
};

const select: Selector = {
  isScalar: always,
  select(s, inst) {
    const { fn } = s;
    const result = fn.reg(inst, 0);
    if (bitsOf(fn.type(result)) > 32) return false;
    if (s.isScalar(result)) {
      setScc(s, fn.reg(inst, 1));
      s.begin(S_CSELECT_B32).def(result).from(inst, 2).from(inst, 3).end();
      return true;
    }
    // Modifiers here work on bit 31.
    const type = fn.type(result) === s32 ? ValueType.F32 : ValueType.None;
    const source = new ModifiedSource(s);
    s.begin(V_CNDMASK_B32).def(result);
    for (let index = 3; index >= 2; index--) s.imm(source.read(fn.reg(inst, index), type).modifiers).use(source.reg);
    s.from(inst, 1).end();
    return true;
  },
};

export const conditionSelectors: Selectors = {
  [Op.G_ICMP]: comparison,
  [Op.G_FCMP]: comparison,
  [Op.G_SELECT]: select,
  [Op.G_BR]: { select: (s, inst) => s.begin(S_BRANCH).from(inst, 0).end() !== NO_INST },
  [Op.G_BRCOND]: {
    select(s, inst) {
      setScc(s, s.fn.reg(inst, 0));
      s.begin(S_CBRANCH_SCC1).from(inst, 1).end();
      return true;
    },
  },
};
