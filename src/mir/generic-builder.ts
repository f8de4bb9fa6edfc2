/** Builds generic instructions as expressions: each method makes a new register and returns it. */
import { Op } from "../isa/opcodes.ts";
import type { Reg } from "../isa/registers.ts";
import { F64, f64High, f64Low, floatBits } from "../support/floats.ts";
import { Builder } from "./builder.ts";
import type { MemoryAccess } from "./memory.ts";
import { type Inst, InstFlag, Kind, NO_INST, type Predicate } from "./operands.ts";
import { floatFormatOf, isMergeOpcode, operandRegs } from "./queries.ts";
import {
  bitsOf,
  elementBits,
  elementOf,
  isPointer,
  isScalar,
  isVector,
  laneCount,
  s1,
  s16,
  s32,
  s64,
  scalar,
  type Type,
  vector,
} from "./types.ts";

/** Abstract, since V8 slows down methods that see more than four classes, and `Builder`'s see four others. */
export abstract class GenericBuilder extends Builder {
  /** Starts an instruction whose one result has type `type`. `value` ends it. */
  define(opcode: Op, type: Type): this {
    return this.begin(opcode).def(this.fn.newReg(type));
  }

  value(): Reg {
    return this.fn.reg(this.end(), 0);
  }

  // Constants

  undef(type: Type): Reg {
    return this.define(Op.G_IMPLICIT_DEF, type).value();
  }

  /** An integer of any type. A vector has it in each lane, and a type wider than 64 bits extends its sign. */
  constant(type: Type, low: number, high: number = low >> 31): Reg {
    if (isVector(type)) return this.splat(type, this.constant(elementOf(type), low, high));
    const bits = bitsOf(type);
    if (bits > 64) return this.bigConstant(type, (BigInt(high) << 32n) | BigInt(low >>> 0));
    const lowWord = bits < 32 ? (low << -bits) >> -bits : low | 0;
    const highWord = bits <= 32 ? lowWord >> 31 : (high << -bits) >> -bits;
    return this.define(Op.G_CONSTANT, type).imm(lowWord, highWord, Kind.IntConstant).value();
  }

  bigConstant(type: Type, value: bigint): Reg {
    const word = (index: number): number => Number(BigInt.asIntN(32, value >> BigInt(32 * index)));
    if (isVector(type)) return this.splat(type, this.bigConstant(elementOf(type), value));
    if (bitsOf(type) <= 64) return this.constant(type, word(0), word(1));
    return this.fromWords(
      type,
      Array.from({ length: (bitsOf(type) + 31) >> 5 }, (_, index) => this.constant(s32, word(index))),
    );
  }

  /** A float with the given bits. */
  floatConstant(type: Type, low: number, high: number): Reg {
    return this.define(Op.G_FCONSTANT, type).imm(low, high, Kind.FloatConstant).value();
  }

  /** The float of `type` that is nearest to `value`, in each lane. */
  float(type: Type, value: number): Reg {
    if (isVector(type)) return this.splat(type, this.float(elementOf(type), value));
    const format = floatFormatOf(type);
    if (format === F64) return this.floatConstant(type, f64Low(value) | 0, f64High(value) | 0);
    return this.floatConstant(type, floatBits(format, value) | 0, 0);
  }

  // Operations. Unless it is given, the result's type is the first operand's.

  convert(opcode: Op, type: Type, source: Reg, flags: InstFlag = InstFlag.None): Reg {
    return this.define(opcode, type).use(source).flags(flags).value();
  }

  unary(opcode: Op, source: Reg, flags: InstFlag = InstFlag.None): Reg {
    return this.convert(opcode, this.fn.type(source), source, flags);
  }

  binary(opcode: Op, left: Reg, right: Reg, flags: InstFlag = InstFlag.None): Reg {
    return this.define(opcode, this.fn.type(left)).use(left).use(right).flags(flags).value();
  }

  ternary(opcode: Op, first: Reg, second: Reg, third: Reg, flags: InstFlag = InstFlag.None): Reg {
    return this.define(opcode, this.fn.type(first)).use(first).use(second).use(third).flags(flags).value();
  }

