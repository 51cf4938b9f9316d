// Files that are chosen or dropped go into the editor.
import { byId } from "../shared/dom";
import { clearRefusal, refuse, showRefusal, unreachable } from "./refusal";
import type { Workspace } from "./workspace";

/** Returns a function that waits for the files still being read, and reports whether they were taken. */
export function acceptFiles(form: HTMLFormElement, workspace: Workspace): () => Promise<boolean> {
  let reading: Promise<boolean> | undefined;
  const accept = (files: File[]) => {
    const current = (reading = Promise.resolve(reading).then(() => load(files, workspace)));
    void current.then(() => {
      if (reading === current) reading = undefined;
    });
  };

  const input = byId<HTMLInputElement>("upload");
  input.onchange = () => {
    accept([...input.files!]);
    input.value = "";
  };

  // These capture, since the editor would paste a dropped file into the one that it shows.
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      form.classList.toggle("dropping", type === "dragover");
      if (type === "drop") accept([...event.dataTransfer.files]);
    }, { capture: true });
  }
  return async () => (await reading) ?? true;
}

/** The server reads them, so that zips and limits are handled in one place. */
async function load(files: File[], workspace: Workspace): Promise<boolean> {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  try {
    const response = await fetch("/unpack", { method: "POST", body });
    if (!response.ok) {
      if (!showRefusal(await response.text())) refuse(unreachable);
      return false;
    }
    const unpacked: { name: string; content: string }[] = await response.json();
    workspace.add(unpacked.map(({ name, content }) => {
      const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
      return { name, bytes: new Blob([bytes]), text: new TextDecoder().decode(bytes) };
    }));
    clearRefusal();
    return true;
  } catch {
    refuse("The files could not be sent. Check that the server is up, and drop a folder as a zip.");
    return false;
  }
}
