/** Random kernels that keep many values alive through branches, loops and calls, with their results worked out here. */

export const LANES = 64;

export interface Shape {
  readonly seed: number;
  /** How many variables differ between work-items, and how many do not. */
  readonly vectors: number;
  readonly scalars: number;
  readonly statements: number;
  readonly hasCalls: boolean;
}

export interface Program {
  /** Defines the kernel `k(ptr out, ptr in)`, with the attribute group `#0` left to the caller. */
  readonly text: string;
  readonly input: Int32Array;
  readonly expected: Int32Array;
}

type Variables = number[];
type Step = (variables: Variables) => void;

const OPERATIONS: Record<string, (a: number, b: number) => number> = {
  add: (a, b) => (a + b) | 0,
  sub: (a, b) => (a - b) | 0,
  xor: (a, b) => a ^ b,
  mul: Math.imul,
};

const CALLEE = `define i32 @mix(i32 %a, i32 %b) noinline {
  %t = mul i32 %a, 3
  %r = sub i32 %t, %b
  ret i32 %r
}`;

export function generate({ seed, vectors, scalars, statements, hasCalls }: Shape): Program {
  let state = seed | 1;
  const random = (limit: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (state >>> 8) % limit;
  };
  const count = vectors + scalars;
  const input = Int32Array.from({ length: count + LANES }, () => random(1 << 24) * 251);
  const lines: string[] = [];
  let next = 0;
  let block = "entry";
  let names: string[] = [];
  const emit = (text: string) => {
    lines.push(`  %v${next} = ${text}`);
    return `%v${next++}`;
  };
  const open = (label: string) => {
    lines.push(`${label}:`);
    block = label;
  };
  /** Scalars come last, and are computed from scalars only. */
  const sourceFor = (variable: number) => (variable < vectors ? random(count) : vectors + random(scalars));

  function arithmetic(to: number): Step {
    const from = sourceFor(to);
    const name = Object.keys(OPERATIONS)[random(4)];
    const odd = emit(`or i32 ${names[from]}, 1`);
    names[to] = emit(`${name} i32 ${names[to]}, ${odd}`);
    return (v) => {
      v[to] = OPERATIONS[name](v[to], v[from] | 1);
    };
  }

  function wideShift(low: number): Step {
    const high = low < vectors ? random(vectors) : sourceFor(low);
    const amount = sourceFor(low);
    const first = emit(`insertelement <2 x i32> poison, i32 ${names[low]}, i32 0`);
    const wide = emit(
      `bitcast <2 x i32> ${emit(`insertelement <2 x i32> ${first}, i32 ${names[high]}, i32 1`)} to i64`,
    );
    const bits = emit(`zext i32 ${emit(`and i32 ${names[amount]}, 7`)} to i64`);
    const pair = emit(`bitcast i64 ${emit(`lshr i64 ${wide}, ${bits}`)} to <2 x i32>`);
    names[high] = emit(`extractelement <2 x i32> ${pair}, i32 1`);
    names[low] = emit(`extractelement <2 x i32> ${pair}, i32 0`);
    return (v) => {
      const shifted = ((BigInt(v[high] >>> 0) << 32n) | BigInt(v[low] >>> 0)) >> BigInt(v[amount] & 7);
      v[high] = Number(BigInt.asIntN(32, shifted >> 32n));
      v[low] = Number(BigInt.asIntN(32, shifted));
    };
  }

  function load(): Step {
    const index = random(count);
    const targets = [0, 1, 2, 3].map(() => random(vectors));
    const address = emit(`getelementptr i32, ptr addrspace(1) %in, i32 ${emit(`and i32 ${names[index]}, 31`)}`);
    const loaded = emit(`load <4 x i32>, ptr addrspace(1) ${address}, align 4`);
    for (const [lane, to] of targets.entries()) names[to] = emit(`extractelement <4 x i32> ${loaded}, i32 ${lane}`);
    return (v) => {
      const start = v[index] & 31;
      for (const [lane, to] of targets.entries()) v[to] = input[start + lane];
    };
  }

  function swap(a: number): Step {
    const b = a < vectors ? random(vectors) : sourceFor(a);
    [names[a], names[b]] = [names[b], names[a]];
    return (v) => {
      [v[a], v[b]] = [v[b], v[a]];
    };
  }

  function constant(to: number): Step {
    const value = random(100000);
    names[to] = `${value}`;
    return (v) => {
      v[to] = value;
    };
  }

  function call(): Step {
    const [to, from] = [random(vectors), random(count)];
    names[to] = emit(`call i32 @mix(i32 ${names[to]}, i32 ${names[from]})`);
    return (v) => {
      v[to] = (Math.imul(v[to], 3) - v[from]) | 0;
    };
  }

  function branch(depth: number, isDivergent: boolean): Step {
    const tested = random(count);
    const label = `b${next}`;
    const condition = emit(`icmp slt i32 ${emit(`shl i32 ${names[tested]}, 25`)}, 0`);
    lines.push(`  br i1 ${condition}, label %${label}.0, label %${label}.1`);
    const before = names;
    const sides = [0, 1].map((side) => {
      names = [...before];
      open(`${label}.${side}`);
      const step = sequence(random(6), depth + 1, isDivergent || tested < vectors);
      lines.push(`  br label %${label}`);
      return { step, names, block };
    });
    open(label);
    names = before.map((name, index) => {
      const inputs = sides.map((side) => `[${side.names[index]}, %${side.block}]`);
      return sides.every((side) => side.names[index] === name) ? name : emit(`phi i32 ${inputs.join(", ")}`);
    });
    return (v) => sides[v[tested] << 25 < 0 ? 0 : 1].step(v);
  }

  function loop(depth: number, isDivergent: boolean): Step {
    const tested = random(count);
    const label = `l${next}`;
    const rounds = emit(`and i32 ${names[tested]}, 3`);
    const [before, preheader] = [names, block];
    lines.push(`  br label %${label}`);
    open(label);
    const place = lines.length;
    const carried = before.map((_, index) => `%${label}.${index}`);
    names = [...carried];
    const step = sequence(1 + random(6), depth + 1, isDivergent || tested < vectors);
    const round = emit(`add i32 %${label}.round, 1`);
    lines.push(`  br i1 ${emit(`icmp ule i32 ${round}, ${rounds}`)}, label %${label}, label %${label}.end`);
    const changed = names.map((name, index) => name !== carried[index]);
    const definitions = carried.map((name, index) =>
      changed[index] ? `  ${name} = phi i32 [${before[index]}, %${preheader}], [${names[index]}, %${block}]` : "",
    );
    const aliases = carried.map((name, index) =>
      changed[index] ? "" : `  ${name} = bitcast i32 ${before[index]} to i32`,
    );
    lines.splice(
      place,
      0,
      `  %${label}.round = phi i32 [0, %${preheader}], [${round}, %${block}]`,
      ...definitions,
      ...aliases,
    );
    names = names.map((name, index) => (changed[index] ? name : before[index]));
    open(`${label}.end`);
    return (v) => {
      for (let left = v[tested] & 3; left >= 0; left--) step(v);
    };
  }

  function sequence(length: number, depth: number, isDivergent: boolean): Step {
    const steps = Array.from({ length }, () => {
      const to = random(isDivergent ? vectors : count);
      const choice = random(depth < 3 ? 20 : 16);
      if (choice >= 16) return (choice < 18 ? branch : loop)(depth, isDivergent);
      if (choice === 15) return hasCalls ? call() : constant(to);
      if (choice === 14) return load();
      if (choice >= 12) return swap(to);
      return choice >= 10 ? wideShift(to) : arithmetic(to);
    });
    return (v) => {
      for (const step of steps) step(v);
    };
  }

  const id = emit("call i32 @llvm.amdgcn.workitem.id.x()");
  for (let index = 0; index < count; index++) {
    const base = emit(`getelementptr i32, ptr addrspace(1) %in, i32 ${index < vectors ? id : 0}`);
    const address = emit(`getelementptr i32, ptr addrspace(1) ${base}, i32 ${index}`);
    names.push(emit(`load i32, ptr addrspace(1) ${address}, !invariant.load !{}`));
  }
  const body = sequence(statements, 0, false);
  const row = emit(`getelementptr [${count} x i32], ptr addrspace(1) %out, i32 ${id}`);
  for (const [index, name] of names.entries()) {
    const address = emit(`getelementptr i32, ptr addrspace(1) ${row}, i32 ${index}`);
    lines.push(`  store i32 ${name}, ptr addrspace(1) ${address}`);
  }

  const expected = new Int32Array(LANES * count);
  for (let lane = 0; lane < LANES; lane++) {
    const variables = names.map((_, index) => input[index < vectors ? index + lane : index]);
    body(variables);
    expected.set(variables, lane * count);
  }
  const text = `declare i32 @llvm.amdgcn.workitem.id.x()
${hasCalls ? CALLEE : ""}
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
entry:
${lines.join("\n")}
  ret void
}`;
  return { text, input, expected };
}
