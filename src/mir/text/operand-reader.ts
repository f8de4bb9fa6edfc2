/** Reads the operands of one function's instructions, and keeps the tables that give their names a meaning. */

import type { Body, Value } from "../../ir/body.ts";
import { findIntrinsic } from "../../ir/intrinsics.ts";
import type { IrModule } from "../../ir/module.ts";
import { LocalNames } from "../../ir/print.ts";
import { AddressSpace, pointerBits } from "../../ir/types.ts";
import { NO_CLASS } from "../../isa/register-classes.ts";
import { isVirtual, NO_REG, type Reg, type SubReg, WHOLE } from "../../isa/registers.ts";
import { BF16, F16, F32, f64FromBits, f64High, f64Low, floatBits, floatFromBits } from "../../support/floats.ts";
import type { MachineFunction } from "../function.ts";
import { Access, MemoryAccess, naturalAlign } from "../memory.ts";
import { Bank, type Block, type Inst, Kind, Predicate, RegFlag, Relocation } from "../operands.ts";
import {
  MAX_ADDRESS_SPACE,
  MAX_LANES,
  MAX_SCALAR_BITS,
  NO_TYPE,
  pointer,
  scalar,
  type Type,
  vector,
} from "../types.ts";
import {
  ACCESS_FLAGS,
  BANKS,
  FLOAT_PREDICATES,
  type FlagNames,
  findClass,
  findPhysical,
  findSubReg,
  HIGH_HALF,
  INTEGER_PREDICATES,
  LOW_HALF,
  ORDERINGS,
  REG_FLAGS,
  RELOCATIONS,
  unquoted,
} from "./names.ts";
import { NAME, type Scanner } from "./scanner.ts";

const VIRTUAL = /%(?!(?:bb|stack|fixed-stack|subreg|const|jump-table|ir|ir-block)\.)(\d+|[-\w$]+)/y;
const PHYSICAL = /\$(\w+?)(?:_(lo|hi)16)?\b|_(?![-\w.])/y;
const SUB_REGISTER = /\.(\w+)/y;
const BLOCK = /%bb\.(\d+)(?:\.[-\w.$]+)?/y;
const STACK_OBJECT = /%((?:fixed-)?stack\.\d+)(?:\.[-\w.$]+)?/y;
const SYMBOL = new RegExp(`([@&])(${NAME})`, "y");
const STRING = /"[^"\n]*"/y;
const ELEMENT_TYPE = /([sp])(\d+)/y;
const LANES = /<\s*(\d+)\s*x/y;
const INTEGER_TYPE = /i(\d+)\b/y;
const FLOAT = /(half|bfloat|float|double)\s+(?:0x[HR]([\da-f]{4})|0x([\da-f]{1,16})|([-+]?\d+\.\d*(?:e[-+]?\d+)?))/iy;
const METADATA = /![\w.]*/y;
const MC_SYMBOL = /<mcsymbol [^>\n]*>/y;
const POINTER = new RegExp(
  `(?:%ir\\.|@|call-entry +[@&])${NAME}|\`[^\`\n]*\`|custom +"[^"\n]*"|(?:stack|got|constant-pool|jump-table|unknown-address)\\b`,
  "y",
);

const REGISTER_WORDS: FlagNames<RegFlag> = [
  ...REG_FLAGS,
  [RegFlag.Implicit, "implicit"],
  [RegFlag.Implicit | RegFlag.Def, "implicit-def"],
  [RegFlag.Def, "def"],
  [RegFlag.None, "debug-use"],
];

export function readFlags<Flag extends number>(scanner: Scanner, names: FlagNames<Flag>): Flag {
  let flags = 0;
  for (;;) {
    const next = scanner.peekWord();
    const found = names.find(([, word]) => (word[0] === '"' || word === next) && scanner.accept(word));
    if (!found) return flags as Flag;
    flags |= found[0];
  }
}

export class OperandReader {
  /** By the number in the text. */
  readonly blocks = new Map<number, Block>();
  /** By `stack.0` or `fixed-stack.0`. */
  readonly frameIndices = new Map<string, number>();
  /** As in LLVM, registers are numbered in the order of their first mention, whatever the text calls them. */
  private readonly virtuals = new Map<string, Reg>();
  /** Those whose class or bank is still to be stated, with a way to report that it never was. */
  private readonly unclassified = new Map<Reg, () => never>();
  private irValues: Map<string, Value> | undefined;

  constructor(
    private readonly fn: MachineFunction,
    private readonly module: IrModule,
  ) {}

