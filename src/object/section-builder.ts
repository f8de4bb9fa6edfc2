/** A section's growing contents, and the fields in it that wait for the values of symbols. */
import { fail, type Position } from "../support/diagnostics.ts";
import { alignUp } from "../support/integers.ts";
import { checkLimit, Limit } from "../support/limits.ts";
import {
  Binding,
  createSection,
  type ElfSymbol,
  isInSection,
  Nowhere,
  RelocationType,
  type Section,
  SectionFlag,
  SectionType,
  SymbolType,
  viewOf,
} from "./elf.ts";
import { AsmSymbol, type Expression, evaluate, Operation, Reference } from "./expression.ts";
import { branchOffset, ruleOf } from "./relocation.ts";
import type { IntegerSize, SectionSpec } from "./streamer.ts";

const UNRELIABLE_BRANCH_OFFSET = 0x3f;
const NO_ROOM = new Uint8Array(0);
const NO_VIEW = viewOf(NO_ROOM);

/** An instruction's branch offset or literal, or data of some size. */
type FieldKind = "branch" | "literal" | IntegerSize;

interface Field {
  readonly offset: number;
  readonly kind: FieldKind;
  readonly expression: Expression;
  readonly position: Position;
}

export class SectionBuilder {
  readonly section: Section;
  /** After `finish`: where the input has a branch that `hasBranchOffset3fBug` makes unreliable. */
  readonly unreliableBranches: Position[] = [];
  private readonly fields: Field[] = [];
  private buffer = NO_ROOM;
  private view = NO_VIEW;
  private counted = 0;
  /** What relocations name in place of this section's local symbols. */
  private ownSymbol: AsmSymbol | undefined = undefined;

  constructor(
    { name, type, flags, entrySize = 0 }: SectionSpec,
    /** Shared by the sections of one object, and brought up to date whenever one grows. */
    private readonly total: { bytes: number },
  ) {
    this.section = createSection(name, type, flags);
    this.section.entrySize = entrySize;
  }

  /** Appends zeros, and returns where they start. */
  reserve(size: number, position: Position): number {
    const start = this.section.size;
    if (start + size > this.buffer.length) this.grow(start + size, position);
    this.section.size = start + size;
    return start;
  }

  appendWords(words: ArrayLike<number>, count: number, position: Position): number {
    const at = this.reserve(4 * count, position);
    for (let index = 0; index < count; index++) this.view.setInt32(at + 4 * index, words[index], true);
    return at;
  }

  appendBytes(bytes: Uint8Array, position: Position): void {
    const at = this.reserve(bytes.length, position);
    this.buffer.set(bytes, at);
  }

  appendInteger(size: IntegerSize, low: number, high: number, position: Position): void {
    if (low === 0 && high === 0) this.fill(size, 1, 0, position);
    else this.store(this.reserve(size, position), size, low, high);
  }

  fill(count: number, size: IntegerSize, value: number, position: Position): void {
    const length = count * size;
    if (value === 0 && this.section.type === SectionType.Nobits) {
      this.section.size += length;
      checkLimit(position, this.section.size, Limit.TypeBytes, "bytes in a section of zeros");
      return;
    }
    const start = this.reserve(length, position);
    if (value !== 0) for (let at = start; at < start + length; at += size) this.store(at, size, value, 0);
  }

  align(alignment: number, fill: number, fillSize: IntegerSize, position: Position): void {
    const { section } = this;
    section.alignment = Math.max(section.alignment, alignment);
    const padding = alignUp(section.size, alignment) - section.size;
    this.fill(padding % fillSize, 1, 0, position);
    this.fill(Math.floor(padding / fillSize), fillSize, fill, position);
  }

  defer(offset: number, kind: FieldKind, expression: Expression, position: Position): void {
    this.fields.push({ offset, kind, expression, position });
  }

