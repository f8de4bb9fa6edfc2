import { checkLimit, Limit } from "../../support/limits.ts";
import { NO_BUNDLES, type OperandBundle } from "../body.ts";
import type { BodyBuilder } from "../build/body-builder.ts";
import { Global } from "../build/module-builder.ts";
import { expectType, type Operation } from "../build/operation.ts";
import type { Constant } from "../constants.ts";
import { AtomicOperation, InstructionFlag, IrOpcode, IrPredicate } from "../instructions.ts";
import type { MetadataNode } from "../metadata.ts";
import { type IrType, TypeKind } from "../types.ts";
import { readConstants } from "./constants.ts";
import { metadataAt, readAttachments, readMetadata } from "./metadata.ts";
import { binaryOpcode, castOpcode, decodeFlags } from "./operators.ts";
import { BlockId, blockKey, makeSignature, type Reader, valueKey } from "./reader.ts";

enum Code {
  BlockCount = 1,
  Binary = 2,
  Cast = 3,
  ExtractElement = 6,
  InsertElement = 7,
  ShuffleVector = 8,
  Ret = 10,
  Br = 11,
  Switch = 12,
  Unreachable = 15,
  Phi = 16,
  Alloca = 19,
  Load = 20,
  VaArg = 23,
  ExtractValue = 26,
  InsertValue = 27,
  Compare = 28,
  Select = 29,
  DebugLocationAgain = 33,
  Call = 34,
  DebugLocation = 35,
  Fence = 36,
  AtomicLoad = 41,
  GetElementPtr = 43,
  Store = 44,
  AtomicStore = 45,
  CmpXchg = 46,
  Bundle = 55,
  Unary = 56,
  Freeze = 58,
  AtomicRmw = 59,
  FirstDebugRecord = 61,
  LastDebugRecord = 66,
}

/** The bits of a call's second operand. */
enum CallBit {
  Tail = 1 << 0,
  MustTail = 1 << 14,
  NoTail = 1 << 16,
  HasFastMath = 1 << 17,
}

enum SymbolCode {
  Value = 1,
  Block = 2,
}

/** In a bundle, precedes the number of some metadata. */
const METADATA_MARKER = 1 << 31;

/** In `instructions`, a call that is debug information. */
const DROPPED = -1;

/** An operand that a record gives earlier than the operation takes it. */
interface Reference {
  readonly target: number | Constant;
  readonly type: IrType;
}

/** Reads the block of one function. Most operands are numbered backwards from the value that is being defined. */
export class FunctionReader {
  private readonly bodies: BodyBuilder;
  private readonly operation: Operation;
  /** The body's value for each instruction record. */
  private readonly instructions: number[] = [];
  private readonly attachments: { value: number; kind: string; node: MetadataNode }[] = [];
  private readonly bundles: { tag: string; operands: Reference[] }[] = [];

  constructor(
    private readonly reader: Reader,
    private readonly fn: Global,
  ) {
    this.bodies = reader.module.bodies;
    this.operation = this.bodies.operation;
  }

  read(): void {
    const { reader, bodies, fn } = this;
    const valueCount = reader.values.length;
    const metadataCount = reader.metadata.length;
    for (const type of fn.valueType.members) this.define(bodies.addArgument(type, fn.position));
    reader.readBlock(
      (code) => this.readRecord(code),
      (id) => this.readInnerBlock(id),
    );
    bodies.attachLater(this.attachments.sort((first, second) => first.value - second.value));
    fn.body = bodies.finish(reader.position);
    reader.values.length = valueCount;
    reader.metadata.length = metadataCount;
  }

  private readInnerBlock(id: BlockId): void {
    const { reader } = this;
    if (id === BlockId.Constants) readConstants(reader);
    else if (id === BlockId.Metadata) readMetadata(reader);
    else if (id === BlockId.Symbols) reader.readBlock((code) => this.readSymbol(code));
    else if (id === BlockId.Attachments) reader.readBlock(() => this.readAttachments());
    else reader.skipBlock();
  }

