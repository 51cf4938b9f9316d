// Draws one row of the lanes: a step, a fold, or the label of a switch.
import type { Columns } from "./columns";
import { type Child, classes, h, type Icon, icon, place } from "./dom";
import type { Execution } from "./execution";
import { type Access, none, type Step } from "./format";
import { count, statement, threadBadge, threadClass } from "./labels";
import { type Row, shapeOf } from "./rows";

export interface Scene {
  execution: Execution;
  columns: Columns;
  /** A few words for each step that explains the outcome. */
  tags: Map<number, Tag>;
}

export interface Tag { text: string; tone: string }

const mostChips = 6;
const verbIcons: Record<string, Icon> = { lock: "lock", "read-lock": "lock", "write-lock": "lock", unlock: "unlock" };

export function drawRow(scene: Scene, row: Row): HTMLElement {
  const element = place(h("div", { class: `row row-${row.kind}` }), { top: row.top, height: row.height });
  if (row.kind === "divergence") element.append(h("span", {}, "The schedules part here"));
  else if (row.kind === "switch") element.append(switchLabel(scene, row.first));
  else {
    element.dataset.step = String(row.last);
    element.append(h("span", { class: "step-number" }, row.kind === "step" && row.first + 1), card(scene, row));
  }
  return element;
}

function switchLabel({ execution, columns }: Scene, index: number): HTMLElement | string {
  const [from, to] = [execution.step(index - 1), execution.step(index)];
  if (to.switch !== "preempted") return "";
  const label = h("span", { class: "preemption" }, icon("preempt"), `${execution.threadName(from.thread)} is preempted`);
  return place(label, { left: columns.stepLeft(Math.min(from.thread, to.thread)) });
}

function card({ execution, columns, tags }: Scene, row: Row): HTMLElement {
  const step = execution.step(row.first);
  const tag = tags.get(row.first);
  const shape = step.private ? "private" : shapeOf(execution, row.first);
  const terse = columns.stacked && (shape === "sync" || shape === "continued");
  const content: Child =
    row.kind === "fold"
      ? h("span", { class: "step-head" }, icon("unfold"), count(row.last - row.first + 1, "private step"))
      : [
          h("span", { class: "step-head" },
            columns.rails && !step.private && threadBadge(step.thread),
            !(terse && shape === "continued") && h("span", { class: "step-line" }, execution.site(step.site).line || ""),
            !terse && statement(execution, step.site)),
          h("span", { class: "chips" }, step.private ? localChips(execution, step) : chips(step)),
          tag && h("span", { class: "step-tag" }, tag.text),
        ];
  const style = classes("step", threadClass(step.thread), shape, columns.stacked && shape === "full" && "stacked", tag && `tagged ${tag.tone}`);
  return place(h("div", { class: style, title: terse && statement(execution, step.site).title }, content), { left: columns.stepLeft(step.thread), width: columns.stepWidth });
}

function localChips(execution: Execution, { changes = [] }: Step): Child {
  const text = changes.slice(0, mostChips).map(({ cell, value }) => `${execution.trace.cells[cell]!.name} = ${value}`);
  return text.join(", ");
}

function chips({ accesses = [], actions = [], output }: Step): Child {
  return [
    actions.slice(0, mostChips).map(({ verb, object }) =>
      chip("action", {}, [verb in verbIcons && icon(verbIcons[verb]!), verb], object)),
    accesses.slice(0, mostChips).map(accessChip),
    accesses.length > mostChips && `and ${accesses.length - mostChips} more`,
    output && chip("action", { title: output }, "print", output.trim()),
  ];
}

function accessChip({ write, atomic, name, value, from }: Access): HTMLElement {
  const verb = write ? "write" : "read";
  const origin = write ? "" : from === none ? ", its initial value" : `, written at step ${from + 1}. Click to go there`;
  const title = `${atomic ? "atomic " : ""}${verb} ${name} = ${value}${origin}`;
  return chip(verb, { title, "data-goto": from !== none && from }, verb, name, value);
}

function chip(kind: string, attributes: Record<string, string | number | false>, verb: Child, object?: string, value?: string): HTMLElement {
  return h("span", { class: `chip chip-${kind}`, ...attributes },
    h("span", { class: "chip-verb" }, verb),
    object && [" ", h("code", { class: "chip-object" }, object)],
    value && [" ", h("code", { class: "chip-value" }, `= ${value}`)]);
}
