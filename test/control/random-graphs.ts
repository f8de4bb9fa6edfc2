/** Kernels with arbitrary control-flow graphs, and what each of their work-items must store. */
import fc from "fast-check";

/** Half of the integers start uniform, and stay so until divergent control flow says otherwise. */
const INTEGERS = 6;
/** The last two never change, so that several branches share one comparison. */
const BOOLEANS = 5;
const FUEL = 9;
export const ARGUMENT = 0x5a17c3;

type Step =
  | { kind: "mix"; to: number; left: number; right: number; factor: number }
  | { kind: "constant"; to: number; value: number }
  | { kind: "test"; to: number; from: number; shift: number; limit: number }
  | { kind: "set"; to: number; value: boolean }
  | { kind: "and" | "or" | "xor"; to: number; left: number; right: number }
  | { kind: "count"; to: number; flag: number }
  | { kind: "store" | "waterfall"; from: number }
  | { kind: "wwm" | "wqm" | "strict.wqm"; to: number }
  | { kind: "kill" | "wqm.demote"; from: number; shift: number };

/** Targets are distances: forward from the next block, or backward from this one. A loop burns fuel. */
type Ending =
  | { kind: "jump"; ahead: number }
  | { kind: "branch"; test: Step & { kind: "test" }; isFresh: boolean; old: number; ahead: number; other: number }
  | { kind: "loop"; test: Step & { kind: "test" }; isFresh: boolean; old: number; ahead: number; other: number }
  | { kind: "switch"; from: number; ahead: number; cases: [value: number, ahead: number][] }
  | { kind: "never"; from: number; ahead: number; fate: "unreachable" | "trap" | "spin" }
  | { kind: "return" };

export type Program = { steps: Step[]; ending: Ending }[];

const integer = fc.nat(INTEGERS - 1);
const flag = fc.nat(BOOLEANS - 3);
const distance = fc.oneof({ arbitrary: fc.nat(2), weight: 3 }, { arbitrary: fc.nat(9), weight: 1 });
const kind = <T extends string>(...names: T[]) => fc.constantFrom(...names);
const test = fc.record({ kind: kind("test"), to: flag, from: integer, shift: fc.nat(6), limit: fc.nat(7) });
const branching = {
  test,
  isFresh: fc.boolean(),
  old: fc.constantFrom(3, 4, 3, 4, 0, 1, 2),
  ahead: distance,
  other: distance,
};

const step: fc.Arbitrary<Step> = fc.oneof(
  {
    arbitrary: fc.record({ kind: kind("mix"), to: integer, left: integer, right: integer, factor: fc.nat(99) }),
    weight: 4,
  },
  fc.record({ kind: kind("constant"), to: integer, value: fc.nat(200) }),
  test,
  fc.record({ kind: kind("set"), to: flag, value: fc.boolean() }),
  fc.record({ kind: kind("and", "or", "xor"), to: flag, left: flag, right: flag }),
  fc.record({ kind: kind("count"), to: integer, flag }),
  fc.record({ kind: kind("store"), from: integer }),
);

/** These change EXEC, though no lane's result depends on another's. */
const laneStep: fc.Arbitrary<Step> = fc.oneof(
  { arbitrary: step, weight: 8 },
  fc.record({ kind: kind("waterfall"), from: integer }),
  fc.record({ kind: kind("wwm", "wqm", "strict.wqm"), to: integer }),
  fc.record({ kind: kind("kill", "wqm.demote"), from: integer, shift: fc.nat(6) }),
);

const cases = fc.uniqueArray(fc.tuple(fc.nat(15), distance), { selector: ([value]) => value, maxLength: 12 });
const ending: fc.Arbitrary<Ending> = fc.oneof(
  { arbitrary: fc.record({ kind: kind("jump"), ahead: distance }), weight: 4 },
  { arbitrary: fc.record({ kind: kind("branch"), ...branching }), weight: 12 },
  { arbitrary: fc.record({ kind: kind("loop"), ...branching }), weight: 7 },
  { arbitrary: fc.record({ kind: kind("switch"), from: integer, ahead: distance, cases }), weight: 2 },
  fc.record({ kind: kind("never"), from: integer, ahead: distance, fate: kind("unreachable", "trap", "spin") }),
  fc.record({ kind: kind("return") }),
);

