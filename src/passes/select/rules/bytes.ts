/** `v_perm_b32` in place of a tree of shifts, masks and `or`s that only moves whole bytes of two registers. */

import type { KnownBits } from "../../../analysis/known-bits.ts";
import { Op, opcode } from "../../../isa/opcodes.ts";
import type { Reg } from "../../../isa/registers.ts";
import { isAvailable } from "../../../isa/table.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import { Bank, type Inst } from "../../../mir/operands.ts";
import { constantOf } from "../../../mir/queries.ts";
import { s32 } from "../../../mir/types.ts";
import { type Match, or, type Procedure, type Rule, vector, x, y } from "../rule.ts";

const V_PERM_B32 = opcode("V_PERM_B32_e64");
/** The selector of a zero byte. Those of the second source's bytes are 0 to 3, and the first's 4 to 7. */
const ZERO = 0x0c;
const UNKNOWN = -1;
const MAX_DEPTH = 4;

class Permutation {
  readonly sources: Reg[] = [];
  selectors = 0;
  /** The instructions that it replaces. */
  private readonly absorbed: Inst[] = [];

  constructor(
    private readonly fn: MachineFunction,
    private readonly known: KnownBits,
  ) {}

  /** Whether `left | right` is a permutation that saves an instruction, even over the three-operand forms. */
  find(left: Reg, right: Reg): boolean {
    for (let byte = 0; byte < 4; byte++) {
      const selector = this.either(left, right, byte, 0);
      if (selector === UNKNOWN) return false;
      this.selectors |= selector << (8 * byte);
    }
    return (
      this.absorbed.length > (this.fn.target.hasThreeOperandIntegers ? 1 : 0) + (this.fn.target.hasVop3Literal ? 0 : 1)
    );
  }

  private isZero(reg: Reg, byte: number): boolean {
    return ((this.known.zeros(reg) >>> (8 * byte)) & 0xff) === 0xff;
  }

  private either(left: Reg, right: Reg, byte: number, depth: number): number {
    if (this.isZero(left, byte)) return this.origin(right, byte, depth);
    return this.isZero(right, byte) ? this.origin(left, byte, depth) : UNKNOWN;
  }

  private origin(reg: Reg, byte: number, depth: number): number {
    if (this.isZero(reg, byte)) return ZERO;
    const def = this.fn.definition(reg);
    const inner = depth < MAX_DEPTH && this.fn.hasOneUse(reg) ? this.through(def, byte, depth + 1) : undefined;
    if (inner !== undefined) {
      if (!this.absorbed.includes(def)) this.absorbed.push(def);
      return inner;
    }
    if (!this.sources.includes(reg) && this.sources.push(reg) > 2) return UNKNOWN;
    return 4 * this.sources.indexOf(reg) + byte;
  }

  /** Undefined if the instruction does more than move that byte. */
  private through(inst: Inst, byte: number, depth: number): number | undefined {
    const { fn } = this;
    const kind = fn.opcode(inst);
    if (kind === Op.G_OR) return this.either(fn.reg(inst, 1), fn.reg(inst, 2), byte, depth);
    const constant =
      kind === Op.G_AND || kind === Op.G_SHL || kind === Op.G_LSHR ? constantOf(fn, fn.reg(inst, 2)) : undefined;
    if (constant === undefined) return undefined;
    if (kind === Op.G_AND)
      return (constant >>> (8 * byte)) % 256 === 0xff ? this.origin(fn.reg(inst, 1), byte, depth) : undefined;
    const from = byte + (kind === Op.G_SHL ? -constant : constant) / 8;
    return (from & 3) === from ? this.origin(fn.reg(inst, 1), from, depth) : undefined;
  }
}

function permutationOf(m: Match): Permutation | undefined {
  if (!m.known.areDisjoint(m.reg(x), m.reg(y))) return undefined;
  const permutation = new Permutation(m.fn, m.known);
  return permutation.find(m.reg(x), m.reg(y)) && permutation.sources.length > 0 ? permutation : undefined;
}

const permute: Procedure = (s, result, m) => {
  const { sources, selectors } = permutationOf(m) as Permutation;
  const [second, first = second] = sources;
  s.begin(V_PERM_B32).def(result).use(first).use(second).use(s.constant(Bank.Sgpr, selectors)).end();
};

export const byteRules = (): Rule[] => [
  vector(s32, or(x, y), permute, {
    isOurs: true,
    needs: (target) => isAvailable(V_PERM_B32, target),
    when: (m) => permutationOf(m) !== undefined,
  }),
];
