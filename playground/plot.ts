/** A plot of the live registers after each instruction. */
import type { Pressure } from "../src/index.ts";
import { byId } from "./dom.ts";

const FILES = ["vgprs", "sgprs"] as const;

const peakOf = (points: readonly Pressure[], file: keyof Pressure): number =>
  points.reduce((peak, point) => Math.max(peak, point[file]), 0);

export class Plot {
  private readonly root: HTMLElement;
  private points: readonly Pressure[] = [];

  /** `onPoint` is told the instruction under the pointer. */
  constructor(id: string, onPoint?: (index: number) => void) {
    this.root = byId(id);
    this.root.append(byId<HTMLTemplateElement>("plot").content.cloneNode(true));
    const area = this.part("svg");
    area.addEventListener("pointerleave", () => this.mark(-1));
    area.addEventListener("pointermove", ({ clientX }) => {
      const { left, width } = area.getBoundingClientRect();
      const index = Math.floor(((clientX - left) / width) * this.points.length);
      if (!this.points[index]) return;
      onPoint?.(index);
      this.mark(index);
    });
  }

  /** `before` is drawn dashed, over the same width. */
  show(points: readonly Pressure[], before: readonly Pressure[] = []): void {
    this.points = points;
    this.root.classList.toggle("empty", points.length === 0);
    const top = 1.1 * Math.max(...FILES.flatMap((file) => [peakOf(points, file), peakOf(before, file)]), 1);
    const steps = (series: readonly Pressure[], file: keyof Pressure): string =>
      series.map((point, index) => `V${1 - point[file] / top}H${(index + 1) / series.length}`).join("");
    for (const file of FILES) {
      this.part(`path.${file}:not(.before)`).setAttribute("d", `M0 1${steps(points, file)}V1`);
      this.part(`path.${file}.before`).setAttribute("d", `M0 1${steps(before, file)}V1`);
    }
    this.mark(-1);
  }

  /** Reads off one instruction, or the peaks for -1. */
  mark(index: number): void {
    const { points } = this;
    const point = points[index];
    this.part("rect").setAttribute("x", String(point ? index / points.length : -1));
    this.part("rect").setAttribute("width", String(point ? 1 / points.length : 0));
    this.part(".place").textContent = point ? `after instruction ${index + 1}` : "at most";
    for (const file of FILES) this.part(`b.${file}`).textContent = String(point?.[file] ?? peakOf(points, file));
  }

  private part(selector: string): SVGElement {
    return this.root.querySelector(selector) as SVGElement;
  }
}
