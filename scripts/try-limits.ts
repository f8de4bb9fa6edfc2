/**
 * Runs the command on each case of `test/limits`, and checks its verdict, its processor time and its memory.
 *
 *     npm run build && npx tsx scripts/try-limits.ts [PATTERN]
 */
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cases } from "../test/limits/cases.ts";

const [MOST_SECONDS, MOST_MEGABYTES] = [10, 1024];

const scratch = mkdtempSync(join(tmpdir(), "wavesmith-"));
const [inputFile, launchFile, hook] = ["input", "launch.json", "usage.cjs"].map((name) => join(scratch, name));
writeFileSync(hook, 'process.on("exit", () => require("fs").writeSync(3, JSON.stringify(process.resourceUsage())));');

for (const [name, { command, input, launch, error }] of Object.entries(cases)) {
  if (!new RegExp(process.argv[2] ?? "").test(name)) continue;
  writeFileSync(inputFile, input());
  writeFileSync(launchFile, JSON.stringify(launch ?? {}));
  const args = [...command.split(" "), inputFile, ...(launch ? ["--launch", launchFile] : ["-o", "-"])];
  const { status, stderr, output } = spawnSync(
    process.execPath,
    [`--max-old-space-size=${MOST_MEGABYTES}`, "--require", hook, "dist/cli.cjs", ...args],
    {
      stdio: ["ignore", "ignore", "pipe", "pipe"],
      encoding: "utf8",
      timeout: 12_000 * MOST_SECONDS,
      maxBuffer: 2 ** 28,
    },
  );
  const usage = JSON.parse(output[3] || "{}") as NodeJS.ResourceUsage;
  const [seconds, megabytes] = [(usage.userCPUTime + usage.systemCPUTime) / 1e6, usage.maxRSS / 1024];
  const [message] = stderr.replace(/^.*?error: /, "").split("\n");
  const isRight = error ? status === 1 && error.test(message) : status === 0;
  const passes = isRight && seconds < MOST_SECONDS && megabytes < MOST_MEGABYTES;
  const cost = `${seconds.toFixed(1).padStart(5)} s ${megabytes.toFixed(0).padStart(5)} MB`;
  console.log(`${passes ? "ok  " : "FAIL"} ${cost}  ${name}: ${message.slice(0, 120) || `status ${status}`}`);
  if (!passes) process.exitCode = 1;
}
rmSync(scratch, { recursive: true });
