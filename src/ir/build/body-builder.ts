/**
 * Builds function bodies from the operations that a reader finds.
 *
 * A reader refers to arguments, instructions and blocks by keys, small integers of its own choice. It may use a
 * key before it binds it. One builder serves all the functions of a module, so that its arrays are reused.
 */

import { fail, type Position } from "../../support/diagnostics.ts";
import { graphFromEdges } from "../../support/graph.ts";
import { grown } from "../../support/growth.ts";
import { checkAlignment, checkLimit, Limit } from "../../support/limits.ts";
import type { NameTable } from "../../support/name-table.ts";
import { copyOf, intTable } from "../../support/tables.ts";
import { BlockField, Body, type BodyTables, type CallSite, Field, MemoryDetail, NO_NAME } from "../body.ts";
import { type Constant, ConstantKind } from "../constants.ts";
import { IrOpcode, isTerminator } from "../instructions.ts";
import type { MetadataNode } from "../metadata.ts";
import { printType } from "../print.ts";
import { type IrType, TypeKind } from "../types.ts";
import { Operation, resultType, shuffleMask } from "./operation.ts";
import type { TypeTable } from "./type-table.ts";
import { emitAsAtomic, REPLACED_INTRINSICS } from "./upgrade.ts";

interface ForwardUse {
  readonly key: number;
  /** An index into `operands`. */
  readonly slot: number;
  readonly type: IrType;
  readonly position: Position;
}

/** An operand of an operation that was abandoned, for use in another. */
export interface SavedOperand {
  readonly operand: number;
  readonly type: IrType;
  readonly constant: Constant | undefined;
  readonly forwardUse: ForwardUse | undefined;
}

const UNBOUND = -1;

export class BodyBuilder implements BodyTables {
  readonly types: readonly IrType[];
  readonly syncScopes: string[] = [""];
  readonly calls: CallSite[] = [];
  readonly indexLists: (readonly number[])[] = [];
  readonly attachmentKinds: string[] = [];
  readonly attachmentNodes: MetadataNode[] = [];
  /** The instruction being read. */
  readonly operation: Operation;
  /** Whether a block has started and has no terminator yet. */
  isBlockOpen = false;
  valueCount = 0;
  blockCount = 0;

  private records = intTable(64 * Field.Count);
  /** A constant is `~N`, where `N` is its index in `constants`, until the instructions have been counted. */
  private operands = intTable(128);
  /** Keys, until the function ends. */
  private targets = intTable(16);
  private targetPositions = intTable(16);
  private blocks = intTable(4 * BlockField.Count);
  private argumentCount = 0;
  private operandCount = 0;
  private targetCount = 0;
  /** Where the targets of the instruction being read start. */
  private firstTarget = 0;
  private constants: Constant[] = [];
  private constantPositions: Position[] = [];
  private forwardUses: ForwardUse[] = [];
  /** By key: `base` plus twice the value, or twice the block and one more. Entries under `base` are stale. */
  private bindings = intTable(256);
  /** By constant id: `base` plus the index in `constants`. */
  private constantSlots = intTable(64);
  private base = 1;
  private readonly masks = new Map<Constant, readonly number[]>();
  private readonly scopeIndices = new Map([["", 0]]);

  constructor(
    private readonly typeTable: TypeTable,
    readonly names: NameTable,
    /** Spells a key for an error message. */
    private readonly describe: (key: number) => string,
  ) {
    this.types = typeTable.all;
    this.operation = new Operation(typeTable.void);
  }

  syncScope(name: string): number {
    const index = this.scopeIndices.get(name) ?? this.syncScopes.push(name) - 1;
    this.scopeIndices.set(name, index);
    return index;
  }

  addArgument(type: IrType, position: Position): number {
    this.argumentCount++;
    return this.addValue(IrOpcode.Argument, type, position, 0);
  }

  startBlock(position: Position): number {
    if (this.isBlockOpen) fail(position, "the block before this one has no terminator");
    this.isBlockOpen = true;
    this.addBlockRecord();
    return this.blockCount++;
  }

  typeOf(value: number): IrType {
    return this.types[this.records[value * Field.Count + Field.Type]];
  }

  nameValue(value: number, name: number): void {
    this.records[value * Field.Count + Field.Name] = name;
  }

  nameBlock(block: number, name: number): void {
    this.blocks[block * BlockField.Count + BlockField.Name] = name;
  }

  bindValue(key: number, value: number, position: Position): void {
    this.bind(key, value * 2, position);
  }

  bindBlock(key: number, block: number, position: Position): void {
    this.bind(key, block * 2 + 1, position);
  }

  useLocal(key: number, type: IrType, position: Position): void {
    if (this.binding(key) === UNBOUND) {
      this.forwardUses.push({ key, slot: this.operandCount, type, position });
      this.addOperand(0);
    } else this.addOperand(this.resolve(key, type, position));
    this.operation.addOperand(type, undefined);
  }

