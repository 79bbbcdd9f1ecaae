/** A table of the ledger. */

import { get } from "../api";
import * as format from "../format";
import type { Ledger, Reading, Row } from "../reading";
import { Table, type TableSpec } from "./table";

/** The ledger's own sum of rows, which does not say how many. */
const OTHERS = "(others)";

function sum(rows: readonly Row[]): Row {
  const add = (read: (row: Row) => number) => rows.reduce((sum, row) => sum + read(row), 0);
  const sums = add((row) => row.sums ?? 1);
  const isCounted = rows.every((row) => row.name !== OTHERS);
  const name = isCounted ? `(${format.count(sums)} others)` : OTHERS;
  const kinds = new Set(rows.flatMap((row) => Object.keys(row.kinds ?? {})));
  return {
    name,
    sums,
    bits: add((row) => row.bits),
    count: add((row) => row.count),
    kinds: Object.fromEntries([...kinds].map((kind) => [kind, add((it) => it.kinds?.[kind] ?? 0)])),
  };
}

/** A share is of `totalBits`: by default everything sent, as in the command's report. */
export function costTable(
  title: string,
  rows: TableSpec<Row>["rows"],
  totalBits = ({ ledger }: Reading) => ledger?.total_bits,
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
      { title: "share", unit: "share", read: share, format: format.finePercent, optional: true },
      { title: "mean", unit: "bits", read: mean, format: format.bits },
    ],
    isSum: (row) => row.sums !== undefined || row.name === OTHERS,
    sum,
  };
}

export interface LedgerProps {
  reading: Reading;
  at?: number;
  /** Whether the inspector can still be asked about this reading. */
  reachable: boolean;
}

/** An export asks for the rows that the reading has only as a sum. */
export function CostTable({
  spec,
  reading,
  at,
  reachable,
}: LedgerProps & { spec: TableSpec<Row> }) {
  const fetchWhole = async () => ({ ...reading, ledger: await get<Ledger>("ledger", { at }) });
  const isCut = spec.rows(reading)?.at(-1)?.sums;
  return <Table {...{ spec, reading }} fetchWhole={reachable && isCut ? fetchWhole : undefined} />;
}