  // Registers

  virtual(name: string, scanner: Scanner): Reg {
    let reg = this.virtuals.get(name);
    if (reg === undefined) {
      const { start } = scanner;
      reg = this.fn.newReg(NO_TYPE);
      this.virtuals.set(name, reg);
      if (!/^\d/.test(name)) this.fn.info.registerNames.set(reg, name);
      this.unclassified.set(reg, () => scanner.fail(`virtual register '%${name}' has no class, bank or type`, start));
    }
    return reg;
  }

  classify(reg: Reg, scanner: Scanner): void {
    const { fn } = this;
    const name = scanner.word("a register class or a bank");
    const bank: Bank = Math.max(BANKS.indexOf(name), Bank.None);
    const regClass = BANKS.includes(name) ? NO_CLASS : findClass(name, fn.target);
    if (regClass === undefined) scanner.reject(`unknown register class or bank '${name}'`);
    if (!this.unclassified.delete(reg) && (fn.bank(reg) !== bank || fn.regClass(reg) !== regClass)) {
      scanner.reject("the register was given another class or bank before");
    }
    fn.setBank(reg, bank);
    fn.setRegClass(reg, regClass);
  }

  checkAllClassified(): void {
    for (const [reg, report] of this.unclassified) if (this.fn.type(reg) === NO_TYPE) report();
  }

  physical(scanner: Scanner): [reg: Reg, half: SubReg] {
    const [, name, half] = scanner.require(PHYSICAL, "a register");
    const reg = name === undefined ? NO_REG : findPhysical(name);
    if (reg === undefined) scanner.reject(`unknown register '$${name}'`);
    return [reg, half === undefined ? WHOLE : half === "lo" ? LOW_HALF : HIGH_HALF];
  }

  /** Adds the register operand that comes next, if one does. */
  register(scanner: Scanner, inst: Inst, given: RegFlag): boolean {
    const { fn } = this;
    const start = scanner.at;
    const flags = given | readFlags(scanner, REGISTER_WORDS);
    const name = scanner.match(VIRTUAL)?.[1];
    if (name === undefined && scanner.at === start && scanner.peek() !== "$" && scanner.peekWord() !== "_")
      return false;
    let [reg, sub] = name === undefined ? this.physical(scanner) : [this.virtual(name, scanner), WHOLE];
    if (isVirtual(reg)) {
      const index = scanner.match(SUB_REGISTER);
      if (index) sub = this.subRegister(index[1], scanner);
      if (!scanner.sees("::") && scanner.accept(":")) this.classify(reg, scanner);
    }
    fn.addReg(inst, reg, flags, sub);
    while (scanner.accept("(")) {
      if (scanner.accept("tied-def")) this.tie(scanner, inst);
      else this.giveType(reg, scanner);
      scanner.expect(")");
    }
    return true;
  }

  private subRegister(name: string, scanner: Scanner): SubReg {
    return findSubReg(name) ?? scanner.reject(`unsupported subregister index '${name}'`);
  }

  private tie(scanner: Scanner, inst: Inst): void {
    const use = this.fn.operandCount(inst) - 1;
    const def = scanner.integer(0, 126);
    if (def >= use || !this.fn.isDef(inst, def)) scanner.reject(`operand ${def} is not a defined register`);
    this.fn.tie(inst, use, def);
  }

  private giveType(reg: Reg, scanner: Scanner): void {
    const type = readType(scanner);
    if (!isVirtual(reg)) scanner.reject("a physical register has no type");
    if (this.fn.type(reg) !== NO_TYPE && this.fn.type(reg) !== type) {
      scanner.reject("the register was given another type before");
    }
    this.fn.setType(reg, type);
  }

  // Other operands

  block(scanner: Scanner): Block {
    const [, number] = scanner.require(BLOCK, "a block");
    return this.blocks.get(Number(number)) ?? scanner.reject(`there is no block bb.${number}`);
  }

  operand(scanner: Scanner, inst: Inst): void {
    const { fn } = this;
    if (this.register(scanner, inst, RegFlag.None) || this.constant(scanner, inst)) return;
    const first = scanner.peek();
    if (first === "@" || first === "&") this.symbol(scanner, inst, Relocation.None);
    else if (first === "!" || first === "<") {
      fn.addNamed(inst, Kind.Opaque, readMetadata(scanner) ?? scanner.require(MC_SYMBOL, "an operand")[0]);
    } else if (scanner.sees("%bb.")) fn.addImm(inst, this.block(scanner), 0, Kind.Block);
    else if (scanner.accept("%subreg.")) fn.addImm(inst, this.subRegister(scanner.word("an index"), scanner));
    else if (first === "%") {
      fn.addImm(inst, this.frameIndex(scanner)?.index ?? scanner.fail("unsupported operand"), 0, Kind.FrameIndex);
    } else this.keywordOperand(scanner, inst);
  }

