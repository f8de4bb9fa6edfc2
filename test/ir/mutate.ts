/** Small random faults, of the kinds that a faulty writer of IR makes. `random(n)` gives a whole number under `n`. */

export type Random = (bound: number) => number;

export function seededRandom(seed: number): Random {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

const TOKEN = /"[^"\n]*"|[%@!#$]?[-\w.]+|\S/g;
const NUMBERS = ["0", "1", "2", "3", "-1", "7", "64", "255", "65536", "4294967296", "99999999999999999999", "1.0"];

export function mutateText(text: string, random: Random): string {
  const pick = <T>(list: readonly T[]): T => list[random(list.length)];
  if (random(5) === 0) {
    const lines = text.split("\n");
    const [line] = lines.splice(random(lines.length), 1);
    for (let copies = random(3); copies > 0; copies--) lines.splice(random(lines.length), 0, line);
    return lines.join("\n");
  }
  const tokens = [...text.matchAll(TOKEN)];
  const { 0: token, index } = pick(tokens);
  const kindOf = (word: string): string =>
    word.replace(/^(i\d+|half|float|double|ptr)$/, ":").replace(/^[a-z]/, "a")[0];
  const alike = /^-?\d/.test(token)
    ? NUMBERS
    : tokens.map(([word]) => word).filter((word) => kindOf(word) === kindOf(token));
  const replacement = pick(["", pick(tokens)[0], `${pick(tokens)[0]} ${token}`, pick(alike), pick(alike), pick(alike)]);
  return text.slice(0, index) + replacement + text.slice(index + token.length);
}

export function mutateBytes(bytes: Uint8Array, random: Random): Uint8Array {
  const copy = Uint8Array.from(bytes);
  for (let flips = 1 + random(3); flips > 0; flips--) copy[4 + random(copy.length - 4)] ^= 1 << random(8);
  return random(20) === 0 ? copy.slice(0, 4 + random(copy.length - 4)) : copy;
}