  /** An integer operation whose second operand is a constant. */
  withConstant(opcode: Op, left: Reg, right: number, flags: InstFlag = InstFlag.None): Reg {
    const type = this.fn.type(left);
    const isShift = opcode === Op.G_SHL || opcode === Op.G_LSHR || opcode === Op.G_ASHR;
    const constantType = isShift && isScalar(type) && type !== s16 ? s32 : type;
    return this.binary(opcode, left, this.constant(constantType, right), flags);
  }

  add(left: Reg, right: Reg): Reg {
    return this.binary(Op.G_ADD, left, right);
  }

  sub(left: Reg, right: Reg): Reg {
    return this.binary(Op.G_SUB, left, right);
  }

  mul(left: Reg, right: Reg): Reg {
    return this.binary(Op.G_MUL, left, right);
  }

  and(left: Reg, right: Reg): Reg {
    return this.binary(Op.G_AND, left, right);
  }

  or(left: Reg, right: Reg): Reg {
    return this.binary(Op.G_OR, left, right);
  }

  xor(left: Reg, right: Reg): Reg {
    return this.binary(Op.G_XOR, left, right);
  }

  not(value: Reg): Reg {
    return this.withConstant(Op.G_XOR, value, -1);
  }

  /** Negates `value` if `sign` is all ones, and leaves it if that is zero. */
  withSign(value: Reg, sign: Reg): Reg {
    return this.sub(this.xor(value, sign), sign);
  }

  shl(value: Reg, count: number): Reg {
    return count === 0 ? value : this.withConstant(Op.G_SHL, value, count);
  }

  lshr(value: Reg, count: number): Reg {
    return count === 0 ? value : this.withConstant(Op.G_LSHR, value, count);
  }

  ashr(value: Reg, count: number): Reg {
    return count === 0 ? value : this.withConstant(Op.G_ASHR, value, count);
  }

  /** Copies bit `bits - 1` of `value` into those above it. */
  signExtendInRegister(value: Reg, bits: number): Reg {
    return this.define(Op.G_SEXT_INREG, this.fn.type(value)).use(value).imm(bits).value();
  }

  /** `G_ICMP` or `G_FCMP`, as the predicate says. */
  compare(predicate: Predicate, left: Reg, right: Reg, flags: InstFlag = InstFlag.None): Reg {
    this.define(predicate >= 32 ? Op.G_ICMP : Op.G_FCMP, vector(laneCount(this.fn.type(left)), s1));
    return this.imm(predicate, 0, Kind.Predicate).use(left).use(right).flags(flags).value();
  }

  /** An integer comparison with a constant. */
  compareWith(predicate: Predicate, left: Reg, right: number): Reg {
    return this.compare(predicate, left, this.constant(this.fn.type(left), right));
  }

  select(condition: Reg, ifTrue: Reg, ifFalse: Reg, flags: InstFlag = InstFlag.None): Reg {
    return this.define(Op.G_SELECT, this.fn.type(ifTrue)).use(condition).use(ifTrue).use(ifFalse).flags(flags).value();
  }

  /** An operation with two results, such as a sum and its carry. The second has type `second`. */
  pair(opcode: Op, second: Type, ...sources: Reg[]): [Reg, Reg] {
    const results: [Reg, Reg] = [this.fn.newReg(this.fn.type(sources[0])), this.fn.newReg(second)];
    this.begin(opcode).def(results[0]).def(results[1]);
    for (const source of sources) this.use(source);
    this.end();
    return results;
  }

  /** A call of an intrinsic that has no side effect and treats each lane by itself. */
  intrinsic(name: string, type: Type, ...sources: Reg[]): Reg {
    this.define(Op.G_INTRINSIC, type).named(Kind.Intrinsic, name);
    for (const source of sources) this.use(source);
    return this.value();
  }

  // Memory

  offsetPointer(base: Reg, bytes: number): Reg {
    if (bytes === 0) return base;
    const offsetType = bitsOf(this.fn.type(base)) === 64 ? s64 : s32;
    return this.binary(Op.G_PTR_ADD, base, this.constant(offsetType, bytes | 0, Math.floor(bytes / 2 ** 32)));
  }

