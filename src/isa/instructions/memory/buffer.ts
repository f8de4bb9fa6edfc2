/** Buffer instructions, untyped (MUBUF) and typed (MTBUF). GFX12 encodes both as VBUFFER, under names of their own. */
import { Format, Immediates, type OperandInfo, Role, Trait, ValueType } from "../../instruction-info.ts";
import type { Codes } from "../../instruction-sets.ts";
import { AccessKind, Addressing, access, Half, type MemoryAccess, takesComparand } from "../../memory/access.ts";
import { scalarClass } from "../../register-classes.ts";
import { EXEC, M0 } from "../../registers.ts";
import type { Target } from "../../target.ts";
import { type Declare, type Family, field, operand, type Row, source, type Variants } from "../family.ts";
import { checkVectorMemory, data, traitsOf, vector, when } from "./parts.ts";
import {
  atomics,
  canTargetLds,
  loadsAndStores,
  mnemonicsIn,
  returningCodes,
  type VectorOperation,
} from "./vector-operations.ts";

type Prefix = "BUFFER" | "TBUFFER";

/** The addressing modes, by their names in MIR. */
export const BUFFER_MODES: Readonly<Record<string, Addressing>> = {
  OFFSET: Addressing.None,
  OFFEN: Addressing.Vector,
  IDXEN: Addressing.Index,
  BOTHEN: Addressing.Vector | Addressing.Index,
  ADDR64: Addressing.Address64,
};

/** One way to vary an operation, apart from its addressing mode. */
interface Flavor {
  /** What goes before the mode in the name, and after it. */
  readonly infix: string;
  readonly suffix: string;
  readonly access: Partial<MemoryAccess>;
  /** Each 16-bit component has a register to itself. */
  readonly isUnpacked: boolean;
}

function flavorsOf(prefix: Prefix, { access: does }: VectorOperation): Flavor[] {
  const plain: Flavor = { infix: "", suffix: "", access: {}, isUnpacked: false };
  if (does.kind === AccessKind.Atomic) return [plain, { ...plain, suffix: "_RTN", access: { returns: true } }];
  if (does.usesLds) return [plain];
  const layouts = [plain, ...when(!!does.isD16 && !does.half, { ...plain, infix: "_gfx80", isUnpacked: true })];
  if (prefix === "TBUFFER" || does.kind === AccessKind.Store) return layouts;
  const toLds = canTargetLds(does) && !does.isD16 && (does.components ?? 0) <= 1;
  return [
    ...layouts,
    ...layouts.map((layout) => ({ ...layout, infix: `${layout.infix}_TFE`, access: { hasTfe: true } })),
    ...when(toLds, { ...plain, infix: "_LDS", access: { usesLds: true } }),
  ];
}

function dataDwords(does: MemoryAccess, isUnpacked: boolean): number {
  const converted = does.isD16 && !isUnpacked ? (does.components + 1) >> 1 : does.components;
  const dwords = converted || (does.bytes + 3) >> 2;
  return (takesComparand(does.atomic) ? 2 * dwords : dwords) + Number(does.hasTfe);
}

function inputsOf(prefix: Prefix, does: MemoryAccess, dwords: number, isGfx12: boolean): OperandInfo[] {
  const { kind, addressing } = does;
  const isWide = addressing === BUFFER_MODES.BOTHEN || addressing === Addressing.Address64;
  const isLoad = kind === AccessKind.Load;
  return [
    ...when(!isLoad && !does.usesLds, data(Role.Vdata, dwords, does.returns ? 0 : -1)),
    ...when(addressing !== Addressing.None, vector(Role.Vaddr, isWide ? 2 : 1)),
    operand(Role.Srsrc, scalarClass(4)),
    source(Role.Soffset, scalarClass(1), ValueType.I32, isGfx12 ? Immediates.None : Immediates.Inline),
    field(Role.Offset),
    ...when(prefix === "TBUFFER", field(Role.BufferFormat)),
    field(Role.CachePolicy),
    ...when(kind !== AccessKind.Atomic, field(Role.Swizzled)),
    ...when(isLoad && does.half !== Half.None && does.components === 0, data(Role.Old, dwords, 0)),
  ];
}

function row(prefix: Prefix, operation: VectorOperation, flavor: Flavor, mode: Addressing, isGfx12: boolean): Row {
  const does = access(operation.access, flavor.access, { addressing: mode });
  const dwords = dataDwords(does, flavor.isUnpacked);
  return {
    format: prefix === "TBUFFER" ? Format.Mtbuf : Format.Mubuf,
    traits: traitsOf(does) | (does.kind === AccessKind.Atomic ? Trait.SideEffects : 0),
    access: does,
    results: when(does.returns || (does.kind === AccessKind.Load && !does.usesLds), data(Role.Vdst, dwords)),
    inputs: inputsOf(prefix, does, dwords, isGfx12),
    implicitUses: does.usesLds ? [EXEC, M0] : [EXEC],
    codes: does.returns ? returningCodes(operation.codes) : operation.codes,
    needs: (target) =>
      isGfx12 === target.hasRestrictedSoffset &&
      (mode !== Addressing.Address64 || target.hasAddr64) &&
      (!does.isD16 || flavor.isUnpacked === target.hasUnpackedD16) &&
      // CDNA2 gave the TFE bit to accumulators, and GFX11 gave loads into LDS opcodes of their own.
      !(does.hasTfe && target.hasUnifiedRegisterFile) &&
      !(flavor.access.usesLds && target.generation >= 11),
    mnemonics: mnemonicsIn(prefix, operation),
    rule: checkVectorMemory,
  };
}

