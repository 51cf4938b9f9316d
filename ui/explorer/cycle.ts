// Draws a deadlock's wait-for cycle as a ring: each thread, then what it waits for, then its holder.
import { type Child, svg } from "./dom";
import type { Execution } from "./execution";
import type { Wait } from "./format";
import { threadClass } from "./labels";

/** A longer cycle is left to the list beside the ring. */
const longestRing = 12;
const longestLabel = 16;
const nodeHeight = 24;
const characterWidth = 7.3;

interface RingNode { label: string; style: string; angle: number; edge: string }

export function drawCycle(execution: Execution, cycle: Wait[]): Child {
  if (!cycle.length || cycle.length > longestRing) return null;
  const turn = Math.PI / cycle.length;
  const nodes = cycle.flatMap(({ thread, object }, index): RingNode[] => [
    { label: execution.threadName(thread), style: `cycle-thread ${threadClass(thread)}`, angle: 2 * index * turn, edge: "waits for" },
    { label: object, style: "cycle-object", angle: (2 * index + 1) * turn, edge: "held by" },
  ]);
  // A join waits for a thread, which nobody holds.
  const shown = nodes.filter(({ label }, index) => index % 2 === 0 || label !== nodes[(index + 1) % nodes.length]!.label);
  const ring = new Ring(Math.max(125, 42 * cycle.length), Math.max(66, 24 * cycle.length));
  const [width, height] = [2 * ring.across + 140, 2 * ring.down + nodeHeight + 8];
  const description = cycle.map(({ thread, reason }) => `${execution.threadName(thread)} ${reason}`).join("; ");
  return svg("svg", { class: "cycle", width, viewBox: `${-width / 2} ${-height / 2} ${width} ${height}`, role: "img", "aria-label": `Wait-for cycle: ${description}` },
    shown.map((node, index) => ring.edge(node, shown[index + 1] ?? { ...shown[0]!, angle: 2 * Math.PI }, cycle.length <= 5)),
    shown.map((node) => ring.node(node)));
}

function shorten(label: string): string {
  return label.length > longestLabel ? `…${label.slice(1 - longestLabel)}` : label;
}

function widthOf({ label }: RingNode): number {
  return shorten(label).length * characterWidth + 20;
}

class Ring {
  constructor(readonly across: number, readonly down: number) {}

  private point(angle: number): [number, number] {
    return [-this.across * Math.cos(angle), -this.down * Math.sin(angle)];
  }

  node(node: RingNode): SVGElement {
    const width = widthOf(node);
    return svg("g", { class: node.style, transform: `translate(${this.point(node.angle)})` },
      svg("title", {}, node.label),
      svg("rect", { x: -width / 2, y: -nodeHeight / 2, width, height: nodeHeight }),
      svg("text", {}, shorten(node.label)));
  }

  edge(from: RingNode, to: RingNode, labelled: boolean): Child {
    const [start, end] = [this.clear(from, 1), this.clear(to, -1)];
    const heading = (Math.atan2(-this.down * Math.cos(end), this.across * Math.sin(end)) * 180) / Math.PI;
    const [x, y] = this.point((start + end) / 2);
    return svg("g", { class: "cycle-edge" },
      svg("path", { d: `M${this.point(start)}A${this.across} ${this.down} 0 ${Number(end - start > Math.PI)} 1 ${this.point(end)}` }),
      svg("path", { class: "arrow-head", d: "M2 0l-8-4v8z", transform: `translate(${this.point(end)}) rotate(${heading})` }),
      labelled && svg("text", { x, y }, from.edge));
  }

  /** The nearest angle, in one direction, at which the ring is clear of a node. */
  private clear(node: RingNode, direction: 1 | -1): number {
    const [centreX, centreY] = this.point(node.angle);
    for (let angle = node.angle; ; angle += direction * 0.01) {
      const [x, y] = this.point(angle);
      if (Math.abs(x - centreX) > widthOf(node) / 2 + 5 || Math.abs(y - centreY) > nodeHeight / 2 + 5) return angle;
    }
  }
}
