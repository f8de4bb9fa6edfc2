/** Bundles the library and the command into `dist/`. `--types` adds the type declarations, which take longer. */
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";

const shared = { bundle: true, platform: "node", target: "node20", minifySyntax: true, logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });
await build({ ...shared, entryPoints: ["src/index.ts"], outdir: "dist", format: "esm", packages: "external" });

// Node starts CommonJS sooner than a module, and one file sooner than many.
const commands = readdirSync("src/cli/commands").map((file) => ({
  in: `src/cli/commands/${file}`,
  out: `commands/${file.replace(/\.ts$/, "")}`,
}));
await build({
  ...shared,
  entryPoints: [{ in: "src/cli/main.ts", out: "cli" }, ...commands],
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  format: "cjs",
  mainFields: ["module", "main"],
});

if (process.argv.includes("--types")) {
  const compiler = ["node_modules/typescript/bin/tsc", "--project", "tsconfig.types.json"];
  execFileSync(process.execPath, compiler, { stdio: "inherit" });
}
