/** Accounts by line, station and train. Each figure in the table puts its series on the chart. */

import { Chart, type Series } from "inspector/chart";
import { type Cell, downloadTsv } from "inspector/tsv";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Books, usePoll } from "./api";
import {
  during,
  everything,
  isMoney,
  MEASURES,
  type Measure,
  NAMES,
  type Row,
  rows,
  start,
} from "./books";
import { amount, clock, count, matches } from "./format";

const TABS = {
  lines: ["total", "building", "line"],
  stations: ["station"],
  trains: ["train"],
};
type Tab = keyof typeof TABS;

const MAX_ROWS = 100;
const CHART_PX = 130;

interface Pick {
  key: string;
  id: string;
  measure: Measure;
}

/** The period under way is left off the chart, where it would read as a fall. */
const finished = (books: Books): number[] => books.periods.slice(0, -1);

function series(books: Books, all: Row[], { key, id, measure }: Pick): Series[] {
  const row = all.find((one) => one.id === id);
  if (!row) return [];
  const sums = finished(books).map((period) => during(row, [period]));
  const values = sums.map((one) => one && MEASURES[measure](one));
  const isShared = all.some((other) => other.name === row.name && other !== row);
  const label = `${row.name}${isShared ? ` (${row.kind})` : ""} · ${measure}`;
  return [{ key, label, unit: isMoney(measure) ? "$" : "passengers", values }];
}

export function Accounts() {
  const books = usePoll<Books>("accounts", 1000);
  const all = useMemo(() => (books ? rows(books) : []), [books]);
  const [picks, setPicks] = useState<Pick[]>([]);
  const area = useRef<HTMLDivElement>(null);
  const chart = useRef<Chart | null>(null);
  const drop = (key: string) => setPicks((old) => old.filter((pick) => pick.key !== key));
  useEffect(() => {
    if (!books || !area.current) return;
    // The x axis counts periods, so its round numbers are quarter hours.
    const formatX = (x: number) => (Number.isInteger(x) ? clock(x * books.period_s) : "");
    const options = { heightPx: CHART_PX, xLabel: "Period", formatX, onRemove: drop };
    chart.current ??= new Chart(area.current, options);
    const lines = picks.flatMap((pick) => series(books, all, pick));
    chart.current.update(finished(books), lines);
  }, [books, all, picks]);
  const toggle = (pick: Pick) =>
    picks.some(({ key }) => key === pick.key) ? drop(pick.key) : setPicks([...picks, pick]);
  const exportChart = (books: Books) => {
    const dated = ([x = null, ...rest]: Cell[]) => [
      ...(typeof x === "number" ? start(books, x) : ["Date", x]),
      ...rest,
    ];
    downloadTsv("chart", chart.current?.rows().map(dated) ?? []);
  };
  return (
    <section class="accounts" aria-label="Accounts">
      {books ? <Table books={books} all={all} picks={picks} toggle={toggle} /> : <div />}
      <div class="compare">
        <div class="row">
          <h2>Compare</h2>
          <span class="dim">{picks.length === 0 && "Click any figures in the table."}</span>
          <button
            type="button"
            disabled={picks.length === 0}
            onClick={() => books && exportChart(books)}
          >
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

/** What the table can cover, by the name in its menu. */
function spans(books: Books): Map<string, number[]> {
  return new Map([
    ["Last three hours", books.periods],
    ["Last full period", books.periods.slice(-2, -1)],
    ["This period", books.periods.slice(-1)],
    ...books.periods.map((one): [string, number[]] => [`From ${start(books, one)[1]}`, [one]]),
  ]);
}

function Table(props: { books: Books; all: Row[]; picks: Pick[]; toggle: (pick: Pick) => void }) {
  const { books, all, picks, toggle } = props;
  const [tab, setTab] = useState<Tab>("lines");
  const [chosen, choose] = useState("");
  const [search, setSearch] = useState("");
  const menu = spans(books);
  const periods = menu.get(chosen) ?? books.periods;
  const [first = 0, last = 0] = [periods[0], periods.at(-1)];
  const until = last === books.periods.at(-1) ? "now" : clock((last + 1) * books.period_s);
  const shown = all
    .filter(({ kind, name }) => TABS[tab].includes(kind) && matches(name, search))
    .flatMap((row) => {
      const sums = during(row, periods);
      return sums ? [{ ...row, sums }] : [];
    });
  const cell = ({ id, sums }: (typeof shown)[number], measure: Measure) => {
    const pick = { key: `${id} ${measure}`, id, measure };
    const isPicked = picks.some(({ key }) => key === pick.key);
    return (
      <td key={measure}>
        <button type="button" aria-pressed={isPicked} onClick={() => toggle(pick)}>
          {(isMoney(measure) ? amount : count)(MEASURES[measure](sums))}
        </button>
      </td>
    );
  };
  return (
    <div class="books">
      <div class="row">
        <h2>Accounts</h2>
        {(Object.keys(TABS) as Tab[]).map((one) => (
          <button key={one} type="button" aria-pressed={one === tab} onClick={() => setTab(one)}>
            {one}
          </button>
        ))}
        <select
          aria-label="Period"
          value={menu.has(chosen) ? chosen : [...menu.keys()][0]}
          onChange={(e) => choose(e.currentTarget.value)}
        >
          {[...menu.keys()].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <input
          type="search"
          aria-label="Filter the accounts"
          placeholder="Filter"
          onInput={(e) => setSearch(e.currentTarget.value)}
        />
      </div>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              <th>{`${clock(first * books.period_s)} to ${until}`}</th>
              {NAMES.map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.slice(0, MAX_ROWS).map((row) => (
              <tr key={row.id} class={row.kind}>
                <th>{row.name}</th>
                {NAMES.map((measure) => cell(row, measure))}
              </tr>
            ))}
          </tbody>
        </table>
        {shown.length > MAX_ROWS && (
          <p class="dim">{count(shown.length - MAX_ROWS)} more: find one by name.</p>
        )}
      </div>
    </div>
  );
}