  private readSymbol(code: SymbolCode): void {
    const { reader, bodies } = this;
    const id = reader.number();
    const length = reader.remaining;
    const name = reader.names.intern(reader.takeBytes(length), 0, length);
    const value = reader.values[id];
    if (code === SymbolCode.Block && id < bodies.blockCount) bodies.nameBlock(id, name);
    else if (code === SymbolCode.Value && typeof value === "number") bodies.nameValue(value, name);
    else reader.fail("this name belongs to nothing");
  }

  private readAttachments(): void {
    const { reader, attachments } = this;
    if (reader.remaining % 2 === 0) {
      readAttachments(reader, this.fn);
      return;
    }
    const value = reader.pick(this.instructions, "instruction");
    if (value !== DROPPED) readAttachments(reader, { attach: (kind, node) => attachments.push({ value, kind, node }) });
  }

  private define(value: number): void {
    this.bodies.bindValue(valueKey(this.reader.values.push(value) - 1), value, this.reader.position);
  }

  private readRecord(code: Code): void {
    const { reader, bodies } = this;
    if (code === Code.BlockCount || code === Code.DebugLocation || code === Code.DebugLocationAgain) return;
    if (code >= Code.FirstDebugRecord && code <= Code.LastDebugRecord) return;
    if (code === Code.Bundle) {
      this.readBundle();
      return;
    }
    if (!bodies.isBlockOpen) {
      const block = bodies.startBlock(reader.position);
      bodies.bindBlock(blockKey(block), block, reader.position);
    }
    // The opcode is often known only after the operands.
    this.operation.start(IrOpcode.Call, reader.position);
    if (code !== Code.Call) this.operation.opcode = this.readOperands(code);
    else if (!this.readCall()) {
      this.instructions.push(DROPPED);
      return;
    }
    const value = bodies.emit();
    this.instructions.push(value);
    if (bodies.typeOf(value).kind !== TypeKind.Void) this.define(value);
  }

  private relativeId(): number {
    return (this.reader.values.length - this.reader.word()) | 0;
  }

  /** The record states the type only of a value that comes later. */
  private typeOf(id: number): IrType {
    const { reader } = this;
    if (id < 0 || id >= reader.values.length) return reader.type();
    const value = reader.values[id];
    return typeof value === "number" ? this.bodies.typeOf(value) : value.type;
  }

  private use(target: number | Constant, type: IrType): IrType {
    const { values, position } = this.reader;
    const value = typeof target === "number" && target >= 0 && target < values.length ? values[target] : target;
    if (typeof value === "number") this.bodies.useLocal(valueKey(this.checkedId(target as number)), type, position);
    else {
      expectType(value.type, type, position);
      this.bodies.useConstant(value);
    }
    return type;
  }

  private checkedId(id: number): number {
    checkLimit(this.reader.position, id, Limit.ValueNumber, "as the number of a value or a block");
    return id >= 0 ? id : this.reader.fail(`there is no value ${id}`);
  }

  private typedOperand(): IrType {
    const id = this.relativeId();
    return this.use(id, this.typeOf(id));
  }

  private operand(type: IrType): void {
    const id = this.relativeId();
    this.use(type.kind === TypeKind.Metadata ? this.metadataConstant(id) : id, type);
  }

  private metadataConstant(id: number): Constant {
    const { reader } = this;
    return reader.module.constants.metadata(metadataAt(reader, id, reader.position));
  }

  private reference(): Reference {
    const id = this.relativeId();
    return { target: id, type: this.typeOf(id) };
  }

  private block(): void {
    this.bodies.useBlock(blockKey(this.checkedId(this.reader.number())), this.reader.position);
  }

  /** Takes the flags that may end the record. */
  private withFlags(opcode: IrOpcode): IrOpcode {
    this.operation.flags = decodeFlags(opcode, this.reader.optional());
    return opcode;
  }

