/** CodeMirror, set up for editing and for showing. */
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { byId } from "./dom.ts";

export const editable: Extension = [EditorView.lineWrapping, history(), keymap.of(historyKeymap)];
/** Keeps every character of what it is given, so that offsets into that text hold. */
export const readOnly: Extension = [EditorState.readOnly.of(true), EditorState.lineSeparator.of("\n")];

/** Classes for whole lines, which are counted from 1. */
export class LineClasses {
  private readonly effect = StateEffect.define<DecorationSet>();
  readonly extension = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (old, { effects, changes }) => effects.find((one) => one.is(this.effect))?.value ?? old.map(changes),
    provide: (field) => EditorView.decorations.from(field),
  });

  constructor(private readonly className: string) {}

  set(view: EditorView, lines: readonly number[]): void {
    const { doc } = view.state;
    const decoration = Decoration.line({ class: this.className });
    const ranges = lines.filter((line) => line <= doc.lines).map((line) => decoration.range(doc.line(line).from));
    view.dispatch({ effects: this.effect.of(Decoration.set(ranges, true)) });
  }
}

/** Fills the element `id`, and takes its name for screen readers from that element's `data-label`. */
export function createEditor(id: string, ...extensions: Extension[]): EditorView {
  const parent = byId(id);
  return new EditorView({
    parent,
    extensions: [
      extensions,
      lineNumbers(),
      search({ top: true }),
      keymap.of([...defaultKeymap, ...searchKeymap]),
      EditorView.contentAttributes.of({ "aria-label": parent.dataset.label ?? id }),
    ],
  });
}

/** Replaces only the part that differs, which keeps the reader's place. */
export function setText(view: EditorView, text: string): void {
  const old = view.state.doc.toString();
  const shorter = Math.min(old.length, text.length);
  let from = 0;
  let kept = 0;
  while (from < shorter && old[from] === text[from]) from++;
  while (kept < shorter - from && old[old.length - 1 - kept] === text[text.length - 1 - kept]) kept++;
  view.dispatch({ changes: { from, to: old.length - kept, insert: text.slice(from, text.length - kept) } });
}

export function reveal(view: EditorView, line: number | undefined, y: "nearest" | "start" = "nearest"): void {
  if (line === undefined || line > view.state.doc.lines) return;
  view.dispatch({ effects: EditorView.scrollIntoView(view.state.doc.line(line).from, { y, yMargin: 80 }) });
}

export const lineAtPointer = (view: EditorView, { clientY }: MouseEvent): number =>
  view.state.doc.lineAt(view.lineBlockAtHeight(clientY - view.documentTop).from).number;
