import { count, millis } from "../format";
import type { HeldBack, Reading } from "../reading";
import { Pane } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";

const PLAYERS: TableSpec<HeldBack> = {
  title: "Recipient",
  rows: (reading) => reading.held_back.toSorted((a, b) => b.longest_ms - a.longest_ms),
  columns: [
    { title: "entities", unit: "entities", read: (row) => row.entities, format: count },
    { title: "longest wait", unit: "ms", read: (row) => row.longest_ms, format: millis },
    {
      title: "skipped",
      unit: "snapshots",
      read: (row) => row.snapshots_skipped,
      format: count,
      total: true,
    },
  ],
  topRows: 4,
};

const ENTITIES: TableSpec<{ name: string; waited_ms: number }> = {
  title: "Waiting entity",
  rows: (reading) =>
    reading.held_back
      .flatMap((row) =>
        row.longest.map((one) => ({ ...one, name: `${one.entity} for ${row.name}` })),
      )
      .sort((a, b) => b.waited_ms - a.waited_ms),
  columns: [{ title: "waited", unit: "ms", read: (row) => row.waited_ms, format: millis }],
  topRows: 4,
};

/** A world that fits one packet is held back by whole snapshots, with no entity counted. */
function holdsBack(now: Reading, before: Reading | undefined): boolean {
  const skipped = ({ held_back }: Reading) =>
    held_back.reduce((sum, row) => sum + row.snapshots_skipped, 0);
  if (before?.detailed && skipped(now) > skipped(before)) return true;
  return now.held_back.some((row) => row.entities > 0 || row.longest_ms > 0);
}

/** Stays while anything was held back in the history, so that it does not blink in and out. */
export function HeldBackPane({ history, reading }: { history: Reading[]; reading: Reading }) {
  if (!history.some((past, at) => holdsBack(past, history[at - 1]))) return null;
  return (
    <Pane id="held-back" title="Held back">
      <Table spec={PLAYERS} reading={reading} />
      <Table spec={ENTITIES} reading={reading} />
    </Pane>
  );
}
