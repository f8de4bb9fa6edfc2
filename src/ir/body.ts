/**
 * The instructions of a function, in flat arrays behind accessors.
 *
 * Values are dense integers: the arguments, then the instructions block by block, then the constants
 * that those use. So a block is a range of values:
 *
 *     for (let inst = body.blockStart(block); inst < body.blockEnd(block); inst++) ...
 *
 * Blocks are numbered in the order of the file, and the entry is 0. Calls to `llvm.dbg.*` are not kept.
 */

import type { Position } from "../support/diagnostics.ts";
import type { Graph } from "../support/graph.ts";
import type { Signature } from "./attributes.ts";
import { type Constant, ConstantKind } from "./constants.ts";
import type { AtomicOperation, AtomicOrdering, InstructionFlag, IrOpcode, IrPredicate } from "./instructions.ts";
import type { MetadataNode } from "./metadata.ts";
import type { IrFunction } from "./module.ts";
import { type IrType, TypeKind } from "./types.ts";

export type Value = number & { readonly brand: "Value" };
export type IrBlock = number & { readonly brand: "IrBlock" };

export const ENTRY_BLOCK = 0 as IrBlock;

/** The words of a value's record. */
export enum Field {
  /** The opcode in the low byte, and the flags above it. */
  Operation,
  Type,
  Position,
  Name,
  Block,
  /** Where its operands start in `operands`. */
  Operands,
  OperandCount,
  /** Where its target blocks start in `targets`. They end where the next record's start. */
  Targets,
  /** Where its attachments start. They end where the next record's start. */
  Attachments,
  /** A predicate, the id of a source type, an index into `calls` or `indexLists`, or a `MemoryDetail`. */
  Detail,
  /** The base-2 logarithm of the alignment. */
  Align,
  Count,
}

/** Where the parts of a memory access's `Field.Detail` start. The ordering is lowest. */
export enum MemoryDetail {
  FailureOrdering = 3,
  Operation = 6,
  Scope = 11,
}

/** The words of a block's record. */
export enum BlockField {
  Start,
  Name,
  Count,
}

export const NO_NAME = -1;

export interface OperandBundle {
  readonly tag: string;
  /** The index of its first value among the call's operands. */
  readonly firstOperand: number;
  readonly operandCount: number;
}

export const NO_BUNDLES: readonly OperandBundle[] = [];

export interface CallSite {
  /** The call's own convention and attributes. The callee may have further attributes. */
  readonly signature: Signature;
  readonly argumentCount: number;
  readonly bundles: readonly OperandBundle[];
}

/** What the bodies of one module share. */
export interface BodyTables {
  readonly types: readonly IrType[];
  readonly syncScopes: readonly string[];
  readonly calls: readonly CallSite[];
  readonly indexLists: readonly (readonly number[])[];
  readonly attachmentKinds: readonly string[];
  readonly attachmentNodes: readonly MetadataNode[];
  readonly names: { text(name: number): string };
}

export class Body {
  readonly valueCount: number;
  /** The value after the last instruction. */
  readonly firstConstant: Value;
  readonly blockCount: number;
  private readonly types: readonly IrType[];

  /** `records` and `blocks` each end with one more record, which closes the ranges of the last. */
  constructor(
    private readonly tables: BodyTables,
    readonly argumentCount: number,
    private readonly records: Int32Array,
    private readonly operands: Int32Array,
    private readonly targets: Int32Array,
    private readonly blocks: Int32Array,
    private readonly constants: readonly Constant[],
    /** Has an edge for every target of a terminator, so two blocks may be joined more than once. */
    readonly graph: Graph,
  ) {
    this.types = tables.types;
    this.valueCount = records.length / Field.Count - 1;
    this.firstConstant = (this.valueCount - constants.length) as Value;
    this.blockCount = graph.nodeCount;
  }

  argument(index: number): Value {
    return index as Value;
  }

  blockStart(block: IrBlock): Value {
    return this.blocks[block * BlockField.Count + BlockField.Start] as Value;
  }

  /** The value after the block's terminator. */
  blockEnd(block: IrBlock): Value {
    return this.blockStart((block + 1) as IrBlock);
  }

  terminator(block: IrBlock): Value {
    return (this.blockEnd(block) - 1) as Value;
  }

  /** Undefined for a block that has only a number. */
  blockName(block: IrBlock): string | undefined {
    return this.text(this.blocks[block * BlockField.Count + BlockField.Name]);
  }

  /** By block: its name, or the number that text gives it among the values that have none. */
  blockLabels(): (string | number)[] {
    const labels: (string | number)[] = [];
    let slot = 0;
    for (let block = ENTRY_BLOCK, value = 0 as Value; block < this.blockCount; block++) {
      for (const end = this.blockStart(block); value < end; value++) {
        if (this.records[value * Field.Count + Field.Name] === NO_NAME && this.type(value).kind !== TypeKind.Void)
          slot++;
      }
      labels.push(this.blockName(block) ?? slot++);
    }
    return labels;
  }

