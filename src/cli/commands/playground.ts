/** `wavesmith playground`: serves the playground's static files on loopback. */
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { defineCommand } from "../command.ts";
import { reporting, Status } from "../errors.ts";
import { CommandError } from "../files.ts";

const LOOPBACK = "127.0.0.1";

/** The browser keeps the last edit by origin, so the port should be the same each time. */
const DEFAULT_PORT = 7942;

const FILES: ReadonlyMap<string, readonly [name: string, type: string]> = new Map([
  ["/", ["index.html", "text/html"]],
  ["/main.js", ["main.js", "text/javascript"]],
  ["/main.css", ["main.css", "text/css"]],
]);

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer" };

export const command = defineCommand({
  usage: "Usage: wavesmith playground [options]\n\nOpens an editor in the browser that compiles as you type.",
  options: {
    port: { value: "N", help: `${DEFAULT_PORT} by default; 0 for any that is free` },
    open: { help: "Start the browser, as is the default on a terminal; =0 only prints the address" },
  },
  run(args, host) {
    const port = args.number("port") ?? DEFAULT_PORT;
    if (host.isWorker) throw new CommandError("a worker cannot serve the playground");
    if (args.files.length > 0) throw new CommandError("the playground takes no file: open it from the page");
    if (!Number.isInteger(port) || port < 0 || port > 0xffff) throw new CommandError("'--port' must be 0 to 65535");

    const server = createServer((request, response) => {
      const file = FILES.get(request.url?.replace(/\?.*/, "") ?? "");
      if (!file) return response.writeHead(404).end();
      const body = readFileSync(join(__dirname, "..", "playground", file[0]));
      return response.writeHead(200, { "content-type": `${file[1]}; charset=utf-8` }).end(body);
    });
    server.on("error", ({ message }) => {
      process.exitCode = reporting(host, () => {
        throw new CommandError(`cannot serve the playground (${message}); choose another '--port'`);
      });
    });
    server.listen(port, LOOPBACK, () => {
      const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`;
      host.write(`The playground is at ${url} (Ctrl-C stops it)\n`);
      if (!(args.isOn("open") ?? host.isTerminal())) return;
      const browser = spawn(OPENERS[process.platform] ?? "xdg-open", [url], { stdio: "ignore", detached: true });
      browser.on("error", () => host.report("wavesmith: found no browser to start; open that address in one\n"));
    });
    return Status.Success;
  },
});
