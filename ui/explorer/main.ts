// The explorer's entry, on the server's page and in an exported file alike.
import "./page.css";
import "./lanes.css";
import "./ending.css";
import "./panels.css";
import { readView } from "./address";
import { fill, h } from "./dom";
import { Explorer } from "./explorer";
import { loadTrace } from "./format";
import type { Page } from "./page";

async function start(root: HTMLElement): Promise<void> {
  const page: Page = JSON.parse(document.getElementById("explorer-page")!.textContent);
  const passing = page.why?.passing;
  const traces = await Promise.all([loadTrace(page.trace), passing ? loadTrace(passing) : undefined]);
  new Explorer(root, page, ...traces).open(readView());
}

const root = document.getElementById("main")!;
start(root).catch((error: unknown) => {
  fill(root, h("p", { class: "explorer-notice", role: "alert" }, "The trace could not be opened. Reload the page to try again."));
  console.error(error);
});
