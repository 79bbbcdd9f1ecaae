import { get } from "../api";
import * as format from "../format";
import type { Ledger, Reading, Row } from "../reading";
import { Bar, Empty, Pane, type Stat, Stats } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";

type TableName = "components" | "fields" | "calls" | "entities" | "connections" | "overhead";

/** The ledger's own sum of rows, which does not say how many. */
const OTHERS = "(others)";

/** A share is of everything sent, in every table, as in the command's report. */
export function costTable(title: string, rows: TableSpec<Row>["rows"]): TableSpec<Row> {
  const share = (row: Row, { ledger }: Reading) =>
    ledger?.total_bits ? row.bits / ledger.total_bits : null;
  const mean = (row: Row) => (row.count > 0 ? row.bits / row.count : null);
  return {
    title,
    rows,
    columns: [
      { title: "cost", unit: "bits", read: (row) => row.bits, format: format.bits, total: true },
      { title: "share", unit: "share", read: share, format: format.finePercent, optional: true },
      { title: "mean", unit: "bits", read: mean, format: format.bits },
    ],
    isSum: (row) => row.sums !== undefined || row.name === OTHERS,
    sum: (rest) => {
      const add = (read: (row: Row) => number) => rest.reduce((sum, row) => sum + read(row), 0);
      const sums = add((row) => row.sums ?? 1);
      const isCounted = rest.every((row) => row.name !== OTHERS);
      const name = isCounted ? `(${format.count(sums)} others)` : OTHERS;
      return { name, sums, bits: add((row) => row.bits), count: add((row) => row.count) };
    },
  };
}

function ledgerTable(name: TableName, title: string) {
  return { name, spec: costTable(title, ({ ledger }) => ledger?.[name]) };
}

const TABLES = [
  ledgerTable("components", "Component"),
  ledgerTable("fields", "Field"),
  ledgerTable("calls", "Call"),
  ledgerTable("entities", "Entity"),
  ledgerTable("connections", "Connection"),
  ledgerTable("overhead", "Overhead"),
];

function stat(label: string, key: keyof Ledger, unit: string, shown: format.Format): Stat {
  const read = ({ ledger }: Reading) => ledger?.[key] as number | null | undefined;
  return { label, unit, total: unit !== "kbit/s", format: shown, read };
}

const TOTALS = [
  stat("kbit/s now", "recent_kbit_per_second", "kbit/s", format.number),
  stat("kbit/s overall", "kbit_per_second", "kbit/s", format.number),
  stat("accounted", "total_bits", "bits", format.bits),
  stat("differences", "difference_records", "records", format.count),
  stat("whole", "whole_records", "records", format.count),
  stat("calls", "call_count", "calls", format.count),
];

interface BandwidthProps {
  reading: Reading;
  at?: number;
  /** Whether the inspector can still be asked about this reading. */
  reachable: boolean;
}

export function BandwidthPane({ reading, at, reachable }: BandwidthProps) {
  const { ledger } = reading;
  const fetchWhole = async () => ({ ...reading, ledger: await get<Ledger>("ledger", { at }) });
  return (
    <Pane id="bandwidth" title="Where the bandwidth went">
      {ledger ? (
        <>
          <Stats stats={TOTALS} reading={reading} />
          <DifferenceShare ledger={ledger} />
          <div class="tables">
            {TABLES.map(({ name, spec }) => (
              <Table
                key={name}
                spec={spec}
                reading={reading}
                fetchWhole={reachable && ledger[name]?.at(-1)?.sums ? fetchWhole : undefined}
              />
            ))}
          </div>
          <p class="summary">
            A share is of everything sent. Components, calls and overhead add up to 100%.
          </p>
        </>
      ) : (
        <Empty>
          There is no ledger.{" "}
          {reading.end === "client"
            ? "A client keeps none of its own: inspect the server."
            : "Turn it on with the server builder’s ledger option."}
        </Empty>
      )}
    </Pane>
  );
}

function DifferenceShare({ ledger }: { ledger: Ledger }) {
  const records = ledger.difference_records + ledger.whole_records;
  if (records === 0) return null;
  const share = ledger.difference_records / records;
  return (
    <p class="share">
      <Bar share={share} />
      <span>
        <b>{format.percent(share)}</b> of records sent as a difference
      </span>
    </p>
  );
}
