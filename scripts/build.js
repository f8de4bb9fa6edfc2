/**
 * Bundles the library, the command and the playground into `dist/`, or a given folder.
 * `--package` builds for publishing: with type declarations, and minified.
 */
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import yaml from "yaml";
import { buildPlayground } from "../playground/build.js";

const { values, positionals } = parseArgs({ options: { package: { type: "boolean" } }, allowPositionals: true });
const [dist = "dist"] = positionals;
const minify = values.package ? { minify: true } : { minifySyntax: true };
const shared = { bundle: true, platform: "node", target: "node20", logLevel: "warning", ...minify };

if (dist === "dist") rmSync(dist, { recursive: true, force: true });
await build({ ...shared, entryPoints: ["src/index.ts"], outdir: dist, format: "esm", packages: "external" });

/** Stands in for `yaml`, and loads its bundle at first use: most commands never need it. */
const lazyYaml = {
  name: "lazy-yaml",
  setup(bundler) {
    const getters = Object.keys(yaml).map((name) => `get ${name}() { return require("../yaml.cjs").${name}; }`);
    bundler.onResolve({ filter: /^yaml$/ }, ({ path }) => ({ path, namespace: "lazy" }));
    bundler.onLoad({ filter: /./, namespace: "lazy" }, () => ({ contents: `module.exports = { ${getters} };` }));
  },
};

// Node starts CommonJS sooner than a module, and one file sooner than many.
const forCommand = { ...shared, outExtension: { ".js": ".cjs" }, format: "cjs", mainFields: ["module", "main"] };
await build({ ...forCommand, entryPoints: { cli: "src/cli/main.ts", yaml: "yaml" }, outdir: dist });
await build({
  ...forCommand,
  entryPoints: ["src/cli/commands/*.ts"],
  outdir: `${dist}/commands`,
  external: ["../yaml.cjs"],
  plugins: [lazyYaml],
});

await buildPlayground(join(dist, "playground"));

if (values.package) {
  const compiler = ["node_modules/typescript/bin/tsc", "--project", "tsconfig.types.json", "--outDir", `${dist}/types`];
  execFileSync(process.execPath, compiler, { stdio: "inherit" });
  // Most declarations describe the inside, and nothing public leads to them.
  const reachable = new Set([join(dist, "types", "index.d.ts")]);
  for (const file of reachable) {
    for (const [, path] of readFileSync(file, "utf8").matchAll(/"(\.[^"]+)\.ts"/g))
      reachable.add(join(dirname(file), `${path}.d.ts`));
  }
  for (const name of readdirSync(join(dist, "types"), { recursive: true })) {
    const file = join(dist, "types", name);
    if (name.endsWith(".d.ts") && !reachable.has(file)) rmSync(file);
  }
}
