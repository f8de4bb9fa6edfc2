/** What code is made for: a processor's features, with the triple and the `-mattr` settings applied. */
import { fail, NO_POSITION } from "../support/diagnostics.ts";
import { didYouMean } from "../support/spelling.ts";
import type { Features } from "./features.ts";
import { type Processor, processors } from "./processors.ts";
import { EXEC, EXEC_LO, type Reg, VCC, VCC_LO } from "./registers.ts";

export type Os = "amdhsa" | "amdpal" | "mesa3d" | "none";

/** A setting that is part of the target id. Code for `any` runs either way. */
export type Setting = "unsupported" | "any" | "off" | "on";

export interface Target extends Features {
  readonly processor: Processor;
  /** The processor's name in target ids, such as `gfx802` for `tonga`. */
  readonly name: string;
  readonly triple: string;
  readonly os: Os;
  readonly waveSize: 32 | 64;
  /** The lanes of EXEC and VCC that this wave size uses. */
  readonly exec: Reg;
  readonly vcc: Reg;
  readonly xnack: Setting;
  readonly sramEcc: Setting;
  /** A workgroup stays on one compute unit. Always so before GFX10. */
  readonly cuMode: boolean;
  /** A workgroup's waves may run on different compute units (CDNA). */
  readonly tgSplit: boolean;
  /** Every `-mattr` setting by name; the last mention wins. */
  readonly attributes: ReadonlyMap<string, boolean>;
}

export interface TargetOptions {
  /** Such as `amdgcn-amd-amdhsa`. */
  readonly triple?: string;
  /** Such as `gfx1100`. */
  readonly cpu?: string;
  /** As in `-mattr`: `+wavefrontsize64,-xnack`. */
  readonly features?: string;
}

/** The `-mattr` settings that change the code. */
export const FEATURE_NAMES: readonly string[] =
  "wavefrontsize32 wavefrontsize64 xnack sramecc cumode tgsplit flat-for-global unaligned-access-mode".split(" ");

const SYSTEMS: readonly Os[] = ["amdhsa", "amdpal", "mesa3d"];

const MAX_KNOWN_TARGETS = 256;
const knownTargets = new Map<string, Target>();

/** Targets never change, and building one takes as long as emitting a small kernel, so compilations share them. */
export function createTarget({ triple = "amdgcn--", cpu = "", features = "" }: TargetOptions): Target {
  const key = `${triple}\n${cpu}\n${features}`;
  let target = knownTargets.get(key);
  if (!target) {
    target = buildTarget(triple, cpu, features);
    if (knownTargets.size === MAX_KNOWN_TARGETS) knownTargets.clear();
    knownTargets.set(key, target);
  }
  return target;
}

function buildTarget(triple: string, cpu: string, features: string): Target {
  const [architecture, ...rest] = triple.split("-");
  if (architecture !== "amdgcn") fail(NO_POSITION, `unsupported triple '${triple}': the architecture must be amdgcn`);
  const os = SYSTEMS.find((system) => rest.includes(system)) ?? "none";
  const name = cpu || (os === "amdhsa" ? "generic-hsa" : "generic");
  const processor = processors.find((row) => row.names.includes(name));
  if (!processor) {
    const names = processors.flatMap((row) => row.names);
    fail(NO_POSITION, `unknown processor '${name}'${didYouMean(name, names)}`);
  }

  const has = { ...processor.family, ...processor.differences };
  const attributes = parseAttributes(features);
  const waveSize = chooseWaveSize(has, attributes, name);
  // In V8, a literal that starts with a spread can get a hidden class of its own, which would slow every feature test.
  return {
    processor,
    ...has,
    name: processor.names[0],
    triple,
    os,
    waveSize,
    exec: waveSize === 32 ? EXEC_LO : EXEC,
    vcc: waveSize === 32 ? VCC_LO : VCC,
    xnack: setting(has.supportsXnack, attributes.get("xnack")),
    sramEcc: setting(has.supportsSramEcc, attributes.get("sramecc")),
    cuMode: !has.supportsWave32 || attributes.get("cumode") === true,
    tgSplit: has.hasUnifiedRegisterFile && attributes.get("tgsplit") === true,
    attributes,
  };
}

function parseAttributes(features: string): Map<string, boolean> {
  const attributes = new Map<string, boolean>();
  for (const item of features.split(",")) {
    if (item) attributes.set(item.replace(/^[+-]/, ""), item[0] !== "-");
  }
  return attributes;
}

function chooseWaveSize(has: Features, attributes: ReadonlyMap<string, boolean>, name: string): 32 | 64 {
  if (attributes.get("wavefrontsize64")) return 64;
  if (attributes.get("wavefrontsize32") && !has.supportsWave32) fail(NO_POSITION, `${name} has no wave32 mode`);
  return has.supportsWave32 ? 32 : 64;
}

function setting(supported: boolean, requested: boolean | undefined): Setting {
  if (!supported) return "unsupported";
  if (requested === undefined) return "any";
  return requested ? "on" : "off";
}
