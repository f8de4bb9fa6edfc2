/** Runs LLVM's passes on machine IR, and compares what stands between the instructions in two versions of it. */
import { spawnSync } from "node:child_process";
import { DEPCTR, waitcntFields } from "../../src/isa/packed-fields.ts";
import type { Target } from "../../src/isa/target.ts";

/** An instruction, with the waits and remedies before it. */
export interface Gap {
  readonly functionName: string;
  readonly instruction: string;
  readonly opcode: string;
  readonly before: readonly string[];
}

/** Waits, no-ops, the two moves that are remedies, and the message that frees VGPRs. */
const FILLER =
  /^(S_WAIT(CNT|_\w+CNT)|S_NOP|V_NOP|S_DELAY_ALU|S_SENDMSG 3, .*\$m0$|\$sgpr_null = S_MOV|(dead )?(\$\w+) = [SV]_MOV_B\w+ (killed |undef )?\4\b)/;

const opcodeOf = (line: string): string => /(?:^| )([A-Z][A-Z_]\w*)/.exec(line)?.[1] ?? line;

export function gapsOf(mir: string): Gap[] {
  const gaps: Gap[] = [];
  for (const [, functionName, body] of mir.matchAll(/^name: +(.*)$[\s\S]*?^body:.*$([\s\S]*?)^\.\.\.$/gm)) {
    let before: string[] = [];
    for (const line of [...body.split("\n").map((text) => text.trim()), "END"]) {
      if (/^($|successors:|liveins:|BUNDLE|}|WAVE_BARRIER|SCHED_)/.test(line)) continue;
      if (FILLER.test(line)) before.push(line);
      else {
        gaps.push({ functionName, instruction: line, opcode: line.startsWith("bb.") ? "bb" : opcodeOf(line), before });
        before = [];
      }
    }
  }
  return gaps;
}

/** By what is asked for, a number that is smaller the more is asked. */
function demandsOf({ instruction, opcode, before }: Gap, target: Target): Map<string, number> {
  const demands = new Map<string, number>();
  const ask = (key: string, count: number): void => void demands.set(key, Math.min(demands.get(key) ?? count, count));
  for (const line of before) {
    const name = opcodeOf(line);
    const value = Number(/ (-?\d+)/.exec(line)?.[1]);
    const fields = { S_WAITCNT: waitcntFields(target), S_WAITCNT_DEPCTR: Object.values(DEPCTR) }[name];
    if (fields) for (const field of fields.filter((f) => f.get(value) < f.max)) ask(field.name, field.get(value));
    else if (name === "S_NOP") ask(name, (demands.get(name) ?? 0) - value - 1);
    else if (name.endsWith("CNT_DSCNT")) {
      ask(name.replace("_DSCNT", ""), value >> 8);
      ask("S_WAIT_DSCNT", value & 63);
    } else if (name !== "S_DELAY_ALU") ask(name, name.startsWith("S_WAIT") ? value : 0);
  }
  // These have fields for their own waits.
  const last = /(\d+), (?:(\d+), )?implicit/.exec(instruction) ?? [];
  if (opcode.endsWith("_inreg")) ask(target.hasSplitCounters ? "S_WAIT_EXPCNT" : "expcnt", Number(last[2]));
  if (/^(LDS|DS)_(PARAM|DIRECT)_LOAD/.test(opcode)) {
    ask("last field", Number(last[2] ?? last[1]));
    ask("field before it", Number(last[1]));
  }
  return demands;
}

/** What `stricter` asks for that `other` does not. */
export function excess(stricter: Gap, other: Gap, target: Target): string[] {
  const asked = demandsOf(other, target);
  return [...demandsOf(stricter, target)]
    .filter(([key, count]) => count < (asked.get(key) ?? Number.POSITIVE_INFINITY))
    .map(([key]) => key);
}

/** Additions that protect nothing. LLVM makes them to its own finished code too. */
export function isHarmless(addition: string, theirs: Gap): boolean {
  if (theirs.opcode === "S_ENDPGM") return addition === "S_SENDMSG" || addition === "S_NOP";
  // It does not see the wait in an interpolation's own field.
  return theirs.opcode.endsWith("_inreg") && /expcnt/i.test(addition);
}

/**
 * LLVM's reader refuses inputs in trap registers and wants the implicit operands of wave64. Its wait insertion takes
 * a clause for one instruction.
 */
const forLlvm = (mir: string): string =>
  mir
    .replace(/^ +workGroupID.*ttmp.*\n/gm, "")
    .replace(/(implicit(?:-def)? (?:dead |killed |undef )*\$vcc)_lo/g, "$1")
    .replace(/^ *BUNDLE.*\n((?: {6}.*\n)*) *}\n/gm, (_, members: string) => members.replace(/^ {2}|internal /gm, ""));

export function runLlvm(mir: string, flags: readonly string[], passes: string, command = "llc-19") {
  const options = { input: forLlvm(mir), encoding: "utf8", maxBuffer: 2 ** 30 } as const;
  const done = spawnSync(command, [...flags, "-x", "mir", `-run-pass=${passes}`, "-o", "-"], options);
  if (done.error) throw done.error;
  return done;
}
