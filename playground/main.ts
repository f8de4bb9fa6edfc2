/** The playground: joins the controls, the views and the compiler's worker. */
import { AssemblyView } from "./assembly-view.ts";
import { Client, coalesced } from "./client.ts";
import { byId, element } from "./dom.ts";
import type { Input } from "./jobs.ts";
import { PassesView } from "./passes-view.ts";
import { RunView } from "./run-view.ts";
import { SourceView } from "./source-view.ts";

interface Work {
  readonly source: string;
  readonly launch?: string;
}

/** From the build. */
declare const EXAMPLES: readonly (Work & { readonly name: string })[];

const FIRST_EXAMPLE = "matmul";
const BLANK_LAUNCH = '{\n  "grid": [1],\n  "block": [64],\n  "args": [{ "buffer": 64, "type": "f32" }]\n}\n';
const STORAGE_KEY = "wavesmith-playground";

const [example, cpu, wave, level] = ["example", "cpu", "wave", "level"].map((id) => byId<HTMLSelectElement>(id));
const settings = [cpu, wave, level];
const passesTab = byId<HTMLInputElement>("passes-tab");
const compiler = new Client();

const sourceView = new SourceView({
  edited: () => changed(),
  chose: (first, last, isSelection) => assemblyView.link(first, last, isSelection),
});
const assemblyView: AssemblyView = new AssemblyView((lines, scrolls) => sourceView.highlight(lines, scrolls));
const passesView = new PassesView();
const runView: RunView = new RunView(input, () => runView.markStale());

function input(): Input {
  const optLevel = Number(level.value) as 0 | 2;
  return { source: sourceView.text, options: { cpu: cpu.value, features: wave.value, optLevel } };
}

const refresh = coalesced(async () => {
  const start = performance.now();
  const { value, diagnostics } = await compiler.ask("assembly", input());
  sourceView.showProblems(diagnostics);
  byId("output").classList.toggle("failed", !value);
  byId("status").textContent = value ? `Compiled in ${Math.ceil(performance.now() - start)} ms` : "Not compiled";
  assemblyView.show(value);
  sourceView.announceSelection(false);
  if (!passesTab.checked) return;
  const passes = await compiler.ask("passes", input());
  if (passes.value) passesView.show(passes.value);
});

function changed(): void {
  example.value = EXAMPLES.find(({ source }) => source === sourceView.text)?.name ?? "";
  runView.markStale();
  refresh();
}

function load({ source, launch = BLANK_LAUNCH }: Work): void {
  sourceView.load(source);
  runView.load(launch);
  assemblyView.rewind();
}

const loadExample = (): void => load(EXAMPLES.find(({ name }) => name === example.value) ?? EXAMPLES[0]);

/** In groups by generation. */
function fillProcessors(processors: readonly string[][]): void {
  const groups = new Map<string, HTMLOptGroupElement>();
  for (const [name, ...oldNames] of processors) {
    const label = `GFX${/^gfx(1\d|\d)/.exec(name)?.[1]}`;
    if (!groups.has(label)) groups.set(label, element("optgroup", { label }));
    groups.get(label)?.append(new Option(oldNames.length > 0 ? `${name} (${oldNames[0]})` : name, name));
  }
  cpu.replaceChildren(...groups.values());
  cpu.value = "gfx1100";
}

function listen(): void {
  const file = byId<HTMLInputElement>("file");
  example.onchange = loadExample;
  for (const control of [cpu, wave, level, passesTab]) control.onchange = changed;
  byId("open").onclick = () => file.click();
  file.onchange = async () => {
    const source = await file.files?.[0]?.text();
    if (source === undefined) return;
    file.value = "";
    load({ source });
  };
  const onKey = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    byId("run-tab").click();
    runView.run();
  };
  addEventListener("keydown", onKey, { capture: true });
  addEventListener("pagehide", () => {
    const values = settings.map(({ value }) => value);
    localStorage.setItem(STORAGE_KEY, JSON.stringify({ source: sourceView.text, launch: runView.text, values }));
  });
}

async function start(): Promise<void> {
  example.append(...EXAMPLES.map(({ name }) => new Option(name, name, false, name === FIRST_EXAMPLE)));
  fillProcessors((await compiler.ask("processors")).value ?? []);
  listen();
  loadExample();
  const saved: (Work & { values: string[] }) | null = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "null");
  if (!saved) return;
  for (const [index, control] of settings.entries()) control.value = saved.values[index];
  load(saved);
}

start();
