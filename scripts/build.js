/**
 * Bundles the library, the command and the playground into `dist/`, or a given folder.
 * `--package` builds for publishing: minified, with type declarations and the licences of what is bundled.
 */
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import { build, transform } from "esbuild";
import yaml from "yaml";
import { makeBindingsConstant } from "./constant-bindings.js";
import { inlineAccessors } from "./inline-accessors.js";

const { values, positionals } = parseArgs({ options: { package: { type: "boolean" } }, allowPositionals: true });
const [dist = "dist"] = positionals;
const bundledPackages = new Set();

async function bundle(options) {
  const minify = values.package ? { minify: true } : { minifySyntax: true };
  const result = await build({
    bundle: true,
    target: "es2022",
    logLevel: "warning",
    metafile: true,
    ...minify,
    ...options,
  });
  for (const input of Object.keys(result.metafile.inputs)) {
    const folder = /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input);
    if (folder) bundledPackages.add(folder[0]);
  }
  return result;
}

/** Writes bundles, with the rewrites that make the compiler faster in those that hold it. */
async function bundleTuned(options) {
  const { outputFiles } = await bundle({ ...options, minify: false, minifySyntax: true, write: false });
  for (const { path, text } of outputFiles) {
    const tuned = text.includes("InstructionStore") ? makeBindingsConstant(inlineAccessors(text)) : text;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      values.package ? (await transform(tuned, { minify: true, format: options.format })).code : tuned,
    );
  }
}

const buildLibrary = () => bundleTuned({ entryPoints: ["src/index.ts"], outdir: dist, format: "esm" });

/** Stands in for `yaml`, and loads its bundle at first use: most commands never need it. */
const lazyYaml = {
  name: "lazy-yaml",
  setup(bundler) {
    const getters = Object.keys(yaml).map((name) => `get ${name}() { return require("../yaml.cjs").${name}; }`);
    bundler.onResolve({ filter: /^yaml$/ }, ({ path }) => ({ path, namespace: "lazy" }));
    bundler.onLoad({ filter: /./, namespace: "lazy" }, () => ({ contents: `module.exports = { ${getters} };` }));
  },
};

/** Node starts CommonJS sooner than a module, and one file sooner than many. */
async function buildCommand() {
  const shared = { platform: "node", outExtension: { ".js": ".cjs" }, format: "cjs", mainFields: ["module", "main"] };
  await bundle({ ...shared, entryPoints: { cli: "src/cli/main.ts", yaml: "yaml" }, outdir: dist });
  await bundleTuned({
    ...shared,
    entryPoints: ["src/cli/commands/*.ts"],
    outdir: join(dist, "commands"),
    external: ["../yaml.cjs"],
    plugins: [lazyYaml],
  });
}

/** The page holds its worker's code and the examples, so that it also works from a folder. */
async function buildPlayground() {
  const outdir = join(dist, "playground");
  const read = (file) => (existsSync(`examples/${file}`) ? readFileSync(`examples/${file}`, "utf8") : undefined);
  const names = readdirSync("examples").flatMap((file) => file.match(/.*(?=\.ll$)/) ?? []);
  const examples = names.map((name) => ({ name, source: read(`${name}.ll`), launch: read(`${name}.json`) }));
  const [worker] = (await bundle({ entryPoints: ["playground/worker.ts"], write: false, minify: true })).outputFiles;
  const define = {
    WORKER_CODE: JSON.stringify(gzipSync(worker.contents).toString("base64")),
    EXAMPLES: JSON.stringify(examples),
  };
  await bundle({ entryPoints: ["playground/main.ts", "playground/main.css"], outdir, define, minify: true });
  copyFileSync("playground/index.html", join(outdir, "index.html"));
}

function buildTypes() {
  const types = join(dist, "types");
  const compiler = ["node_modules/typescript/bin/tsc", "--project", "tsconfig.types.json", "--outDir", types];
  execFileSync(process.execPath, compiler, { stdio: "inherit" });
  // Most declarations describe the inside, and nothing public leads to them.
  const reachable = new Set([join(types, "index.d.ts")]);
  for (const file of reachable) {
    for (const [, path] of readFileSync(file, "utf8").matchAll(/"(\.[^"]+)\.ts"/g))
      reachable.add(join(dirname(file), `${path}.d.ts`));
  }
  for (const name of readdirSync(types, { recursive: true })) {
    if (name.endsWith(".d.ts") && !reachable.has(join(types, name))) rmSync(join(types, name));
  }
}

function writeLicences() {
  const notices = [...bundledPackages].sort().map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `# ${folder.replace(/.*node_modules\//, "")}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
  });
  writeFileSync(join(dist, "THIRD-PARTY-LICENSES.md"), notices.join("\n"));
}

if (dist === "dist") rmSync(dist, { recursive: true, force: true });
await Promise.all([buildLibrary(), buildCommand(), buildPlayground()]);
if (values.package) {
  buildTypes();
  writeLicences();
}
