/** Highlighting, as lists of patterns. The first that matches wins. */
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { type Tag, tags } from "@lezer/highlight";

/** Each kind is a class in `main.css`. */
const KINDS = {
  comment: tags.comment,
  string: tags.string,
  number: tags.number,
  keyword: tags.keyword,
  type: tags.typeName,
  label: tags.labelName,
  meta: tags.meta,
  scalar: tags.atom,
  vector: tags.variableName,
} satisfies Record<string, Tag>;

type Rule = readonly [RegExp, keyof typeof KINDS];

const style = HighlightStyle.define(Object.entries(KINDS).map(([kind, tag]) => ({ tag, class: `token-${kind}` })));

function language(commentStart: string | undefined, ...rules: Rule[]): Extension {
  const all: Rule[] = [...rules, [/^"[^"]*"?/, "string"], [/^-?\d[\w.]*([-+]\d+)?/, "number"]];
  const parser = StreamLanguage.define({
    tokenTable: Object.fromEntries(Object.entries(KINDS).map(([kind, tag]) => [`${kind}Token`, tag])),
    languageData: { commentTokens: { line: commentStart } },
    token(stream) {
      if (stream.eatSpace()) return null;
      const rule = all.find(([pattern]) => stream.match(pattern));
      if (!rule && !stream.eatWhile(/[\w.]/)) stream.next();
      return rule ? `${rule[1]}Token` : null;
    },
  });
  return [parser, syntaxHighlighting(style)];
}

const COMMENT: Rule = [/^;.*/, "comment"];

export const llvmIr = language(
  ";",
  COMMENT,
  [/^([-\w.$]+:|@[-\w.$]+)/, "label"],
  [/^%[-\w.$]+/, "vector"],
  [/^[!#][\w.]*/, "meta"],
  [/^(i\d+|half|bfloat|float|double|void|ptr|label|addrspace|x)\b/, "type"],
  [/^(true|false|null|poison|undef|zeroinitializer)\b/, "number"],
  [/^[a-z]\w*/, "keyword"],
);

export const assembly = language(
  ";",
  COMMENT,
  [/^(\.LBB\w+:?|[\w.$]+:(?=\s|$))/, "label"],
  [/^\.[\w.]+/, "meta"],
  [/^(s\d+|s\[[\d:]+\]|vcc(_lo|_hi)?|exec(_lo|_hi)?|m0|null)(?!\w)/, "scalar"],
  [/^([va]\d+|[va]\[[\d:]+\])(?!\w)/, "vector"],
  [/^((s|v|ds|global|flat|scratch|t?buffer|image|lds)_\w+|exp(ort)?\b)/, "keyword"],
);

export const machineIr = language(
  ";",
  [/^(;|::|successors:|liveins:).*/, "comment"],
  [/^(%?bb\.[-\w.$]+|@[-\w.$]+)/, "label"],
  [/^(%\d+|\$[va]gpr\w+)/, "vector"],
  [/^\$\w+/, "scalar"],
  [/^(:\w+|[sp]\d+\b)/, "type"],
  [/^(implicit(-def)?|killed|dead|undef|renamable)\b/, "meta"],
  [/^[A-Z]\w+/, "keyword"],
);

export const json = language(undefined, [/^"\w+"(?=:)/, "label"]);
