import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { themedAxis } from "../chart";
import { millis } from "../format";
import type { Tick } from "../reading";

const HEIGHT_PX = 132;
export const LEVELS = ["normal", "throttling", "reduced replication", "slowed", "shedding"];

function options(area: HTMLElement): uPlot.Options {
  const stepped = uPlot.paths.stepped?.({ align: 1 });
  const line = { points: { show: false }, width: 1 };
  return {
    width: area.clientWidth,
    height: HEIGHT_PX,
    padding: [8, 0, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: { time: false },
      y: { range: (_, _least, most) => [0, most * 1.1] },
      level: { range: [0, LEVELS.length - 1] },
    },
    axes: [
      { ...themedAxis(area, String), size: 22, space: 80, grid: { show: false } },
      { ...themedAxis(area, millis), size: 50, space: 24 },
    ],
    series: [
      {},
      { ...line, scale: "level", width: 0, fill: "#e8833a33", paths: stepped },
      { ...line, stroke: "#3b82f6", fill: "#3b82f640" },
      { ...line, stroke: "#e5534b", dash: [4, 4], paths: stepped },
    ],
  };
}

/** Each tick's duration under its budget, over a shade that rises with the overload level. */
export function TickPlot({ ticks, onPick }: { ticks: Tick[]; onPick: (tick: number) => void }) {
  const area = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);

  useLayoutEffect(() => {
    const element = area.current;
    if (!element) return;
    const drawn = new uPlot(options(element), undefined, element);
    const resizes = new ResizeObserver(() =>
      drawn.setSize({ width: element.clientWidth, height: HEIGHT_PX }),
    );
    resizes.observe(element);
    drawn.over.onclick = () => {
      const tick = drawn.data[0][drawn.cursor.idx ?? -1];
      if (tick !== undefined) onPick(tick);
    };
    plot.current = drawn;
    return () => {
      resizes.disconnect();
      drawn.destroy();
    };
  }, [onPick]);

  useLayoutEffect(() => {
    plot.current?.setData([
      ticks.map((tick) => tick.tick),
      ticks.map((tick) => tick.level),
      ticks.map((tick) => tick.duration_ms),
      ticks.map((tick) => tick.target_ms),
    ]);
  });

  return <div class="chart-area" ref={area} role="img" aria-label="Tick durations" />;
}
