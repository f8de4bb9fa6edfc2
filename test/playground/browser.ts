/** The playground in Chromium: `npm run build && npm run test:playground`. `SCREENSHOTS` names a folder for pictures. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { fill, type Session, startSession } from "./session.ts";

let session: Session;
let page: Page;
let faults: string[];

const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const line = (editor, hasText) => page.locator(`${editor} .cm-line`, { hasText }).first();
const openTab = (hasText) => page.locator(".tab", { hasText }).click();
const shoot = (name) =>
  process.env.SCREENSHOTS &&
  page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, animations: "disabled" });
const kernel = (name, body) => `define amdgpu_kernel void @${name}(ptr addrspace(1) %out) {\n${body}\n  ret void\n}\n`;

before(async () => {
  session = await startSession();
});
after(() => session.close());

beforeEach(async () => {
  page = await session.browser.newPage({ viewport: { width: 1440, height: 860 } });
  faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  await page.goto(session.url);
  await shows("#resources", "matmul");
});

afterEach(async () => {
  await page.close();
  assert.deepEqual(faults, []);
});

test("compiles in a worker as the source and the processor change, and keeps them over a reload", async () => {
  assert.equal(page.workers().length, 1);
  await fill(page, "#source", kernel("mine", "  store i32 4660, ptr addrspace(1) %out"));
  await shows("#assembly", "0x1234");
  await shows("#assembly", "global_store_b32");
  await page.selectOption("#cpu", "gfx803");
  await shows("#assembly", "flat_store_dword");
  await page.reload();
  await shows("#resources", "mine");
  await shows("#assembly", "flat_store_dword");
});

test("links source lines, instructions and the plot", async () => {
  await page.selectOption("#cpu", "gfx1200");
  await shows("#assembly", "gfx1200");
  await line("#source", "%b1 = load").click();
  await shows("#assembly .linked", "global_load_b128");
  await shoot("assembly");
  await line("#assembly", "s_load").hover();
  await shows("#source .linked", /define|%/);
  await page.locator("#assembly-plot svg").hover();
  await shows("#assembly-plot .place", /after instruction \d+/);
  assert.ok(Number(await page.textContent("#assembly-plot b.vgprs")) >= 4);
});

test("shows an error at its place, until it is mended", async () => {
  await fill(page, "#source", kernel("k", "  store i32 %absent, ptr addrspace(1) %out"));
  await shows("#problems", /source:2:13: .*%absent/);
  assert.equal(await page.textContent(".cm-lintRange-error"), "%absent");
  await shoot("error");
  await page.click("#problems button");
  for (const _ of "%absent") await page.keyboard.press("Delete");
  await page.keyboard.type("77");
  await shows("#assembly", "0x4d");
  assert.equal(await page.locator("#problems button, .cm-lintRange-error").count(), 0);
});

test("markup in the source stays text", async () => {
  const markup = "<img src=x onerror=alert(1)><i>";
  await fill(page, "#source", kernel(`"${markup}"`, ""));
  await shows("#resources", markup);
  await shows("#assembly", markup);
  await openTab("Passes");
  await page.locator("#function", { hasText: markup }).waitFor();
  await fill(page, "#source", kernel("k", `  br label %"${markup}"`));
  await shows("#problems", markup);
  await page.keyboard.press("Control+Enter");
  await shows("#results", markup);
  assert.equal(await page.locator("img[src=x], i").count(), 0);
});

test("shows each pass as a diff, with register pressure", async () => {
  await openTab("Passes");
  await page.locator("#pass-list label", { hasText: "instruction-select" }).click();
  await shows("#diff .removed", /G_\w+/);
  await shows("#diff .added", /\b[SV]_\w+/);
  await page.locator("#pass-list label", { hasText: /^schedule/ }).click();
  await shows("#passes-plot b.vgprs", /^[1-9]\d+$/);
  await page.emulateMedia({ colorScheme: "dark" });
  await shoot("passes");
});

test("runs each example that has a launch", async () => {
  await openTab("Run");
  const files = readdirSync("examples");
  for (const name of files.flatMap((file) => file.match(/.*(?=\.ll$)/) ?? [])) {
    await page.selectOption("#example", name);
    await page.locator("#resources", { hasText: name }).waitFor({ state: "attached" });
    if (!files.includes(`${name}.json`)) continue;
    await page.click("#run");
    await shows("#results", "Every result is as expected");
  }
});

test("marks wrong results, reports faults, and stops a long run", async () => {
  await openTab("Run");
  const launch = readFileSync("examples/matmul.json", "utf8");
  await fill(page, "#launch", launch.replace("[6, 2,", "[6, 99,"));
  await page.click("#run");
  await shows("#results .wrong", "2not 99");
  await shoot("run");
  await fill(page, "#launch", launch.replace('"i32": 4', '"i32": 64'));
  await page.click("#run");
  await shows("#results .bad", /global_load.*lane/);
  await fill(page, "#launch", launch.replace('"grid": [1]', '"grid": [100000]'));
  await page.click("#run");
  await page.locator("#run", { hasText: "Stop" }).click();
  await shows("#results", "stopped");
});

test("works from a folder, with no server", async () => {
  await page.goto(pathToFileURL("dist/playground/index.html").href);
  await shows("#assembly", "s_load");
  await page.setViewportSize({ width: 420, height: 860 });
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 420);
  await shoot("narrow");
});

test("the server has only the page's files, and explains a port that is taken", async () => {
  assert.match(session.url, /^http:\/\/127\.0\.0\.1:/);
  assert.equal((await fetch(`${session.url}..%2fcli.cjs`)).status, 404);
  const second = spawnSync(process.execPath, ["dist/cli.cjs", "playground", "--port", new URL(session.url).port]);
  assert.equal(second.status, 1);
  assert.match(String(second.stderr), /error: cannot serve.*--port/);
});
