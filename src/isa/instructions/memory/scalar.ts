/** Scalar memory: SMRD on GFX6 and GFX7, SMEM from GFX8. */
import { Format, type OperandInfo, Role, Trait } from "../../instruction-info.ts";
import { type Codes, offsetCodes } from "../../instruction-sets.ts";
import {
  AccessKind,
  Addressing,
  access,
  INTEGER_ATOMICS,
  type MemoryAccess,
  takesComparand,
} from "../../memory/access.ts";
import type { Rule } from "../../operand-view.ts";
import { type RegClass, scalarClass, withoutExec, withoutM0 } from "../../register-classes.ts";
import { FLAT_SCRATCH, M0 } from "../../registers.ts";
import type { Target } from "../../target.ts";
import { type Declare, type Family, field, operand, type Row, type Variants } from "../family.ts";
import { checkOffset, traitsOf, when } from "./parts.ts";

const dataClass = (dwords: number): RegClass => withoutExec(withoutM0(scalarClass(dwords)));
const pointer = (): OperandInfo => operand(Role.Saddr, scalarClass(2));
const descriptor = (): OperandInfo => operand(Role.Srsrc, scalarClass(4));
const registerOffset = (): OperandInfo => operand(Role.Soffset, scalarClass(1));

const checkScalarMemory: Rule = (view, info, target, report) => {
  checkOffset(view, info, target, report);
  const offset = info.slot[Role.Soffset];
  const isStore = info.row.access?.kind === AccessKind.Store;
  if (isStore && offset >= 0 && target.generation === 8 && !view.isAssembly && view.register(offset) !== M0) {
    report("scalar stores must use m0 as offset register", offset);
  }
};

type Shape = Partial<Row> & { readonly codes: Codes; readonly access: MemoryAccess };

function row(shape: Shape, inputs: OperandInfo[]): Row {
  return {
    format: Format.Smem,
    traits: traitsOf(shape.access),
    results: [],
    rule: checkScalarMemory,
    ...shape,
    inputs,
  };
}

/** The three ways to give an offset. `before` makes the operands that precede it. */
function addressed(shape: Shape, before: () => OperandInfo[], suffix = ""): Variants {
  const form = (hasRegister: boolean, hasConstant: boolean) => (): Row =>
    row(
      {
        ...shape,
        access: access(shape.access, { addressing: hasRegister ? Addressing.Scalar : Addressing.None }),
        needs: (target: Target) => !hasRegister || !hasConstant || target.generation >= 9,
      },
      [
        ...before(),
        ...when(hasRegister, registerOffset()),
        ...when(hasConstant, field(Role.Offset)),
        ...when(shape.access.kind !== AccessKind.Other, field(Role.CachePolicy)),
      ],
    );
  return {
    [`_SGPR${suffix}`]: form(true, false),
    [`_IMM${suffix}`]: form(false, true),
    [`_SGPR_IMM${suffix}`]: form(true, true),
  };
}

interface Space {
  readonly prefix: string;
  readonly base: () => OperandInfo;
  readonly more?: Partial<Row>;
}

const MEMORY: Space = { prefix: "S", base: pointer };
const BUFFER: Space = { prefix: "S_BUFFER", base: descriptor };
const SCRATCH: Space = { prefix: "S_SCRATCH", base: pointer, more: { implicitUses: [FLAT_SCRATCH] } };

const dwordName = (dwords: number): string => (dwords === 1 ? "DWORD" : `DWORDX${dwords}`);

/** `type` is a number of dwords, or a narrower type such as `I8`. */
function declareLoad(declare: Declare, { prefix, base, more }: Space, type: number | string, codes: Codes): void {
  const isNarrow = typeof type === "string";
  declare(`${prefix}_LOAD_${isNarrow ? type : dwordName(type)}`, () => {
    const dwords = isNarrow ? 1 : type;
    const bytes = isNarrow ? Number(type.slice(1)) / 8 : 4 * type;
    const shape = (isEarlyClobber: boolean): Shape => ({
      ...more,
      codes,
      access: access({ kind: AccessKind.Load, bytes, isSigned: isNarrow && type[0] === "I" }),
      results: [operand(Role.Sdst, dataClass(dwords), { isEarlyClobber })],
      mnemonics: isNarrow ? {} : { gfx11: `${prefix.toLowerCase()}_load_b${32 * dwords}` },
    });
    const literalCodes = { gfx7: codes.gfx6 ?? null, gfx8: null };
    return {
      ...addressed(shape(false), () => [base()]),
      _IMM_ci: () =>
        row({ ...shape(false), codes: literalCodes }, [base(), field(Role.Offset), field(Role.CachePolicy)]),
      // With XNACK a load may be replayed, so it must not overwrite its own address.
      ...(dwords > 1 && addressed(shape(true), () => [base()], "_ec")),
    };
  });
}

