/** What a function's IR says about how to run it among stand-ins. */
import type { WordKind } from "../../src/emulator/stand-in/memory.ts";
import type { EffectOptions } from "../../src/index.ts";
import { Attribute, CALLING_CONVENTION_NAMES } from "../../src/ir/attributes.ts";
import type { IrFunction } from "../../src/ir/module.ts";
import { type IrType, TypeKind } from "../../src/ir/types.ts";

function partsOf(type: IrType): IrType[] {
  if (type.kind === TypeKind.Struct) return type.members.flatMap(partsOf);
  if (type.kind === TypeKind.Array) return new Array(type.count).fill(type.element).flatMap(partsOf);
  return type.kind === TypeKind.Void ? [] : [type];
}

/** A register for each word of a value. Narrow vectors pack two to a word. */
function wordsOf(type: IrType): WordKind[] {
  const { kind, bits } = type.scalar;
  if (type.kind === TypeKind.Pointer && bits === 64) return ["pointer", "pointerHigh"];
  const word: WordKind = kind === TypeKind.Pointer ? "pointer" : kind === TypeKind.Integer ? "integer" : "float";
  return new Array(bits < 16 ? type.count : Math.ceil(type.bits / 32)).fill(word);
}

/** A shader returns integers in SGPRs and floats in VGPRs; a function returns everything in VGPRs. */
function resultsOf(type: IrType, isShader: boolean): EffectOptions["results"] {
  const results = { sgprs: [] as number[], vgprs: [] as number[] };
  for (const part of partsOf(type)) {
    for (const [i, kind] of wordsOf(part).entries()) {
      const bits = part.scalar.bits < 16 ? part.scalar.bits : Math.min(part.bits - 32 * i, 32);
      (isShader && kind !== "float" ? results.sgprs : results.vgprs).push(bits);
    }
  }
  return results;
}

/** `flags` are llc's. `source` is the module's text. */
export function effectOptions({ name, signature }: IrFunction, flags: string, source: string): EffectOptions {
  const convention = CALLING_CONVENTION_NAMES.get(signature.callingConvention) ?? "";
  const isShader = /^amdgpu_.s$/.test(convention);
  const inputs = { sgprs: [] as WordKind[], vgprs: [] as WordKind[] };
  // Before its arguments a function has its scratch descriptor, and a Mesa shader its table of rings.
  if (!isShader) inputs.sgprs.push("any", "any", "any", "any");
  else if (/mesa3d/.test(flags + (/^target triple.*/m.exec(source) ?? ""))) inputs.sgprs.push("pointer", "pointerHigh");
  for (const [i, type] of signature.parameterTypes.entries()) {
    const kinds = partsOf(type).flatMap(wordsOf);
    // In real shaders the integers are bit fields and ids, and the floats may be either.
    const words = kinds.map((kind) => (kind === "integer" && isShader ? "any" : kind));
    if (signature.parameterAttributes(i).has(Attribute.InReg)) inputs.sgprs.push(...words);
    else inputs.vgprs.push(...(convention === "amdgpu_ps" || !isShader ? kinds : words));
  }
  const start = source.search(new RegExp(`^define .*@"?${name.replace(/\W/g, "\\$&")}"?\\(`, "m"));
  const body = source.slice(start, source.indexOf("\n}", start));
  const features = flags + (signature.attributes.string("target-features") ?? "");
  const denormals =
    signature.attributes.string("denormal-fp-math-f32") ?? signature.attributes.string("denormal-fp-math");
  return {
    name,
    kind: convention === "amdgpu_ps" ? "pixel" : isShader || convention.endsWith("kernel") ? "shader" : "function",
    waveSize: /[+=]wavefrontsize64/.test(features) ? 64 : undefined,
    flushesF32: denormals?.startsWith("preserve-sign"),
    inputs,
    results: resultsOf(signature.resultType, isShader),
    dimension: /@llvm\.amdgcn\.image\.[\w.]*?\.(\dd[a-z]*|cube)\./.exec(body)?.[1],
  };
}
