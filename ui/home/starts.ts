// Threads that start at a line. The form's field is the truth, so it can also be typed in; the gutter
// shows its places in the current file, and moves them as the text is edited.
import { type EditorState, type Extension, RangeSet, StateEffect, StateField, type Transaction } from "@codemirror/state";
import { EditorView, gutter, GutterMarker, lineNumbers } from "@codemirror/view";
import { byId } from "../shared/dom";
import type { Workspace } from "./workspace";

/** Further clicks on a line take its threads away. */
const mostByClicking = 2;

class Threads extends GutterMarker {
  constructor(readonly count: number) {
    super();
  }

  override eq(other: Threads): boolean {
    return other.count === this.count;
  }

  override toDOM(): Node {
    const marker = document.createElement("span");
    marker.className = "thread-start";
    marker.textContent = this.count > mostByClicking ? `▸${this.count}` : "▸".repeat(this.count);
    marker.title = this.count > 1 ? `${this.count} threads start here` : "A thread starts here";
    return marker;
  }
}

const showStarts = StateEffect.define<number[]>();

const markers = StateField.define<RangeSet<Threads>>({
  create: () => RangeSet.empty,
  update(shown, { effects, changes, newDoc }) {
    const lines = effects.find((effect) => effect.is(showStarts))?.value as number[] | undefined;
    if (!lines) return shown.map(changes);
    const distinct = [...new Set(lines)].filter((line) => line >= 1 && line <= newDoc.lines);
    return RangeSet.of(distinct.map((line) => new Threads(lines.filter((other) => other === line).length).range(newDoc.line(line).from)), true);
  },
});

/** What the editor tells the page. */
const editor = new EventTarget();

const clicks = {
  click(view: EditorView, { from }: { from: number }) {
    return editor.dispatchEvent(new CustomEvent("pick", { detail: view.state.doc.lineAt(from).number }));
  },
};

/** Line numbers, with the threads beside them. */
export const startGutter: Extension = [
  markers,
  lineNumbers({ domEventHandlers: clicks }),
  gutter({ class: "cm-starts", markers: (view) => view.state.field(markers), renderEmptyElements: true, domEventHandlers: clicks }),
  EditorView.updateListener.of(({ transactions }) => {
    for (const transaction of transactions) if (transaction.docChanged) editor.dispatchEvent(new CustomEvent("edit", { detail: transaction }));
  }),
];

const quoted = (word: string): string => (/^#|[\s'"\\]/.test(word) ? `'${word.replaceAll("'", String.raw`'\''`)}'` : word);

/** Splits as the server does, but keeps each word's quotes. */
const wordsOf = (text: string): string[] => text.match(/(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/g) ?? [];

export function chooseStarts(workspace: Workspace): void {
  const field = byId<HTMLInputElement>("from");
  const placeAt = (line: number, name = workspace.current.name): string => quoted(`${name}:${line}`);

  function lineOf(word: string, name?: string): number | undefined {
    const line = Number(/:(\d+)'?$/.exec(word)?.[1]);
    return word === placeAt(line, name) ? line : undefined;
  }

  function show(): void {
    const lines = wordsOf(field.value).flatMap((word) => lineOf(word) ?? []);
    workspace.tell({ effects: showStarts.of(lines) });
  }

  function rewrite(change: (words: string[]) => string[]): void {
    field.value = change(wordsOf(field.value)).join(" ");
    queueMicrotask(show); // the editor takes no change while it is telling of one
  }

  function moved(line: number, { startState, changes, newDoc }: Transaction): number {
    const { doc }: EditorState = startState;
    return line > doc.lines ? line : newDoc.lineAt(changes.mapPos(doc.line(Math.max(line, 1)).from, 1)).number;
  }

  editor.addEventListener("pick", (event) => {
    const place = placeAt((event as CustomEvent<number>).detail);
    rewrite((words) => (words.filter((word) => word === place).length < mostByClicking ? [...words, place] : words.filter((word) => word !== place)));
  });
  editor.addEventListener("edit", (event) => {
    const { detail } = event as CustomEvent<Transaction>;
    if (!wordsOf(field.value).some((word) => lineOf(word) !== undefined)) return;
    rewrite((words) => words.map((word) => {
      const line = lineOf(word);
      return line === undefined ? word : placeAt(moved(line, detail));
    }));
  });
  field.addEventListener("input", show);

  let shown = { file: workspace.current, name: workspace.current.name };
  workspace.addEventListener("change", () => {
    const { file, name } = shown;
    shown = { file: workspace.current, name: workspace.current.name };
    rewrite((words) => words.flatMap((word) => {
      const line = lineOf(word, name);
      if (line === undefined) return word;
      return workspace.files.includes(file) ? placeAt(line, file.name) : [];
    }));
  });
  show();
}
