import { bits, number } from "../format";
import type { Reading, Row } from "../reading";
import { CostTable, costTable, type LedgerProps } from "../widgets/cost-table";
import { Pane, type Stat, Stats } from "../widgets/pane";
import type { Column, TableSpec } from "../widgets/table";

const totalBits = ({ ledger }: Reading) => ledger?.received?.total_bits;

function receivedTable(title: string, name: "kinds" | "calls" | "connections") {
  return costTable(title, ({ ledger }) => ledger?.received?.[name], totalBits);
}

function kindColumn(kind: string): Column<Row> {
  const read = (row: Row) => row.kinds?.[kind] ?? 0;
  return { title: kind, unit: "bits", read, format: bits, total: true };
}

const KINDS = receivedTable("Received", "kinds");
const CALLS = receivedTable("Received call", "calls");
const SENDERS: TableSpec<Row> = {
  ...receivedTable("Sender", "connections"),
  columns: [KINDS.columns[0], ...["inputs", "messages", "acks"].map(kindColumn)],
  topRows: 4,
};

const TOTALS: Stat[] = [
  {
    label: "kbit/s received now",
    unit: "kbit/s",
    total: false,
    format: number,
    read: ({ ledger }) => ledger?.recent_received_kbit_per_second,
  },
  { label: "received", unit: "bits", total: true, format: bits, read: totalBits },
];

export function ReceivedPane(props: LedgerProps) {
  if (!totalBits(props.reading)) return null;
  return (
    <Pane id="received" title="What clients sent">
      <Stats stats={TOTALS} reading={props.reading} />
      <div class="tables">
        {[KINDS, CALLS].map((spec) => (
          <CostTable key={spec.title} spec={spec} {...props} />
        ))}
      </div>
      <CostTable spec={SENDERS} {...props} />
      <p class="summary">A share is of everything received.</p>
    </Pane>
  );
}