  useConstant(constant: Constant): void {
    const { id } = constant;
    if (id >= this.constantSlots.length) this.constantSlots = grown(this.constantSlots, id + 1);
    if (this.constantSlots[id] < this.base) {
      this.constantSlots[id] = this.base + this.constants.length;
      this.constants.push(constant);
      this.constantPositions.push(this.operation.position);
    }
    this.addOperand(~(this.constantSlots[id] - this.base));
    this.operation.addOperand(constant.type, constant);
  }

  useValue(value: number): void {
    this.addOperand(value);
    this.operation.addOperand(this.typeOf(value), undefined);
  }

  /** The mask of a `shufflevector`, which is not kept as an operand. */
  useMask(mask: Constant): void {
    this.operation.indices = this.masks.get(mask) ?? shuffleMask(mask, this.operation.position);
    this.masks.set(mask, this.operation.indices);
  }

  savedOperands(): SavedOperand[] {
    const { types, constants, operandCount } = this.operation;
    const first = this.operandCount - operandCount;
    const recent = new Map(this.forwardUses.slice(-operandCount).map((use) => [use.slot, use]));
    return types.slice(0, operandCount).map((type, index) => ({
      operand: this.operands[first + index],
      type,
      constant: constants[index],
      forwardUse: recent.get(first + index),
    }));
  }

  reuse({ operand, type, constant, forwardUse }: SavedOperand): void {
    if (forwardUse) this.forwardUses.push({ ...forwardUse, slot: this.operandCount });
    this.addOperand(operand);
    this.operation.addOperand(type, constant);
  }

  useBlock(key: number, position: Position): void {
    if (this.targetCount === this.targets.length) {
      this.targets = grown(this.targets, 0);
      this.targetPositions = grown(this.targetPositions, 0);
    }
    this.targetPositions[this.targetCount] = position;
    this.targets[this.targetCount++] = key;
  }

  /** Checks `operation` and appends it to the open block. */
  emit(): number {
    const { operation } = this;
    const { opcode } = operation;
    const type = resultType(operation, this.typeTable);
    if (opcode === IrOpcode.Call) {
      const callee = operation.constants[operation.operandCount - 1];
      const replacement =
        callee?.kind === ConstantKind.Function ? REPLACED_INTRINSICS.get(callee.intrinsic) : undefined;
      if (replacement !== undefined) return emitAsAtomic(this, this.typeTable, replacement);
    }
    const value = this.addValue(opcode | (operation.flags << 8), type, operation.position, operation.operandCount);
    const at = value * Field.Count;
    this.records[at + Field.Block] = this.blockCount - 1;
    if (opcode >= IrOpcode.ICmp) this.records[at + Field.Detail] = this.detail();
    else if (isTerminator(opcode)) this.isBlockOpen = false;
    if (opcode >= IrOpcode.Alloca && opcode <= IrOpcode.AtomicRmw && opcode !== IrOpcode.Fence) {
      const align = checkAlignment(operation.position, operation.align || defaultAlign(operation));
      this.records[at + Field.Align] = 32 - Math.clz32(align - 1);
    }
    return value;
  }

  /** Attaches metadata to the last instruction. */
  attach(kind: string, node: MetadataNode): void {
    if (kind === "dbg" || kind === "DIAssignID") return;
    this.attachmentKinds.push(kind);
    this.attachmentNodes.push(node);
  }

  /** Attaches metadata to any instruction, for a reader that finds it all after the last. `values` ascends. */
  attachLater(attachments: readonly { value: number; kind: string; node: MetadataNode }[]): void {
    let next = 0;
    for (let value = 0; value < this.valueCount; value++) {
      this.records[value * Field.Count + Field.Attachments] = this.attachmentKinds.length;
      for (; attachments[next]?.value === value; next++) this.attach(attachments[next].kind, attachments[next].node);
    }
  }

  /** Ends the function, whose last byte is at `position`. */
  finish(position: Position): Body {
    if (this.blockCount === 0) fail(position, "a function body needs at least one block");
    if (this.isBlockOpen) fail(position, "the last block has no terminator");
    const { operands, constants, valueCount: firstConstant } = this;
    for (const { key, slot, type, position } of this.forwardUses) {
      operands[slot] = this.resolve(key, type, position);
    }
    for (let slot = 0; slot < this.targetCount; slot++)
      this.targets[slot] = this.resolve(this.targets[slot], undefined, this.targetPositions[slot]);
    for (let slot = 0; slot < this.operandCount; slot++) {
      if (operands[slot] < 0) operands[slot] = firstConstant + ~operands[slot];
    }
    this.addBlockRecord();
    for (let index = 0; index < constants.length; index++) {
      this.addValue(IrOpcode.Constant, constants[index].type, this.constantPositions[index], 0);
    }
    this.addValue(IrOpcode.Constant, this.typeTable.void, position, 0);
    const body = new Body(
      this,
      this.argumentCount,
      copyOf(this.records, this.valueCount * Field.Count),
      copyOf(operands, this.operandCount),
      copyOf(this.targets, this.targetCount),
      copyOf(this.blocks, (this.blockCount + 1) * BlockField.Count),
      constants,
      graphFromEdges(this.blockCount, this.edges()),
    );
    this.reset();
    return body;
  }

