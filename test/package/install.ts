/** Installs the package in an empty folder, as a user would: `npm run test:package`. `FROM` names another source. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, before, test } from "node:test";

const folder = mkdtempSync(join(tmpdir(), "wavesmith-"));
const installed = join(folder, "node_modules");
const SHADER = "node_modules/wavesmith/examples/greyscale.ll";
const inFolder = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: "utf8" });

function pack() {
  execFileSync("npm", ["pack", "--silent", "--pack-destination", folder]);
  return readdirSync(folder).find((name) => name.endsWith(".tgz"));
}

before(() => {
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  inFolder("npm", "install", "--no-audit", process.env.FROM ?? pack());
});
after(() => rmSync(folder, { recursive: true }));

test("takes under 5 MB, and has no install script", (context) => {
  const files = readdirSync(installed, { recursive: true, encoding: "utf8" });
  const bytes = files.reduce((sum, name) => sum + statSync(join(installed, name)).size, 0);
  context.diagnostic(`${bytes} bytes`);
  assert.ok(bytes < 5e6);
  assert.doesNotMatch(readFileSync(join(folder, "package-lock.json"), "utf8"), /hasInstallScript/);
});

test("the command and the library compile a shader alike", () => {
  const script = `import { compile } from "wavesmith"; import { readFileSync } from "node:fs";
    process.stdout.write(compile(readFileSync("${SHADER}"), { cpu: "gfx1030" }).code);`;
  const assembly = inFolder(join(installed, ".bin", "wavesmith"), "llc", "-mcpu=gfx1030", SHADER, "-o", "-");
  assert.match(assembly, /image_sample/);
  assert.equal(inFolder(process.execPath, "--input-type=module", "-e", script), assembly);
});

test("its types hold for a strict program", () => {
  const program = `import { compile, run } from "wavesmith";
    const { code, functions } = compile("", { output: "obj" });
    export const figures: number[] = [functions[0].vgprs, run(code, { block: [1] }).statistics.waves];
    // @ts-expect-error
    export const text: string = code;`;
  writeFileSync(join(folder, "user.ts"), program);
  const compiler = resolve("node_modules/typescript/bin/tsc");
  assert.equal(inFolder(process.execPath, compiler, "--noEmit", "--strict", "--module", "nodenext", "user.ts"), "");
});