  load(type: Type, address: Reg, access: MemoryAccess, opcode: Op = Op.G_LOAD): Reg {
    return this.define(opcode, type).use(address).memory(access).value();
  }

  store(value: Reg, address: Reg, access: MemoryAccess): Inst {
    return this.begin(Op.G_STORE).use(value).use(address).memory(access).end();
  }

  // Changes of type and shape

  /** Truncates integers, or extends them with `extension`. */
  resize(source: Reg, type: Type, extension: Op = Op.G_ANYEXT): Reg {
    const growth = elementBits(type) - elementBits(this.fn.type(source));
    return growth === 0 ? source : this.convert(growth < 0 ? Op.G_TRUNC : extension, type, source);
  }

  /** The same bits as another type. */
  cast(source: Reg, type: Type): Reg {
    const from = this.fn.type(source);
    if (from === type) return source;
    if (isPointer(from) && !isPointer(type))
      return this.cast(this.convert(Op.G_PTRTOINT, scalar(bitsOf(from)), source), type);
    if (isPointer(type) && !isPointer(from)) return this.convert(Op.G_INTTOPTR, type, this.asInteger(source));
    return this.convert(Op.G_BITCAST, type, source);
  }

  asInteger(source: Reg): Reg {
    return this.cast(source, scalar(bitsOf(this.fn.type(source))));
  }

  /** The pieces of `source`, lowest first. Their size must divide its size. */
  split(source: Reg, pieceType: Type): Reg[] {
    const { fn } = this;
    const count = bitsOf(fn.type(source)) / bitsOf(pieceType);
    if (count === 1) return [this.cast(source, pieceType)];
    const def = fn.definition(source);
    if (isMergeOpcode(fn.opcode(def)) && fn.type(fn.reg(def, 1)) === pieceType) return operandRegs(fn, def, 1);
    const previous = this.cursor === NO_INST ? NO_INST : fn.previous(this.cursor);
    if (this.isSplit(previous, source, pieceType)) return operandRegs(fn, previous, 0, count);
    const pieces: Reg[] = [];
    this.begin(Op.G_UNMERGE_VALUES);
    for (let index = 0; index < count; index++) {
      pieces.push(fn.newReg(pieceType));
      this.def(pieces[index]);
    }
    this.use(source).end();
    return pieces;
  }

  lanes(source: Reg): Reg[] {
    return this.split(source, elementOf(this.fn.type(source)));
  }

  /** The 32-bit registers that hold `source`. Bits above its size are unspecified. */
  words(source: Reg): Reg[] {
    const bits = bitsOf(this.fn.type(source));
    return this.split(bits % 32 === 0 ? source : this.resize(this.asInteger(source), scalar((bits + 31) & ~31)), s32);
  }

  /** Joins pieces of one type, lowest first. */
  merge(type: Type, pieces: readonly Reg[]): Reg {
    if (pieces.length === 1) return this.cast(pieces[0], type);
    const pieceType = this.fn.type(pieces[0]);
    const natural = vector(pieces.length * laneCount(pieceType), elementOf(pieceType));
    const isPlain = isScalar(pieceType) && !isVector(type);
    if (isPlain) this.define(Op.G_MERGE_VALUES, type);
    else this.define(isVector(pieceType) ? Op.G_CONCAT_VECTORS : Op.G_BUILD_VECTOR, natural);
    for (let index = 0; index < pieces.length; index++) this.use(pieces[index]);
    return this.cast(this.value(), type);
  }

  /** The inverse of `words`. */
  fromWords(type: Type, words: readonly Reg[]): Reg {
    if (bitsOf(type) % 32 === 0) return this.merge(type, words);
    return this.cast(this.resize(this.merge(scalar(32 * words.length), words), scalar(bitsOf(type))), type);
  }

  splat(type: Type, element: Reg): Reg {
    return this.merge(type, new Array<Reg>(laneCount(type)).fill(element));
  }

  private isSplit(inst: Inst, source: Reg, pieceType: Type): boolean {
    const { fn } = this;
    if (fn.opcode(inst) !== Op.G_UNMERGE_VALUES) return false;
    return fn.reg(inst, fn.operandCount(inst) - 1) === source && fn.type(fn.reg(inst, 0)) === pieceType;
  }
}
