import { count } from "../format";
import type { Row } from "../reading";
import { CostTable, costTable, type LedgerProps } from "../widgets/cost-table";
import { Pane } from "../widgets/pane";
import type { TableSpec } from "../widgets/table";

/** A count in place of the mean, which would spread the marks of an idle field over few values. */
function breakdown(title: string, name: "subfields" | "call_fields"): TableSpec<Row> {
  const spec = costTable(title, ({ ledger }) => ledger?.[name]);
  const read = (row: Row) => row.count || null;
  const values = { title: "values", unit: "values", read, format: count, total: true };
  return { ...spec, columns: [spec.columns[0], ...spec.columns.slice(1, -1), values] };
}

const TABLES = [breakdown("Subfield", "subfields"), breakdown("Call field", "call_fields")];

export function BreakdownPane(props: LedgerProps) {
  if (!TABLES.some((spec) => spec.rows(props.reading)?.length)) return null;
  return (
    <Pane id="breakdown" title="Inside fields and calls">
      {TABLES.map((spec) => (
        <CostTable key={spec.title} spec={spec} {...props} />
      ))}
      <p class="summary">
        <code>[]</code> is a list’s elements, and its edits say which came, went or changed.{" "}
        <code>::Name</code> is the tag of a variant. Marks say whether a value changed.
      </p>
    </Pane>
  );
}