  opcode(value: Value): IrOpcode {
    return this.records[value * Field.Count + Field.Operation] & 0xff;
  }

  type(value: Value): IrType {
    return this.types[this.records[value * Field.Count + Field.Type]];
  }

  /** For a constant, the position of its first user. */
  position(value: Value): Position {
    return this.records[value * Field.Count + Field.Position];
  }

  /** Undefined for a value that has only a number. */
  name(value: Value): string | undefined {
    return this.text(this.records[value * Field.Count + Field.Name]);
  }

  /** The entry block, for arguments and constants. */
  block(value: Value): IrBlock {
    return this.records[value * Field.Count + Field.Block] as IrBlock;
  }

  /** Undefined for an argument or an instruction. */
  constant(value: Value): Constant | undefined {
    return value >= this.firstConstant ? this.constants[value - this.firstConstant] : undefined;
  }

  flags(inst: Value): InstructionFlag {
    return this.records[inst * Field.Count + Field.Operation] >> 8;
  }

  /** Whether any of the bits of `flag` is set. */
  hasFlag(inst: Value, flag: InstructionFlag): boolean {
    return (this.flags(inst) & flag) !== 0;
  }

  operandCount(inst: Value): number {
    return this.records[inst * Field.Count + Field.OperandCount];
  }

  operand(inst: Value, index: number): Value {
    return this.operands[this.records[inst * Field.Count + Field.Operands] + index] as Value;
  }

  operandType(inst: Value, index: number): IrType {
    return this.type(this.operand(inst, index));
  }

  /** The number of a terminator's successors, or of a phi's incoming blocks. */
  targetCount(inst: Value): number {
    const at = inst * Field.Count + Field.Targets;
    return this.records[at + Field.Count] - this.records[at];
  }

  target(inst: Value, index: number): IrBlock {
    return this.targets[this.records[inst * Field.Count + Field.Targets] + index] as IrBlock;
  }

  predicate(compare: Value): IrPredicate {
    return this.detail(compare);
  }

  /** Of a `getelementptr` or an `alloca`. */
  sourceType(inst: Value): IrType {
    return this.types[this.detail(inst)];
  }

  /** Of a `shufflevector`, an `extractvalue` or an `insertvalue`. */
  indices(inst: Value): readonly number[] {
    return this.tables.indexLists[this.detail(inst)];
  }

  /** Of a memory access or an `alloca`, in bytes. The readers fill in the default where none is written. */
  align(inst: Value): number {
    return 2 ** this.records[inst * Field.Count + Field.Align];
  }

  /** Of a memory access or a `fence`. */
  ordering(inst: Value): AtomicOrdering {
    return this.detail(inst) & 7;
  }

  failureOrdering(cmpxchg: Value): AtomicOrdering {
    return (this.detail(cmpxchg) >> MemoryDetail.FailureOrdering) & 7;
  }

  atomicOperation(atomicrmw: Value): AtomicOperation {
    return (this.detail(atomicrmw) >> MemoryDetail.Operation) & 31;
  }

  /** The name in `syncscope("agent")`. The system scope is "". */
  syncScope(inst: Value): string {
    return this.tables.syncScopes[this.detail(inst) >> MemoryDetail.Scope];
  }

  /** All those of the module, in the order of their first mention. */
  get syncScopes(): readonly string[] {
    return this.tables.syncScopes;
  }

  callSite(call: Value): CallSite {
    return this.tables.calls[this.detail(call)];
  }

  callee(call: Value): Value {
    return this.operand(call, this.operandCount(call) - 1);
  }

  /** Undefined for an indirect call, a call through an alias, and inline assembly. */
  calledFunction(call: Value): IrFunction | undefined {
    const callee = this.constant(this.callee(call));
    return callee?.kind === ConstantKind.Function ? callee : undefined;
  }

  hasMetadata(inst: Value): boolean {
    const at = inst * Field.Count + Field.Attachments;
    return this.records[at] !== this.records[at + Field.Count];
  }

  /** `kind` has no `!`: `range`, `fpmath`, `invariant.load`, `amdgpu.noclobber`. */
  metadata(inst: Value, kind: string): MetadataNode | undefined {
    const at = inst * Field.Count + Field.Attachments;
    for (let index = this.records[at + Field.Count] - 1; index >= this.records[at]; index--) {
      if (this.tables.attachmentKinds[index] === kind) return this.tables.attachmentNodes[index];
    }
    return undefined;
  }

  private detail(inst: Value): number {
    return this.records[inst * Field.Count + Field.Detail];
  }

  private text(name: number): string | undefined {
    return name === NO_NAME ? undefined : this.tables.names.text(name);
  }
}
