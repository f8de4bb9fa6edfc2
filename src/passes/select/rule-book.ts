/** The rules of one processor, filed by the operation at their root. Each file is made when first needed. */

import { Op } from "../../isa/opcodes.ts";
import type { Processor } from "../../isa/processors.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { Inst } from "../../mir/operands.ts";
import { intrinsicName } from "../../mir/queries.ts";
import { NO_TYPE } from "../../mir/types.ts";
import { type Recipe, recipeFor } from "./emitter.ts";
import { halfLoadRules } from "./half-loads.ts";
import { ruleOpcode, ruleType, sourceKindsOf } from "./matcher.ts";
import { type Procedure, type Rule, Shape, Template } from "./rule.ts";
import { byteRules } from "./rules/bytes.ts";
import { fieldRules } from "./rules/fields.ts";
import { floatRules } from "./rules/floats.ts";
import { integerRules } from "./rules/integers.ts";
import { intrinsicRules } from "./rules/intrinsics.ts";
import { mixedRules } from "./rules/mixed.ts";
import { packingRules } from "./rules/packing.ts";
import { systemRules } from "./rules/system.ts";

/** A rule on one processor. Its instructions are looked up when it first matches: a small function needs few rules. */
export class Candidate {
  readonly sourceKinds: number = sourceKindsOf(this.rule.match);
  emit: Recipe | Procedure | undefined = undefined;
  /** The processor lacks one of its instructions. */
  isAbsent = false;

  constructor(
    readonly rule: Rule,
    private readonly target: Target,
  ) {}

  isAvailable(): boolean {
    if (this.emit === undefined && !this.isAbsent) {
      const { emit } = this.rule;
      this.emit = emit instanceof Template ? recipeFor(emit, this.target) : emit;
      this.isAbsent = this.emit === undefined;
    }
    return !this.isAbsent;
  }
}

/** In the order in which they are tried: the order of the source, where refinements come before the general case. */
interface Candidates {
  readonly scalar: readonly Candidate[];
  readonly vector: readonly Candidate[];
}

type Root = Op | string;

/** Every rule, for tests. */
export const allRules = (): Rule[] =>
  [
    fieldRules,
    byteRules,
    mixedRules,
    integerRules,
    floatRules,
    halfLoadRules,
    packingRules,
    intrinsicRules,
    systemRules,
  ].flatMap((group) => group());

let rulesByRoot: Map<Root, Rule[]> | undefined;

function rulesAt(root: Root): readonly Rule[] {
  if (!rulesByRoot) {
    rulesByRoot = new Map();
    for (const rule of allRules()) {
      const key = rule.match.intrinsic ?? rule.match.key;
      if (!rulesByRoot.get(key)?.push(rule)) rulesByRoot.set(key, [rule]);
    }
  }
  return rulesByRoot.get(root) ?? [];
}

export class RuleBook {
  private static readonly books = [new Map<Processor, RuleBook>(), new Map<Processor, RuleBook>()];
  private readonly byOpcode: (Candidates | undefined)[] = new Array(Op.Count).fill(undefined);
  private readonly byIntrinsic = new Map<string, Candidates>();

  private constructor(private readonly target: Target) {}

  /** Rules depend on nothing in a target but its processor and its wave size. */
  static of(target: Target): RuleBook {
    const books = RuleBook.books[target.waveSize >> 6];
    let book = books.get(target.processor);
    if (!book) {
      book = new RuleBook(target);
      books.set(target.processor, book);
    }
    return book;
  }

  candidates(fn: MachineFunction, inst: Inst): Candidates {
    const opcode = ruleOpcode(fn.opcode(inst)) as Op;
    if (opcode !== Op.G_INTRINSIC) {
      this.byOpcode[opcode] ??= this.file(opcode);
      return this.byOpcode[opcode];
    }
    const name = intrinsicName(fn, inst);
    if (!this.byIntrinsic.has(name)) this.byIntrinsic.set(name, this.file(name));
    return this.byIntrinsic.get(name) as Candidates;
  }

  /** Whether some scalar rule is sure to match, whatever defines the operands. */
  hasScalarRule(fn: MachineFunction, inst: Inst): boolean {
    const { scalar } = this.candidates(fn, inst);
    const type = fn.defCount(inst) > 0 ? ruleType(fn.type(fn.reg(inst, 0))) : NO_TYPE;
    for (let index = scalar.length - 1; index >= 0; index--) {
      const { rule } = scalar[index];
      if (rule.type === type && !rule.when && !rule.isOurs && isGeneral(rule, fn, inst) && scalar[index].isAvailable())
        return true;
    }
    return false;
  }

  private file(root: Root): Candidates {
    const { target } = this;
    const candidates = rulesAt(root)
      .filter(({ needs }) => !needs || needs(target))
      .map((rule) => new Candidate(rule, target));
    return {
      scalar: candidates.filter(({ rule }) => rule.isScalar),
      vector: candidates.filter(({ rule }) => !rule.isScalar),
    };
  }
}

function isGeneral({ match: { operands } }: Rule, fn: MachineFunction, inst: Inst): boolean {
  const first = fn.operandCount(inst) - operands.length;
  for (let index = 0; index < operands.length; index++) {
    const { shape, test, type } = operands[index];
    if (shape !== Shape.Variable || test !== undefined) return false;
    if (type !== NO_TYPE && type !== ruleType(fn.type(fn.reg(inst, first + index)))) return false;
  }
  return true;
}
