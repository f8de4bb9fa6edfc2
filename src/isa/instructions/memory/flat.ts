/** Flat, global and scratch instructions: one encoding, with a field for the segment. */
import { Format, type OperandInfo, Role, Trait } from "../../instruction-info.ts";
import { AccessKind, Addressing, access, Half, type MemoryAccess, takesComparand } from "../../memory/access.ts";
import { scalarClass, withoutExecHi } from "../../register-classes.ts";
import { EXEC, FLAT_SCRATCH, M0 } from "../../registers.ts";
import type { Target } from "../../target.ts";
import { type Declare, type Family, field, operand, type Row, type Variants } from "../family.ts";
import { checkVectorMemory, data, traitsOf, vector, when } from "./parts.ts";
import {
  atomics,
  canTargetLds,
  loadsAndStores,
  mnemonicsIn,
  returningCodes,
  type VectorOperation,
} from "./vector-operations.ts";

type Needs = (target: Target) => boolean;

interface Space {
  readonly name: "FLAT" | "GLOBAL" | "SCRATCH";
  readonly format: Format;
  /** By the suffix in MIR. */
  readonly modes: Readonly<Record<string, readonly [Addressing, Needs]>>;
}

const { None, Vector, Scalar, Lane } = Addressing;
const hasSegments: Needs = (target) => target.hasGlobalInstructions;

const FLAT: Space = { name: "FLAT", format: Format.Flat, modes: { "": [Vector, (target) => target.hasFlat] } };

const GLOBAL: Space = {
  name: "GLOBAL",
  format: Format.Global,
  modes: { "": [Vector, hasSegments], _SADDR: [Vector | Scalar, hasSegments] },
};

const GLOBAL_BY_LANE: Space = { ...GLOBAL, modes: { "": [Lane, hasSegments], _SADDR: [Lane | Scalar, hasSegments] } };

const SCRATCH: Space = {
  name: "SCRATCH",
  format: Format.Scratch,
  modes: {
    _ST: [None, (target) => target.hasScratchWithoutAddress],
    "": [Vector, hasSegments],
    _SADDR: [Scalar, hasSegments],
    _SVS: [Vector | Scalar, (target) => target.hasScratchWithBothAddresses],
  },
};

function inputsOf(space: Space, does: MemoryAccess, dwords: number): OperandInfo[] {
  const { addressing, kind } = does;
  const isScratch = space === SCRATCH;
  const vaddr = when((addressing & Vector) !== 0, vector(Role.Vaddr, isScratch || addressing & Scalar ? 1 : 2));
  const base = isScratch ? withoutExecHi(scalarClass(1)) : scalarClass(2);
  const saddr = when((addressing & Scalar) !== 0, operand(Role.Saddr, base));
  const fields = [field(Role.Offset), field(Role.CachePolicy)];
  if (kind === AccessKind.Load) {
    const old = when(does.half !== Half.None, data(Role.Old, 1, 0));
    return isScratch ? [...vaddr, ...saddr, ...fields, ...old] : [...saddr, ...vaddr, ...fields, ...old];
  }
  const value = (addressing & Lane ? vector : data)(Role.Vdata, takesComparand(does.atomic) ? 2 * dwords : dwords);
  return isScratch ? [value, ...vaddr, ...saddr, ...fields] : [...vaddr, value, ...saddr, ...fields];
}

