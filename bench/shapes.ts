/** Kernels of any size, each of which stresses one dimension of the compiler. */

/** Takes the number of IR instructions wanted, and gives a module of about that many. */
export type Shape = (size: number) => string;

const repeat = (count: number, text: (index: number) => string): string =>
  Array.from({ length: Math.floor(count) }, (_, index) => text(index)).join("\n");

/** `%id` and `%slot` differ between lanes, and `%n` does not. */
const kernel = (body: string, result: string, name = "k"): string => `
define amdgpu_kernel void @${name}(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %v0 = load i32, ptr addrspace(1) %slot
${body}
  store i32 ${result}, ptr addrspace(1) %slot
  ret void
}`;

const OPERATIONS = ["add", "xor", "mul", "sub", "or", "lshr", "add"];

function arithmetic(count: number): string {
  const operand = (i: number): string => (i % 7 === 5 ? `${1 + (i % 13)}` : `%v${Math.max(i - 2 - (i % 5), 0)}`);
  return repeat(count, (i) => `  %v${i + 1} = ${OPERATIONS[i % 7]} i32 %v${i}, ${operand(i)}`);
}

const longBlock: Shape = (size) => kernel(arithmetic(size), `%v${size}`);

/** A row of diamonds, divergent and uniform in turn. */
const branches: Shape = (size) => {
  const count = Math.floor(size / 7);
  const diamond = (i: number): string => `
  %c${i} = icmp ult i32 ${i % 2 ? "%n" : `%v${i}`}, ${i + 100}
  br i1 %c${i}, label %then${i}, label %else${i}
then${i}:
  store i32 %v${i}, ptr addrspace(3) %lds
  br label %join${i}
else${i}:
  %e${i} = mul i32 %v${i}, %id
  br label %join${i}
join${i}:
  %v${i + 1} = phi i32 [ %v${i}, %then${i} ], [ %e${i}, %else${i} ]`;
  return kernel(repeat(count, diamond), `%v${count}`);
};

/** `count` nests of `depth` loops, which are divergent and uniform in turn. */
function loopNests(count: number, depth: number): string {
  const nest = (k: number): string => {
    const head = (d: number): string => `
  br label %head${k}.${d}
head${k}.${d}:
  %i${k}.${d} = phi i32 [ 0, %${d > 0 ? `head${k}.${d - 1}` : k > 0 ? `exit${k - 1}.0` : "entry"} ], [ %j${k}.${d}, %${d + 1 < depth ? `exit${k}.${d + 1}` : `head${k}.${d}`} ]`;
    const latch = (d: number): string => `
  store volatile i32 %i${k}.${d}, ptr addrspace(1) %slot
  %j${k}.${d} = add i32 %i${k}.${d}, 1
  %c${k}.${d} = icmp ult i32 %j${k}.${d}, ${d % 2 ? "%n" : "%v0"}
  br i1 %c${k}.${d}, label %head${k}.${d}, label %exit${k}.${d}
exit${k}.${d}:`;
    return repeat(depth, head) + repeat(depth, (d) => latch(depth - 1 - d));
  };
  return kernel(repeat(count, nest), "%v0");
}

/** A switch, each of whose cases gives its own values to the phis of one block. */
const phis: Shape = (size) => {
  const [cases, count] = [4, Math.floor(size / 4)];
  const arm = (c: number): string =>
    `case${c}:\n${repeat(count / 2, (i) => `  %a${c}.${i} = xor i32 %v0, ${i * cases + c + 1}`)}\n  br label %join`;
  const incoming = (i: number): string =>
    Array.from({ length: cases }, (_, c) => `[ ${(i + c) % 2 ? i : `%a${c}.${i >> 1}`}, %case${c} ]`).join(", ");
  return kernel(
    `  switch i32 %v0, label %case0 [ ${repeat(cases - 1, (c) => `i32 ${c}, label %case${c + 1}`)} ]
${repeat(cases, arm)}
join:
${repeat(count, (i) => `  %p${i} = phi i32 ${incoming(i)}`)}
${repeat(count, (i) => `  %v${i + 1} = ${i % 2 ? "add" : "xor"} i32 %v${i}, %p${i}`)}`,
    `%v${count}`,
  );
};

/** Every value is made before any is used, in an order that no scheduler may change. */
const liveValues: Shape = (size) => {
  const count = Math.floor(size / 4);
  const use = (i: number): string => `  %m${i} = mul i32 %v${i}, %l${i}
  %v${i + 1} = xor i32 %m${i}, %l${(i * 7) % count}
  store volatile i32 %v${i + 1}, ptr addrspace(3) %lds`;
  return kernel(
    `${repeat(count, (i) => `  %l${i} = load volatile i32, ptr addrspace(1) %slot`)}\n${repeat(count, use)}`,
    `%v${count}`,
  );
};

/** Loads and stores in one block, some of which may alias and some of which can merge. */
const memoryOperations: Shape = (size) => {
  const count = Math.floor(size / 7);
  const step = (i: number): string => `  %g${i} = getelementptr i32, ptr addrspace(1) %slot, i32 ${i}
  %x${i} = load i32, ptr addrspace(1) %g${i}
  %s${i} = getelementptr i32, ptr addrspace(3) %lds, i32 ${i % 4096}
  store i32 %x${i}, ptr addrspace(3) %s${i}
  %v${i + 1} = add i32 %v${i}, %x${i}
  %o${i} = getelementptr i32, ptr addrspace(1) %p, i32 ${i}
  ${i % 8 ? `%u${i} = load volatile i32, ptr addrspace(3) %lds` : `store i32 %v${i + 1}, ptr addrspace(1) %o${i}`}`;
  return kernel(repeat(count, step), `%v${count}`);
};

/** Kernels, each of which calls a function that calls the one before it. */
const functions: Shape = (size) => {
  const pair = (i: number): string => `
define internal i32 @f${i}(i32 %v0) {
${arithmetic(12)}
  %r = ${i > 0 ? `call i32 @f${i - 1}(i32 %v12)` : "add i32 %v12, 1"}
  %s = add i32 %r, %v0
  ret i32 %s
}${kernel(`  %r = call i32 @f${i}(i32 %v0)`, "%r", `k${i}`)}`;
  return repeat(size / 21, pair);
};

export const shapes: Readonly<Record<string, Shape>> = {
  block: longBlock,
  branches,
  nests: (size) => loopNests(size / 600, 100),
  "deeper-nests": (size) => loopNests(10, Math.floor(size / 60)),
  phis,
  live: liveValues,
  memory: memoryOperations,
  functions,
};
