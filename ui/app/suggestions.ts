// The list under the query box. The server knows the language, and counts in code points.
import { create } from "../shared/dom";
import { betweenClicks } from "./press";

interface Completion {
  from: number;
  to: number;
  suggestions: { text: string; help?: string }[];
}

export class Suggestions {
  private completion?: Completion;
  /** The length of the text that the completion is for, which typing may since have changed. */
  private completedLength = 0;
  private active = -1;
  private request?: AbortController;

  constructor(private readonly input: HTMLInputElement, private readonly list: HTMLElement, private readonly url: string) {
    list.onpointerdown = (event) => event.preventDefault(); // keeps the focus in the box
  }

  get isOpen(): boolean {
    return this.completion !== undefined;
  }

  async open(): Promise<void> {
    this.request?.abort();
    this.activate(-1);
    const { signal } = (this.request = new AbortController());
    const { value, selectionStart } = this.input;
    const cursor = [...value.slice(0, selectionStart ?? undefined)].length;
    try {
      const response = await fetch(`${this.url}?${new URLSearchParams({ q: value, cursor: `${cursor}` })}`, { signal });
      const completion: Completion = await response.json();
      await betweenClicks();
      if (signal.aborted) return;
      const typed = [...value].slice(completion.from, completion.to).join("");
      this.completedLength = [...value].length;
      this.draw(completion.suggestions.some(({ text }) => text !== typed) ? completion : undefined);
    } catch {
      if (!signal.aborted) this.close();
    }
  }

  close(): void {
    this.request?.abort();
    this.draw(undefined);
  }

  move(by: 1 | -1): void {
    const count = this.list.children.length;
    this.activate(this.active < 0 && by < 0 ? count - 1 : (this.active + by + count) % count);
  }

  /** Puts a suggestion in the box, and reports whether there was one to put. */
  accept(index = this.active): boolean {
    const suggestion = this.completion?.suggestions[index];
    if (!this.completion || !suggestion) return false;
    const characters = [...this.input.value];
    const offset = (position: number) => characters.slice(0, position).join("").length;
    const to = Math.max(this.completion.from, this.completion.to + characters.length - this.completedLength);
    this.input.setRangeText(suggestion.text, offset(this.completion.from), offset(to), "end");
    this.input.dispatchEvent(new Event("input"));
    if (!suggestion.text.endsWith(":")) this.close();
    return true;
  }

  private draw(completion: Completion | undefined): void {
    const chosen = this.completion?.suggestions[this.active]?.text; // while the answer was on its way
    this.completion = completion;
    this.list.replaceChildren(...(completion?.suggestions ?? []).map(({ text, help = "" }, index) =>
      create("li", { id: `suggestion-${index}`, role: "option", onclick: () => this.accept(index) }, create("code", {}, text), create("small", {}, help))));
    this.list.hidden = !completion;
    this.input.ariaExpanded = `${this.isOpen}`;
    this.activate(completion?.suggestions.findIndex(({ text }) => text === chosen) ?? -1);
  }

  private activate(index: number): void {
    this.active = index;
    [...this.list.children].forEach((option, i) => (option.ariaSelected = `${i === index}`));
    const option = this.list.children[index];
    option?.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", option?.id ?? "");
  }
}
