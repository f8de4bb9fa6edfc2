/** Where an export goes. */
import type { Target } from "../target.ts";

export enum ExportTarget {
  /** The first of eight colour buffers. */
  Color = 0,
  Depth = 8,
  Null = 9,
  /** The first of four positions; five from GFX10. */
  Position = 12,
  Primitive = 20,
  /** The first of two. */
  DualSourceBlend = 21,
  /** The first of 32. From GFX11, parameters go through memory. */
  Parameter = 32,
}

/** By number: the name in assembly of each target that the processor has. */
export function exportTargetNames({ generation }: Target): (string | undefined)[] {
  const names: (string | undefined)[] = [];
  const run = (first: ExportTarget, name: string, count: number): void => {
    for (let n = 0; n < count; n++) names[first + n] = name + n;
  };
  run(ExportTarget.Color, "mrt", 8);
  names[ExportTarget.Depth] = "mrtz";
  run(ExportTarget.Position, "pos", generation < 10 ? 4 : 5);
  if (generation >= 10) names[ExportTarget.Primitive] = "prim";
  if (generation >= 11) run(ExportTarget.DualSourceBlend, "dual_src_blend", 2);
  else {
    names[ExportTarget.Null] = "null";
    run(ExportTarget.Parameter, "param", 32);
  }
  return names;
}
