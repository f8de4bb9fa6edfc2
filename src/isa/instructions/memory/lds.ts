/** The data share: LDS, GDS, and the instructions that borrow their crossbar. */
import { Format, type OperandInfo, Role, Trait } from "../../instruction-info.ts";
import { type BySet, type Codes, offsetCodes } from "../../instruction-sets.ts";
import { AccessKind, Addressing, AtomicOp, access, Half, type MemoryAccess } from "../../memory/access.ts";
import type { Rule } from "../../operand-view.ts";
import { EXEC, M0 } from "../../registers.ts";
import { type Declare, type Family, field, type Row } from "../family.ts";
import { checkVectorMemory, data, fieldValue, isEvenAligned, traitsOf, vector, when } from "./parts.ts";

/** GFX11 says load and store for read and write, and GFX12 marks the minimum and maximum that ignore NaNs. */
function mnemonicsOf(stem: string): BySet<string> {
  const gfx11 = stem
    .toLowerCase()
    .replace(/(read|write|xchg)2(st64)?/, (_, verb, wide) => `${verb}_2addr${wide ? "_stride64" : ""}`)
    .replace("read", "load")
    .replace(/write|wr(?=xchg)/, "store");
  return { gfx11, gfx12: gfx11.replace(/(min|max)(?=(_rtn)?_f)/, "$1_num") };
}

const checkLds: Rule = (view, info, target, report) => {
  checkVectorMemory(view, info, target, report);
  if (!target.hasGds && fieldValue(view, info, Role.Gds) !== 0) {
    report("GDS is not supported on this subtarget", info.slot[Role.Gds]);
  }
  const value = info.slot[Role.Vdata];
  if (target.needsAlignedVgprs && value >= 0 && info.stem.startsWith("DS_GWS") && !isEvenAligned(view, value)) {
    report("Subtarget requires even aligned vector registers for DS_GWS instructions", value);
  }
};

/** How an instruction relates to M0, which bounds LDS addresses before GFX9 and GDS addresses everywhere. */
enum UsesM0 {
  Never,
  Always,
  /** There is a second opcode, `_gfx9`, that does not read it. */
  UntilGfx9,
}

type Shape = Pick<Row, "results" | "inputs"> & Partial<Row>;

function instruction(declare: Declare, name: string, codes: Codes, m0: UsesM0, shape: () => Shape): void {
  const stem = `DS_${name}`;
  const row = (readsM0: boolean): Row => {
    const parts = shape();
    return {
      format: Format.Ds,
      traits: traitsOf(parts.access ?? access()),
      access: access(),
      codes,
      mnemonics: mnemonicsOf(stem),
      implicitUses: readsM0 ? [M0, EXEC] : [EXEC],
      rule: checkLds,
      ...parts,
    };
  };
  declare(stem, () => ({
    ...(m0 === UsesM0.UntilGfx9 && { _gfx9: () => ({ ...row(false), needs: (target) => !target.ldsNeedsM0 }) }),
    "": () => row(m0 !== UsesM0.Never),
  }));
}

const address = (): OperandInfo => vector(Role.Vaddr, 1);
const offsetAndGds = (): OperandInfo[] => [field(Role.Offset), field(Role.Gds)];

/** An access at an address register, with `values` data operands. */
function memory(parts: Partial<MemoryAccess>, values: number): Shape {
  const does = access({ addressing: Addressing.Vector }, parts);
  const dwords = (does.bytes + 3) >> 2;
  const isPair = does.pairStride > 0;
  const isLoad = does.kind === AccessKind.Load;
  return {
    access: does,
    results: when(isLoad || does.returns, data(Role.Vdst, isPair ? 2 * dwords : dwords)),
    inputs: [
      ...when(does.addressing === Addressing.Vector, address()),
      ...[data(Role.Vdata, dwords), data(Role.Data1, dwords)].slice(0, values),
      field(Role.Offset),
      ...when(isPair, field(Role.Offset1)),
      field(Role.Gds),
      ...when(isLoad && does.half !== Half.None, data(Role.Old, 1, 0)),
    ],
  };
}

const LOAD = { kind: AccessKind.Load };
const STORE = { kind: AccessKind.Store };

