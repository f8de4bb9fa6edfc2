/** How objects and assembly name their target: the target id, and the ELF header's ABI and flags. */
import { processors } from "../isa/processors.ts";
import type { Os, Setting, Target, TargetOptions } from "../isa/target.ts";
import { fail, NO_POSITION } from "../support/diagnostics.ts";
import { HSA_ABI, type Identity } from "./elf.ts";

export const CODE_OBJECT_VERSIONS: readonly number[] = [4, 5, 6];
export const DEFAULT_CODE_OBJECT_VERSION = 5;

const OS_ABIS: Readonly<Record<Os, number>> = { none: 0, amdhsa: HSA_ABI, amdpal: 65, mesa3d: 66 };
const SETTINGS: readonly Setting[] = ["unsupported", "any", "off", "on"];

/** Where the settings are in `e_flags`: two bits each for HSA, and one each for the other systems. */
enum FlagShift {
  Xnack = 8,
  ShortSramEcc = 9,
  SramEcc = 10,
  GenericVersion = 24,
}

export const mayBeOn = (setting: Setting): boolean => setting === "on" || setting === "any";

export const isGeneric = (target: Target): boolean => target.name.endsWith("-generic");

/** Major, minor and stepping: `gfx90a` is 9, 0 and 10. */
export function isaVersion({ name, generation }: Target): [number, number, number] {
  const [, minor = "0", stepping = "0"] = /^gfx\d+(\d)(\w)$/.exec(name) ?? /-(\d)-/.exec(name) ?? [];
  return [generation, Number(minor), Number.parseInt(stepping, 16)];
}

/** Such as `amdgcn-amd-amdhsa--gfx90a:xnack+`. */
export function targetId(target: Target): string {
  // As LLVM normalizes a triple: a system moves to its place, and a part that is there but empty is unknown.
  const parts = target.triple.split("-").slice(1);
  if (parts[0] === target.os) parts.unshift("");
  const [vendor = "", system = "", environment = ""] = parts.map((part) => part || "unknown");
  const name = target.processor.elfMachine === 0 ? `gfx${target.generation}00` : target.name;
  const id = `amdgcn-${vendor}-${system}-${environment}-${name}`;
  return target.os === "amdhsa" ? id + suffix("sramecc", target.sramEcc) + suffix("xnack", target.xnack) : id;
}

/** The inverse of `targetId`. */
export function parseTargetId(id: string): Required<TargetOptions> | undefined {
  const [, triple, cpu, settings] = /^(amdgcn-\w*-\w*)-\w*-([\w-]+)((?::\w+[+-])*)$/.exec(id) ?? [];
  return triple ? { triple, cpu, features: settings.replace(/:(\w+)([+-])/g, ",$2$1") } : undefined;
}

function suffix(name: string, setting: Setting): string {
  if (setting === "on") return `:${name}+`;
  return setting === "off" ? `:${name}-` : "";
}

export function identityOf(target: Target, codeObjectVersion: number): Identity {
  const { os, xnack, sramEcc, processor } = target;
  if (os !== "amdhsa") {
    const settings = (+mayBeOn(xnack) << FlagShift.Xnack) | (+mayBeOn(sramEcc) << FlagShift.ShortSramEcc);
    return { osAbi: OS_ABIS[os], abiVersion: 0, flags: processor.elfMachine | settings };
  }
  const settings = (SETTINGS.indexOf(xnack) << FlagShift.Xnack) | (SETTINGS.indexOf(sramEcc) << FlagShift.SramEcc);
  const genericVersion = +(codeObjectVersion >= 6 && isGeneric(target)) << FlagShift.GenericVersion;
  const flags = processor.elfMachine | settings | genericVersion;
  return { osAbi: OS_ABIS[os], abiVersion: codeObjectVersion - 2, flags };
}

/** The target that an ELF header describes. The wave size is not there: each kernel's descriptor has it. */
export function targetOptionsOf({ osAbi, flags }: Identity): Required<TargetOptions> {
  const processor = processors.find((row) => row.elfMachine === (flags & 0xff));
  if (!processor) fail(NO_POSITION, `the object is for an unknown processor, 0x${(flags & 0xff).toString(16)}`);
  const os = Object.entries(OS_ABIS).find(([, abi]) => abi === osAbi)?.[0] ?? "none";
  const features: string[] = [];
  for (const [name, shift] of Object.entries({ xnack: FlagShift.Xnack, sramecc: FlagShift.SramEcc })) {
    const setting = os === "amdhsa" ? SETTINGS[(flags >> shift) & 3] : "any";
    if (setting === "on" || setting === "off") features.push(`${setting === "on" ? "+" : "-"}${name}`);
  }
  const triple = os === "none" ? "amdgcn--" : `amdgcn-amd-${os}`;
  return { triple, cpu: processor.names[0], features: features.join(",") };
}
