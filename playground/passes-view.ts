/** The machine IR after each pass, as a diff against the pass before. */
import { diffLines } from "diff";
import { byId, element } from "./dom.ts";
import { createEditor, LineClasses, readOnly, reveal, setText } from "./editor.ts";
import type { Snapshot } from "./jobs.ts";
import { machineIr } from "./languages.ts";
import { Plot } from "./plot.ts";

/** In milliseconds. A diff that takes longer is shown as a whole replacement. */
const DIFF_TIME = 300;

const instructionCount = (body: string): number => body.match(/^ +(?!successors:|liveins:|BUNDLE|})\S/gm)?.length ?? 0;

export class PassesView {
  private readonly added = new LineClasses("added");
  private readonly removed = new LineClasses("removed");
  private readonly view = createEditor("diff", readOnly, machineIr, this.added.extension, this.removed.extension);
  private readonly plot = new Plot("passes-plot");
  private readonly functionChoice = byId<HTMLSelectElement>("function");
  private readonly list = byId("pass-list");
  private functions: ReadonlyMap<string, readonly Snapshot[]> = new Map();
  private chosen = 0;

  constructor() {
    this.functionChoice.onchange = () => this.showFunction();
  }

  show(functions: ReadonlyMap<string, readonly Snapshot[]>): void {
    const { value } = this.functionChoice;
    this.functions = functions;
    this.functionChoice.replaceChildren(
      ...[...functions.keys()].map((name) => new Option(name, name, false, name === value)),
    );
    this.showFunction();
  }

  private get snapshots(): readonly Snapshot[] {
    return this.functions.get(this.functionChoice.value) ?? [];
  }

  private showFunction(): void {
    const { snapshots } = this;
    this.chosen = Math.max(Math.min(this.chosen, snapshots.length - 1), 0);
    // Radio buttons, so that the arrow keys step through the passes.
    const rows = snapshots.map(({ pass, body }, index) => {
      const onchange = (): void => {
        this.chosen = index;
        reveal(this.view, this.showPass() ?? 1, "start");
      };
      const isIdle = body === snapshots[index - 1]?.body;
      return element(
        "label",
        { className: isIdle ? "idle" : "", title: isIdle ? "Changed nothing" : "" },
        element("input", { type: "radio", name: "pass", value: pass, checked: index === this.chosen, onchange }),
        element("span", {}, pass),
        element("small", { title: "Instructions afterwards" }, isIdle ? "" : String(instructionCount(body))),
      );
    });
    this.list.replaceChildren(...rows);
    this.showPass();
  }

  /** Returns the first line that the pass changed. */
  private showPass(): number | undefined {
    const after: Snapshot = this.snapshots[this.chosen] ?? { pass: "", body: "", pressure: [] };
    const before = this.snapshots[this.chosen - 1] ?? after;
    const changes = diffLines(before.body, after.body, { timeout: DIFF_TIME }) ?? [
      { value: before.body, added: false, removed: true },
      { value: after.body, added: true, removed: false },
    ];
    const lines = changes.flatMap((change) => change.value.match(/\n/g)?.map(() => change) ?? []);
    const numbers = (kind: "added" | "removed"): number[] => lines.flatMap((line, at) => (line[kind] ? at + 1 : []));
    setText(this.view, changes.map(({ value }) => value).join(""));
    this.added.set(this.view, numbers("added"));
    this.removed.set(this.view, numbers("removed"));
    this.plot.show(after.pressure, before.pressure);
    return lines.findIndex(({ added, removed }) => added || removed) + 1 || undefined;
  }
}
