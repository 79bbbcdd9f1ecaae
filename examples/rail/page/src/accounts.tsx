/** Accounts by line, station and train. Each figure in the table puts its series on the chart. */

import { Chart, type Series } from "inspector/chart";
import { type Cell, downloadTsv } from "inspector/tsv";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Account, type Books, type Figures, usePoll } from "./api";
import { clock, count } from "./format";

const KINDS = ["lines", "stations", "trains"] as const;
type Kind = (typeof KINDS)[number];

const MEASURES = {
  Boardings: (f: Figures) => f.boardings,
  Alightings: (f: Figures) => f.alightings,
  "Fares $": (f: Figures) => f.fares_cents / 100,
  "Costs $": (f: Figures) => f.costs_cents / 100,
  "Profit $": (f: Figures) => (f.fares_cents - f.costs_cents) / 100,
};
type Measure = keyof typeof MEASURES;
const NAMES = Object.keys(MEASURES) as Measure[];

const MAX_ROWS = 100;

interface Pick {
  key: string;
  kind: Kind;
  id: string;
  measure: Measure;
}

/** A line or station with no entry did nothing; a train with none was not running. */
function figure(kind: Kind, account: Account, measure: Measure, period: number): number | null {
  const figures = account.periods.find((one) => one.period === period);
  if (figures) return MEASURES[measure](figures);
  return kind === "trains" ? null : 0;
}

/** The period under way is left off the chart, where it would read as a fall. */
const finished = (books: Books): number[] => books.periods.slice(0, -1);

function series(books: Books, { key, kind, id, measure }: Pick): Series[] {
  const account = books[kind].find((one) => one.id === id);
  if (!account) return [];
  const values = finished(books).map((period) => figure(kind, account, measure, period));
  return [{ key, label: `${account.name} · ${measure}`, values }];
}

function everything(books: Books): Cell[][] {
  const rows = KINDS.flatMap((kind) =>
    books[kind].flatMap(({ id, name, periods }) =>
      periods.map((one) => [
        ...[kind.slice(0, -1), id, name, clock(one.period * books.period_s)],
        ...NAMES.map((measure) => MEASURES[measure](one)),
      ]),
    ),
  );
  return [["Kind", "Id", "Name", "Period", ...NAMES], ...rows];
}

export function Accounts() {
  const [books] = usePoll<Books>("accounts", 2000);
  const [picks, setPicks] = useState<Pick[]>([]);
  const area = useRef<HTMLDivElement>(null);
  const chart = useRef<Chart | null>(null);
  const drop = (key: string) => setPicks((old) => old.filter((pick) => pick.key !== key));
  useEffect(() => {
    if (!books || !area.current) return;
    const options = { heightPx: 170, xLabel: "Period", formatX: clock, onRemove: drop };
    chart.current ??= new Chart(area.current, options);
    const starts = finished(books).map((period) => period * books.period_s);
    const lines = picks.flatMap((pick) => series(books, pick));
    chart.current.update(starts, lines);
  }, [books, picks]);
  const toggle = (pick: Pick) =>
    picks.some(({ key }) => key === pick.key) ? drop(pick.key) : setPicks([...picks, pick]);
  const exportChart = () => {
    const dated = ([x = null, ...rest]: Cell[]) => [typeof x === "number" ? clock(x) : x, ...rest];
    downloadTsv("chart", chart.current?.rows().map(dated) ?? []);
  };
  return (
    <section class="accounts" aria-label="Accounts">
      {books ? <Table books={books} picks={picks} toggle={toggle} /> : <div />}
      <div class="compare">
        <div class="row">
          <h2>Compare</h2>
          <span class="dim">{picks.length === 0 && "Click any figures in the table."}</span>
          <button type="button" disabled={picks.length === 0} onClick={exportChart}>
            Export chart
          </button>
          <button type="button" onClick={() => books && downloadTsv("accounts", everything(books))}>
            Export all
          </button>
        </div>
        <div ref={area} />
      </div>
    </section>
  );
}

function Table(props: { books: Books; picks: Pick[]; toggle: (pick: Pick) => void }) {
  const { books, picks, toggle } = props;
  const [kind, setKind] = useState<Kind>("lines");
  const [chosen, setChosen] = useState<number | null>(null);
  const [search, setSearch] = useState("");
  const isFixed = chosen !== null && books.periods.includes(chosen);
  const period = isFixed ? chosen : (books.periods.at(-2) ?? books.periods[0] ?? 0);
  const rows = books[kind]
    .filter((one) => one.name.toLowerCase().includes(search.toLowerCase()))
    .filter((one) => figure(kind, one, "Boardings", period) !== null);
  const cell = (account: Account, measure: Measure) => {
    const pick = { key: `${account.id} ${measure}`, kind, id: account.id, measure };
    const isPicked = picks.some(({ key }) => key === pick.key);
    return (
      <td key={measure}>
        <button type="button" aria-pressed={isPicked} onClick={() => toggle(pick)}>
          {count(figure(kind, account, measure, period) ?? 0)}
        </button>
      </td>
    );
  };
  return (
    <div class="books">
      <div class="row">
        <h2>Accounts</h2>
        {KINDS.map((one) => (
          <button key={one} type="button" aria-pressed={one === kind} onClick={() => setKind(one)}>
            {one}
          </button>
        ))}
        <select
          aria-label="Period"
          value={isFixed ? chosen : ""}
          onChange={(e) => setChosen(e.currentTarget.value ? Number(e.currentTarget.value) : null)}
        >
          <option value="">Last full period</option>
          {books.periods.map((one) => (
            <option key={one} value={one}>
              From {clock(one * books.period_s)}
            </option>
          ))}
        </select>
        <input
          type="search"
          aria-label="Find"
          placeholder="Find"
          onInput={(e) => setSearch(e.currentTarget.value)}
        />
      </div>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              <th>From {clock(period * books.period_s)}</th>
              {NAMES.map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, MAX_ROWS).map((account) => (
              <tr key={account.id}>
                <th>{account.name}</th>
                {NAMES.map((measure) => cell(account, measure))}
              </tr>
            ))}
          </tbody>
        </table>
        {rows.length > MAX_ROWS && (
          <p class="dim">{count(rows.length - MAX_ROWS)} more: find one by name.</p>
        )}
      </div>
    </div>
  );
}
