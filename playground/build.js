/** Bundles the playground. The page holds its worker's code and the examples, so that it also works from a folder. */
import { copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

function examples() {
  const read = (name) => (existsSync(`examples/${name}`) ? readFileSync(`examples/${name}`, "utf8") : undefined);
  const names = readdirSync("examples").flatMap((file) => file.match(/.*(?=\.ll$)/) ?? []);
  return names.map((name) => ({ name, source: read(`${name}.ll`), launch: read(`${name}.json`) }));
}

export async function buildPlayground(outdir) {
  const shared = { bundle: true, minify: true, target: "es2022", logLevel: "warning" };
  const { outputFiles } = await build({ ...shared, entryPoints: ["playground/worker.ts"], write: false });
  const define = { WORKER_SOURCE: JSON.stringify(outputFiles[0].text), EXAMPLES: JSON.stringify(examples()) };
  await build({ ...shared, entryPoints: ["playground/main.ts", "playground/main.css"], outdir, define });
  copyFileSync("playground/index.html", join(outdir, "index.html"));
}