  /** Fills in each waiting field or gives it a relocation, whose symbol is added to `symbols`. */
  finish(symbols: Set<ElfSymbol>, builders: ReadonlyMap<string, SectionBuilder>): Section {
    for (const field of this.fields) {
      const { offset, kind, expression, position } = field;
      const { constant, plus, minus } = evaluate(expression, position);
      if (!plus && !minus) {
        this.storeConstant(field, constant);
        continue;
      }
      if (!plus || (minus && minus.symbol.section !== this.section)) {
        fail(position, "only an address in this section can be subtracted, and only from another address");
      }
      let { symbol } = plus;
      let addend = Number(constant) + (minus ? offset - minus.symbol.value : 0);
      const type = relocationFor(field, plus, minus !== undefined);
      const isLocal = symbol.binding === Binding.Local;
      if (symbol.section === Nowhere.Undefined && (kind === "branch" || symbol.isTemporary)) {
        fail(position, `undefined label '${symbol.name}'`);
      }
      const { isRelative, usesGot } = ruleOf(type);
      if (isRelative && isLocal && plus.relocation === RelocationType.None && symbol.section === this.section) {
        const distance = symbol.value + addend - offset;
        const value = kind === "branch" ? branchOffset(distance, position) : distance;
        if (kind === "branch" && value === UNRELIABLE_BRANCH_OFFSET) this.unreliableBranches.push(position);
        this.storeConstant(field, BigInt(value));
        continue;
      }
      // A linker may move the pieces of a mergeable section apart, so an offset into one would mislead it.
      if (isLocal && !usesGot && isInSection(symbol.section) && !(symbol.section.flags & SectionFlag.Merge)) {
        addend += symbol.value;
        symbol = (builders.get(symbol.section.name) as SectionBuilder).sectionSymbol();
      }
      symbols.add(symbol);
      this.section.relocations.push({ offset, type, symbol, addend });
    }
    this.section.bytes = this.buffer.subarray(0, this.section.size);
    return this.section;
  }

  private sectionSymbol(): AsmSymbol {
    this.ownSymbol ??= Object.assign(new AsmSymbol(""), { section: this.section, type: SymbolType.Section });
    return this.ownSymbol;
  }

  private storeConstant({ offset, kind, position }: Field, value: bigint): void {
    const size = kind === "branch" ? 2 : kind === "literal" ? 4 : kind;
    checkFits(value, size, position);
    this.store(offset, size, Number(BigInt.asIntN(32, value)), Number(value >> 32n));
  }

  private store(at: number, size: IntegerSize, low: number, high: number): void {
    if (size === 1) this.view.setInt8(at, low);
    else if (size === 2) this.view.setInt16(at, low, true);
    else this.view.setInt32(at, low, true);
    if (size === 8) this.view.setInt32(at + 4, high, true);
  }

  private grow(size: number, position: Position): void {
    if (this.section.type === SectionType.Nobits) fail(position, `section '${this.section.name}' can hold only zeros`);
    this.total.bytes += size - this.counted;
    this.counted = size;
    checkLimit(position, this.total.bytes, Limit.ObjectBytes, "bytes in an object");
    const isCode = this.section.flags & SectionFlag.Execute;
    const buffer = new Uint8Array(Math.min(Math.max(2 * size, isCode ? 4096 : 256), Limit.ObjectBytes));
    buffer.set(this.buffer);
    this.buffer = buffer;
    this.view = viewOf(buffer);
  }
}

/** Signed or unsigned. */
export function checkFits(value: bigint, size: IntegerSize, position: Position): void {
  if (BigInt.asIntN(8 * size, value) !== value && BigInt.asUintN(8 * size, value) !== value) {
    fail(position, `${value} does not fit in ${8 * size} bits`);
  }
}

function relocationFor({ kind, expression, position }: Field, plus: Reference, isDifference: boolean): RelocationType {
  if (kind === 1 || kind === 2) fail(position, `the address of '${plus.symbol.name}' does not fit in ${8 * kind} bits`);
  if (kind === "branch") return RelocationType.Rel16;
  if (plus.relocation !== RelocationType.None) return plus.relocation;
  // Mesa patches its scratch descriptor into the code through these two names.
  if (/^SCRATCH_RSRC_DWORD[01]$/.test(plus.symbol.name)) return RelocationType.Abs32Lo;
  if (kind === 8) return isDifference ? RelocationType.Rel64 : RelocationType.Abs64;
  return isDifference || (kind === "literal" && isRelativeLiteral(expression))
    ? RelocationType.Rel32
    : RelocationType.Abs32;
}

/** In LLVM's syntax, a bare symbol in an instruction is relative to its own place unless it is in a subtraction. */
function isRelativeLiteral(expression: Expression): boolean {
  if (!(expression instanceof Operation)) return expression instanceof Reference;
  const { operator, left, right } = expression;
  return operator !== "-" && (isRelativeLiteral(left ?? 0n) || isRelativeLiteral(right));
}
