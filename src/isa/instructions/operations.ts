/** What scalar and vector instructions' names say about them. */

/** In the order of their opcode numbers. */
export const FLOAT_CONDITIONS: readonly string[] = "F LT EQ LE GT LG GE O U NGE NLG NGT NLE NEQ NLT TRU".split(" ");
export const INTEGER_CONDITIONS: readonly string[] = "F LT EQ LE GT NE GE T".split(" ");

const COMMUTING_VERBS = new Set(
  `ADD ADDC ADD3 MUL MAD MAC MADAK FMA FMAC FMAAK MIN MAX MINIMUM MAXIMUM MIN3 MAX3 MED3 MINMAX MAXMIN
   AND OR XOR NAND NOR XNOR OR3 XOR3 XAD SAD ABSDIFF DOT2C DOT4C DOT8C`.split(/\s+/),
);
const SYMMETRIC_CONDITIONS = new Set("F EQ LG NE O U NLG NEQ T TRU".split(" "));

/** Whether the first two sources of the operation `name`, without its `S_` or `V_`, may change places. */
export function isCommutative(name: string): boolean {
  const [verb, second] = name.replace(/^PK_/, "").split("_");
  if (verb.startsWith("CMP")) return verb !== "CMPK" && SYMMETRIC_CONDITIONS.has(second);
  if (second === "SAVEEXEC" || (second === "LEGACY" && (verb === "MIN" || verb === "MAX"))) return false;
  return COMMUTING_VERBS.has(verb);
}
