/** The assembly, each function's resources, and the links between instructions and source lines. */
import { EditorView } from "@codemirror/view";
import type { CompileResult, FunctionStats } from "../src/index.ts";
import { byId, element, figure } from "./dom.ts";
import { createEditor, LineClasses, lineAtPointer, readOnly, reveal, setText } from "./editor.ts";
import { assembly } from "./languages.ts";
import { Plot } from "./plot.ts";

const LIMITS = { hardware: "", vgprs: ", limited by VGPRs", sgprs: ", limited by SGPRs", lds: ", limited by LDS" };

function resourceRow(stats: FunctionStats): HTMLElement {
  const whereUsed: [number, string][] = [
    [stats.agprs, "AGPRs"],
    [stats.spilledSgprs + stats.spilledVgprs, "spills"],
    [stats.ldsSize, "bytes of LDS"],
    [stats.scratchSize, "bytes of scratch"],
  ];
  return element(
    "div",
    { className: "figures" },
    element("code", {}, stats.name),
    figure(stats.vgprs, "VGPRs"),
    figure(stats.sgprs, "SGPRs"),
    ...whereUsed.filter(([count]) => count > 0).map(([count, label]) => figure(count, label)),
    figure(stats.codeSize, "bytes of code"),
    figure(stats.occupancy, `waves${LIMITS[stats.occupancyLimit]}`),
  );
}

export class AssemblyView {
  private readonly linked = new LineClasses("linked");
  private readonly view: EditorView;
  private readonly plot = new Plot("assembly-plot", (index) => this.choose(index, true));
  private instructions: readonly { readonly line: number; readonly sourceLine: number }[] = [];

  constructor(private readonly highlightSource: (lines: readonly number[], scrolls: boolean) => void) {
    const indexAt = (event: MouseEvent): number => {
      const pointed = lineAtPointer(this.view, event);
      return this.instructions.findIndex(({ line }) => line === pointed);
    };
    const onPointer = EditorView.domEventHandlers({
      mousemove: (event) => this.choose(indexAt(event), false),
      click: (event) => this.choose(indexAt(event), true),
    });
    this.view = createEditor("assembly", readOnly, assembly, this.linked.extension, onPointer);
  }

  /** After a failure, the last assembly stays, but does not match the source's lines. */
  show(result: CompileResult<string> | undefined): void {
    this.instructions = [];
    if (!result) return;
    const { code, functions, listing } = result;
    setText(this.view, code);
    const { doc } = this.view.state;
    this.instructions = listing.map(({ offset, sourceLine }) => ({ line: doc.lineAt(offset).number, sourceLine }));
    byId("resources").replaceChildren(...functions.map(resourceRow));
    this.plot.show(listing);
  }

  rewind(): void {
    reveal(this.view, 1);
  }

  /** Highlights, on both sides, those of the source lines `first` to `last` that made instructions. */
  link(first: number, last: number, scrolls: boolean): void {
    const made = this.instructions.filter(
      ({ sourceLine }) => sourceLine > 0 && sourceLine >= first && sourceLine <= last,
    );
    const lines = made.map(({ line }) => line);
    this.linked.set(this.view, lines);
    this.highlightSource([...new Set(made.map(({ sourceLine }) => sourceLine))], false);
    this.plot.mark(this.instructions.indexOf(made[0]));
    if (scrolls) reveal(this.view, lines[0]);
  }

  private choose(index: number, scrolls: boolean): void {
    const { line, sourceLine = 0 } = this.instructions[index] ?? {};
    this.link(sourceLine, sourceLine, false);
    this.plot.mark(index);
    if (!scrolls) return;
    reveal(this.view, line);
    if (sourceLine > 0) this.highlightSource([sourceLine], true);
  }
}
