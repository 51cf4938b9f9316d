// The files of the program being edited. One editor shows each in turn.
import { setDiagnostics } from "@codemirror/lint";
import type { EditorState, Text, TransactionSpec } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { type CompilerMessage, diagnosticFor, stateFor } from "./editor";

export interface SourceFile {
  name: string;
  state: EditorState;
  errors: number;
  /** What was uploaded. It is sent for as long as the text is unchanged, since it may not be UTF-8. */
  original?: { doc: Text; bytes: Blob };
}

interface Draft {
  files: { name: string; text: string }[];
}

/** Dispatches "change" when the list of files, a name, an error count or the current file changes. */
export class Workspace extends EventTarget {
  files: SourceFile[];
  current: SourceFile;
  private readonly view: EditorView;
  /** The example that the page came with. Files that are added replace it, unless it was edited. */
  private readonly sample?: Text;

  /** Takes the place of the form's plain fields. */
  constructor(parent: HTMLElement, form: HTMLFormElement) {
    super();
    const given = [...form.querySelectorAll(".plain-file")].map((field) => {
      field.remove();
      return { name: field.querySelector("input")!.value, text: field.querySelector("textarea")!.value };
    });
    const draft: Draft | null = history.state;
    this.files = (draft?.files ?? given).map(({ name, text }) => ({ name, state: stateFor(text), errors: 0 }));
    this.current = this.files[0]!;
    if (form.hasAttribute("data-sample")) this.sample = stateFor(given[0]!.text).doc;
    this.view = new EditorView({
      parent,
      state: this.current.state,
      dispatchTransactions: (transactions, view) => {
        view.update(transactions);
        this.current.state = view.state;
        if (transactions.some(({ docChanged }) => docChanged)) this.saveDraftSoon();
      },
    });
    addEventListener("beforeunload", () => this.saveDraft());
  }

  private draftTimer?: number;

  private saveDraftSoon(): void {
    clearTimeout(this.draftTimer);
    this.draftTimer = setTimeout(() => this.saveDraft(), 500);
  }

  /** The draft lives in this history entry, so a reload or the back button finds it again. */
  private saveDraft(): void {
    const draft: Draft = { files: this.files.map(({ name, state }) => ({ name, text: state.doc.toString() })) };
    history.replaceState(draft, "");
  }

  select(file: SourceFile): void {
    this.current = file;
    this.view.setState(file.state);
    this.saveDraftSoon();
    this.dispatchEvent(new Event("change"));
  }

  tell(change: TransactionSpec): void {
    this.view.dispatch(change);
  }

  focus(): void {
    this.view.focus();
  }

  addEmpty(): void {
    let number = this.files.length + 1;
    while (this.named(`file${number}.c`)) number++;
    const file = { name: `file${number}.c`, state: stateFor(""), errors: 0 };
    this.files.push(file);
    this.select(file);
  }

  /** Adds uploaded files, each in the place of any that has its name. */
  add(uploads: { name: string; bytes: Blob; text: string }[]): void {
    if (uploads.length === 0) return;
    const [only, ...others] = this.files;
    const isPlaceholder = others.length === 0 && (only!.state.doc.length === 0 || this.sample?.eq(only!.state.doc));
    if (isPlaceholder) this.files = [];
    for (const { name, bytes, text } of uploads) {
      const state = stateFor(text);
      const file = { name, state, errors: 0, original: { doc: state.doc, bytes } };
      const namesake = this.named(name);
      if (namesake) Object.assign(namesake, file);
      else this.files.push(file);
    }
    this.select(this.named((uploads.find(({ name }) => /\.[ci]$/.test(name)) ?? uploads[0]!).name)!);
  }

  removeCurrent(): void {
    const index = this.files.indexOf(this.current);
    this.files.splice(index, 1);
    if (this.files.length === 0) this.files.push({ name: "main.c", state: stateFor(""), errors: 0 });
    this.select(this.files[Math.min(index, this.files.length - 1)]!);
  }

  renameCurrent(name: string): void {
    this.current.name = name;
    this.select(this.current);
  }

  named(name: string): SourceFile | undefined {
    return this.files.find((file) => file.name === name);
  }

  /** Puts the compiler's messages in the gutters, and the cursor on the first error. */
  showMessages(messages: CompilerMessage[]): void {
    for (const file of this.files) {
      const own = messages.filter((message) => message.file === file.name);
      file.errors = own.filter(({ severity }) => severity === "error").length;
      file.state = file.state.update(setDiagnostics(file.state, own.map((message) => diagnosticFor(file.state.doc, message)))).state;
    }
    const first = messages.find(({ file, severity }) => severity === "error" && this.named(file));
    this.select(first ? this.named(first.file)! : this.current);
    if (!first) return;
    const { from } = diagnosticFor(this.current.state.doc, first);
    this.view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
    this.focus();
  }

  appendTo(data: FormData): void {
    for (const { name, state, original } of this.files) {
      data.append("file", original?.doc.eq(state.doc) ? original.bytes : new Blob([state.doc.toString()]), name);
    }
  }
}