function declareLoadsAndStores(declare: Declare): void {
  for (const [n, dwords] of [1, 2, 4, 8, 16].entries()) {
    declareLoad(declare, MEMORY, dwords, { gfx6: n });
    declareLoad(declare, BUFFER, dwords, { gfx6: 8 + n, gfx12: 16 + n });
  }
  for (const [type, code] of [[3, 5] as const, ...["I8", "U8", "I16", "U16"].map((t, n) => [t, 8 + n] as const)]) {
    declareLoad(declare, MEMORY, type, { gfx12: code });
    declareLoad(declare, BUFFER, type, { gfx12: 16 + code });
  }
  for (const [n, dwords] of [1, 2, 4].entries()) {
    const store = ({ prefix, base, more }: Space, codes: Codes): void =>
      declare(`${prefix}_STORE_${dwordName(dwords)}`, () =>
        addressed({ ...more, codes, access: access({ kind: AccessKind.Store, bytes: 4 * dwords }) }, () => [
          operand(Role.Vdata, dataClass(dwords)),
          base(),
        ]),
      );
    declareLoad(declare, SCRATCH, dwords, { gfx9: 5 + n, gfx103: null });
    store(MEMORY, { gfx8: 16 + n, gfx103: null });
    store(SCRATCH, { gfx9: 21 + n, gfx103: null });
    store(BUFFER, { gfx8: 24 + n, gfx103: null });
  }
}

function declareAtomics(declare: Declare, { prefix, base }: Space, first: number): void {
  for (const [n, [name, atomic]] of INTEGER_ATOMICS.entries()) {
    for (const dwords of [1, 2]) {
      declare(`${prefix}_ATOMIC_${name}${dwords === 2 ? "_X2" : ""}`, () => {
        const regClass = dataClass(takesComparand(atomic) ? 2 * dwords : dwords);
        const variants = (returns: boolean): Variants => {
          const does = access({ kind: AccessKind.Atomic, bytes: 4 * dwords, atomic, returns });
          const shape = {
            codes: { gfx9: first + n + 32 * (dwords - 1), gfx103: null },
            access: does,
            traits: traitsOf(does) | Trait.SideEffects,
            results: when(returns, operand(Role.Sdst, regClass)),
          };
          const value = operand(Role.Vdata, regClass, { tiedTo: returns ? 0 : -1 });
          return addressed(shape, () => [value, base()], returns ? "_RTN" : "");
        };
        return { ...variants(false), ...variants(true) };
      });
    }
  }
}

function declareControl(declare: Declare): void {
  const plain = (name: string, codes: Codes, dwords = 0): void =>
    declare(name, () => ({
      "": () => row({ codes, access: access(), results: when(dwords > 0, operand(Role.Sdst, dataClass(dwords))) }, []),
    }));
  plain("S_DCACHE_INV", { gfx6: 31, gfx8: 32, gfx11: 33 });
  plain("S_DCACHE_INV_VOL", { gfx7: 29, gfx8: 34, gfx10: null });
  plain("S_DCACHE_WB", { gfx8: 33, gfx103: null });
  plain("S_DCACHE_WB_VOL", { gfx8: 35, gfx10: null });
  plain("S_GL1_INV", { gfx10: 31, gfx11: 32, gfx12: null });
  plain("S_MEMTIME", { gfx6: 30, gfx8: 36, gfx11: null }, 2);
  plain("S_MEMREALTIME", { gfx8: 37, gfx11: null }, 2);
  plain("S_GET_WAVEID_IN_WORKGROUP", { gfx10: 42, gfx103: null }, 1);

  for (const [n, base] of [pointer, descriptor].entries()) {
    const probe = offsetCodes({ gfx8: 38, gfx11: 34 }, n);
    declare(n ? "S_ATC_PROBE_BUFFER" : "S_ATC_PROBE", () =>
      addressed({ codes: probe, access: access() }, () => [field(Role.Vdata), base()]),
    );
    declare(n ? "S_DCACHE_DISCARD_X2" : "S_DCACHE_DISCARD", () =>
      addressed({ codes: { gfx9: 40 + n, gfx103: null }, access: access() }, () => [pointer()]),
    );
  }

  const prefetch = (name: string, gfx12: number, base?: () => OperandInfo): void =>
    declare(name, () => ({
      "": () =>
        row({ codes: { gfx12 }, access: access(), traits: Trait.MayLoad | Trait.MayStore }, [
          ...(base ? [base()] : []),
          field(Role.Offset),
          registerOffset(),
          field(Role.Vdata),
        ]),
    }));
  prefetch("S_PREFETCH_INST", 36, pointer);
  prefetch("S_PREFETCH_INST_PC_REL", 37);
  prefetch("S_PREFETCH_DATA", 38, pointer);
  prefetch("S_BUFFER_PREFETCH_DATA", 39, descriptor);
  prefetch("S_PREFETCH_DATA_PC_REL", 40);
}

export const scalarMemory: Family = {
  prefixes: "LOAD STORE BUFFER SCRATCH ATOMIC DCACHE GL1 MEM ATC PREFETCH GET_WAVEID".split(" ").map((s) => `S_${s}`),
  formats: [Format.Smem],
  declare(declare) {
    declareLoadsAndStores(declare);
    declareAtomics(declare, BUFFER, 64);
    declareAtomics(declare, MEMORY, 128);
    declareControl(declare);
  },
};
