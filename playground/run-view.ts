/** The launch's editor, and what the emulator made of it. */
import { EditorView } from "@codemirror/view";
import { Client } from "./client.ts";
import { byId, element, figure, problemText } from "./dom.ts";
import { createEditor, editable, setText } from "./editor.ts";
import type { Input, RunReport, ShownBuffer } from "./jobs.ts";
import { json } from "./languages.ts";

const verdict = (className: string, text: string): HTMLElement =>
  element("p", { className: `verdict ${className}` }, text);

function bufferTable({ argument, type, length, cells }: ShownBuffer): HTMLElement {
  const shown = cells.map(({ value, expected }, index) =>
    expected === undefined
      ? element("span", { title: `[${index}]` }, value)
      : element("span", { title: `[${index}]`, className: "wrong" }, value, element("small", {}, `not ${expected}`)),
  );
  const rest = length > cells.length ? `, the first ${cells.length}` : "";
  const heading = element("h2", {}, element("code", {}, `args[${argument}]`), ` ${type} × ${length}${rest}`);
  return element("section", {}, heading, element("div", { className: "cells" }, ...shown));
}

function reportParts({ buffers, isChecked, differenceCount, statistics }: RunReport): HTMLElement[] {
  const { scalar, vector, memory } = statistics.instructions;
  const differences = `${differenceCount} ${differenceCount === 1 ? "element is" : "elements are"} not as expected.`;
  return [
    differenceCount > 0
      ? verdict("bad", differences)
      : verdict("good", isChecked ? "Every result is as expected." : "The kernel ran with no fault."),
    element(
      "div",
      { className: "figures" },
      figure(statistics.waves, statistics.waves === 1 ? "wave" : "waves"),
      figure(scalar, "scalar instructions"),
      figure(vector, "vector"),
      figure(memory, "memory"),
    ),
    ...buffers.map(bufferTable),
  ];
}

export class RunView {
  /** A worker of its own, so that a long run does not hold up compiling, and can be stopped. */
  private readonly client = new Client();
  private readonly view: EditorView;
  private readonly results = byId("results");
  private readonly button = byId("run");
  private isRunning = false;

  constructor(
    private readonly input: () => Input,
    edited: () => void,
  ) {
    const onUpdate = EditorView.updateListener.of(({ docChanged }) => docChanged && edited());
    this.view = createEditor("launch", editable, json, onUpdate);
    this.button.onclick = () => (this.isRunning ? this.client.stop("The run was stopped.") : this.run());
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  load(launch: string): void {
    setText(this.view, launch);
    this.results.replaceChildren();
  }

  markStale(): void {
    this.results.classList.add("stale");
  }

  async run(): Promise<void> {
    if (this.isRunning) return;
    this.setRunning(true);
    this.markStale();
    const { value, diagnostics } = await this.client.ask("run", { ...this.input(), launch: this.text });
    this.setRunning(false);
    this.results.classList.remove("stale");
    this.results.replaceChildren(
      ...(value ? reportParts(value) : diagnostics.map((one) => verdict("bad", problemText(one)))),
    );
  }

  private setRunning(isRunning: boolean): void {
    this.isRunning = isRunning;
    this.button.textContent = isRunning ? "Stop" : "Run";
  }
}
