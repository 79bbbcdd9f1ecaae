import { count } from "../format";
import type { Mirror, Reading, Row } from "../reading";
import { costTable } from "../widgets/cost-table";
import { Empty, Pane, type Stat, Stats } from "../widgets/pane";
import { Table } from "../widgets/table";

function stat(label: string, read: (mirror: Mirror) => number, total = true): Stat {
  return { label, unit: label, total, format: count, read: ({ mirror }) => mirror && read(mirror) };
}

const STATS = [
  stat("objects", (mirror) => mirror.objects, false),
  stat("desyncs", (mirror) => mirror.desyncs),
  stat("objects repaired", (mirror) => mirror.objects_repaired),
  stat("fresh copies", (mirror) => mirror.fresh_copies),
];

/**
 * The ledger's own rows where it has them, so that a name has one figure on the page: the mirror's
 * counts are a moment older. A capture whose ledger lacks "copies" has them among its repairs.
 */
function traffic({ mirror, ledger }: Reading): Row[] | undefined {
  const booked = (name: string) => ledger?.overhead.find((row) => row.name === name);
  return mirror?.traffic.map((row) => (booked("copies") && booked(row.name)) ?? row);
}

const TRAFFIC = costTable("Mirror traffic", traffic);

export function MirrorPane({ reading }: { reading: Reading }) {
  const { mirror } = reading;
  if (!mirror) return null;
  return (
    <Pane id="mirror" title="Mirror">
      <Stats stats={STATS} reading={reading} />
      <Table spec={TRAFFIC} reading={reading} />
      {mirror.fallbacks.map(({ sentence }) => (
        <p class="note" key={sentence}>
          {sentence}.
        </p>
      ))}
      {mirror.reports.length === 0 && <Empty>No desync has been reported.</Empty>}
      <ol class="alerts">
        {mirror.reports.toReversed().map(({ sentence, followers }) => (
          <li key={sentence} class="active">
            <span>
              {sentence}.{followers.length > 0 && <small> Then {followers.join(", ")}.</small>}
            </span>
          </li>
        ))}
      </ol>
    </Pane>
  );
}
