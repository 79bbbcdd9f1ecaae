import { number } from "../format";
import type { Reading, Value } from "../reading";
import { Pane } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";

const VALUES: TableSpec<Value> = {
  title: "Value",
  rows: ({ values }) => values.map((one) => ({ ...one, name: `${one.name} of ${one.subject}` })),
  columns: [{ title: "now", read: (row) => row.value, format: number }],
};

export function ValuesPane({ reading }: { reading: Reading }) {
  if (reading.values.length === 0) return null;
  return (
    <Pane id="values" title="Published by the game">
      <Table spec={VALUES} reading={reading} />
    </Pane>
  );
}
