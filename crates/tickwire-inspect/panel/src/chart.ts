/**
 * One chart for any number of series, with a legend. Needs no view library.
 * A page that uses it also imports `chart.css`.
 */

import uPlot from "uplot";
import type { Cell } from "./tsv";

export interface Series {
  /** Stays the same while the series is on the chart, and so does its look. */
  key: string;
  label: string;
  /** Each unit has an axis of its own. */
  unit?: string;
  /** One for each x; `null` leaves a gap. */
  values: (number | null)[];
}

export interface ChartOptions {
  heightPx: number;
  /** The heading of the x column in an export. */
  xLabel: string;
  formatX: (x: number) => string;
  /** Called when a series is clicked in the legend. */
  onRemove: (key: string) => void;
}

const COLOURS = ["#3b82f6", "#e8833a", "#16a37f", "#d6558e", "#8b6fe8", "#b59a1a"];

/** The colour and dash of the nth series. No two are alike: each round of colours has a dash. */
export function seriesStyle(slot: number): { colour: string; dash: number[] } {
  const round = Math.floor(slot / COLOURS.length);
  const dots = Array.from({ length: Math.max(round - 2, 0) }, () => [2, 3]).flat();
  const dash = round === 0 ? [] : round === 1 ? [2, 3] : [8, 3, ...dots];
  return { colour: COLOURS[slot % COLOURS.length] ?? "gray", dash };
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** Axes in the colours of the element that they are drawn in, so that they follow its theme. */
export function themedAxis(element: HTMLElement, format: (value: number) => string): uPlot.Axis {
  return {
    stroke: () => getComputedStyle(element).color,
    font: "11px system-ui, sans-serif",
    grid: { stroke: "#8882", width: 1 },
    ticks: { show: false },
    values: (_, splits) => splits.map(format),
  };
}

const scaleOf = (unit = "") => `y ${unit}`;

export class Chart {
  private plot: uPlot | null = null;
  private readonly area = document.createElement("div");
  private readonly legend = document.createElement("div");
  private readonly resizes = new ResizeObserver(() => this.plot?.setSize(this.size()));
  private slots = new Map<string, number>();
  private readouts: HTMLElement[] = [];
  private xs: number[] = [];
  private series: Series[] = [];

  constructor(
    parent: HTMLElement,
    private readonly options: ChartOptions,
  ) {
    this.area.className = "chart-area";
    this.legend.className = "chart-legend";
    parent.append(this.area, this.legend);
    this.resizes.observe(this.area);
  }

  /** Draws the series over ascending `xs`. Elements are rebuilt only when the set changes. */
  update(xs: number[], series: Series[]): void {
    const names = (list: Series[]) =>
      JSON.stringify(list.map(({ key, label, unit }) => [key, label, unit]));
    const changed = names(series) !== names(this.series);
    this.xs = xs;
    this.series = series;
    if (changed) this.rebuild();
    this.plot?.setData([xs, ...series.map((one) => one.values)]);
    this.showValues();
  }

  /** Puts the cursor at an x, and so the legend's values. */
  pointAt(x: number): void {
    this.plot?.setCursor({ left: this.plot.valToPos(x, "x"), top: 0 });
  }

  /** What is drawn, as rows for `downloadTsv`. */
  rows(): Cell[][] {
    const heading = [this.options.xLabel, ...this.series.map((one) => one.label)];
    const body = this.xs.map((x, i) => [x, ...this.series.map((one) => one.values[i] ?? null)]);
    return [heading, ...body];
  }

  destroy(): void {
    this.resizes.disconnect();
    this.plot?.destroy();
    this.area.remove();
    this.legend.remove();
  }

  private size() {
    return { width: this.area.clientWidth, height: this.options.heightPx };
  }

  private rebuild(): void {
    this.slots = new Map([...this.slots].filter(([key]) => this.series.some((s) => s.key === key)));
    const lines = this.series.map(({ key, unit }) => {
      const { colour, dash } = seriesStyle(this.slot(key));
      const scaled = dash.map((px) => px * devicePixelRatio);
      return { scale: scaleOf(unit), stroke: colour, width: 1.5, dash: scaled };
    });
    this.readouts = [];
    this.legend.replaceChildren(...this.series.map((one) => this.legendEntry(one)));
    this.plot?.destroy();
    this.plot = null;
    if (lines.length === 0) return;
    const options: uPlot.Options = {
      ...this.size(),
      legend: { show: false },
      cursor: { y: false, drag: { x: false } },
      scales: { x: { time: false } },
      axes: [
        { ...themedAxis(this.area, this.options.formatX), size: 26, space: 70 },
        ...[...new Set(this.series.map(({ unit }) => unit))].map((unit, n) => this.axis(unit, n)),
      ],
      series: [{}, ...lines],
      hooks: { setCursor: [() => this.showValues()] },
    };
    this.plot = new uPlot(options, undefined, this.area);
  }

  /** The axes take turns at the left and the right, and only the first draws a grid. */
  private axis(unit: string | undefined, index: number): uPlot.Axis {
    const axis = themedAxis(this.area, compact.format);
    return {
      ...axis,
      scale: scaleOf(unit),
      side: index % 2 === 0 ? 3 : 1,
      size: 54,
      grid: { ...axis.grid, show: index === 0 },
      label: unit,
      labelFont: axis.font,
      labelSize: 14,
    };
  }

  private slot(key: string): number {
    const taken = new Set(this.slots.values());
    let free = 0;
    while (taken.has(free)) free += 1;
    const slot = this.slots.get(key) ?? free;
    this.slots.set(key, slot);
    return slot;
  }

  private legendEntry({ key, label }: Series): HTMLElement {
    const entry = document.createElement("button");
    const readout = document.createElement("b");
    this.readouts.push(readout);
    entry.type = "button";
    entry.title = "Remove from the chart";
    entry.onclick = () => this.options.onRemove(key);
    entry.append(swatch(this.slot(key)), label, readout);
    return entry;
  }

  private showValues(): void {
    const index = this.plot?.cursor.idx ?? this.xs.length - 1;
    this.readouts.forEach((readout, n) => {
      const value = this.series[n]?.values[index];
      readout.textContent = value == null ? "–" : compact.format(value);
    });
  }
}

function swatch(slot: number): SVGElement {
  const { colour, dash } = seriesStyle(slot);
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const line = document.createElementNS("http://www.w3.org/2000/svg", "path");
  svg.setAttribute("viewBox", "0 0 28 4");
  line.setAttribute("d", "M0 2H28");
  line.setAttribute("stroke", colour);
  line.setAttribute("stroke-dasharray", dash.join(" "));
  svg.append(line);
  return svg;
}
