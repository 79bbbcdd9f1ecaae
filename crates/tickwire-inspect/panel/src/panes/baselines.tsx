import type { Figure } from "../figures";
import { count, number, plural } from "../format";
import type { Baselines, Reading } from "../reading";
import { FigureButton, Pane } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";
import { recentStart, useWorstFirst } from "../widgets/worst-first";

/** Each `BaselineMode` variant's title, and what it means. */
const MODES: Record<string, [string, string]> = {
  OneBack: ["one back", "Fewest bits. A loss stops snapshots for a round trip."],
  TwoBack: ["two back", "A loss halves their rate for a round trip."],
  Acknowledged: ["acknowledged", "Most bits. A loss costs that snapshot alone."],
};

/** So many snapshots missed in a few seconds can be seen in a game. */
const NOTICEABLE_SNAPSHOTS = 10;

type Row = Baselines & { name: string };

const missed = (row?: Row) => (row ? row.snapshots_lost + row.snapshots_orphaned : 0);

function players(reading?: Reading): Row[] {
  const links = reading?.links.links ?? [];
  return links.flatMap(({ name, baselines }) => (baselines ? [{ name, ...baselines }] : []));
}

const counter = { format: count, total: true };

const PLAYERS: TableSpec<Row> = {
  title: "Snapshots",
  rows: players,
  columns: [
    { title: "lost", unit: "snapshots", read: (row) => row.snapshots_lost, ...counter },
    { title: "orphaned", unit: "snapshots", read: (row) => row.snapshots_orphaned, ...counter },
    {
      title: "per loss",
      unit: "snapshots",
      read: (row) => (row.snapshots_lost > 0 ? missed(row) / row.snapshots_lost : null),
      format: number,
    },
  ],
  note: (row) => MODES[row.mode]?.[0] ?? row.mode,
  topRows: 4,
};

const SWITCHES: Figure = {
  label: "Changes of baseline mode",
  unit: "changes",
  total: true,
  read: ({ links }) => links.baselines?.switches,
};

export function BaselinesPane({ history, reading }: { history: Reading[]; reading: Reading }) {
  const before = new Map(players(recentStart(history, reading)).map((row) => [row.name, row]));
  const rows = useWorstFirst(
    players(reading),
    (row) => (missed(row) - missed(before.get(row.name))) / NOTICEABLE_SNAPSHOTS,
  );
  if (rows.length === 0) return null;
  return (
    <Pane id="baselines" title="Baselines">
      <ul class="causes">
        {Object.entries(MODES).map(([mode, [title, meaning]]) => {
          const read = (past: Reading) => players(past).filter((row) => row.mode === mode).length;
          const figure = { label: `Players ${title}`, unit: "players", total: false, read };
          return (
            <li key={mode}>
              <span>{title}</span>
              <FigureButton figure={figure} text={plural(read(reading), "player")} />
              <small>{meaning}</small>
            </li>
          );
        })}
      </ul>
      <Table spec={PLAYERS} reading={reading} rows={rows} />
      <p class="summary">
        An orphaned snapshot arrived, and could not be read because its baseline was lost. The cost
        per loss counts both kinds. Modes have changed{" "}
        <FigureButton figure={SWITCHES} text={plural(SWITCHES.read(reading) ?? 0, "time")} />.
      </p>
    </Pane>
  );
}