function declareLoadsAndStores(declare: Declare): void {
  const read = (name: string, codes: Codes, parts: Partial<MemoryAccess>, m0 = UsesM0.UntilGfx9): void =>
    instruction(declare, `READ${name}`, codes, m0, () => memory({ ...LOAD, ...parts }, 0));
  const write = (name: string, codes: Codes, parts: Partial<MemoryAccess>, m0 = UsesM0.UntilGfx9): void =>
    instruction(declare, `WRITE${name}`, codes, m0, () => memory({ ...STORE, ...parts }, parts.pairStride ? 2 : 1));

  for (const bytes of [4, 8]) {
    const forms = { "": 0, "2": bytes, "2ST64": 64 * bytes };
    for (const [n, form] of (["", "2", "2ST64"] as const).entries()) {
      const code = n + 16 * (bytes - 4);
      const parts = { bytes, pairStride: forms[form] };
      write(`${form}_B${8 * bytes}`, { gfx6: 13 + code }, parts);
      read(`${form}_B${8 * bytes}`, { gfx6: 54 + code }, parts);
      instruction(declare, `WRXCHG${form}_RTN_B${8 * bytes}`, { gfx6: 45 + code }, UsesM0.UntilGfx9, () =>
        memory({ ...parts, kind: AccessKind.Atomic, atomic: AtomicOp.Swap, returns: true }, form ? 2 : 1),
      );
    }
  }
  for (const [n, bytes] of [12, 16].entries()) {
    write(`_B${8 * bytes}`, { gfx7: 222 + n }, { bytes });
    read(`_B${8 * bytes}`, { gfx7: 254 + n }, { bytes });
  }
  for (const [n, bytes] of [1, 2].entries()) {
    write(`_B${8 * bytes}`, { gfx6: 30 + n }, { bytes });
    write(`_B${8 * bytes}_D16_HI`, { gfx9: 84 + n, gfx10: 160 + n }, { bytes, half: Half.High }, UsesM0.Never);
    read(`_I${8 * bytes}`, { gfx6: 57 + 2 * n }, { bytes, isSigned: true });
    read(`_U${8 * bytes}`, { gfx6: 58 + 2 * n }, { bytes });
  }
  for (const [n, type] of ["U8", "I8", "U16"].entries()) {
    const parts = { bytes: type === "U16" ? 2 : 1, isSigned: type === "I8" };
    const codes = { gfx9: 86 + 2 * n, gfx10: 162 + 2 * n };
    read(`_${type}_D16`, codes, { ...parts, half: Half.Low }, UsesM0.Never);
    read(`_${type}_D16_HI`, offsetCodes(codes, 1), { ...parts, half: Half.High }, UsesM0.Never);
  }
  write("_ADDTID_B32", { gfx9: 29, gfx10: 176 }, { bytes: 4, addressing: Addressing.Lane }, UsesM0.Always);
  read("_ADDTID_B32", { gfx9: 182, gfx10: 177 }, { bytes: 4, addressing: Addressing.Lane }, UsesM0.Always);
}

/** Atomics in both widths, by the number of the 32-bit form without a result. */
const ATOMICS: readonly (readonly [name: string, type: string, op: AtomicOp, codes: Codes])[] = [
  ["ADD", "U", AtomicOp.Add, { gfx6: 0 }],
  ["SUB", "U", AtomicOp.Sub, { gfx6: 1 }],
  ["RSUB", "U", AtomicOp.ReverseSub, { gfx6: 2 }],
  ["INC", "U", AtomicOp.Increment, { gfx6: 3 }],
  ["DEC", "U", AtomicOp.Decrement, { gfx6: 4 }],
  ["MIN", "I", AtomicOp.SMin, { gfx6: 5 }],
  ["MAX", "I", AtomicOp.SMax, { gfx6: 6 }],
  ["MIN", "U", AtomicOp.UMin, { gfx6: 7 }],
  ["MAX", "U", AtomicOp.UMax, { gfx6: 8 }],
  ["AND", "B", AtomicOp.And, { gfx6: 9 }],
  ["OR", "B", AtomicOp.Or, { gfx6: 10 }],
  ["XOR", "B", AtomicOp.Xor, { gfx6: 11 }],
  ["MSKOR", "B", AtomicOp.MaskOr, { gfx6: 12 }],
  ["CMPST", "B", AtomicOp.CompareSwap, { gfx6: 16, gfx11: null }],
  ["CMPST", "F", AtomicOp.FCompareSwap, { gfx6: 17, gfx11: null }],
  ["CMPSTORE", "B", AtomicOp.CompareSwap, { gfx11: 16 }],
  ["CMPSTORE", "F", AtomicOp.FCompareSwap, { gfx11: 17, gfx12: null }],
  ["MIN", "F", AtomicOp.FMin, { gfx6: 18 }],
  ["MAX", "F", AtomicOp.FMax, { gfx6: 19 }],
];

const takesTwoValues = (name: string): boolean => /^(CMPST|MSKOR|WRAP)/.test(name);

