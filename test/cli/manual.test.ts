import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { command as llc } from "../../src/cli/commands/llc.ts";
import { command as run } from "../../src/cli/commands/run.ts";
import { dispatch } from "../../src/cli/dispatch.ts";
import * as library from "../../src/index.ts";

const read = (file) => fs.readFileSync(file, "utf8");
const filesIn = (folder, ending) =>
  fs.readdirSync(folder, { recursive: true }).flatMap((name) => (name.endsWith(ending) ? join(folder, name) : []));
const pages = ["README.md", ...filesIn("docs", ".md")];
const blocks = (language) =>
  pages.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map(([, code]) => [page, code]),
  );

const directory = fs.mkdtempSync(join(tmpdir(), "wavesmith-"));
fs.cpSync("examples", join(directory, "examples"), { recursive: true });
afterAll(() => fs.rmSync(directory, { recursive: true }));

function wavesmith(line) {
  let text = "";
  const print = (more) => {
    text += more;
  };
  const host = { directory, write: print, report: print, isTerminal: () => false, hasColors: () => false };
  return { status: dispatch(line.split(" "), host, (name) => ({ llc, run })[name]), text };
}

describe("the manual", () => {
  test.each(blocks("js"))("a program in %s prints what its comments say", (_, code) => {
    const printed = [];
    const body = code.replace(/import (.*) from (".*")/g, "const $1 = modules[$2]");
    const modules = { wavesmith: library, "node:fs": fs };
    new Function("modules", "console", body)(modules, { log: (value) => printed.push(String(value)) });
    expect(printed).toEqual([...code.matchAll(/console\.log.*\/\/ (.*)/g)].map(([, text]) => text));
  });

  test.each(blocks("console"))("the commands in %s print what it shows", (_, session) => {
    const commands = session.match(/(?<=^\$ wavesmith ).*/gm);
    expect(commands.map((line) => `$ wavesmith ${line}\n${wavesmith(line).text}`).join("")).toBe(session);
  });

  test("the README's first command compiles a kernel", () => {
    const [, line] = /npm ci && node dist\/cli\.cjs (.*)/.exec(read("README.md"));
    expect(wavesmith(line)).toEqual({ status: 0, text: expect.stringContaining(".amdhsa_kernel matmul") });
  });

  test("the architecture page quotes real lines, and names real paths and passes", () => {
    const page = read("docs/architecture.md");
    const source = filesIn("src", ".ts").map(read).join("");
    const quoted = [...page.matchAll(/```ts\n(.*)/g)].map(([, line]) => line);
    const paths = page.match(/(?<=`)(src|test)\/[\w./-]*(?=`)/g);
    const stages = page.slice(page.indexOf("| Stage"), page.indexOf("| emit")).split("\n");
    const passes = stages.flatMap((row) => row.split("|")[2]?.match(/(?<=`)[\w-]+(?=`)/g) ?? []);
    expect(quoted.filter((line) => !source.includes(line))).toEqual([]);
    expect(paths.filter((path) => !fs.existsSync(path))).toEqual([]);
    expect(library.passNames()).toEqual(expect.arrayContaining(passes));
  });

  test.each(pages)("the links of %s lead somewhere", (page) => {
    const broken = [...read(page).matchAll(/\]\(([^:#)]*)(?:#([\w-]+))?\)/g)].filter(([, path, anchor]) => {
      const file = path ? join(dirname(page), path) : page;
      if (!fs.existsSync(file)) return true;
      return anchor && !new RegExp(`^#+ ${anchor.replaceAll("-", "\\W+")}\\W*$`, "im").test(read(file));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

describe.each(["gfx700", "gfx942", "gfx1100", "gfx1200"])("on %s, the example", (cpu) => {
  const launches = filesIn("examples", ".json").filter((file) => fs.existsSync(file.replace(".json", ".ll")));
  test.each(launches)("%s gives its expected results", (launch) => {
    const line = `run ${launch.replace(".json", ".ll")} --launch ${launch} -mcpu=${cpu}`;
    expect(wavesmith(line)).toEqual({ status: 0, text: expect.stringMatching(/^args\[0\]/) });
  });
});
