import { measured, number, percent } from "../format";
import type { Reading, Sharing } from "../reading";
import { Empty, FigureButton, Pane } from "../widgets/pane";

/** As long as the alerts' shares look back. */
const RECENT_MS = 4000;

/** Each `Unshared` variant's title, and what it means. */
const CAUSES: Record<string, [string, string]> = {
  Private: ["Private", "It has components that only its owner is sent."],
  Owned: ["Owned", "Its owner is sent it from an acknowledged baseline."],
  Arriving: ["Arriving", "It came into sight, and is not yet acknowledged."],
  Leaving: ["Leaving", "It left sight, and that is not yet acknowledged."],
  Grouped: ["Grouped", "It is in a group, which must arrive together."],
  HeldBack: ["Held back", "It is distant or waited, so has its own baseline."],
  Large: ["Large", "It has a large value."],
  OverBudget: ["Over budget", "Not everything fitted, so each entity was ranked."],
};

type Counter = (sharing: Sharing) => number;

const shared: Counter = (sharing) => sharing.shared_records;
const work: Counter = (sharing) =>
  sharing.unshared.reduce((sum, row) => sum + row.count, sharing.shared_records);

/** What a counter has lately gained in a second. One reading alone gives no rate. */
function rate(history: Reading[], now: Reading, counter: Counter): number | null {
  const then = history.find((past) => past.at_ms >= now.at_ms - RECENT_MS);
  if (!then?.sharing || !now.sharing || then.at_ms >= now.at_ms) return null;
  return ((counter(now.sharing) - counter(then.sharing)) * 1000) / (now.at_ms - then.at_ms);
}

interface RateProps {
  history: Reading[];
  reading: Reading;
  label: string;
  unit: string;
  counter: Counter;
}

function Rate({ history, reading, label, unit, counter }: RateProps) {
  const read = ({ sharing }: Reading) => sharing && counter(sharing);
  const text = measured(rate(history, reading, counter), (value) => `${number(value)}/s`);
  return <FigureButton figure={{ label, unit, total: true, read }} text={text} />;
}

export function SharingPane({ history, reading }: { history: Reading[]; reading: Reading }) {
  if (!reading.sharing) return null;
  const [part, whole] = [rate(history, reading, shared), rate(history, reading, work)];
  if (part === null || !whole) {
    return (
      <Pane id="sharing" title="Shared work">
        <Empty>No records have been counted lately.</Empty>
      </Pane>
    );
  }
  const rows = reading.sharing.unshared.map(({ cause }) => {
    const [title, meaning] = CAUSES[cause] ?? [cause, ""];
    const counter: Counter = (it) => it.unshared.find((row) => row.cause === cause)?.count ?? 0;
    return (
      <li key={cause}>
        <span>{title}</span>
        <Rate {...{ history, reading, counter }} label={`Unshared: ${title}`} unit="exceptions" />
        <small>{meaning}</small>
      </li>
    );
  });
  return (
    <Pane id="sharing" title="Shared work">
      <p class="summary">
        <b>{percent(part / whole)}</b> of the records considered lately were shared,{" "}
        <Rate {...{ history, reading }} counter={shared} label="Shared records" unit="records" />.
        The rest were entities worked out for one player alone:
      </p>
      <ul class="causes">{rows}</ul>
    </Pane>
  );
}
