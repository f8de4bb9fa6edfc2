/** Small random faults, of the kinds that a faulty writer of files makes. */
import type { Random } from "../random/random.ts";

const TOKEN = /"[^"\n]*"|[%@!#$]?[-\w.]+|\S/g;
const NUMBER = /(?<![\da-f]|0x)-?(0x[\da-f]+|\d+)/g;
const NUMBERS = `0 1 2 3 4 5 7 8 15 16 17 31 32 33 63 64 65 127 128 255 256 1024 4095 65535 65536 -1 -17 2147483647
  2147483648 4294967295 4294967296 9223372036854775807 99999999999999999999 1.0`.split(/\s+/);
const TYPE = /<\d+ x [^<>]+>|\b([is]\d+|p\d|half|bfloat|float|double)\b|\bptr( addrspace\(\d+\))?/g;
const TYPES = `i1,i2,i7,i8,i16,i24,i32,i33,i48,i64,i65,i96,i128,i256,half,bfloat,float,double,fp128,<1 x i32>,<2 x i1>,\
<3 x i8>,<3 x i16>,<2 x half>,<5 x float>,<33 x i32>,<2 x i64>,<2 x ptr>,{},[2 x i32],{ i8, i64 }`.split(",");
const ODD_TEXT = ["\r", "\0", "\t", "\u00a0", "\ufeff", "é", '"', "\\", "'", ";", "/*", "(", "[", "{", "<", "\n"];

type Mutation = (text: string, random: Random) => string;

/** Replaces one match of `pattern` with what `change` makes of it and of all the matches. */
function replaceOne(text: string, pattern: RegExp, random: Random, change: (old: string, all: string[]) => string) {
  const matches = [...text.matchAll(pattern)];
  if (matches.length === 0) return text;
  const { 0: old, index } = random.pick(matches);
  const all = matches.map(([word]) => word);
  return text.slice(0, index) + change(old, all) + text.slice(index + old.length);
}

const moveLine: Mutation = (text, random) => {
  const lines = text.split("\n");
  const [line] = lines.splice(random.below(lines.length), 1);
  for (let copies = random.below(3); copies > 0; copies--) lines.splice(random.below(lines.length), 0, line);
  return lines.join("\n");
};

const anyToken: Mutation = (text, random) =>
  replaceOne(text, TOKEN, random, (old, all) => random.pick(["", random.pick(all), `${random.pick(all)} ${old}`]));

/** A name for a name, an opcode for an opcode: such a mutant often gets past the reader. */
const likeToken: Mutation = (text, random) => {
  const kindOf = (word: string): string => /^([a-z]_|[A-Z]+_|[%@!#$"])?/i.exec(word)?.[0] || word.replace(/\w+/g, "a");
  return replaceOne(text, /[%@!#$]?[\w.]{2,}/g, random, (old, all) => {
    const kind = kindOf(old);
    return random.pick([...new Set(all)].filter((word) => kindOf(word) === kind));
  });
};

const number: Mutation = (text, random) => replaceOne(text, NUMBER, random, () => random.pick(NUMBERS));

/** Changes a type everywhere, which keeps the uses in step with the definitions. */
const everyType: Mutation = (text, random) => {
  const old = random.pick(text.match(TYPE) ?? [""]);
  let fresh = random.pick(TYPES);
  if (old.startsWith("ptr")) fresh = `ptr addrspace(${random.below(11)})`;
  else if (/^[sp]\d/.test(old)) fresh = fresh.replace("i", "s");
  else if (old.startsWith("<") && random.chance(0.5)) fresh = old.replace(/\d+/, random.pick(NUMBERS.slice(1, 14)));
  return old ? text.replace(TYPE, (type) => (type === old ? fresh : type)) : number(text, random);
};

const character: Mutation = (text, random) => {
  const at = random.below(text.length);
  return text.slice(0, at) + (random.chance(0.2) ? "" : random.pick(ODD_TEXT) + text.slice(at + random.below(2)));
};

const MUTATIONS = [
  moveLine,
  anyToken,
  likeToken,
  likeToken,
  likeToken,
  number,
  number,
  everyType,
  everyType,
  character,
];

export function mutateText(text: string, random: Random): string {
  const mutant = random.pick(MUTATIONS)(text, random);
  return mutant === text || random.chance(0.2) ? mutateText(mutant || text, random) : mutant;
}

/** Leaves the first four bytes, which say what kind of file it is. */
export function mutateBytes(bytes: Uint8Array, random: Random): Uint8Array {
  const copy = Uint8Array.from(bytes);
  const place = (): number => random.between(4, copy.length - 1);
  do {
    const at = place();
    if (random.chance(0.6)) copy[at] ^= 1 << random.below(8);
    else if (random.chance(0.7)) copy.fill(random.pick([0, 0x7f, 0x80, 0xff]), at, at + random.pick([1, 1, 2, 4, 8]));
    else copy.set(bytes.subarray(place()).subarray(0, Math.min(4, copy.length - at)), at);
  } while (random.chance(0.4));
  return random.chance(0.03) ? copy.slice(0, place()) : copy;
}
