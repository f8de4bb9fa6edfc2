/** The columns of the instruction table. Each instruction set starts as a copy of its parent. */
const PARENTS = {
  gfx6: null,
  gfx7: "gfx6",
  gfx8: "gfx7",
  gfx9: "gfx8",
  gfx908: "gfx9",
  gfx90a: "gfx908",
  gfx940: "gfx90a",
  gfx10: "gfx9",
  gfx103: "gfx10",
  gfx11: "gfx103",
  gfx115: "gfx11",
  gfx12: "gfx115",
} as const;

export type InstructionSet = keyof typeof PARENTS;

export const INSTRUCTION_SETS = Object.keys(PARENTS) as readonly InstructionSet[];

/** A fact that holds from an instruction set on, until a descendant says otherwise. */
export type BySet<T> = { readonly [Set in InstructionSet]?: T };

export function pick<T>(choices: BySet<T>, set: InstructionSet): T | undefined {
  for (let at: InstructionSet | null = set; at; at = PARENTS[at]) {
    if (choices[at] !== undefined) return choices[at];
  }
  return undefined;
}

/**
 * Opcode numbers; `null` withdraws the instruction. `{ gfx6: 3, gfx8: 1, gfx10: null }` is number 3 on GFX6
 * and GFX7, number 1 on GFX8, GFX9 and CDNA, and absent from GFX10 on.
 */
export type Codes = BySet<Code>;

type Code = number | null;

export function deriveCodes(codeIn: (set: InstructionSet) => Code): Codes {
  const codes: { [Set in InstructionSet]?: Code } = {};
  for (const set of INSTRUCTION_SETS) codes[set] = codeIn(set);
  return codes;
}

/** The numbers of the instruction `distance` places further down the manual's list. */
export function offsetCodes(codes: Codes, distance: number): Codes {
  const moved = { ...codes };
  for (const set of Object.keys(codes) as InstructionSet[]) {
    const code = codes[set];
    if (typeof code === "number") moved[set] = code + distance;
  }
  return moved;
}

/** Numbers in the four sets that renumbered everything. GFX7, GFX9 and GFX12 keep those before them, unless `more` says. */
export function columns(gfx6: Code, gfx8: Code, gfx10: Code, gfx11: Code, more?: Codes): Codes {
  return { gfx6, gfx8, gfx10, gfx11, ...more };
}

/** Visits blank-separated names that the manual numbers consecutively. `-` skips a number. */
export function eachInRun(names: string, codes: Codes, visit: (name: string, codes: () => Codes) => void): void {
  names.split(" ").forEach((name, index) => {
    if (name !== "-") visit(name, () => offsetCodes(codes, index));
  });
}