  private readOperands(code: Code): IrOpcode {
    const { reader, operation } = this;
    switch (code) {
      case Code.Binary: {
        const type = this.typedOperand();
        this.operand(type);
        return this.withFlags(binaryOpcode(reader, reader.number(), type));
      }
      case Code.Cast:
        this.typedOperand();
        operation.statedType = reader.type();
        return this.withFlags(castOpcode(reader));
      case Code.Unary:
        this.typedOperand();
        return reader.number() === 0 ? this.withFlags(IrOpcode.FNeg) : reader.fail("there is no such unary operator");
      case Code.Freeze:
        this.typedOperand();
        return IrOpcode.Freeze;
      case Code.Compare:
        this.operand(this.typedOperand());
        operation.predicate = reader.number();
        if (operation.predicate <= IrPredicate.FloatTrue) return this.withFlags(IrOpcode.FCmp);
        if (operation.predicate < IrPredicate.Eq || operation.predicate > IrPredicate.Sle)
          reader.fail("there is no such predicate");
        return this.withFlags(IrOpcode.ICmp);
      case Code.Select: {
        const { target, type } = this.reference();
        const otherwise = this.relativeId();
        this.typedOperand();
        this.use(otherwise, this.use(target, type));
        return this.withFlags(IrOpcode.Select);
      }
      case Code.GetElementPtr:
        this.withFlags(IrOpcode.GetElementPtr);
        operation.statedType = reader.type();
        do this.typedOperand();
        while (reader.remaining > 0);
        return IrOpcode.GetElementPtr;
      case Code.ExtractElement:
        this.typedOperand();
        this.typedOperand();
        return IrOpcode.ExtractElement;
      case Code.InsertElement:
        this.operand(this.typedOperand().scalar);
        this.typedOperand();
        return IrOpcode.InsertElement;
      case Code.ShuffleVector:
        this.operand(this.typedOperand());
        this.bodies.useMask(reader.constant(this.relativeId()));
        return IrOpcode.ShuffleVector;
      case Code.ExtractValue:
      case Code.InsertValue:
        this.typedOperand();
        if (code === Code.InsertValue) this.typedOperand();
        operation.indices = reader.numbers();
        return code === Code.InsertValue ? IrOpcode.InsertValue : IrOpcode.ExtractValue;
      case Code.VaArg:
        this.operand(reader.type());
        operation.statedType = reader.type();
        return IrOpcode.VaArg;
      default:
        return code <= Code.Phi ? this.readControlFlow(code) : this.readAccess(code);
    }
  }

  private readControlFlow(code: Code): IrOpcode {
    const { reader, operation } = this;
    switch (code) {
      case Code.Ret:
        operation.statedType = this.fn.valueType.element;
        if (reader.remaining > 0) this.typedOperand();
        return IrOpcode.Ret;
      case Code.Br:
        this.block();
        if (reader.remaining > 0) {
          this.block();
          this.operand(reader.module.types.bool);
        }
        return IrOpcode.Br;
      case Code.Switch: {
        const type = reader.type();
        this.operand(type);
        for (this.block(); reader.remaining > 0; this.block()) this.use(reader.number(), type);
        return IrOpcode.Switch;
      }
      case Code.Unreachable:
        return IrOpcode.Unreachable;
      case Code.Phi:
        operation.statedType = reader.type();
        for (; reader.remaining > 1; this.block())
          this.use(reader.values.length - reader.signedWord(), operation.statedType);
        return this.withFlags(IrOpcode.Phi);
      default:
        return this.unsupported(code);
    }
  }

