/**
 * Replaces generic instructions with the processor's own.
 *
 * Needs: legal types, and a bank for every register.
 * Guarantees: no generic instruction is left, and every register has a class.
 *
 * Users are selected before definitions, so a rule sees its operands' definitions still generic and can absorb them.
 * What that leaves unused is dead by the time its turn comes.
 */
import { Trait } from "../../isa/instruction-info.ts";
import { Op, opcodeName } from "../../isa/opcodes.ts";
import { isDead } from "../../mir/dead-code.ts";
import { type MachineFunction, Property } from "../../mir/function.ts";
import { Bank, type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { intrinsicName, isIntrinsicOpcode } from "../../mir/queries.ts";
import { NO_TYPE, typeName } from "../../mir/types.ts";
import { Emitter, Recipe } from "./emitter.ts";
import { Matcher, ruleType } from "./matcher.ts";
import { RuleBook } from "./rule-book.ts";
import { Selection } from "./selection.ts";
import { selectorOf } from "./selectors.ts";
import { selectCopy } from "./shapes.ts";

export function selectInstructions(fn: MachineFunction): void {
  const s = new Selection(fn);
  const rules = new RuleSelection(s);
  for (let block = fn.lastBlock; block !== NO_BLOCK; block = fn.previousBlock(block)) {
    for (let inst = fn.last(block), previous = inst; inst !== NO_INST; inst = previous) {
      previous = fn.previous(inst);
      if (isDead(fn, inst)) {
        fn.erase(inst);
      } else if (!(fn.traits(inst) & Trait.Generic)) {
        if (fn.opcode(inst) === Op.COPY) selectCopy(s.before(inst), inst);
        else s.before(inst).constrain(inst);
      } else if (selectorOf(fn, inst)?.select(s.before(inst), inst) || rules.select(inst)) {
        if (fn.traits(inst) & Trait.Generic) fn.erase(inst);
      } else {
        giveUp(s, inst);
        return;
      }
    }
  }
  fn.properties |= Property.Selected;
}

class RuleSelection {
  private readonly book: RuleBook;
  private readonly matcher: Matcher;
  private readonly emitter: Emitter;

  constructor(private readonly s: Selection) {
    this.book = RuleBook.of(s.fn.target);
    this.matcher = new Matcher(s.fn, s.known);
    this.emitter = new Emitter(s, this.matcher);
  }

  select(inst: Inst): boolean {
    const { s, matcher } = this;
    const { fn } = s;
    const hasResult = fn.defCount(inst) > 0;
    const result = fn.reg(inst, 0);
    const { scalar, vector } = this.book.candidates(fn, inst);
    const candidates = hasResult && fn.bank(result) !== Bank.Sgpr ? vector : scalar;
    const emit = matcher.find(candidates, inst, hasResult ? ruleType(fn.type(result)) : NO_TYPE)?.emit;
    if (emit === undefined) return false;
    s.before(inst);
    if (emit instanceof Recipe) this.emitter.emit(emit, inst);
    else emit(s, result, matcher, inst);
    return true;
  }
}

function giveUp(s: Selection, inst: Inst): void {
  const { fn } = s;
  fn.properties |= Property.SelectionFailed;
  if (!fn.options.abortsSelection) return;
  const opcode = fn.opcode(inst);
  const what = isIntrinsicOpcode(opcode) ? intrinsicName(fn, inst) : opcodeName(opcode).slice(2).toLowerCase();
  const type = fn.operandCount(inst) > 0 && fn.isReg(inst, 0) ? ` of ${typeName(fn.type(fn.reg(inst, 0)))}` : "";
  const access = fn.memory(inst);
  const place = access ? ` in address space ${access.addressSpace}` : "";
  s.before(inst).fail(`${what}${type}${place} is not supported on ${fn.target.name}`);
}
