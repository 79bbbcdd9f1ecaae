import { get } from "../api";
import * as format from "../format";
import type { Ledger, Reading, Row } from "../reading";
import { Bar, Empty, Pane, type Stat, Stats } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";

type TableName = "components" | "fields" | "calls" | "entities" | "connections" | "overhead";

export function costTable(
  title: string,
  rows: TableSpec<Row>["rows"],
  totalBits: (reading: Reading) => number | null | undefined,
): TableSpec<Row> {
  const share = (row: Row, reading: Reading) => {
    const total = totalBits(reading);
    return total ? row.bits / total : null;
  };
  const mean = (row: Row) => (row.count > 0 ? row.bits / row.count : null);
  return {
    title,
    rows,
    columns: [
      { title: "cost", unit: "bits", read: (row) => row.bits, format: format.bits, total: true },
      { title: "share", read: share, format: format.wholePercent },
      { title: "mean", unit: "bits", read: mean, format: format.bits },
    ],
    isSum: (row) => row.sums !== undefined,
    sum: (rest) => {
      const add = (read: (row: Row) => number) => rest.reduce((sum, row) => sum + read(row), 0);
      const sums = add((row) => row.sums ?? 1);
      const name = `(${format.count(sums)} others)`;
      return { name, sums, bits: add((row) => row.bits), count: add((row) => row.count) };
    },
  };
}

function ledgerTable(name: TableName, title: string, total: (ledger: Ledger) => number) {
  const spec = costTable(
    title,
    ({ ledger }) => ledger?.[name],
    ({ ledger }) => ledger && total(ledger),
  );
  return { name, total, spec };
}

const TABLES = [
  ledgerTable("components", "Component", (ledger) => ledger.record_bits),
  ledgerTable("fields", "Field", (ledger) => ledger.record_bits),
  ledgerTable("calls", "Call", (ledger) => ledger.call_bits),
  ledgerTable("entities", "Entity", (ledger) => ledger.record_bits),
  ledgerTable("connections", "Connection", (ledger) => ledger.total_bits),
  ledgerTable("overhead", "Overhead", (ledger) => ledger.overhead_bits),
];

function stat(label: string, key: keyof Ledger, shown: format.Format, total: boolean): Stat {
  return { label, total, format: shown, read: (r) => r.ledger?.[key] as number | null | undefined };
}

const TOTALS = [
  stat("kbit/s now", "recent_kbit_per_second", format.number, false),
  stat("kbit/s mean", "kbit_per_second", format.number, false),
  stat("accounted", "total_bits", format.bits, true),
  stat("differences", "difference_records", format.count, true),
  stat("whole", "whole_records", format.count, true),
  stat("calls", "call_count", format.count, true),
];

export function BandwidthPane({ reading, at }: { reading: Reading; at?: number }) {
  const { ledger } = reading;
  return (
    <Pane id="bandwidth" title="Where the bandwidth went">
      {ledger ? (
        <>
          <Stats stats={TOTALS} reading={reading} />
          <DifferenceShare ledger={ledger} />
          <div class="tables">
            {TABLES.map(({ name, spec, total }) => (
              <Table
                key={name}
                spec={spec}
                reading={reading}
                version={`${reading.session} ${at} ${total(ledger)} ${ledger[name]?.length}`}
                fetchWhole={async () => ({
                  ...reading,
                  ledger: await get<Ledger>("ledger", { at }),
                })}
              />
            ))}
          </div>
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