  private reset(): void {
    this.base += this.valueCount * 2;
    this.valueCount = 0;
    this.blockCount = 0;
    this.argumentCount = 0;
    this.operandCount = 0;
    this.targetCount = 0;
    this.firstTarget = 0;
    this.constants = [];
    this.constantPositions = [];
    this.forwardUses = [];
  }

  private edges(): number[] {
    const edges: number[] = [];
    for (let block = 0; block < this.blockCount; block++) {
      const after = this.blocks[(block + 1) * BlockField.Count + BlockField.Start] * Field.Count + Field.Targets;
      for (let at = this.records[after - Field.Count]; at < this.records[after]; at++)
        edges.push(block, this.targets[at]);
    }
    return edges;
  }

  private addValue(operation: number, type: IrType, position: Position, operandCount: number): number {
    if (type.isAggregate) {
      checkLimit(position, type.allocSize, Limit.ValueSize, "bytes in a value");
      checkLimit(position, type.parts, Limit.ValueSize, "members in a value");
      if (!type.isSized) fail(position, `a value cannot have type ${printType(type)}, which has no size`);
    }
    const at = this.valueCount * Field.Count;
    if (at === this.records.length) this.records = grown(this.records, 0);
    const { records } = this;
    records[at + Field.Operation] = operation;
    records[at + Field.Type] = type.id;
    records[at + Field.Position] = position;
    records[at + Field.Name] = NO_NAME;
    records[at + Field.Block] = 0;
    records[at + Field.Operands] = this.operandCount - operandCount;
    records[at + Field.OperandCount] = operandCount;
    records[at + Field.Targets] = this.firstTarget;
    records[at + Field.Attachments] = this.attachmentKinds.length;
    records[at + Field.Detail] = 0;
    records[at + Field.Align] = 0;
    this.firstTarget = this.targetCount;
    return this.valueCount++;
  }

  private addBlockRecord(): void {
    const at = this.blockCount * BlockField.Count;
    if (at === this.blocks.length) this.blocks = grown(this.blocks, 0);
    this.blocks[at + BlockField.Start] = this.valueCount;
    this.blocks[at + BlockField.Name] = NO_NAME;
  }

  private addOperand(operand: number): void {
    if (this.operandCount === this.operands.length) this.operands = grown(this.operands, 0);
    this.operands[this.operandCount++] = operand;
  }

  private detail(): number {
    const { operation } = this;
    const access = operation.ordering | (operation.syncScope << MemoryDetail.Scope);
    switch (operation.opcode) {
      case IrOpcode.ICmp:
      case IrOpcode.FCmp:
        return operation.predicate;
      case IrOpcode.ShuffleVector:
      case IrOpcode.ExtractValue:
      case IrOpcode.InsertValue:
        return this.indexLists.push(operation.indices) - 1;
      case IrOpcode.GetElementPtr:
      case IrOpcode.Alloca:
        return operation.statedType.id;
      case IrOpcode.CmpXchg:
        return access | (operation.failureOrdering << MemoryDetail.FailureOrdering);
      case IrOpcode.AtomicRmw:
        return access | (operation.atomicOperation << MemoryDetail.Operation);
      case IrOpcode.Call:
        return this.calls.push(operation.callSite as CallSite) - 1;
      default:
        return access;
    }
  }

  private binding(key: number): number {
    return key < this.bindings.length && this.bindings[key] >= this.base ? this.bindings[key] - this.base : UNBOUND;
  }

  private bind(key: number, binding: number, position: Position): void {
    if (key >= this.bindings.length) this.bindings = grown(this.bindings, key + 1);
    if (this.bindings[key] >= this.base) fail(position, `${this.describe(key)} is defined twice`);
    this.bindings[key] = this.base + binding;
  }

  /** The value of type `type` that `key` stands for, or the block if `type` is undefined. */
  private resolve(key: number, type: IrType | undefined, position: Position): number {
    const binding = this.binding(key);
    if (binding === UNBOUND) fail(position, `${this.describe(key)} is not defined`);
    const actual = binding & 1 ? undefined : this.typeOf(binding >> 1);
    if (actual !== type) {
      const [found, wanted] = [actual, type].map((each) => (each ? printType(each) : "label"));
      fail(position, `${this.describe(key)} has type ${found}, but is used as ${wanted}`);
    }
    return binding >> 1;
  }
}

function defaultAlign({ opcode, statedType, types }: Operation): number {
  switch (opcode) {
    case IrOpcode.Load:
      return statedType.align;
    case IrOpcode.Store:
      return types[0].align;
    case IrOpcode.Alloca: {
      // The data layout prefers eight bytes for structs, although it does not require them.
      let inner = statedType;
      while (inner.kind === TypeKind.Array) inner = inner.element;
      return Math.max(statedType.align, inner.kind === TypeKind.Struct ? 8 : 1);
    }
    default:
      return types[1].storeSize;
  }
}
