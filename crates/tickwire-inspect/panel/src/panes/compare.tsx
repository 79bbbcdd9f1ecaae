import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Chart, type Series } from "../chart";
import { type Figure, PickerContext } from "../figures";
import { clock } from "../format";
import type { Reading } from "../reading";
import { downloadTsv } from "../tsv";
import { Empty, Pane, TsvButton } from "../widgets/pane";

/** A rate is taken over a second, which is steadier than one reading. */
const RATE_READINGS = 4;

function series(figure: Figure, history: Reading[], rates: boolean): Series {
  const [unit, factor] = figure.unit === "share" ? ["%", 100] : [figure.unit, 1];
  const line = (unit: string, values: Series["values"]) => {
    return { key: figure.label, label: `${figure.label} (${unit})`, unit, values };
  };
  const values = history.map((reading) => {
    const value = figure.read(reading);
    return value == null ? null : value * factor;
  });
  if (!rates || !figure.total) return line(unit, values);
  const perSecond = history.map((reading, n) => {
    const from = Math.max(n - RATE_READINGS, 0);
    const [now, then] = [values[n], values[from]];
    const seconds = (reading.at_ms - (history[from]?.at_ms ?? 0)) / 1000;
    return now == null || then == null || seconds <= 0 ? null : (now - then) / seconds;
  });
  return line(`${unit}/s`, perSecond);
}

export function ComparePane({ history }: { history: Reading[] }) {
  const picker = useContext(PickerContext);
  const [rates, setRates] = useState(true);
  const parent = useRef<HTMLDivElement>(null);
  const chart = useRef<Chart | null>(null);
  const { picked, toggle } = picker;

  useLayoutEffect(() => {
    if (!parent.current) return;
    chart.current = new Chart(parent.current, {
      heightPx: 230,
      xLabel: "seconds",
      formatX: (seconds) => clock(seconds * 1000),
      onRemove: (label) => toggle({ label, unit: "", total: false, read: () => null }),
    });
    return () => chart.current?.destroy();
  }, [toggle]);

  useLayoutEffect(() => {
    chart.current?.update(
      history.map((reading) => reading.at_ms / 1000),
      picked.map((figure) => series(figure, history, rates)),
    );
  });

  const tools = picked.length > 0 && (
    <>
      <button type="button" aria-pressed={rates} onClick={() => setRates(!rates)}>
        Totals as rates
      </button>
      <button type="button" onClick={() => picked.forEach(toggle)}>
        Clear
      </button>
      <TsvButton
        name="the chart"
        onClick={() => downloadTsv("compare", chart.current?.rows() ?? [])}
      />
    </>
  );
  return (
    <Pane id="compare" title="Compare" tools={tools}>
      {picked.length === 0 && <Empty>Click any number to chart it here.</Empty>}
      <div ref={parent} />
    </Pane>
  );
}
