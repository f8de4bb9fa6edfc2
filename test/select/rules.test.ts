/**
 * Each rule that does more than one operation runs on its own pattern. The same expression with every value frozen,
 * which hides it from all but the plainest rules, must give the same results. Random programs check those.
 */
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { compile, run } from "../../src/index.ts";
import { Op } from "../../src/isa/opcodes.ts";
import { bitsOf, isVector } from "../../src/mir/types.ts";
import { Matcher } from "../../src/passes/select/matcher.ts";
import { Shape } from "../../src/passes/select/rule.ts";
import { allRules } from "../../src/passes/select/rule-book.ts";

const CPUS = ["gfx1100", "gfx942", "gfx900", "gfx600"];
const CASES = 32;
const FLOATS = { 16: "half", 32: "float", 64: "double" };
const names = (text) => Object.fromEntries(text.split(" ").map((name) => [Op[`G_${name.toUpperCase()}`], name]));
const BINARY = names("add sub mul and or xor shl lshr ashr");
const CALLS = names("smin smax umin umax ctpop fshr");
const FLOAT_BINARY = names("fadd fsub fmul fneg");
const FLOAT_CALLS = { ...names("fma fabs"), [Op.G_FMINNUM_IEEE]: "minnum", [Op.G_FMAXNUM_IEEE]: "maxnum" };
const isFloat = (op) => op in FLOAT_BINARY || op in FLOAT_CALLS || op === Op.G_FPEXT || op === Op.G_UITOFP;
const OTHERS = [Op.G_SELECT, Op.G_SEXT_INREG, Op.G_FPEXT, Op.G_UITOFP];

const isExpressible = ({ shape, key, operands }) =>
  shape !== Shape.Operation ||
  ((key in BINARY || key in CALLS || isFloat(key) || OTHERS.includes(key)) && operands.every(isExpressible));
const isRefinement = ({ match, when }) =>
  when !== undefined || match.operands.some(({ shape, test }) => shape !== Shape.Variable || test);

/** What a variable may be: any value, a narrow one, a `half`, some bytes, or a constant. */
const FORMS = ["any", "u8", "u24", "s24", "half", "upper", "bytes", 0, 2, 4, 8, 12, 63, 255, -256, 0x3f800000];

class Expression {
  lines = [];
  variables = new Map();

  constructor(forms, isFrozen) {
    Object.assign(this, { forms, isFrozen });
  }

  line(text) {
    return `%v${this.lines.push(`%v${this.lines.length + 1} = ${text}`)}`;
  }

  value(pattern, bits) {
    const value = this.plain(pattern, bits);
    return this.isFrozen ? this.line(`freeze i${bits} ${value}`) : value;
  }

  plain({ shape, key, operands }, bits) {
    if (shape === Shape.Constant) return key;
    if (shape === Shape.Operation) return this.operation(key, operands, bits);
    if (!this.variables.has(key)) this.variables.set(key, this.variable(key, bits));
    return this.variables.get(key);
  }

  variable(slot, bits) {
    const [form, type] = [this.forms[slot], `i${bits}`];
    if (typeof form === "number") return Number(BigInt.asIntN(bits, BigInt(form)));
    const any = bits === 64 ? `%in${slot}` : this.line(`trunc i64 %in${slot} to ${type}`);
    if (bits !== 32 || form === "any") return any;
    if (form === "s24") return this.line(`ashr i32 ${any}, 8`);
    if (form === "bytes") return this.line(`shl i32 ${this.line(`and i32 ${any}, 65280`)}, 8`);
    if (form[0] === "u" && form !== "upper") return this.line(`and i32 ${any}, ${2 ** form.slice(1) - 1}`);
    return this.extended(this.line(`trunc i32 ${form === "half" ? any : this.line(`lshr i32 ${any}, 16`)} to i16`));
  }

  extended(half) {
    return this.line(
      `bitcast float ${this.line(`fpext half ${this.line(`bitcast i16 ${half} to half`)} to float`)} to i32`,
    );
  }

  operation(op, operands, bits) {
    const [type, float] = [`i${bits}`, FLOATS[bits]];
    if (op === Op.G_FPEXT)
      return this.extended(this.line(`trunc i32 ${this.line(`lshr i32 ${this.value(operands[0], 32)}, 16`)} to i16`));
    if (op === Op.G_SEXT_INREG) {
      const narrow = `i${operands[1].shape === Shape.Constant ? operands[1].key : 12}`;
      return this.line(
        `sext ${narrow} ${this.line(`trunc ${type} ${this.value(operands[0], bits)} to ${narrow}`)} to ${type}`,
      );
    }
    const args = operands.map((operand, index) => this.value(operand, op === Op.G_SELECT && index === 0 ? 1 : bits));
    if (op === Op.G_SELECT) return this.line(`select i1 ${args[0]}, ${type} ${args[1]}, ${type} ${args[2]}`);
    if (op in BINARY) return this.line(`${BINARY[op]} ${type} ${args.join(", ")}`);
    if (op in CALLS) return this.line(`call ${type} @llvm.${CALLS[op]}.${type}(${type} ${args.join(`, ${type} `)})`);
    const floats = args.map((arg) => (op === Op.G_UITOFP ? arg : this.line(`bitcast ${type} ${arg} to ${float}`)));
    const call = `call ${float} @llvm.${FLOAT_CALLS[op]}.f${bits}(${float} ${floats.join(`, ${float} `)})`;
    const direct =
      op === Op.G_UITOFP
        ? `uitofp ${type} ${args[0]} to ${float}`
        : `${FLOAT_BINARY[op]} ${float} ${floats.join(", ")}`;
    return this.line(`bitcast ${float} ${this.line(op in FLOAT_CALLS ? call : direct)} to ${type}`);
  }
}

