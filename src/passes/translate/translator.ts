/** The state of one function's translation: which registers hold each IR value. */

import type { Body, Value } from "../../ir/body.ts";
import type { Constant } from "../../ir/constants.ts";
import type { IrType } from "../../ir/types.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Input } from "../../mir/function-info.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { type Block, type Inst, NO_INST } from "../../mir/operands.ts";
import { elementOf, NO_TYPE, type Type } from "../../mir/types.ts";
import { fail } from "../../support/diagnostics.ts";
import { intTable } from "../../support/tables.ts";
import type { FunctionPlan, ModulePlan } from "../module/plan.ts";
import { Rewriter } from "../rewrite.ts";
import type { Guard } from "./masked.ts";
import { registerType } from "./types.ts";

/** Builds a constant's leaves at the cursor. */
export type ConstantBuilder = (t: Translator, constant: Constant) => Reg[];

/** Of a call of an intrinsic. Returns its value, or `NO_REG` if it has none or has set it itself. */
export type Translation = (t: Translator, call: Value) => Reg;

export class Translator {
  readonly b: GenericBuilder;
  /** For instructions that go elsewhere than the cursor. */
  readonly aside: GenericBuilder;
  readonly plan: FunctionPlan;
  /** By `IrBlock`. `NO_BLOCK` for one that cannot be reached. */
  readonly blocks: Int32Array;
  /** By `Value`: for a pointer, the `MemoryAccess.object` that it points into. */
  readonly objects: Int32Array;
  /** By `Input`: the register that holds it, once it has been read. */
  readonly inputs: Reg[] = new Array(Input.Count).fill(NO_REG);
  /** The entry block's last instruction that reads an argument. Values that every block may use go after it. */
  prologueEnd: Inst = NO_INST;
  /** Where to store the function's result, if it is too large for registers. */
  resultAddress: Reg = NO_REG;
  readonly guards: Guard[] = [];

  private readonly regs: Int32Array;
  /** An aggregate's leaves, or a vector's lanes. */
  private readonly pieces: (Reg[] | undefined)[];
  /**
   * For a vector known only by its lanes, the instruction after which to join them if it is ever needed whole.
   * For a constant, one more than the block that `regs` has it for.
   */
  private readonly places: Int32Array;
  private readonly types: Type[] = [];

  constructor(
    readonly fn: MachineFunction,
    readonly body: Body,
    readonly modulePlan: ModulePlan,
    readonly buildConstant: ConstantBuilder,
  ) {
    this.b = new Rewriter(fn);
    this.aside = new Rewriter(fn);
    this.plan = modulePlan.get(fn.info.ir) as FunctionPlan;
    const count = body.valueCount;
    const tables = intTable(3 * count + body.blockCount);
    this.regs = tables.subarray(0, count);
    this.places = tables.subarray(count, 2 * count);
    this.objects = tables.subarray(2 * count, 3 * count);
    this.blocks = tables.subarray(3 * count).fill(-1);
    this.pieces = new Array(count);
  }

  /** Reports something at the instruction being translated. */
  fail(message: string): never {
    fail(this.b.position, message);
  }

  lower(type: IrType): Type {
    while (this.types.length <= type.id) this.types.push(NO_TYPE);
    this.types[type.id] ||= registerType(type, this.b.position);
    return this.types[type.id];
  }

  typeOf(value: Value): Type {
    return this.lower(this.body.type(value));
  }

  /** A builder at the end of the prologue. Update `prologueEnd` after using it. */
  atPrologueEnd(): GenericBuilder {
    const { fn, aside, prologueEnd } = this;
    aside.position = this.b.position;
    return aside.at(fn.entry, prologueEnd === NO_INST ? fn.first(fn.entry) : fn.next(prologueEnd));
  }

  // Reading values

  /** The register of a scalar or a vector. A constant is built before its first user in each block. */
  reg(value: Value): Reg {
    if (value < this.body.firstConstant) return (this.regs[value] || this.joinLanes(value)) as Reg;
    if (this.places[value] !== this.b.block + 1) {
      this.regs[value] = this.buildConstant(this, this.body.constant(value) as Constant)[0];
      this.places[value] = this.b.block + 1;
    }
    return this.regs[value] as Reg;
  }

  operand(inst: Value, index: number): Reg {
    return this.reg(this.body.operand(inst, index));
  }

  /** The registers of a value of any type: one for each of `leavesOf` its type. */
  leaves(value: Value): readonly Reg[] {
    if (!this.body.type(value).isAggregate) return [this.reg(value)];
    const constant = this.body.constant(value);
    return constant ? this.buildConstant(this, constant) : (this.pieces[value] as Reg[]);
  }

  lanes(value: Value): readonly Reg[] {
    if (value >= this.body.firstConstant) return this.b.lanes(this.reg(value));
    this.pieces[value] ??= this.aside.after(this.fn.definition(this.reg(value))).lanes(this.reg(value));
    return this.pieces[value];
  }

  /** An operand of an instruction or of a constant expression. */
  regOf(operand: Value | Constant): Reg {
    return typeof operand === "number" ? this.reg(operand) : this.buildConstant(this, operand)[0];
  }

  // Defining values

  set(value: Value, reg: Reg): void {
    this.regs[value] = reg;
  }

  setLeaves(value: Value, leaves: Reg[]): void {
    if (this.body.type(value).isAggregate) this.pieces[value] = leaves;
    else if (leaves.length > 0) this.set(value, leaves[0]);
  }

  /** A chain of insertions and shuffles then builds only the vectors that are used whole. */
  setLanes(value: Value, lanes: Reg[]): void {
    this.pieces[value] = lanes;
    this.places[value] = this.fn.last(this.b.block);
  }

  undefinedLane(vector: Value): Reg {
    return this.b.undef(elementOf(this.typeOf(vector)));
  }

  private joinLanes(value: Value): Reg {
    const { fn, aside } = this;
    const block = this.blocks[this.body.block(value)] as Block;
    const place = this.places[value] as Inst;
    if (place === NO_INST) aside.at(block, fn.firstNonPhi(block));
    else aside.after(place);
    aside.position = this.body.position(value);
    this.regs[value] = aside.merge(this.typeOf(value), this.pieces[value] as Reg[]);
    return this.regs[value] as Reg;
  }
}
