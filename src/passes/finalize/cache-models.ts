/** How each family's caches are made to show and to share the latest data. AMDGPUUsage has the sequences. */
import { CachePolicy, Scope, TemporalHint } from "../../isa/memory/cache-policy.ts";
import { type Opcode, opcode } from "../../isa/opcodes.ts";
import type { Target } from "../../isa/target.ts";
import { SyncScope } from "../../mir/sync-scopes.ts";

/** An instruction, with its cache policy if it has one. */
export type CacheControl = readonly [opcode: Opcode, policy?: number];

/** What an operation on global memory needs in order to be coherent within a scope. */
export interface Coherence {
  /** Cache-policy bits of atomic loads, stores and read-modify-writes. */
  readonly load?: number;
  readonly store?: number;
  readonly modify?: number;
  /** After an acquire. */
  readonly invalidate?: readonly CacheControl[];
  /** Before a release. */
  readonly writeBack?: CacheControl;
}

export interface CacheModel {
  /** From `SyncScope.Workgroup` up. A wave's own accesses are always coherent. */
  readonly scopes: readonly [workgroup: Coherence, agent: Coherence, system: Coherence];
  /** The narrowest scope whose waves may use different first-level caches, and so must wait for their accesses. */
  readonly firstSharedScope: SyncScope;
  /** Cache-policy bits of loads and of stores. */
  readonly volatile: readonly [load: number, store: number];
  readonly nonTemporal: readonly [load: number, store: number];
}

const { Glc, Slc, Dlc, Sc0, Sc1, Nt } = CachePolicy;

export function cacheModelOf(target: Target): CacheModel {
  const isSpread = target.tgSplit || !target.cuMode;
  const firstSharedScope = isSpread ? SyncScope.Workgroup : SyncScope.Agent;
  const ifSpread = (coherence: Coherence): Coherence => (isSpread ? coherence : {});
  switch (target.caches) {
    case "gcn":
    case "cdna2": {
      // Graphics drivers do not mark coherent memory as volatile, so there the whole cache must go.
      const isSelective = target.hasVolatileInvalidate && target.os !== "amdpal" && target.os !== "mesa3d";
      const level1: CacheControl = [opcode(isSelective ? "BUFFER_WBINVL1_VOL" : "BUFFER_WBINVL1")];
      const agent: Coherence = { load: Glc, invalidate: [level1] };
      const system: Coherence =
        target.caches === "gcn"
          ? agent
          : { load: Glc, invalidate: [[opcode("BUFFER_INVL2")], level1], writeBack: [opcode("BUFFER_WBL2"), Sc1] };
      return {
        scopes: [ifSpread(agent), agent, system],
        firstSharedScope,
        volatile: [Glc, 0],
        nonTemporal: [Glc | Slc, Glc | Slc],
      };
    }
    case "cdna3": {
      const at = (bits: number): Coherence => ({
        load: bits,
        store: bits,
        invalidate: [[opcode("BUFFER_INV"), bits]],
        writeBack: [opcode("BUFFER_WBL2"), bits],
      });
      const workgroup = { load: Sc0, store: Sc0, invalidate: ifSpread(at(Sc0)).invalidate };
      const scopes = [workgroup, at(Sc1), { ...at(Sc0 | Sc1), modify: Sc1 }] as const;
      return { scopes, firstSharedScope, volatile: [Sc0 | Sc1, Sc0 | Sc1], nonTemporal: [Nt, Nt] };
    }
    case "rdna1":
    case "rdna3": {
      // GFX11 turned DLC from bypassing the second-level cache into not allocating in the last-level one.
      const [bypass, noAllocate] = target.caches === "rdna1" ? [Glc | Dlc, 0] : [Glc, Dlc];
      const level0: CacheControl = [opcode("BUFFER_GL0_INV")];
      const agent: Coherence = { load: bypass, invalidate: [[opcode("BUFFER_GL1_INV")], level0] };
      return {
        scopes: [ifSpread({ load: Glc, invalidate: [level0] }), agent, agent],
        firstSharedScope,
        volatile: [Glc | Dlc, noAllocate],
        nonTemporal: [Slc | noAllocate, Glc | Slc | noAllocate],
      };
    }
    case "rdna4": {
      const at = (scope: Scope): Coherence => ({
        load: scope,
        store: scope,
        modify: scope,
        invalidate: [[opcode("GLOBAL_INV"), scope]],
        writeBack: [opcode("GLOBAL_WB"), scope],
      });
      return {
        scopes: [ifSpread(at(Scope.ShaderEngine)), at(Scope.Device), at(Scope.System)],
        firstSharedScope,
        volatile: [Scope.System, Scope.System],
        nonTemporal: [TemporalHint.NonTemporal, TemporalHint.NonTemporal],
      };
    }
  }
}
