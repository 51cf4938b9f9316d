// The place under the editor that says why something was not taken.
import { byId, create } from "../shared/dom";
import type { CompilerMessage } from "./editor";

export function refuse(message: string): void {
  byId("refusal").replaceChildren(create("div", { className: "refusal" }, create("p", {}, message)));
}

export function clearRefusal(): void {
  byId("refusal").replaceChildren();
}

/** Shows the refusal in the server's HTML, and reports whether there was one. */
export function showRefusal(html: string): boolean {
  const refusal = new DOMParser().parseFromString(html, "text/html").querySelector(".refusal, .problem p");
  if (!refusal) return false;
  if (refusal.matches(".refusal")) byId("refusal").replaceChildren(refusal);
  else refuse(refusal.textContent);
  return true;
}

export function compilerMessages(): CompilerMessage[] {
  return JSON.parse(byId("refusal").querySelector<HTMLElement>("[data-diagnostics]")?.dataset.diagnostics ?? "[]");
}

export const unreachable = "The server did not answer. Your text is still here; try again in a moment.";
