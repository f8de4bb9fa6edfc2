/** Inline assembly. Its operands are written into its text, which is copied to assembly and assembled for objects. */
import type { Target } from "../../isa/target.ts";
import { registerName } from "../../mc/register-codes.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, Kind } from "../../mir/operands.ts";
import { Assembler } from "../../object/assembler/assembler.ts";
import { directiveTable, generalDirectives } from "../../object/assembler/directives.ts";
import { expressionText, offsetBy, Reference } from "../../object/expression.ts";
import type { SectionSpec, Streamer } from "../../object/streamer.ts";
import { fail, Source } from "../../support/diagnostics.ts";
import type { GlobalSymbols } from "./symbols.ts";

/** After the text and a word of flags, operands come in groups. Each starts with a word that has its length. */
const FIRST_GROUP = 2;
const groupLength = (flags: number): number => (flags >> 3) & 0x1fff;

const PLACEHOLDER = /\$(?:(\d+)|\{(\d*)(?::(\w+))?\}|(.|$))/gs;

let directives: ReturnType<typeof directiveTable> | undefined;

export class InlineAssembly {
  private serial = 0;

  constructor(
    private readonly out: Streamer,
    private readonly symbols: GlobalSymbols,
  ) {}

  statement(fn: MachineFunction, inst: Inst, section: SectionSpec): void {
    const groups: number[] = [];
    for (let index = FIRST_GROUP; index < fn.operandCount(inst) && fn.kind(inst, index) === Kind.Immediate; ) {
      groups.push(index + 1);
      index += 1 + groupLength(fn.imm(inst, index));
    }
    const specials: Record<string, string> = { uid: String(this.serial), comment: ";", private: ".L" };
    const text = fn.nameOperand(inst, 0).replace(PLACEHOLDER, (whole, bare, braced, modifier, escaped) => {
      if (escaped === "$") return "$";
      if (braced === "" && Object.hasOwn(specials, modifier)) return specials[modifier];
      const index = groups[Number.parseInt(bare ?? braced, 10)];
      const operand = index === undefined ? undefined : this.operand(fn, inst, index, modifier);
      return operand ?? fail(this.out.position, `invalid operand '${whole}' in inline assembly`);
    });
    this.out.line("\t;;#ASMSTART");
    this.emit(text, fn.target, section);
    this.out.line("\t;;#ASMEND");
  }

  emit(text: string, target: Target, section: SectionSpec): void {
    const { out } = this;
    const origin = { position: out.position, serial: this.serial++ };
    if (text.trim() === "") return;
    if (out.isText) {
      out.verbatim(`\t${text.trimEnd()}`);
    } else {
      const source = new Source("", text);
      directives ??= directiveTable(generalDirectives());
      const [error] = new Assembler(source.bytes, out, { target, directives, section, origin }).run();
      if (error) {
        const line = source.diagnostic(Math.min(error.position, source.bytes.length), "").sourceLine?.trim();
        fail(origin.position, `in inline assembly '${line}': ${error.message}`);
      }
    }
    out.section(section);
  }

  /** The modifier `c` asks for plain decimal, and `n` for the negative. */
  private operand(fn: MachineFunction, inst: Inst, index: number, modifier = "r"): string | undefined {
    const kind = fn.kind(inst, index);
    if (kind === Kind.Register) return modifier === "r" ? registerName(fn.reg(inst, index)) : undefined;
    if (kind === Kind.Global) {
      return expressionText(
        offsetBy(new Reference(this.symbols.named(fn.nameOperand(inst, index))), fn.high(inst, index)),
      );
    }
    if (kind !== Kind.Immediate) return undefined;
    const value = (BigInt(fn.high(inst, index)) << 32n) | BigInt(fn.imm(inst, index) >>> 0);
    if (modifier === "c" || modifier === "n") return String(modifier === "n" ? -value : value);
    if (modifier !== "r") return undefined;
    return value >= -16 && value <= 64 ? String(value) : `0x${BigInt.asUintN(64, value).toString(16)}`;
  }
}
