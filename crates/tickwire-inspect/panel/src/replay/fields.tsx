/** One entity's fields on the tick that is shown, and any of them over time. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Chart } from "../chart";
import { shortFractions } from "../format";
import type { ReplaySeries, ReplaySummary, ReplayTick } from "../reading";
import { downloadTsv } from "../tsv";
import { Empty, Pane, Problem, TsvButton } from "../widgets/pane";
import { useLatest } from "./latest";
import { timeOf } from "./transport";

const SPANS = { "10 s": 10, "1 min": 60, "10 min": 600 };

interface FieldsProps {
  summary: ReplaySummary;
  shown: ReplayTick;
  player: string | undefined;
  entity: string | undefined;
}

export function FieldsPane({ summary, shown, player, entity }: FieldsProps) {
  const [seconds, setSeconds] = useState(60);
  const [picked, setPicked] = useState<string[]>();
  const parent = useRef<HTMLDivElement>(null);
  const chart = useRef<Chart | null>(null);
  // The chart turns a page when the tick leaves it, so that play asks for little.
  const span = Math.max(Math.floor(seconds * summary.rate_hz), 1);
  const from = shown.tick - ((shown.tick - summary.first) % span);
  const query = entity ? { entity, player, from, to: from + span } : undefined;
  const [series, problem] = useLatest<ReplaySeries>("replay/series", query);
  const numbers = series?.fields ?? [];
  const moving = numbers.filter(
    ([, values]) => new Set(values.filter((it) => it !== null)).size > 1,
  );
  const charted = picked ?? moving.slice(0, 2).map(([name]) => name);
  const toggle = useRef((_: string) => {});
  toggle.current = (name) =>
    setPicked(charted.includes(name) ? charted.filter((it) => it !== name) : [...charted, name]);

  useLayoutEffect(() => {
    if (!parent.current) return;
    chart.current = new Chart(parent.current, {
      heightPx: 210,
      xLabel: "tick",
      formatX: (tick) => timeOf(summary, tick),
      onRemove: (name) => toggle.current(name),
    });
    return () => chart.current?.destroy();
  }, [summary]);

  useLayoutEffect(() => {
    const lines = numbers.filter(([name]) => charted.includes(name));
    chart.current?.update(
      series?.ticks ?? [],
      lines.map(([name, values]) => ({ key: name, label: name, unit: name.split(".")[0], values })),
    );
    queueMicrotask(() => chart.current?.pointAt(shown.tick));
  });

  const tools = entity && (
    <>
      {Object.entries(SPANS).map(([label, length]) => (
        <button
          type="button"
          key={label}
          aria-pressed={length === seconds}
          onClick={() => setSeconds(length)}
        >
          {label}
        </button>
      ))}
      <TsvButton
        name="the chart"
        onClick={() => downloadTsv("fields", chart.current?.rows() ?? [])}
      />
    </>
  );
  return (
    <Pane id="fields" title={entity ? `Entity ${entity}` : "Entity"} tools={tools}>
      {!entity && <Empty>Pick an entity to see its fields, and chart them over time.</Empty>}
      {entity && !shown.fields && <Empty>It is not here on this tick.</Empty>}
      <div class="fields">
        {shown.fields?.map(([name, value]) => (
          <button
            type="button"
            key={name}
            aria-pressed={charted.includes(name)}
            disabled={!numbers.some(([it]) => it === name)}
            onClick={() => toggle.current(name)}
          >
            {name} <b>{shortFractions(value)}</b>
          </button>
        ))}
      </div>
      <Problem message={problem} />
      <div ref={parent} />
    </Pane>
  );
}