  private keywordOperand(scanner: Scanner, inst: Inst): void {
    const { fn } = this;
    const word = scanner.word("an operand");
    const choice = (names: readonly string[], what: string): number =>
      inParentheses(scanner, () => scanner.oneOf(names, what));
    if (word.startsWith("csr_amdgpu") || word.startsWith("amdgpu_all")) {
      fn.addNamed(inst, Kind.RegisterMask, word);
    } else if (word === "shufflemask" || word === "dbg-instr-ref") {
      fn.addNamed(inst, Kind.Opaque, word + scanner.bracketed());
    } else if (word === "target-flags") {
      this.symbol(scanner, inst, choice(RELOCATIONS, "a target flag"));
    } else if (word === "intrinsic") {
      const [, , name] = inParentheses(scanner, () => scanner.require(SYMBOL, "a name"));
      if (!findIntrinsic(name)) scanner.reject(`unknown intrinsic '${name}'`);
      fn.addNamed(inst, Kind.Intrinsic, name);
    } else if (word === "intpred") {
      fn.addImm(inst, Predicate.Eq + choice(INTEGER_PREDICATES, "a predicate"), 0, Kind.Predicate);
    } else if (word === "floatpred") {
      fn.addImm(inst, choice(FLOAT_PREDICATES, "a predicate"), 0, Kind.Predicate);
    } else {
      scanner.reject(`unsupported operand '${word}'`);
    }
  }

  private constant(scanner: Scanner, inst: Inst): boolean {
    const float = scanner.match(FLOAT);
    if (float) {
      this.fn.addImm(inst, ...floatWords(float, scanner), Kind.FloatConstant);
      return true;
    }
    const width = scanner.match(INTEGER_TYPE)?.[1];
    if (width === undefined && !/[-\d]/.test(scanner.peek())) return false;
    if (Number(width) > MAX_SCALAR_BITS) scanner.reject("this type is too large");
    const written = scanner.accept("true") ? 1n : scanner.accept("false") ? 0n : scanner.bigInteger();
    const value = width === undefined ? written : BigInt.asIntN(Number(width), written);
    if (value < -(2n ** 63n) || value >= 2n ** (width === undefined ? 64n : 63n)) {
      scanner.reject("constants of more than 64 bits are not supported");
    }
    this.fn.addImm(inst, ...words(value), width === undefined ? Kind.Immediate : Kind.IntConstant);
    return true;
  }

  private frameIndex(scanner: Scanner): { index: number; text: string } | undefined {
    const match = scanner.match(STACK_OBJECT);
    if (!match) return undefined;
    return { index: this.frameIndices.get(match[1]) ?? scanner.reject(`there is no %${match[1]}`), text: match[0] };
  }

  private symbol(scanner: Scanner, inst: Inst, relocation: Relocation): void {
    const [text, sigil, spelling] = scanner.require(SYMBOL, "a global or a symbol");
    const name = unquoted(spelling);
    if (sigil === "@" && !this.module.globals.has(name) && !/^\d+$/.test(spelling))
      scanner.reject(`there is no ${text}`);
    this.fn.addNamed(inst, sigil === "@" ? Kind.Global : Kind.Symbol, name, scanner.offset(), relocation);
  }

  // Memory operands

  access(scanner: Scanner): MemoryAccess {
    scanner.expect("(");
    const access = new MemoryAccess(readFlags(scanner, ACCESS_FLAGS), NO_TYPE, AddressSpace.Flat, 1);
    if (!access.is(Access.Load | Access.Store)) scanner.expected("'load' or 'store'");
    if (scanner.accept("syncscope")) {
      access.scope = unquoted(inParentheses(scanner, () => scanner.require(STRING, "a string")[0]));
    }
    const ordering = (): number =>
      Math.max(
        ORDERINGS.findIndex((word) => word !== "" && scanner.accept(word)),
        0,
      );
    access.ordering = ordering();
    access.failureOrdering = ordering();
    if (scanner.peek() === "(") access.type = inParentheses(scanner, () => readType(scanner));
    else if (!scanner.accept("unknown-size")) access.type = scalar(8 * scanner.integer(0, MAX_SCALAR_BITS >> 3));
    access.baseAlign = naturalAlign(access.type);
    if (scanner.accept("from") || scanner.accept("into") || scanner.accept("on")) {
      this.pointer(scanner, access);
      access.offset = scanner.offset();
    }
    while (scanner.accept(",")) {
      if (scanner.accept("align") || scanner.accept("basealign")) access.baseAlign = readAlignment(scanner);
      else if (scanner.accept("addrspace")) access.addressSpace = scanner.integer(0, 2 ** 24);
      else {
        const kind = readMetadata(scanner) ?? scanner.expected("'align', 'addrspace' or metadata");
        access.annotations += `, ${kind} ${readMetadata(scanner) ?? scanner.expected("a metadata node")}`;
      }
    }
    scanner.expect(")");
    return access;
  }

