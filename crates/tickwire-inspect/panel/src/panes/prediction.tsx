import { count, number, plural } from "../format";
import type { Count, InputRow, Reading } from "../reading";
import { Empty, Pane } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";
import { recentStart, shareOf, useWorstFirst } from "../widgets/worst-first";

const counter = { format: count, total: true };

const INPUTS: TableSpec<InputRow> = {
  title: "Input buffer",
  rows: (reading) => reading.inputs,
  columns: [
    { title: "in hand", unit: "ticks", read: (row) => row.in_hand_ticks, format: number },
    { title: "target", unit: "ticks", read: (row) => row.target_ticks, format: number },
    { title: "starved", unit: "ticks", read: (row) => row.starved, ...counter },
    { title: "late", unit: "inputs", read: (row) => row.late, ...counter },
    { title: "refused", unit: "packets", read: (row) => row.refused, ...counter },
  ],
  topRows: 4,
};

function rollbackTable(title: string, key: "causes" | "fields"): TableSpec<Count> {
  return {
    title,
    rows: (reading) => reading.rollbacks?.[key],
    columns: [{ title: "rollbacks", unit: "rollbacks", read: (row) => row.count, ...counter }],
    topRows: 5,
  };
}

const CAUSES = rollbackTable("Rollback cause", "causes");
const FIELDS = rollbackTable("Rollback field", "fields");

export function PredictionPane({ history, reading }: { history: Reading[]; reading: Reading }) {
  const { rollbacks } = reading;
  const before = new Map(recentStart(history, reading)?.inputs.map((row) => [row.name, row]));
  const inputs = useWorstFirst(reading.inputs, (row) => {
    const { starved = 0, played = 0 } = before.get(row.name) ?? {};
    return shareOf(row.starved - starved, row.played - played) / 0.05;
  });
  return (
    <Pane id="prediction" title="Prediction">
      {inputs.length === 0 && !rollbacks && <Empty>No inputs or rollbacks are reported.</Empty>}
      <Table spec={INPUTS} reading={reading} rows={inputs} />
      {inputs.length > 0 && (
        <p class="summary">
          The server keeps a few inputs in hand against jitter, steering towards the target. A
          starved tick had none, and repeated the last. A late input came after its tick. A refused
          packet was malformed or too far ahead.
        </p>
      )}
      {rollbacks && (
        <>
          <p class="summary">
            <b>{plural(rollbacks.total, "rollback")}</b>
            {rollbacks.recent.length > 0 && `. The last: ${rollbacks.recent.at(-1)}`}
          </p>
          <Table spec={CAUSES} reading={reading} />
          <Table spec={FIELDS} reading={reading} />
        </>
      )}
    </Pane>
  );
}