function variants(space: Space, operation: VectorOperation, returns: boolean, only: Needs | undefined): Variants {
  const row = (addressing: Addressing, needs: Needs) => (): Row => {
    const does = access(operation.access, { addressing, returns });
    const dwords = (does.bytes + 3) >> 2;
    const hasResult = returns || (does.kind === AccessKind.Load && !does.usesLds);
    const uses = [EXEC, ...when(space.name !== "GLOBAL", FLAT_SCRATCH), ...when(dwords === 32, M0)];
    return {
      format: space.format,
      traits: traitsOf(does),
      access: does,
      results: when(hasResult, (addressing & Lane ? vector : data)(Role.Vdst, dwords)),
      inputs: inputsOf(space, does, dwords),
      implicitUses: does.usesLds ? [M0, EXEC] : uses,
      codes: returns ? returningCodes(operation.codes) : operation.codes,
      needs: only ? (target) => needs(target) && only(target) : needs,
      mnemonics: mnemonicsIn(space.name, operation),
      rule: checkVectorMemory,
    };
  };
  return Object.fromEntries(
    Object.entries(space.modes).map(([suffix, mode]) => [returns ? `${suffix}_RTN` : suffix, row(...mode)]),
  );
}

function declareIn(declare: Declare, space: Space, operation: VectorOperation, only?: Needs): void {
  declare(`${space.name}_${operation.name}`, () => ({
    ...variants(space, operation, false, only),
    ...(operation.access.kind === AccessKind.Atomic && variants(space, operation, true, only)),
  }));
}

/** The load with an `lds` modifier, which CDNA3 made an instruction of its own. */
function intoLds({ name, codes, access }: VectorOperation): VectorOperation {
  const renamed = name.replace("LOAD", "LOAD_LDS");
  return {
    name: renamed,
    mnemonics: { gfx9: name.toLowerCase(), gfx940: renamed.toLowerCase() },
    codes: { ...codes, gfx940: (codes.gfx8 ?? 0) + 22, gfx11: null },
    access: { ...access, usesLds: true },
  };
}

function declareAll(declare: Declare, space: Space): void {
  const { Load, Store } = AccessKind;
  for (const operation of loadsAndStores()) {
    declareIn(declare, space, operation);
    if (space !== FLAT && canTargetLds(operation.access)) declareIn(declare, space, intoLds(operation));
  }
  if (space !== SCRATCH) for (const operation of atomics(space.name)) declareIn(declare, space, operation);
  if (space === FLAT) return;
  for (const [n, kind] of [Load, Store].entries()) {
    const verb = kind === Load ? "LOAD" : "STORE";
    // M0 says which of the 32 registers take part.
    const block = { kind, bytes: 128 };
    declareIn(declare, space, { name: `${verb}_BLOCK`, mnemonics: {}, codes: { gfx12: 83 + n }, access: block });
    if (space === SCRATCH) continue;
    declareIn(declare, GLOBAL_BY_LANE, {
      name: `${verb}_DWORD_ADDTID`,
      mnemonics: { gfx11: `${verb.toLowerCase()}_addtid_b32` },
      codes: { gfx103: 22 + n, gfx11: 40 + n },
      access: { kind, bytes: 4 },
    });
  }
}

function declareGlobalOnly(declare: Declare): void {
  for (const [n, bits] of [128, 64].entries()) {
    for (const waveSize of [32, 64]) {
      const transposing = {
        name: `LOAD_TR_B${bits}_w${waveSize}`,
        mnemonics: { gfx12: `load_tr_b${bits}` },
        codes: { gfx12: 87 + n },
        access: { kind: AccessKind.Load, bytes: (4 * bits) / waveSize },
      };
      declareIn(declare, GLOBAL, transposing, (target) => target.waveSize === waveSize);
    }
  }
  for (const [name, gfx12] of Object.entries({ GLOBAL_INV: 43, GLOBAL_WB: 44, GLOBAL_WBINV: 79 })) {
    declare(name, () => ({
      "": () => ({
        format: Format.Global,
        traits: Trait.SideEffects,
        access: access(),
        results: [],
        inputs: [field(Role.CachePolicy)],
        implicitUses: [EXEC],
        codes: { gfx12 },
      }),
    }));
  }
}

export const flatFamilies: readonly Family[] = [FLAT, GLOBAL, SCRATCH].map((space) => ({
  prefixes: [`${space.name}_`],
  formats: [space.format],
  declare(declare) {
    declareAll(declare, space);
    if (space === GLOBAL) declareGlobalOnly(declare);
  },
}));
