import * as format from "../format";
import type { Ledger, Reading } from "../reading";
import { CostTable, costTable, type LedgerProps } from "../widgets/cost-table";
import { Bar, Empty, Pane, Sentence, type Stat, Stats } from "../widgets/pane";

const TABLES = [
  costTable("Component", ({ ledger }) => ledger?.components),
  costTable("Field", ({ ledger }) => ledger?.fields),
  costTable("Call", ({ ledger }) => ledger?.calls),
  costTable("Entity", ({ ledger }) => ledger?.entities),
  costTable("Connection", ({ ledger }) => ledger?.connections),
  costTable("Overhead", ({ ledger }) => ledger?.overhead),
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

export function BandwidthPane(props: LedgerProps) {
  const { reading } = props;
  const { ledger } = reading;
  return (
    <Pane id="bandwidth" title="Where the bandwidth went">
      {ledger ? (
        <>
          <Stats stats={TOTALS} reading={reading} />
          <DifferenceShare ledger={ledger} />
          {ledger.overhead_finding && (
            <p class="finding">
              <Sentence text={ledger.overhead_finding} />
            </p>
          )}
          <div class="tables">
            {TABLES.map((spec) => (
              <CostTable key={spec.title} spec={spec} {...props} />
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
