import { count, number, plural } from "../format";
import type { Count, InputRow, Reading } from "../reading";
import { Empty, Pane } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";

const counter = { format: count, total: true };

const INPUTS: TableSpec<InputRow> = {
  title: "Input buffer",
  rows: (reading) => reading.inputs,
  columns: [
    { title: "in hand", unit: "ticks", read: (row) => row.in_hand_ticks, format: number },
    { title: "target", unit: "ticks", read: (row) => row.target_ticks, format: number },
    { title: "starved", read: (row) => row.starved, ...counter },
    { title: "late", read: (row) => row.late, ...counter },
    { title: "refused", read: (row) => row.refused, ...counter },
  ],
  topRows: 4,
};

function rollbackTable(title: string, key: "causes" | "fields"): TableSpec<Count> {
  return {
    title,
    rows: (reading) => reading.rollbacks?.[key],
    columns: [{ title: "rollbacks", read: (row) => row.count, ...counter }],
    topRows: 5,
  };
}

const CAUSES = rollbackTable("Rollback cause", "causes");
const FIELDS = rollbackTable("Rollback field", "fields");

export function PredictionPane({ reading }: { reading: Reading }) {
  const { inputs, rollbacks } = reading;
  return (
    <Pane id="prediction" title="Prediction">
      {inputs.length === 0 && !rollbacks && <Empty>No inputs or rollbacks are reported.</Empty>}
      <Table spec={INPUTS} reading={reading} />
      {rollbacks && (
        <>
          <p class="summary">
            <b>{plural(rollbacks.total, "rollback")}</b>
            {rollbacks.recent.length > 0 && `. The last: ${rollbacks.recent.at(-1)}`}
          </p>
          <Table spec={CAUSES} reading={reading} version={rollbacks.total} />
          <Table spec={FIELDS} reading={reading} version={rollbacks.total} />
        </>
      )}
    </Pane>
  );
}