export const programs = (maxLength: number, hasModes = false): fc.Arbitrary<Program> =>
  fc.array(fc.record({ steps: fc.array(hasModes ? laneStep : step, { maxLength: 3 }), ending }), {
    maxLength,
    size: "max",
  });

/** Uniform integers are made only from uniform ones. */
const sourceFor = (to: number, from: number) => (to < INTEGERS / 2 ? from % (INTEGERS / 2) : from);
const flagOf = (end: Ending & { kind: "branch" | "loop" }) => (end.isFresh ? end.test.to : end.old);
const ahead = (program: Program, at: number, by: number) => Math.min(at + 1 + by, program.length);
const behind = (at: number, by: number) => Math.max(at - by, 0);

/**
 * The last value that the work-item stores on its way, and the sum of its state when it returns. That leaves out
 * all flags but the first, so that branches can be a comparison's only readers.
 */
export function interpret(program: Program, lane: number): [number, number] {
  const x = Array.from({ length: INTEGERS }, (_, i) => (i < INTEGERS / 2 ? ARGUMENT : lane * 37) * (2 * i + 1));
  const p = [false, true, (lane & 1) === 1, (lane & 7) < 5, (lane & 3) !== 1];
  let fuel = FUEL;
  let stored = 0;
  let isAlive = true;
  const run = (s: Step) => {
    if (s.kind === "mix") x[s.to] = (Math.imul(x[sourceFor(s.to, s.left)], s.factor) + x[sourceFor(s.to, s.right)]) | 0;
    else if (s.kind === "constant") x[s.to] = s.value;
    else if (s.kind === "test") p[s.to] = ((x[s.from] >>> s.shift) & 7) < s.limit;
    else if (s.kind === "set") p[s.to] = s.value;
    else if (s.kind === "and") p[s.to] = p[s.left] && p[s.right];
    else if (s.kind === "or") p[s.to] = p[s.left] || p[s.right];
    else if (s.kind === "xor") p[s.to] = p[s.left] !== p[s.right];
    else if (s.kind === "count") x[s.to] = (x[s.to] + Number(p[s.flag])) | 0;
    else if (s.kind === "store" || s.kind === "waterfall") stored = isAlive ? x[s.from] : stored;
    else if (s.kind === "kill" || s.kind === "wqm.demote") isAlive &&= ((x[s.from] >>> s.shift) & 3) !== 0;
    else x[s.to] = Math.imul(x[s.to] ^ 9, x[s.to]);
  };
  let at = 0;
  while (at < program.length) {
    const { steps, ending: end } = program[at];
    for (const s of steps) run(s);
    if (end.kind === "return") break;
    let next = ahead(program, at, end.ahead);
    if (end.kind === "switch") {
      const match = end.cases.find(([value]) => value === (x[end.from] & 15));
      if (match) next = ahead(program, at, match[1]);
    } else if (end.kind === "branch" || end.kind === "loop") {
      if (end.isFresh) run(end.test);
      if (end.kind === "branch" && p[flagOf(end)]) next = ahead(program, at, end.other);
      if (end.kind === "loop" && --fuel > 0 && p[flagOf(end)]) next = behind(at, end.other);
    }
    at = next;
  }
  if (!isAlive) return [stored, 0];
  return [stored, [...x, Number(p[0])].reduce((sum, value) => (Math.imul(sum, 31) + value) | 0, at)];
}

function reachable(program: Program): Set<number> {
  const reached = new Set([0]);
  for (const at of reached) {
    const end = program[at]?.ending;
    if (!end || end.kind === "return") continue;
    reached.add(ahead(program, at, end.ahead));
    if (end.kind === "branch") reached.add(ahead(program, at, end.other));
    if (end.kind === "loop") reached.add(behind(at, end.other));
    if (end.kind === "switch") for (const [, by] of end.cases) reached.add(ahead(program, at, by));
  }
  return reached;
}

