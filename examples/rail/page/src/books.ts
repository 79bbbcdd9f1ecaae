/** The accounts' figures: for the table, the chart and the exports. */

import type { Cell } from "inspector/tsv";
import type { Account, Books, Figures } from "./api";
import { clock } from "./format";

type Sums = Omit<Figures, "period">;

export const MEASURES = {
  Boardings: (f: Sums): number => f.boardings,
  Alightings: (f: Sums): number => f.alightings,
  "Fares $": (f: Sums): number => f.fares_cents / 100,
  "Costs $": (f: Sums): number => f.costs_cents / 100,
  "Profit $": (f: Sums): number => (f.fares_cents - f.costs_cents) / 100,
};
export type Measure = keyof typeof MEASURES;
export const NAMES = Object.keys(MEASURES) as Measure[];

export const isMoney = (measure: Measure): boolean => measure.endsWith("$");

export interface Row extends Account {
  kind: "line" | "building" | "total" | "station" | "train";
}

function sum(all: Sums[]): Sums {
  const of = (key: keyof Sums) => all.reduce((total, one) => total + one[key], 0);
  return {
    boardings: of("boardings"),
    alightings: of("alightings"),
    fares_cents: of("fares_cents"),
    costs_cents: of("costs_cents"),
  };
}

/** The lines and the building together are all that the treasury gains and loses. */
export function rows(books: Books): Row[] {
  const entries = [...books.lines, ...books.building].flatMap((account) => account.periods);
  const periods = books.periods.map((period) => ({
    period,
    ...sum(entries.filter((one) => one.period === period)),
  }));
  const as = (kind: Row["kind"], accounts: Account[]) => accounts.map((one) => ({ ...one, kind }));
  return [
    ...as("total", [{ id: "total", name: "Total", periods }]),
    ...as("building", books.building),
    ...as("line", books.lines),
    ...as("station", books.stations),
    ...as("train", books.trains),
  ];
}

/** `null` for a train that was not running then. Anything else with no entry did nothing. */
export function during(row: Row, periods: number[]): Sums | null {
  const entries = row.periods.filter(({ period }) => periods.includes(period));
  return entries.length === 0 && row.kind === "train" ? null : sum(entries);
}

/** A period's date and time. */
export const start = (books: Books, period: number): [string, string] => [
  books.dates[books.periods.indexOf(period)] ?? "",
  clock(period * books.period_s),
];

export function everything(books: Books): Cell[][] {
  const body = rows(books).flatMap(({ kind, id, name, periods }) =>
    periods
      .filter(({ period }) => books.periods.includes(period))
      .map((one) => [
        ...[kind, id, name, ...start(books, one.period)],
        ...NAMES.map((measure) => MEASURES[measure](one)),
      ]),
  );
  return [["Kind", "Id", "Name", "Date", "Period", ...NAMES], ...body];
}
