import { number } from "../format";
import type { Reading, Value } from "../reading";
import { Pane } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";

const VALUES: TableSpec<Value & { unit: string }> = {
  title: "Value",
  rows: ({ values }) =>
    values.map((one) => ({ ...one, unit: one.name, name: `${one.name} of ${one.subject}` })),
  columns: [{ title: "now", unit: (row) => row.unit, read: (row) => row.value, format: number }],
};

export function ValuesPane({ reading }: { reading: Reading }) {
  if (reading.values.length === 0) return null;
  return (
    <Pane id="values" title="Published by the game">
      <Table spec={VALUES} reading={reading} />
    </Pane>
  );
}