  private readAccess(code: Code): IrOpcode {
    const { reader, operation } = this;
    switch (code) {
      case Code.Load:
      case Code.AtomicLoad:
        this.typedOperand();
        operation.statedType = reader.type();
        this.readPlainAccess(code === Code.AtomicLoad);
        return IrOpcode.Load;
      case Code.Store:
      case Code.AtomicStore: {
        const pointer = this.relativeId();
        const pointerType = this.typeOf(pointer);
        this.typedOperand();
        this.use(pointer, pointerType);
        this.readPlainAccess(code === Code.AtomicStore);
        return IrOpcode.Store;
      }
      case Code.Fence:
        this.readOrdering();
        return IrOpcode.Fence;
      case Code.CmpXchg:
        this.typedOperand();
        this.operand(this.typedOperand());
        this.readFlag(InstructionFlag.Volatile);
        this.readOrdering();
        operation.failureOrdering = reader.number();
        this.readFlag(InstructionFlag.Weak);
        operation.align = reader.alignment();
        return IrOpcode.CmpXchg;
      case Code.AtomicRmw:
        this.typedOperand();
        this.typedOperand();
        operation.atomicOperation = reader.number();
        if (operation.atomicOperation > AtomicOperation.FMinimum) reader.fail("there is no such atomic operation");
        this.readFlag(InstructionFlag.Volatile);
        this.readOrdering();
        operation.align = reader.alignment();
        return IrOpcode.AtomicRmw;
      case Code.Alloca: {
        operation.statedType = reader.type();
        const countType = reader.type();
        this.use(reader.number(), countType);
        // Three flags lie between the low five bits of the alignment and the rest.
        const bits = reader.number();
        operation.align = reader.alignment((bits & 31) | (((bits >> 8) & 7) << 5));
        operation.addressSpace = reader.remaining > 0 ? reader.number() : reader.allocaAddressSpace;
        return IrOpcode.Alloca;
      }
      default:
        return this.unsupported(code);
    }
  }

  private unsupported(code: number): never {
    this.reader.fail(`instructions of kind ${code}, such as those for exceptions, are not supported on a GPU`);
  }

  private readFlag(flag: InstructionFlag): void {
    if (this.reader.number() !== 0) this.operation.flags |= flag;
  }

  private readPlainAccess(isAtomic: boolean): void {
    this.operation.align = this.reader.alignment();
    this.readFlag(InstructionFlag.Volatile);
    if (isAtomic) this.readOrdering();
  }

  private readOrdering(): void {
    this.operation.ordering = this.reader.number();
    this.operation.syncScope = this.reader.pick(this.reader.syncScopes, "scope");
  }

  private readBundle(): void {
    const { reader } = this;
    const tag = reader.pick(reader.bundleTags, "kind of bundle");
    const operands: Reference[] = [];
    while (reader.remaining > 0) {
      const id = this.relativeId();
      const target = reader.lastLow === METADATA_MARKER ? this.metadataConstant(this.relativeId()) : id;
      operands.push({ target, type: typeof target === "number" ? this.typeOf(id) : target.type });
    }
    this.bundles.push({ tag, operands });
  }

  /** False for a call that is debug information, and so is dropped. */
  private readCall(): boolean {
    const { reader, operation } = this;
    const attributes = reader.pick(reader.attributeLists, "list of attributes");
    const bits = reader.number();
    if (bits & CallBit.HasFastMath) this.withFlags(IrOpcode.Call);
    if (bits & CallBit.MustTail) operation.flags |= InstructionFlag.MustTail;
    else if (bits & CallBit.Tail) operation.flags |= InstructionFlag.Tail;
    else if (bits & CallBit.NoTail) operation.flags |= InstructionFlag.NoTail;
    const type = reader.functionType();
    const callee = this.reference();
    const global = reader.values[callee.target as number];
    if (global instanceof Global && global.isDebugIntrinsic) return false;

    for (const parameter of type.members) this.operand(parameter);
    while (type.isVariadic && reader.remaining > 0) this.typedOperand();
    const argumentCount = operation.operandCount;
    const bundles = this.bundles.length > 0 ? this.useBundles() : NO_BUNDLES;
    this.use(callee.target, callee.type);
    operation.statedType = type;
    operation.callSite = { signature: makeSignature(type, (bits >> 1) & 0x3ff, attributes), argumentCount, bundles };
    return true;
  }

  private useBundles(): OperandBundle[] {
    return this.bundles.splice(0).map(({ tag, operands }) => {
      const firstOperand = this.operation.operandCount;
      for (const { target, type } of operands) this.use(target, type);
      return { tag, firstOperand, operandCount: operands.length };
    });
  }
}
