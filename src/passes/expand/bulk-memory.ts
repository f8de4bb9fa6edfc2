/** `memcpy`, `memmove` and `memset`: as a few wide accesses, or as loops of them. */
import { AddressSpace } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { type Inst, Predicate } from "../../mir/operands.ts";
import { constantOf } from "../../mir/queries.ts";
import { bitsOf, s32, scalar, type Type, vector } from "../../mir/types.ts";
import { isOneAccess } from "../legalize/memory.ts";
import { buildLoop } from "./loops.ts";

/** The most steps that are written out. */
const MAX_STEPS = 16;

const typeOf = (bytes: number): Type => (bytes < 4 ? scalar(8 * bytes) : vector(bytes / 4, s32));

export class BulkOperation {
  private readonly destination: Reg;
  /** The address to read, or the byte to store. */
  private readonly source: Reg;
  private readonly written: MemoryAccess;
  private readonly read: MemoryAccess | undefined;
  /** Bytes that one step moves: a vector's worth, or a word where each byte of it takes an instruction. */
  private readonly step: number;

  constructor(
    private readonly b: GenericBuilder,
    private readonly inst: Inst,
  ) {
    const { fn } = b;
    this.destination = fn.reg(inst, 0);
    this.source = fn.reg(inst, 1);
    this.written = fn.memory(inst) as MemoryAccess;
    this.read = this.written.next;
    const movesWords = (access = this.written): boolean => isOneAccess(fn, access, 4, access.align);
    this.step = movesWords() && movesWords(this.read) ? 16 : 4;
  }

  expand(): void {
    const { b, inst, step } = this;
    const { fn } = b;
    const known = constantOf(fn, fn.reg(inst, 2));
    const size = known !== undefined && known >= 0 ? known : undefined;
    if (size !== undefined && size <= MAX_STEPS * step) {
      this.straight(0, size);
      return;
    }
    // One 32-bit address space is too small for a longer run.
    const isWide = size === undefined && [this.destination, this.source].every((reg) => bitsOf(fn.type(reg)) !== 32);
    const length = b.resize(
      fn.reg(inst, 2),
      isWide && bitsOf(fn.type(fn.reg(inst, 2))) > 32 ? scalar(64) : s32,
      Op.G_ZEXT,
    );
    const zero = b.constant(fn.type(length), 0);
    const isBackward = fn.opcode(inst) === Op.G_MEMMOVE ? this.overtakesSource() : NO_REG;
    if (isBackward) {
      const bytes = size === undefined ? 1 : Math.min(step, size & -size);
      const last = b.withConstant(Op.G_ADD, length, -bytes);
      this.loop(zero, length, bytes, size === undefined, (done) => b.select(isBackward, b.sub(last, done), done));
      return;
    }
    const whole = b.withConstant(Op.G_AND, length, -step);
    this.loop(zero, whole, step, size === undefined);
    if (size === undefined) this.loop(whole, length, 1, true);
    else this.straight(size & -step, size);
  }

  /** Whether the destination starts after the source, or `NO_REG` if they cannot overlap. */
  private overtakesSource(): Reg {
    const { b, written, read } = this;
    const [to, from] = [b.asInteger(this.destination), b.asInteger(this.source)];
    if (b.fn.type(to) === b.fn.type(from)) return b.compare(Predicate.Ugt, to, from);
    // A flat address's low word is its place in LDS or scratch memory. If it points elsewhere, any order will do.
    const isFlat = written.addressSpace === AddressSpace.Flat || read?.addressSpace === AddressSpace.Flat;
    return isFlat ? b.compare(Predicate.Ugt, b.resize(to, s32), b.resize(from, s32)) : NO_REG;
  }

  /** Every load comes before every store, which also suits overlapping ranges. */
  private straight(start: number, end: number): void {
    const { b, read } = this;
    const pieces: [offset: number, value: Reg][] = [];
    for (let offset = start, bytes = 0; offset < end; offset += bytes) {
      bytes = end - offset >= 4 ? Math.min(16, (end - offset) & -4) : Math.min(2, end - offset);
      const type = typeOf(bytes);
      pieces.push([
        offset,
        read ? b.load(type, b.offsetPointer(this.source, offset), read.resized(type, offset)) : this.filled(type),
      ]);
    }
    for (const [offset, value] of pieces) {
      b.store(value, b.offsetPointer(this.destination, offset), this.written.resized(b.fn.type(value), offset));
    }
  }

  private loop(start: Reg, end: Reg, bytes: number, mayBeEmpty: boolean, offsetAt = (done: Reg): Reg => done): void {
    const { b, read } = this;
    const type = typeOf(bytes);
    const at = (base: Reg, offset: Reg): Reg =>
      b.binary(Op.G_PTR_ADD, base, b.resize(offset, scalar(bitsOf(b.fn.type(base))), Op.G_ZEXT));
    const somewhere = (access: MemoryAccess): MemoryAccess => access.somewhere(type, Math.min(access.align, bytes));
    const filler = read ? NO_REG : this.filled(type);
    const body = ([done]: Reg[]): [Reg[], Reg] => {
      const offset = offsetAt(done);
      const value = read ? b.load(type, at(this.source, offset), somewhere(read)) : filler;
      b.store(value, at(this.destination, offset), somewhere(this.written));
      const next = b.withConstant(Op.G_ADD, done, bytes);
      return [[next], b.compare(Predicate.Eq, next, end)];
    };
    buildLoop(b, [start], body, mayBeEmpty ? b.compare(Predicate.Ne, start, end) : undefined);
  }

  private filled(type: Type): Reg {
    const { b } = this;
    const known = constantOf(b.fn, this.source);
    const word =
      known === undefined
        ? b.withConstant(Op.G_MUL, b.resize(this.source, s32, Op.G_ZEXT), 0x01010101)
        : b.constant(s32, Math.imul(known & 0xff, 0x01010101));
    return bitsOf(type) <= 32 ? b.resize(word, type) : b.splat(type, word);
  }
}