function kernel(rule, forms, isFrozen) {
  const bits = bitsOf(rule.type);
  const expression = new Expression(forms, isFrozen);
  const result = expression.plain(rule.match, bits);
  const loads = [0, 1, 2, 3].map(
    (slot) => `%p${slot} = getelementptr [4 x i64], ptr addrspace(4) %in, i32 %id, i32 ${slot}
    %in${slot} = load i64, ptr addrspace(4) %p${slot}`,
  );
  return `define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %in) {
    %id = call i32 @llvm.amdgcn.${rule.isScalar ? "workgroup" : "workitem"}.id.x()
    ${[...loads, ...expression.lines].join("\n")}
    %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
    store i${bits} ${result}, ptr addrspace(1) %to
    ret void
  }`;
}

const inputs = BigInt64Array.from(
  fc.sample(
    fc.oneof(
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      fc.bigInt(-40n, 40n),
      fc.constantFrom(0x7fffffffn, 0x80000000n, 0x7f800000n, 0x3f000000n, 0x80003c00n),
    ),
    { seed: 1, numRuns: 4 * CASES },
  ),
);
const choices = fc.sample(fc.array(fc.constantFrom(...FORMS, "any", "any"), { minLength: 4, maxLength: 4 }), {
  seed: 2,
  numRuns: 300,
});
const LIKELY = [
  ["any", "any", "any", "any"],
  [255, "any", "any", -256],
  ["any", 2, 8, "any"],
  ["any", 0, 0x3f800000, "any"],
  ["any", 0, 0x3c00, "any"],
  ["u8", "bytes", "any", "any"],
];

const build = (text, cpu, output) =>
  compile(text, { triple: "amdgcn-amd-amdhsa", cpu, optLevel: 0, verify: output === "obj", output }).code;

function results(rule, text, cpu) {
  const launch = { kernel: "k", [rule.isScalar ? "grid" : "block"]: [CASES], [rule.isScalar ? "block" : "grid"]: [1] };
  const { bytes } = run(build(text, cpu, "obj"), { ...launch, args: [{ buffer: 8 * CASES }, { buffer: inputs }] })
    .args[0];
  const bits = bitsOf(rule.type);
  const infinity = { 16: 0x7c00n, 32: 0x7f800000n, 64: 0x7ffn << 52n }[bits];
  const isNotNumber = (value) => isFloat(rule.match.key) && BigInt.asUintN(bits - 1, value) > infinity;
  return Array.from(new BigUint64Array(bytes.slice().buffer), (value) => (isNotNumber(value) ? "NaN" : value));
}

const spell = ({ shape, key, operands }) =>
  shape === Shape.Operation ? `${Op[key]}(${operands.map(spell)})` : shape === Shape.Constant ? key : "xyzw"[key];
const title = (rule) =>
  `${rule.isScalar ? "scalar" : "vector"} s${bitsOf(rule.type)} ${spell(rule.match)} ${rule.emit.operation ?? ""}`;

test("rules give what their patterns give", () => {
  const find = vi.spyOn(Matcher.prototype, "find");
  const isChosen = (rule, text, cpu) => {
    find.mockClear();
    build(text, cpu, "null");
    return find.mock.results.some(({ value }) => value && title(value.rule) === title(rule));
  };
  const rules = allRules().filter(
    (rule) => isRefinement(rule) && isExpressible(rule.match) && !isVector(rule.type) && bitsOf(rule.type) > 1,
  );
  const unreached = rules.filter((rule) => {
    const tries = [
      ...CPUS.flatMap((cpu) => LIKELY.map((forms) => [cpu, forms])),
      ...choices.map((forms) => [CPUS[0], forms]),
    ];
    const [cpu, forms] = tries.find(([cpu, forms]) => isChosen(rule, kernel(rule, forms, false), cpu)) ?? [];
    if (cpu)
      expect(results(rule, kernel(rule, forms, false), cpu), title(rule)).toEqual(
        results(rule, kernel(rule, forms, true), cpu),
      );
    return !cpu;
  });
  expect(unreached.map(title)).toEqual([]);
}, 60_000);