function declareAtomics(declare: Declare): void {
  /** The two opcodes of an atomic. Without `codes`, there is only the one with a result. */
  const both = (name: string, type: string, atomic: AtomicOp, codes: Codes | null, returning: Codes): void => {
    const bytes = type.endsWith("64") ? 8 : 4;
    const m0 = name === "ADD" && type === "F64" ? UsesM0.Never : UsesM0.UntilGfx9;
    const shape = (returns: boolean) => (): Shape =>
      memory(
        { kind: AccessKind.Atomic, bytes, atomic, returns, hasComparandFirst: name === "CMPST" },
        takesTwoValues(name) ? 2 : 1,
      );
    if (codes) instruction(declare, `${name}_${type}`, codes, m0, shape(false));
    instruction(declare, `${name}_RTN_${type}`, returning, m0, shape(true));
  };
  /** Takes its second operand from memory too. */
  const inMemory = (name: string, type: string, codes: Codes): void =>
    instruction(declare, `${name}_SRC2_${type}`, { ...codes, gfx90a: null, gfx103: null }, UsesM0.Always, () => ({
      traits: Trait.MayLoad | Trait.MayStore,
      results: [],
      inputs: [address(), ...offsetAndGds()],
    }));

  for (const [n, width] of [32, 64].entries()) {
    for (const [name, type, atomic, codes] of ATOMICS) {
      both(name, type + width, atomic, offsetCodes(codes, 64 * n), offsetCodes(codes, 64 * n + 32));
      if (!takesTwoValues(name)) inMemory(name, type + width, offsetCodes(codes, 64 * n + 128));
    }
    inMemory("WRITE", `B${width}`, { gfx6: 141 + 64 * n });
  }
  inMemory("ADD", "F32", { gfx8: 149 });
  both("ADD", "F32", AtomicOp.FAdd, { gfx8: 21 }, { gfx8: 53, gfx10: 85, gfx11: 121 });
  both("ADD", "F64", AtomicOp.FAdd, { gfx90a: 92 }, { gfx90a: 124 });
  both("PK_ADD", "F16", AtomicOp.PackedAddF16, { gfx940: 23, gfx12: 154 }, { gfx940: 183, gfx12: 170 });
  both("PK_ADD", "BF16", AtomicOp.PackedAddBf16, { gfx940: 24, gfx12: 155 }, { gfx940: 184, gfx12: 171 });
  both("COND_SUB", "U32", AtomicOp.ConditionalSub, { gfx12: 152 }, { gfx12: 168 });
  both("SUB_CLAMP", "U32", AtomicOp.ClampedSub, { gfx12: 153 }, { gfx12: 169 });
  both("WRAP", "B32", AtomicOp.Wrap, null, { gfx7: 52, gfx12: null });
  both("CONDXCHG32", "B64", AtomicOp.ConditionalSwap, null, { gfx7: 126 });
}

function declareOthers(declare: Declare): void {
  const { MayLoad, MayStore, SideEffects, Convergent } = Trait;
  const other = (name: string, codes: Codes, traits: Trait, results: OperandInfo[], inputs: OperandInfo[]): void =>
    instruction(declare, name, codes, traits === Convergent ? UsesM0.Never : UsesM0.Always, () => ({
      traits,
      results,
      inputs,
    }));
  const result = [data(Role.Vdst, 1)];
  const value = data(Role.Vdata, 1);
  const offset = field(Role.Offset);
  const modifies = MayLoad | MayStore;
  /** GFX8 and GFX9 moved some instructions up by 128. */
  const moved = (code: number): Codes => ({ gfx6: code, gfx8: code + 128, gfx10: code });

  other("NOP", { gfx7: 20 }, SideEffects, [], []);
  other("SWIZZLE_B32", { gfx6: 53, gfx8: 61, gfx10: 53 }, Convergent, result, [address(), ...offsetAndGds()]);
  other("PERMUTE_B32", { gfx8: 62, gfx10: 178 }, Convergent, result, [address(), value, offset]);
  other("BPERMUTE_B32", { gfx8: 63, gfx10: 179 }, Convergent, result, [address(), value, offset]);
  other("CONSUME", moved(61), modifies, result, offsetAndGds());
  other("APPEND", moved(62), modifies, result, offsetAndGds());
  other("ORDERED_COUNT", { ...moved(63), gfx90a: null, gfx12: null }, modifies, result, [address(), offset]);
  for (const [n, name] of ["SEMA_RELEASE_ALL", "INIT", "SEMA_V", "SEMA_BR", "SEMA_P", "BARRIER"].entries()) {
    const codes = { ...moved(24 + n), ...(n === 0 && { gfx6: null, gfx7: 24 }), gfx12: null };
    const traits = (name === "INIT" ? MayStore : modifies) | SideEffects | Convergent;
    other(`GWS_${name}`, codes, traits, [], [...when(n % 2 === 1, value), offset]);
  }
  for (const [n, name] of ["ADD_GS_REG_RTN", "SUB_GS_REG_RTN"].entries()) {
    other(name, { gfx11: 122 + n, gfx12: null }, modifies | SideEffects, [data(Role.Vdst, 2)], [value, offset]);
  }
  other(
    "BVH_STACK_RTN_B32",
    { gfx11: 173, gfx12: null },
    modifies | SideEffects,
    [...result, address()],
    [vector(Role.Old, 1, 1), value, vector(Role.Data1, 4), offset],
  );
}

/** Whether the instruction works on GDS with no operand that says so. */
export const isAlwaysGds = (stem: string): boolean => /^DS_(GWS|ORDERED_COUNT|..._GS_REG)/.test(stem);

export const dataShare: Family = {
  prefixes: ["DS_"],
  formats: [Format.Ds],
  declare(declare) {
    declareLoadsAndStores(declare);
    declareAtomics(declare);
    declareOthers(declare);
  },
};
