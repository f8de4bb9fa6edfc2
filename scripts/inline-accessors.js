/**
 * Writes the bodies of small accessors, such as `fn.reg(inst, 0)` and `isVirtual(reg)`, in place of their calls.
 * Until V8 has optimized a function each call costs more than the accessor's work, and afterwards they use up its
 * budget for inlining.
 *
 * It takes a bundle whose names are not minified. There, no local shadows a top-level name, and whatever is called
 * `fn` and has a method of `MachineFunction` is one.
 */
import { parse } from "acorn";
import { recursive } from "acorn-walk";

const CLASSES = ["InstructionStore", "MachineFunction"];
const MAX_BODY_LENGTH = 120;
/** The parts of the expressions that only read. */
const PARTS = {
  Identifier: [],
  Literal: [],
  ThisExpression: [],
  MemberExpression: ["object", "property"],
  UnaryExpression: ["argument"],
  BinaryExpression: ["left", "right"],
  LogicalExpression: ["left", "right"],
  ConditionalExpression: ["test", "consequent", "alternate"],
};

function accessorOf({ params, body }) {
  const [first, second] = body.type === "BlockStatement" ? body.body : [{ type: "ReturnStatement", argument: body }];
  const value = first?.type === "ReturnStatement" && !second ? first.argument : undefined;
  const isSmall = value && value.end - value.start <= MAX_BODY_LENGTH && params.every(({ name }) => name);
  return isSmall ? { value, names: params.map(({ name }) => name) } : undefined;
}

export function inlineAccessors(code) {
  const program = parse(code, { ecmaVersion: "latest", sourceType: "module" });
  const [methods, functions, classes] = [new Map(), new Map(), []];
  for (const { id, init } of program.body.flatMap(({ declarations }) => declarations ?? [])) {
    if (init?.type === "ArrowFunctionExpression") functions.set(id.name, accessorOf(init));
    if (!CLASSES.includes(id.name)) continue;
    classes.push(init);
    for (const { kind, key, value } of init.body.body) if (kind === "method") methods.set(key.name, accessorOf(value));
  }

  const isMachineFunction = ({ type, name, property, start }) =>
    type === "ThisExpression"
      ? classes.some((each) => each.start < start && start < each.end)
      : (name ?? property?.name) === "fn";

  /** The accessor of a call that only reads, all the way down. */
  function target({ callee, arguments: args, optional }) {
    const isMethod = callee.object && !callee.computed && !callee.optional && isMachineFunction(callee.object);
    const accessor = isMethod ? methods.get(callee.property.name) : functions.get(callee.name);
    if (optional || accessor?.names.length !== args.length) return undefined;
    if (accessor.onlyReads === undefined) {
      // A recursive one sees this.
      accessor.onlyReads = false;
      accessor.onlyReads = onlyReads(accessor.value);
    }
    return accessor.onlyReads && args.every(onlyReads) && onlyReads(callee) ? accessor : undefined;
  }

  function onlyReads(node) {
    if (node.type === "CallExpression") return target(node) !== undefined;
    return node.operator !== "delete" && PARTS[node.type]?.every((part) => onlyReads(node[part])) === true;
  }

  /** The text of `root`, with `bindings` in place of parameters and `this`. */
  function render(root, bindings) {
    const edits = [];
    recursive(root, undefined, {
      Identifier: (node) => edits.push([node, bindings.get(node.name)]),
      ThisExpression: (node) => edits.push([node, bindings.get("this")]),
      CallExpression(node, _, visit) {
        const expansion = expand(node, bindings);
        if (expansion) edits.push([node, expansion]);
        else for (const part of [node.callee, ...node.arguments]) visit(part);
      },
    });
    let [text, copied] = ["", root.start];
    for (const [node, replacement] of edits.filter(([, value]) => value).sort(([a], [b]) => a.start - b.start)) {
      text += code.slice(copied, node.start) + replacement;
      copied = node.end;
    }
    return text + code.slice(copied, root.end);
  }

  function expand(call, outer) {
    const accessor = target(call);
    if (!accessor) return undefined;
    const bindings = new Map(call.callee.object ? [["this", render(call.callee.object, outer)]] : []);
    const body = code.slice(accessor.value.start, accessor.value.end);
    for (const [index, name] of accessor.names.entries()) {
      const argument = render(call.arguments[index], outer);
      const isPlain = /^[\w$]+$/.test(argument);
      if (!isPlain && body.split(/[^\w$]+/).filter((word) => word === name).length > 1) return undefined;
      bindings.set(name, isPlain && !/^\d/.test(argument) ? argument : `(${argument})`);
    }
    return `(${render(accessor.value, bindings)})`;
  }

  return render(program, new Map());
}
