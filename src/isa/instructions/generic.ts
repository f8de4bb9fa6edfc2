/** Target-independent opcodes: their traits, and which of their operands share a type. */
import { Format, type OperandInfo, Role, Trait } from "../instruction-info.ts";
import { Op } from "../opcodes.ts";
import { NO_CLASS } from "../register-classes.ts";
import { type Family, field, operand, type Row } from "./family.ts";

const ATOMIC = Trait.MayLoad | Trait.MayStore | Trait.Atomic;
const EFFECTS = Trait.SideEffects | Trait.MayLoad | Trait.MayStore;
const JUMP = Trait.Terminator | Trait.Branch;

/** An opcode has the traits of the first pattern that its name fits. */
const TRAITS: readonly (readonly [RegExp, Trait])[] = [
  [/^(IMPLICIT_DEF|KILL|BUNDLE)$/, Trait.Meta],
  [/^DBG_/, Trait.Meta | Trait.SideEffects],
  [/^INLINEASM$/, EFFECTS],
  [
    /^G_(ADD|MUL|[SU]MULH|AND|OR|XOR|[SU]M(IN|AX)|[SU]ADDO|[SU]MULO|[SU]ADDSAT|AMDGPU_[SU]MUL_WIDE)$/,
    Trait.Commutative,
  ],
  [/^G_F(ADD|MUL|MA|MAD|M(IN|AX)(NUM|NUM_IEEE|IMUM))$/, Trait.Commutative],
  [/^G_BRCOND$/, JUMP],
  [/^G_(BR|SWITCH)$/, JUMP | Trait.Barrier],
  [/^G_(FENCE|INTRINSIC_W_SIDE_EFFECTS)$/, EFFECTS],
  [/^G_AMDGPU_CALL$/, Trait.Call | Trait.Convergent | EFFECTS],
  [/STACK/, EFFECTS],
  [/^G_INTRINSIC_CONVERGENT$/, Trait.Convergent],
  [/^G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS$/, Trait.Convergent | EFFECTS],
  [/^G_MEM/, Trait.MayLoad | Trait.MayStore],
  [/_NORET$/, Trait.MayLoad | Trait.MayStore],
  [/BVH/, Trait.MayLoad],
  [/ATOMIC/, ATOMIC],
  [/STORE/, Trait.MayStore],
  [/LOAD/, Trait.MayLoad],
];

/**
 * Results, `=`, then inputs. Registers with the same digit have the same type, and `i` is any other operand.
 * An opcode that is not listed takes any operands.
 */
const SIGNATURES: Readonly<Record<string, string>> = {
  "0=": "IMPLICIT_DEF STACKSAVE",
  "=0": "STACKRESTORE AMDGPU_RAISE_STACK",
  "0=i": "CONSTANT FCONSTANT FRAME_INDEX GLOBAL_VALUE AMDGPU_GOT_VALUE",
  "0=0": `FREEZE ABS BSWAP BITREVERSE FNEG FABS FCANONICALIZE FSQRT FEXP FEXP2 FEXP10 FLOG FLOG2 FLOG10 FSIN FCOS
    FFLOOR FCEIL INTRINSIC_TRUNC INTRINSIC_ROUND INTRINSIC_ROUNDEVEN`,
  "0=1": `BITCAST INTTOPTR PTRTOINT ADDRSPACE_CAST TRUNC ANYEXT ZEXT SEXT CTPOP CTLZ CTTZ CTLZ_ZERO_UNDEF
    CTTZ_ZERO_UNDEF FPEXT FPTRUNC FPTOSI FPTOUI SITOFP UITOFP LOAD SEXTLOAD ZEXTLOAD AMDGPU_FFBH_U32 AMDGPU_FFBL_B32
    AMDGPU_RCP_IFLAG FPTOSI_SAT FPTOUI_SAT`,
  "0=0i": "SEXT_INREG ASSERT_ZEXT",
  "0=1i": "IS_FPCLASS",
  "0=00": `ADD SUB MUL UMULH SMULH UDIV SDIV UREM SREM AND OR XOR SMIN SMAX UMIN UMAX UADDSAT SADDSAT USUBSAT SSUBSAT
    FADD FSUB FMUL FDIV FREM FMINNUM FMAXNUM FMINNUM_IEEE FMAXNUM_IEEE FMINIMUM FMAXIMUM FPOW`,
  "0=01": "SHL LSHR ASHR PTR_ADD PTRMASK FCOPYSIGN FPOWI FLDEXP",
  "0=11": "AMDGPU_UMUL_WIDE AMDGPU_SMUL_WIDE",
  "0=12": "AMDGPU_ATOMIC_CMPXCHG AMDGPU_FLAT_ADDRESS EXTRACT_VECTOR_ELT",
  "0=000": "FMA FMAD",
  "0=001": "FSHL FSHR",
  "0=011": "UBFX SBFX",
  "0=012": "INSERT_VECTOR_ELT",
  "0=100": "SELECT ATOMIC_CMPXCHG",
  "0=i11": "ICMP FCMP",
  "01=0": "FFREXP",
  "01=00": "UADDO USUBO SADDO SSUBO UMULO SMULO",
  "01=001": "UADDE USUBE",
  "=01": "STORE",
  "=ii": "FENCE",
  "=i": "BR",
  "=0i": "BRCOND",
};

const signaturesByName = new Map<string, string>();
for (const key in SIGNATURES) for (const name of SIGNATURES[key].split(/\s+/)) signaturesByName.set(`G_${name}`, key);

const signatureOf = (name: string): string | undefined =>
  name.startsWith("G_ATOMICRMW_") ? "0=10" : signaturesByName.get(name);

function operands(signature: string): OperandInfo[] {
  return [...signature].map((letter) =>
    letter === "i" ? field(Role.Other) : operand(Role.Other, NO_CLASS, { typeIndex: Number(letter) }),
  );
}

function row(name: string): Row {
  const signature = signatureOf(name);
  const [results, inputs] = (signature ?? "=").split("=").map(operands);
  const traits = TRAITS.find(([pattern]) => pattern.test(name))?.[1] ?? 0;
  const shape = (signature ? 0 : Trait.Variadic) | (name.startsWith("G_") ? Trait.Generic : 0);
  return { format: Format.Pseudo, traits: traits | shape, results, inputs };
}

const names = (count: number): string[] => Array.from({ length: count }, (_, op) => Op[op]);

export const generic: Family = {
  prefixes: ["G_", ...names(Op.G_IMPLICIT_DEF)],
  formats: [Format.Pseudo],
  declare(declare) {
    for (const name of names(Op.Count)) declare(name, () => ({ "": () => row(name) }));
  },
};
