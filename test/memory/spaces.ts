/** Runs a piece of IR on a few bytes of each kind of memory. */
import { type CompileOptions, compile, run } from "../../src/index.ts";

export const PROCESSORS = [
  "gfx600",
  "gfx700",
  "gfx803",
  "gfx900",
  "gfx90a",
  "gfx942",
  "gfx1010",
  "gfx1030",
  "gfx1100",
  "gfx1200",
];

export const SPACES = ["global", "lds", "private", "flat global", "flat lds", "flat private", "fat"] as const;
export type Space = (typeof SPACES)[number];

export const BYTES = 96;

const NUMBERS = { global: 1, lds: 3, private: 5, flat: 0, fat: 7 };

export const pointerType = (space: Space) => `ptr addrspace(${NUMBERS[space.split(" ")[0] as keyof typeof NUMBERS]})`;

export const hasSpace = (cpu: string, space: Space) => cpu !== "gfx600" || !space.startsWith("flat");

/** Defines `%name`, which points at a copy of `%name.memory`, and gives the lines that copy it back. */
function place(name: string, space: Space, cpu: string): [enter: string, leave: string] {
  const home = space.replace("flat ", "") as Space;
  const type = pointerType(home);
  const inside = space === home ? `%${name}` : `%${name}.inside`;
  const outside = `ptr addrspace(1) %${name}.memory`;
  const copy = (step: string, to: string, from: string) =>
    `%${name}.${step} = load volatile <${BYTES / 4} x i32>, ${from}, align 16
    store volatile <${BYTES / 4} x i32> %${name}.${step}, ${to}, align 16\n`;
  const format = cpu.length === 7 ? 0x31016000 : 0x27000;
  let enter = {
    global: `${inside} = getelementptr i8, ${outside}, i32 0\n`,
    lds: `${inside} = getelementptr i8, ${type} @${name}, i32 0\n`,
    private: `${inside} = alloca [${BYTES} x i8], align 16, addrspace(5)\n`,
    fat: `%${name}.buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p1(${outside}, i16 0, i32 ${BYTES}, i32 ${format})
      ${inside} = addrspacecast ptr addrspace(8) %${name}.buffer to ${type}\n`,
  }[home as "global"];
  const isCopied = home === "lds" || home === "private";
  if (isCopied) enter += copy("in", `${type} ${inside}`, outside);
  if (space !== home) {
    // The compiler must not see which memory it is.
    enter += `%${name}.flat = addrspacecast ${type} ${inside} to ptr
      %${name}.bits = ptrtoint ptr %${name}.flat to i64
      %${name}.hidden = xor i64 %${name}.bits, %zero
      %${name} = inttoptr i64 %${name}.hidden to ptr\n`;
  }
  return [enter, isCopied ? copy("out", outside, `${type} ${inside}`) : ""];
}

export interface Region {
  readonly space: Space;
  readonly bytes: Uint8Array;
}

/**
 * `body` has a pointer named after each region, and `%lane`. `%zero` is a uniform `i64` of unknown value.
 * Returns the regions' bytes afterwards.
 */
export function runOn(
  cpu: string,
  regions: Record<string, Region>,
  body: string,
  lanes = 1,
  options: CompileOptions = {},
) {
  const names = Object.keys(regions);
  const places = names.map((name) => place(name, regions[name].space, cpu));
  const source = `${names.map((name) => `@${name} = addrspace(3) global [${BYTES} x i8] poison, align 16`).join("\n")}
define amdgpu_kernel void @k(${names.map((name) => `ptr addrspace(1) %${name}.memory`)}, i64 %zero) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  ${places.map(([enter]) => enter).join("")}
  ${body}
  ${places.map(([, leave]) => leave).join("")}
  ret void
}`;
  const settings = { triple: "amdgcn-amd-amdhsa", cpu, verify: true, ...options };
  const object = compile(source, { ...settings, output: "obj" }).code as Uint8Array;
  const args = [...names.map((name) => ({ buffer: regions[name].bytes.slice() })), { i64: 0 }];
  const after = run(object, { block: [lanes], args }).args;
  return {
    bytes: Object.fromEntries(names.map((name, index) => [name, after[index].bytes as Uint8Array])),
    assembly: () => compile(source, { ...settings, output: "asm" }).code as string,
  };
}

export const counting = (first = 0) => Uint8Array.from({ length: BYTES }, (_, index) => first + 3 * index);

/** Defines `%name` as `offset` bytes past `%base`. Part of the offset is unknown, and may differ between lanes. */
export function addressAt(
  name: string,
  base: string,
  space: Space,
  offset: number,
  via: "constant" | "uniform" | "lane",
) {
  const type = pointerType(space);
  const index = { constant: "i32 0", uniform: "i64 %zero", lane: "i32 %lane" }[via];
  return `%${name}.start = getelementptr inbounds i8, ${type} %${base}, ${index}
    %${name} = getelementptr inbounds i8, ${type} %${name}.start, i32 ${offset}\n`;
}
