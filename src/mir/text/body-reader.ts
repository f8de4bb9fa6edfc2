/** Reads the `body` of a MIR function: its blocks and their instructions. */
import { type InstructionInfo, Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { isVirtual, type Reg, VCC, WHOLE } from "../../isa/registers.ts";
import { describe, findOpcode } from "../../isa/table.ts";
import { type MachineFunction, Property } from "../function.ts";
import type { MemoryAccess } from "../memory.ts";
import { type Block, type Inst, InstFlag, Kind, NO_BLOCK, NO_INST, RegFlag } from "../operands.ts";
import { type FlagNames, INST_FLAGS, physicalName, unquoted } from "./names.ts";
import { type OperandReader, readAlignment, readFlags, readMetadata } from "./operand-reader.ts";
import { NAME, type Scanner } from "./scanner.ts";
import { guessSuccessors } from "./successors.ts";

const LABEL = /bb\.(\d+)(?:\.([-\w.$]+))?/y;
const BLOCK = "a block, such as 'bb.0:'";
const IR_BLOCK = new RegExp(`%ir-block\\.(${NAME})`, "y");
const REST_OF_LINE = /[^\n]*/y;
const CFI_OPERANDS = /[^;\n]*[^;\s]/y;
const LANE_MASK = /:\s*0x[\da-f]+/iy;

/** The last three only forbid or allow optimizations that are not made here. */
const READ_FLAGS: FlagNames<InstFlag> = [
  ...INST_FLAGS,
  [InstFlag.None, "nomerge"],
  [InstFlag.None, "noconvergent"],
  [InstFlag.None, "nusw"],
];

export class BodyReader {
  constructor(
    private readonly fn: MachineFunction,
    private readonly operands: OperandReader,
    private readonly scanner: Scanner,
  ) {}

  read(): void {
    const { fn, scanner } = this;
    scanner.skipLineEnds();
    const start = scanner.at;
    this.declareBlocks();
    scanner.seek(start);
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) this.block(block);
    if (!scanner.isAtEnd) scanner.expected(BLOCK);
    this.operands.checkAllClassified();
    this.inferProperties();
  }

  /** Branches refer to later blocks, so a first pass finds them all. */
  private declareBlocks(): void {
    const { scanner, operands } = this;
    for (; !scanner.isAtEnd; scanner.match(REST_OF_LINE), scanner.skipLineEnds()) {
      const label = scanner.match(LABEL);
      if (!label) continue;
      if (operands.blocks.has(Number(label[1]))) scanner.reject(`there is already a block bb.${label[1]}`);
      operands.blocks.set(Number(label[1]), this.fn.newBlock());
    }
  }

  private block(block: Block): void {
    const { fn, scanner } = this;
    this.label(block);
    const weights = new Map<Block, number>();
    let listsSuccessors = false;
    for (scanner.skipLineEnds(); ; scanner.skipLineEnds()) {
      if (scanner.accept("liveins")) {
        this.list(() => {
          const info = fn.blocks[block];
          const [reg] = this.operands.physical(scanner);
          const mask = scanner.match(LANE_MASK);
          info.liveIns.push(reg);
          if (mask) info.liveInMasks = (info.liveInMasks ?? new Map()).set(reg, mask[0]);
        });
      } else if (scanner.accept("successors")) {
        listsSuccessors = true;
        this.list(() => {
          const successor = this.operands.block(scanner);
          const isWeighted = scanner.accept("(");
          weights.set(successor, (weights.get(successor) ?? 0) + (isWeighted ? scanner.integer() : 0));
          if (isWeighted) scanner.expect(")");
        });
      } else break;
    }
    this.instructions(block);

    for (const successor of listsSuccessors ? weights.keys() : guessSuccessors(fn, block)) fn.addEdge(block, successor);
    const total = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
    if (total > 0)
      fn.blocks[block].probabilities = [...weights.values()].map((weight) => Math.round((weight / total) * 2 ** 31));
  }

  private label(block: Block): void {
    const { scanner } = this;
    const info = this.fn.blocks[block];
    info.irBlock = scanner.require(LABEL, BLOCK)[2];
    if (scanner.accept("(")) {
      do {
        const name = scanner.match(IR_BLOCK)?.[1];
        if (name) info.irBlock = /^\d+$/.test(name) ? Number(name) : unquoted(name);
        else if (scanner.accept("align")) info.alignment = readAlignment(scanner);
        else if (scanner.accept("call-frame-size")) scanner.integer();
        else scanner.reject(`unsupported block attribute '${scanner.word("a block attribute")}'`);
      } while (scanner.accept(","));
      scanner.expect(")");
    }
    scanner.expect(":");
  }

  /** A colon, then items to the end of the line. */
  private list(item: () => void): void {
    const { scanner } = this;
    scanner.expect(":");
    if (scanner.peek() === "\n") return;
    do item();
    while (scanner.accept(","));
    if (scanner.peek() !== "\n") scanner.expected("',' or the end of the line");
  }

  private instructions(block: Block): void {
    const { fn, scanner } = this;
    let isInBundle = false;
    for (; !scanner.isAtEnd && !scanner.sees("bb."); scanner.skipLineEnds()) {
      if (isInBundle && scanner.accept("}")) {
        isInBundle = false;
        continue;
      }
      const inst = this.instruction();
      fn.insert(inst, block, NO_INST);
      if (isInBundle) fn.setFlags(inst, fn.flags(inst) | InstFlag.Bundled);
      if (!isInBundle && scanner.accept("{")) isInBundle = true;
      else if (scanner.peek() !== "\n" && scanner.peek() !== "}") scanner.expected("',' or the end of the line");
    }
    if (isInBundle) scanner.expected("'}'");
  }

  private instruction(): Inst {
    const { fn, scanner, operands } = this;
    const inst = fn.create(Op.COPY, scanner.position);
    if (operands.register(scanner, inst, RegFlag.Def)) {
      while (scanner.accept(",")) if (!operands.register(scanner, inst, RegFlag.Def)) scanner.expected("a register");
      scanner.expect("=");
    }
    const flags = readFlags(scanner, READ_FLAGS);
    const name = scanner.word("an instruction");
    const opcode = findOpcode(name) ?? scanner.reject(`unknown or unsupported instruction '${name}'`);
    fn.setOpcode(inst, opcode);
    fn.setFlags(inst, opcode === Op.BUNDLE ? flags | InstFlag.Verbatim : flags);

    if (name === "CFI_INSTRUCTION") {
      // DWARF has one number for a register and its low half, and LLVM names that number after the half.
      const [directive] = scanner.require(CFI_OPERANDS, "a directive");
      fn.addNamed(inst, Kind.Opaque, directive.replace(/\$[sva]gpr\d+\b/g, "$&_lo16"));
    }
    while (!"\n{}".includes(scanner.peek()) && !scanner.sees("::")) {
      // Debug information is dropped, as it is from IR.
      if (scanner.accept("debug-location") || scanner.accept("pcsections")) readMetadata(scanner);
      else if (scanner.accept("debug-instr-number")) scanner.integer();
      else operands.operand(scanner, inst);
      if (!scanner.accept(",")) break;
    }
    this.applyTable(inst, describe(opcode));
    if (scanner.accept("::")) fn.setMemory(inst, this.accesses());
    return inst;
  }

  private accesses(): MemoryAccess {
    const first = this.operands.access(this.scanner);
    for (let last = first; this.scanner.accept(","); last = last.next) last.next = this.operands.access(this.scanner);
    return first;
  }

  /** The text leaves out the table's ties, must spell its implicit operands, and may call a wave32's VCC `$vcc`. */
  private applyTable(inst: Inst, info: InstructionInfo): void {
    const { fn } = this;
    const count = fn.operandCount(inst);
    // Explicit operands come first, wherever the text has them.
    const isImplicit = (at: number): boolean => (fn.regFlags(inst, at) & RegFlag.Implicit) !== 0;
    for (let index = 1; index < count && info.opcode !== Op.INLINEASM; index++) {
      for (let at = index; at > 0 && !isImplicit(at) && isImplicit(at - 1); at--) fn.swapOperands(inst, at - 1, at);
    }
    const implicit: [reg: Reg, isDef: boolean][] = [];
    for (let index = 0; index < count; index++) {
      // LLVM prints the two offsets of an LDS pair as signed bytes.
      if (info.row.access?.pairStride && fn.kind(inst, index) === Kind.Immediate && fn.imm(inst, index) >> 7 === -1) {
        fn.setImm(inst, index, fn.imm(inst, index) & 0xff);
      }
      if (!fn.isReg(inst, index)) continue;
      const flags = fn.regFlags(inst, index);
      if (flags & RegFlag.Implicit) {
        if (fn.reg(inst, index) === VCC && info.opcode !== Op.INLINEASM) fn.setReg(inst, index, fn.target.vcc);
        implicit.push([fn.reg(inst, index), fn.isDef(inst, index)]);
      } else if (index < info.operands.length) {
        const { tiedTo, isEarlyClobber } = info.operands[index];
        if (tiedTo >= 0 && fn.isUse(inst, index)) fn.tie(inst, index, tiedTo);
        if (isEarlyClobber) fn.setRegFlags(inst, index, flags | RegFlag.EarlyClobber);
      }
    }
    if (info.traits & Trait.Call) return;
    for (const [listed, isDef] of [
      [info.implicitDefs, true],
      [info.implicitUses, false],
    ] as const) {
      for (const reg of listed) {
        if (implicit.some(([given, defines]) => defines === isDef && given === (reg === VCC ? fn.target.vcc : reg)))
          continue;
        this.scanner.fail(`missing implicit register operand 'implicit${isDef ? "-def" : ""} $${physicalName(reg)}'`);
      }
    }
  }

  /** LLVM 19's text states neither that a function is in SSA form nor that its registers are allocated. */
  private inferProperties(): void {
    const { fn } = this;
    const isDefined = new Uint8Array(fn.regLimit);
    let isSsa = true;
    for (let inst = 1 as Inst; inst < fn.instLimit; inst++) {
      for (let index = 0; index < fn.operandCount(inst); index++) {
        const reg = fn.reg(inst, index);
        if (!fn.isDef(inst, index) || !isVirtual(reg)) continue;
        if (isDefined[reg] || fn.subReg(inst, index) !== WHOLE) isSsa = false;
        isDefined[reg] = 1;
      }
    }
    if (isSsa) fn.properties |= Property.Ssa;
    if (fn.regLimit === 1) fn.properties |= Property.Allocated;
  }
}
