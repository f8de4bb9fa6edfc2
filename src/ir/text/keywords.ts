/** The words of LLVM IR's text, each with every meaning that it has. */

import { NameTable } from "../../support/name-table.ts";
import { CALLING_CONVENTION_NAMES } from "../attributes.ts";
import { type AttributeInfo, attributeInfos } from "../build/attribute-table.ts";
import { PRIMITIVE_TYPES } from "../build/type-table.ts";
import {
  ATOMIC_OPERATION_NAMES,
  InstructionFlag,
  IrOpcode,
  IrPredicate,
  OPCODE_NAMES,
  ORDERING_NAMES,
} from "../instructions.ts";

export const ABSENT = -1;

export class Keyword {
  text = "";
  opcode = ABSENT;
  flag = 0;
  integerPredicate = ABSENT;
  floatPredicate = ABSENT;
  ordering = ABSENT;
  atomicOperation = ABSENT;
  callingConvention = ABSENT;
  /** The id of the type. */
  primitiveType = ABSENT;
  attribute: AttributeInfo | undefined = undefined;
  isLinkage = false;
  /** An instruction or a constant that is valid IR, but means nothing on a GPU. */
  isUnsupported = false;
}

/** Stands for any token that is not a keyword. */
export const NOT_A_KEYWORD = new Keyword();

const FLAGS: Readonly<Record<string, InstructionFlag>> = {
  nnan: InstructionFlag.NoNaNs,
  ninf: InstructionFlag.NoInfs,
  nsz: InstructionFlag.NoSignedZeros,
  arcp: InstructionFlag.AllowReciprocal,
  contract: InstructionFlag.AllowContract,
  afn: InstructionFlag.ApproximateFunctions,
  reassoc: InstructionFlag.AllowReassociation,
  fast: InstructionFlag.Fast,
  nuw: InstructionFlag.NoUnsignedWrap,
  nsw: InstructionFlag.NoSignedWrap,
  nusw: InstructionFlag.NoSignedWrap,
  exact: InstructionFlag.Exact,
  disjoint: InstructionFlag.Disjoint,
  nneg: InstructionFlag.NonNegative,
  samesign: InstructionFlag.SameSign,
  inbounds: InstructionFlag.InBounds | InstructionFlag.NoSignedWrap,
  volatile: InstructionFlag.Volatile,
  weak: InstructionFlag.Weak,
};

const LINKAGES = `external private internal available_externally linkonce linkonce_odr weak weak_odr common appending
  extern_weak`;

const UNSUPPORTED = `invoke resume landingpad indirectbr callbr catchswitch catchret catchpad cleanuppad cleanupret
  blockaddress ptrauth ifunc prefix prologue`;

/** Conventions of other processors and of language run-times, which a later stage refuses by number. */
const FOREIGN_CONVENTIONS = `ghccc=10 anyregcc=13 preserve_mostcc=14 preserve_allcc=15 swiftcc=16 cxx_fast_tlscc=17
  tailcc=18 swifttailcc=20 preserve_nonecc=21 ptx_kernel=71 ptx_device=72 intel_ocl_bicc=77`;

const OTHERS = `define declare target triple datalayout source_filename module asm attributes type opaque comdat
  any exactmatch largest nodeduplicate samesize global constant alias dso_local dso_preemptable default hidden protected
  dllimport dllexport thread_local unnamed_addr local_unnamed_addr externally_initialized addrspace section partition
  code_model no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit gc personality cc ptr x vscale to
  null none undef poison zeroinitializer c splat inrange dso_local_equivalent no_cfi sideeffect inteldialect unwind
  tail musttail notail atomic syncscope distinct uselistorder uselistorder_bb read write readwrite
  all nan snan qnan inf pinf norm nnorm pnorm nsub psub zero nzero pzero ...`;

export class Keywords {
  readonly names = new NameTable(512);
  /** By number in `names`. */
  readonly all: Keyword[] = [];

  constructor() {
    const byText: Record<string, Keyword> = Object.create(null);
    const keyword = (text: string): Keyword => {
      byText[text] ??= new Keyword();
      return byText[text];
    };
    const words = (list: string): string[] => list.split(/\s+/);
    const number = (field: NumberField, names: readonly string[], first = 0): void => {
      for (let index = 0; index < names.length; index++) keyword(names[index])[field] = first + index;
    };
    number("opcode", OPCODE_NAMES.slice(IrOpcode.Ret), IrOpcode.Ret);
    number("integerPredicate", words("eq ne ugt uge ult ule sgt sge slt sle"), IrPredicate.Eq);
    number("floatPredicate", words("false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true"));
    number("ordering", ORDERING_NAMES.slice(1), 1);
    number("atomicOperation", ATOMIC_OPERATION_NAMES);
    number(
      "primitiveType",
      PRIMITIVE_TYPES.map(({ name }) => name),
    );
    for (const [name, flag] of Object.entries(FLAGS)) keyword(name).flag = flag;
    for (const [convention, name] of CALLING_CONVENTION_NAMES) keyword(name).callingConvention = convention;
    for (const entry of words(FOREIGN_CONVENTIONS)) {
      const [name, convention] = entry.split("=");
      keyword(name).callingConvention = Number(convention);
    }
    for (const info of attributeInfos()) keyword(info.name).attribute = info;
    for (const name of words(LINKAGES)) keyword(name).isLinkage = true;
    for (const name of words(UNSUPPORTED)) keyword(name).isUnsupported = true;
    for (const name of words(OTHERS)) keyword(name);

    // Property keys are interned strings, so the reader's comparisons with literals compare pointers.
    const texts = Object.keys(byText);
    const bytes = new TextEncoder().encode(texts.join(""));
    let start = 0;
    for (const text of texts) {
      byText[text].text = text;
      this.all[this.names.intern(bytes, start, start + text.length)] = byText[text];
      start += text.length;
    }
  }
}

type NumberField = { [Key in keyof Keyword]: Keyword[Key] extends number ? Key : never }[keyof Keyword];

let table: Keywords | undefined;

export function keywords(): Keywords {
  table ??= new Keywords();
  return table;
}