/** The program as a kernel `(ptr out, i32 ARGUMENT)`, in minimal SSA form. */
export function toIr(program: Program, attributes = ""): string {
  const variables = [
    ...Array.from({ length: INTEGERS }, (_, i) => [`x${i}`, "i32"]),
    ...Array.from({ length: BOOLEANS }, (_, i) => [`p${i}`, "i1"]),
    ["fuel", "i32"],
  ];
  type State = Record<string, string>;
  let count = 0;
  let lines: string[] = [];
  const value = (text: string) => {
    lines.push(`%t${count} = ${text}`);
    return `%t${count++}`;
  };
  const incoming: [from: string, state: State][][] = Array.from({ length: program.length + 1 }, () => []);
  const label = (target: number, from: string, state: State) => {
    incoming[target].push([from, state]);
    return `label %b${target}`;
  };

  const start: State = {
    p0: "false",
    p1: "true",
    p2: value("trunc i32 %lane to i1"),
    p3: value(`icmp ult i32 ${value("and i32 %lane, 7")}, 5`),
    p4: value(`icmp ne i32 ${value("and i32 %lane, 3")}, 1`),
    fuel: `${FUEL}`,
  };
  for (let i = 0; i < INTEGERS; i++) {
    start[`x${i}`] = value(i < INTEGERS / 2 ? `mul i32 %n, ${2 * i + 1}` : `mul i32 %lane, ${37 * (2 * i + 1)}`);
  }
  const entry = [...lines, `br ${label(0, "entry", start)}`];

  const reached = reachable(program);
  const bodies: string[][] = [];
  const deadEnds: string[] = [];
  for (let at = 0; at <= program.length; at++) {
    if (!reached.has(at)) continue;
    lines = bodies[at] = [];
    const v: State = Object.fromEntries(variables.map(([name]) => [name, `%${name}.${at}`]));
    const emit = (s: Step) => {
      if (s.kind === "mix") {
        const product = value(`mul i32 ${v[`x${sourceFor(s.to, s.left)}`]}, ${s.factor}`);
        v[`x${s.to}`] = value(`add i32 ${product}, ${v[`x${sourceFor(s.to, s.right)}`]}`);
      } else if (s.kind === "test") {
        const bits = value(`and i32 ${value(`lshr i32 ${v[`x${s.from}`]}, ${s.shift}`)}, 7`);
        v[`p${s.to}`] = value(`icmp ult i32 ${bits}, ${s.limit}`);
      } else if (s.kind === "count") {
        v[`x${s.to}`] = value(`add i32 ${v[`x${s.to}`]}, ${value(`zext i1 ${v[`p${s.flag}`]} to i32`)}`);
      } else if (s.kind === "waterfall") {
        const base = value("getelementptr i8, ptr addrspace(1) %out, i32 %group");
        const buffer = value(
          `call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) ${base}, i16 0, i32 64, i32 822243244)`,
        );
        lines.push(
          `call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 ${v[`x${s.from}`]}, ptr addrspace(8) ${buffer}, i32 %within, i32 0, i32 0)`,
        );
      } else if (s.kind === "kill" || s.kind === "wqm.demote") {
        const bits = value(`and i32 ${value(`lshr i32 ${v[`x${s.from}`]}, ${s.shift}`)}, 3`);
        lines.push(`call void @llvm.amdgcn.${s.kind}(i1 ${value(`icmp ne i32 ${bits}, 0`)})`);
      } else if (s.kind === "wwm" || s.kind === "wqm" || s.kind === "strict.wqm") {
        let x = v[`x${s.to}`];
        if (s.kind === "wwm") x = value(`call i32 @llvm.amdgcn.set.inactive.i32(i32 ${x}, i32 7)`);
        const product = value(`mul i32 ${value(`xor i32 ${x}, 9`)}, ${x}`);
        v[`x${s.to}`] = value(`call i32 @llvm.amdgcn.${s.kind}.i32(i32 ${product})`);
      } else if (s.kind === "constant") v[`x${s.to}`] = `${s.value}`;
      else if (s.kind === "set") v[`p${s.to}`] = `${s.value}`;
      else if (s.kind === "store") lines.push(`store i32 ${v[`x${s.from}`]}, ptr addrspace(1) %stored`);
      else v[`p${s.to}`] = value(`${s.kind} i1 ${v[`p${s.left}`]}, ${v[`p${s.right}`]}`);
    };
    const { steps, ending: end } = program[at] ?? { steps: [], ending: { kind: "return" } };
    const to = (target: number) => label(target, `b${at}`, v);
    for (const s of steps) emit(s);
    if (end.kind === "return") {
      let sum = `${at}`;
      for (const [name, type] of variables.slice(0, INTEGERS + 1)) {
        const term = type === "i1" ? value(`zext i1 ${v[name]} to i32`) : v[name];
        sum = value(`add i32 ${value(`mul i32 ${sum}, 31`)}, ${term}`);
      }
      lines.push(`store i32 ${sum}, ptr addrspace(1) %sum`, "ret void");
      continue;
    }
    const next = to(ahead(program, at, end.ahead));
    if (end.kind === "jump") {
      lines.push(`br ${next}`);
    } else if (end.kind === "switch") {
      const list = end.cases.map(([number, by]) => `i32 ${number}, ${to(ahead(program, at, by))}`);
      lines.push(`switch i32 ${value(`and i32 ${v[`x${end.from}`]}, 15`)}, ${next} [ ${list.join(" ")} ]`);
    } else if (end.kind === "never") {
      const impossible = value(`icmp eq i32 ${value(`or i32 ${v[`x${end.from}`]}, %n`)}, 0`);
      lines.push(`br i1 ${impossible}, label %dead${at}, ${next}`);
      const fates = {
        unreachable: "unreachable",
        trap: "call void @llvm.trap()\nunreachable",
        spin: `br label %dead${at}`,
      };
      deadEnds.push(`dead${at}:`, "store volatile i32 0, ptr addrspace(1) %sum", fates[end.fate]);
    } else {
      if (end.isFresh) emit(end.test);
      let condition = v[`p${flagOf(end)}`];
      if (end.kind === "loop") {
        v.fuel = value(`add i32 ${v.fuel}, -1`);
        condition = value(`and i1 ${condition}, ${value(`icmp sgt i32 ${v.fuel}, 0`)}`);
      }
      const target = end.kind === "loop" ? behind(at, end.other) : ahead(program, at, end.other);
      lines.push(`br i1 ${condition}, ${to(target)}, ${next}`);
    }
  }

  // Every variable starts with a phi in every block. Those with one source stand for that source.
  const aliases = new Map<string, string>();
  const resolve = (name: string): string => (aliases.has(name) ? resolve(aliases.get(name) as string) : name);
  for (let size = -1; size !== aliases.size; ) {
    size = aliases.size;
    for (const at of reached) {
      for (const [name] of variables) {
        const phi = `%${name}.${at}`;
        const sources = new Set(incoming[at].map(([, state]) => resolve(state[name])));
        sources.delete(phi);
        if (sources.size === 1 && !aliases.has(phi)) aliases.set(phi, [...sources][0]);
      }
    }
  }
  const blocks = bodies.flatMap((body, at) => [
    `b${at}:`,
    ...variables
      .filter(([name]) => !aliases.has(`%${name}.${at}`))
      .map(
        ([name, type]) => `%${name}.${at} = phi ${type} ${incoming[at].map(([from, v]) => `[${v[name]}, %${from}]`)}`,
      ),
    ...body,
  ]);
  return `define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) ${attributes} {
entry:
%lane = call i32 @llvm.amdgcn.workitem.id.x()
%stored = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane
%sum = getelementptr i32, ptr addrspace(1) %stored, i32 1
%offset = shl i32 %lane, 3
%group = and i32 %offset, -64
%within = and i32 %offset, 63
${[...entry, ...blocks, ...deadEnds].join("\n").replace(/%\w+\.\d+/g, resolve)}
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.trap()
declare void @llvm.amdgcn.kill(i1)
declare void @llvm.amdgcn.wqm.demote(i1)
declare i32 @llvm.amdgcn.wqm.i32(i32)
declare i32 @llvm.amdgcn.wwm.i32(i32)
declare i32 @llvm.amdgcn.strict.wqm.i32(i32)
declare i32 @llvm.amdgcn.set.inactive.i32(i32, i32)
declare ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1), i16, i32, i32)
declare void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32, ptr addrspace(8), i32, i32, i32)
`;
}