  /** The pointer implies an address space, which the text may override. */
  private pointer(scanner: Scanner, access: MemoryAccess): void {
    const { body } = this.fn.info.ir;
    const text = this.frameIndex(scanner)?.text ?? scanner.require(POINTER, "a pointer")[0];
    if (text === "unknown-address") return;
    access.pointer = text;
    if (text.startsWith("%ir.") && body) {
      this.irValues ??= valuesByName(body);
      access.pointer = this.irValues.get(text) ?? scanner.reject(`the function's IR has no value ${text}`);
      access.addressSpace = body.type(access.pointer).addressSpace;
    } else if (text[0] === "@") {
      const global = this.module.globals.get(unquoted(text.slice(1)));
      access.addressSpace = global?.type.addressSpace ?? AddressSpace.Flat;
    } else if (text[0] === "`") {
      access.addressSpace = Number(/^`\w+ addrspace\((\d+)/.exec(text)?.[1] ?? AddressSpace.Flat);
    } else if (!text.startsWith("custom")) {
      access.addressSpace = text.includes("stack") ? AddressSpace.Private : AddressSpace.Constant;
    }
  }
}

function valuesByName(body: Body): Map<string, Value> {
  const names = new LocalNames(body);
  const values = new Map<string, Value>();
  for (let value = 0 as Value; value < body.firstConstant; value++) values.set(`%ir.${names.value(value)}`, value);
  return values;
}

function inParentheses<T>(scanner: Scanner, read: () => T): T {
  scanner.expect("(");
  const value = read();
  scanner.expect(")");
  return value;
}

export function readMetadata(scanner: Scanner): string | undefined {
  const [name] = scanner.match(METADATA) ?? [];
  return name && name + scanner.bracketed();
}

export function readAlignment(scanner: Scanner): number {
  const align = scanner.integer(1);
  if (!Number.isInteger(Math.log2(align))) scanner.reject("an alignment must be a power of two");
  return align;
}

function readType(scanner: Scanner): Type {
  const lanes = scanner.match(LANES)?.[1];
  const [, kind, digits] = scanner.require(ELEMENT_TYPE, "a type such as s32, p1 or <2 x s16>");
  const number = Number(digits);
  if (number > (kind === "s" ? MAX_SCALAR_BITS : MAX_ADDRESS_SPACE) || Number(lanes) > MAX_LANES) {
    scanner.reject("this type is too large");
  }
  if (lanes) scanner.expect(">");
  return vector(Number(lanes ?? 1), kind === "s" ? scalar(number) : pointer(number, pointerBits(number)));
}

const words = (value: bigint): [low: number, high: number] => [
  Number(BigInt.asIntN(32, value)),
  Number(BigInt.asIntN(32, value >> 32n)),
];

function floatWords([, type, narrow, wide, decimal]: RegExpExecArray, scanner: Scanner): [low: number, high: number] {
  if (narrow) return [Number.parseInt(narrow, 16), 0];
  const [low, high] = wide ? words(BigInt(`0x${wide}`)) : [f64Low(Number(decimal)), f64High(Number(decimal))];
  if (type === "double") return [low, high];
  const value = f64FromBits(low, high);
  const format = type === "float" ? F32 : type === "half" ? F16 : BF16;
  // Narrowing a NaN by arithmetic would lose its payload.
  const isNaN32 = Number.isNaN(value) && format === F32;
  const bits = isNaN32 ? (high & (1 << 31)) | ((high << 3) & ~(1 << 31)) | (low >>> 29) : floatBits(format, value);
  if (!Object.is(floatFromBits(format, bits), value)) scanner.reject(`this constant is not exactly a ${type}`);
  return [bits | 0, bits >> 31];
}