function variants(prefix: Prefix, operation: VectorOperation, only: Target | undefined): Variants {
  const rows: Record<string, () => Row> = {};
  for (const flavor of flavorsOf(prefix, operation)) {
    for (const isGfx12 of only ? [only.hasRestrictedSoffset] : [false, true]) {
      for (const [name, mode] of Object.entries(BUFFER_MODES)) {
        const suffix = `${flavor.infix}${isGfx12 ? "_VBUFFER" : ""}_${name}${flavor.suffix}`;
        rows[suffix] = () => row(prefix, operation, flavor, mode, isGfx12);
        // The same instruction, which must not run in helper lanes.
        if (!only) rows[`${suffix}_exact`] = rows[suffix];
      }
    }
  }
  return rows;
}

/** Loads and stores that convert their components. */
function formatted(prefix: Prefix): VectorOperation[] {
  const rows: VectorOperation[] = [];
  for (const [k, kind] of [AccessKind.Load, AccessKind.Store].entries()) {
    const verb = kind === AccessKind.Load ? "load" : "store";
    const add = (width: string, components: number, codes: Codes, half?: Half): void => {
      const letters = "xyzw".slice(0, components);
      rows.push({
        name: `${verb}_format_${width}${letters}`.toUpperCase(),
        mnemonics: { gfx11: `${verb}_${width}format_${letters}` },
        codes,
        access: { kind, bytes: 0, components, isD16: width !== "", ...(half && { half }) },
      });
    };
    for (let components = 1; components <= 4; components++) {
      const n = 4 * k + components - 1;
      const isTyped = prefix === "TBUFFER";
      add("", components, isTyped ? { gfx6: n, gfx12: 128 + n } : { gfx6: n });
      add(
        "d16_",
        components,
        isTyped ? { gfx8: 8 + n, gfx12: 136 + n } : { gfx8: 8 + n, gfx10: 128 + n, gfx11: 8 + n },
      );
    }
    if (prefix === "BUFFER") add("d16_hi_", 1, { gfx9: 38 + k }, Half.High);
  }
  return rows;
}

function ldsTransfers(): VectorOperation[] {
  return ["U8", "I8", "U16", "I16", "B32", "FORMAT_X"].map((type, n) => ({
    name: `LOAD_LDS_${type}`,
    mnemonics: {},
    codes: { gfx11: 45 + n, gfx12: null },
    access: {
      kind: AccessKind.Load,
      bytes: [1, 1, 2, 2, 4, 0][n],
      components: Number(type === "FORMAT_X"),
      isSigned: type[0] === "I",
      usesLds: true,
    },
  }));
}

function declareControl(declare: Declare): void {
  const control = (name: string, codes: Codes, hasPolicy = false): void =>
    declare(`BUFFER_${name}`, () => ({
      "": () => ({
        format: Format.Mubuf,
        traits: Trait.SideEffects,
        access: access(),
        results: [],
        inputs: when(hasPolicy, field(Role.CachePolicy)),
        implicitUses: [EXEC],
        codes,
      }),
    }));
  control("WBINVL1", { gfx6: 113, gfx8: 62, gfx10: null });
  control("WBINVL1_SC", { gfx6: 112, gfx7: null });
  control("WBINVL1_VOL", { gfx7: 112, gfx8: 63, gfx10: null });
  control("GL0_INV", { gfx10: 113, gfx11: 43, gfx12: null });
  control("GL1_INV", { gfx10: 114, gfx11: 44, gfx12: null });
  control("WBL2", { gfx90a: 40 }, true);
  control("INVL2", { gfx90a: 41, gfx940: null });
  control("INV", { gfx940: 41 }, true);

  const fromLds = {
    name: "STORE_LDS_DWORD",
    mnemonics: {},
    codes: { gfx8: 61, gfx10: null },
    access: { kind: AccessKind.Store, bytes: 4, usesLds: true },
  };
  declare(`BUFFER_${fromLds.name}`, () => ({ "": variants("BUFFER", fromLds, undefined)._OFFSET }));
}

function declareEach(declare: Declare, prefix: Prefix, operations: VectorOperation[]): void {
  for (const operation of operations) {
    declare(`${prefix}_${operation.name}`, (only) => variants(prefix, operation, only));
  }
}

export const untypedBuffers: Family = {
  prefixes: ["BUFFER_"],
  formats: [Format.Mubuf],
  declare(declare) {
    declareEach(declare, "BUFFER", [
      ...formatted("BUFFER"),
      ...loadsAndStores(),
      ...atomics("BUFFER"),
      ...ldsTransfers(),
    ]);
    declareControl(declare);
  },
};

export const typedBuffers: Family = {
  prefixes: ["TBUFFER_"],
  formats: [Format.Mtbuf],
  declare: (declare) => declareEach(declare, "TBUFFER", formatted("TBUFFER")),
};
