/** Starts the built `wavesmith playground`, and a Chromium to look at it: `CHROMIUM`, or the one on the PATH. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";

export interface Session {
  readonly url: string;
  readonly browser: Browser;
  close(): Promise<void>;
}

export async function startSession(): Promise<Session> {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error("install chromium, or set CHROMIUM to a browser's path");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const server = spawn(process.execPath, ["dist/cli.cjs", "playground", "--port=0", "--open=0"]);
  const close = (): Promise<void> => {
    server.kill();
    return browser.close();
  };
  const [output] = await Promise.race([once(server.stdout, "data"), once(server.stderr, "data")]);
  const url = /http:\/\/\S+/.exec(String(output))?.[0];
  if (url) return { url, browser, close };
  await close();
  throw new Error(`the playground did not start: ${output}`);
}

/** Replaces an editor's text, as pasting does. */
export async function fill(page: Page, editor: string, text: string): Promise<void> {
  await page.locator(`${editor} .cm-content`).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}
