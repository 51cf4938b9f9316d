// Sends the form without leaving the page, so that a refusal costs neither text nor undo history.
import { byId } from "../shared/dom";
import { compilerMessages, refuse, showRefusal, unreachable } from "./refusal";
import type { Workspace } from "./workspace";

export function submitInline(form: HTMLFormElement, workspace: Workspace, filesTaken: () => Promise<boolean>): void {
  const button = byId<HTMLButtonElement>("run");

  async function send(): Promise<void> {
    if (!(await filesTaken())) return;
    const body = new FormData(form);
    body.delete("file");
    workspace.appendTo(body);
    const response = await fetch(`${form.action}?inline`, { method: "POST", body });
    const run = response.headers.get("Location");
    if (run) return location.assign(run);
    if (!showRefusal(await response.text())) refuse(unreachable);
    workspace.showMessages(compilerMessages());
    byId("refusal").scrollIntoView({ block: "nearest" });
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    void send()
      .catch(() => refuse(unreachable))
      .finally(() => (button.ariaBusy = "false"));
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    if (event.target instanceof HTMLAnchorElement) return;
    event.preventDefault();
    form.requestSubmit();
  });
  workspace.showMessages(compilerMessages());
}
