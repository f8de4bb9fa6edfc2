/** The source's editor, with errors at their place and in a list below. */
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorView } from "@codemirror/view";
import type { Diagnostic } from "../src/index.ts";
import { byId, element, problemText } from "./dom.ts";
import { createEditor, editable, LineClasses, lineAtPointer, reveal } from "./editor.ts";
import { llvmIr } from "./languages.ts";

interface Listeners {
  edited(): void;
  /** The lines that are selected, or the one under the pointer. */
  chose(first: number, last: number, isSelection: boolean): void;
}

export class SourceView {
  private readonly linked = new LineClasses("linked");
  private readonly view: EditorView;

  constructor(private readonly listeners: Listeners) {
    const onUpdate = EditorView.updateListener.of(({ docChanged, selectionSet }) => {
      if (docChanged) listeners.edited();
      else if (selectionSet) this.announceSelection();
    });
    const onPointer = EditorView.domEventHandlers({
      mousemove: (event, view) => {
        const line = lineAtPointer(view, event);
        if (event.buttons === 0 && view.state.selection.main.empty) listeners.chose(line, line, false);
      },
    });
    this.view = createEditor("source", editable, llvmIr, lintGutter(), this.linked.extension, onUpdate, onPointer);
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Undo brings back what it replaces. */
  load(insert: string): void {
    const changes = { from: 0, to: this.view.state.doc.length, insert };
    this.view.dispatch({ changes, selection: { anchor: 0 }, scrollIntoView: true });
  }

  announceSelection(isSelection = true): void {
    const { doc, selection } = this.view.state;
    this.listeners.chose(doc.lineAt(selection.main.from).number, doc.lineAt(selection.main.to).number, isSelection);
  }

  highlight(lines: readonly number[], scrolls: boolean): void {
    this.linked.set(this.view, lines);
    if (scrolls) reveal(this.view, lines[0]);
  }

  showProblems(diagnostics: readonly Diagnostic[]): void {
    const { view } = this;
    const marks = diagnostics
      .filter(({ line }) => line > 0)
      .map((one) => ({ ...this.rangeOf(one), severity: "error" as const, message: one.message }));
    view.dispatch(setDiagnostics(view.state, marks));
    const buttons = diagnostics.map((one) => {
      const onclick = (): void => {
        view.dispatch({ selection: { anchor: this.rangeOf(one).from }, scrollIntoView: true });
        view.focus();
      };
      return element("button", { type: "button", disabled: one.line === 0, onclick }, problemText(one));
    });
    byId("problems").replaceChildren(...buttons);
  }

  /** The word at the fault. The text may have changed since it was compiled. */
  private rangeOf({ line, column }: Diagnostic): { from: number; to: number } {
    const { doc } = this.view.state;
    const { from: start, to: end } = doc.line(Math.min(line, doc.lines));
    const from = Math.min(start + column - 1, end);
    return { from, to: from + doc.sliceString(from, end).search(/(?<=.)[\s,()]|$/) };
  }
}
