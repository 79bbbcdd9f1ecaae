/** The table of every pane: its numbers can be charted, and all of it can be exported. */

import { useState } from "preact/hooks";
import { count, type Format, number, sharedPrefix } from "../format";
import type { Reading } from "../reading";
import { downloadTsv } from "../tsv";
import { Bar, FigureButton, TsvButton } from "./pane";

/** However long a table is, the page draws this many rows at most. The export has all. */
const MAX_ROWS = 256;

export interface Column<R> {
  title: string;
  /** Of the exported and charted number. The heading shows it if the cells do not. */
  unit: string | ((row: R) => string);
  read: (row: R, reading: Reading) => number | null | undefined;
  format: Format;
  /** Whether it only grows. */
  total?: boolean;
  /** Whether it is left out while no row has it. */
  optional?: boolean;
}

export interface TableSpec<R extends { name: string }> {
  title: string;
  /** The rows in a reading, in the order to show them. */
  rows: (reading: Reading) => readonly R[] | null | undefined;
  /** The first gets the bar. */
  columns: readonly [Column<R>, ...Column<R>[]];
  note?: (row: R) => string | undefined;
  /** One row that stands for those that are not shown. */
  sum?: (rows: readonly R[]) => R;
  /** Whether a row is itself such a sum. */
  isSum?: (row: R) => boolean;
  topRows?: number;
}

interface TableProps<R extends { name: string }> {
  spec: TableSpec<R>;
  reading: Reading;
  /** Rows to show in place of the reading's. */
  rows?: readonly R[];
  /** A reading with every row, for when this one holds only the top ones. */
  fetchWhole?: () => Promise<Reading>;
}

function ownUnit<R>({ title, unit }: Column<R>): string | undefined {
  return typeof unit === "string" && unit !== title ? unit : undefined;
}

function heading<R>(column: Column<R>): string {
  return ownUnit(column) ? `${column.title} (${column.unit})` : column.title;
}

export function Table<R extends { name: string }>(props: TableProps<R>) {
  const { spec, reading, fetchWhole } = props;
  const [expanded, setExpanded] = useState(false);
  const rows = props.rows ?? spec.rows(reading) ?? [];
  if (rows.length === 0) return null;

  const top = spec.topRows ?? 8;
  const own = rows.filter((row) => !spec.isSum?.(row));
  const long = own.length > top + 1;
  const shown = own.slice(0, long && !expanded ? top : MAX_ROWS);
  const sumRest = (all: readonly R[]) => {
    const named = new Set(all.filter((row) => !spec.isSum?.(row)).slice(0, shown.length));
    return named.size < all.length ? spec.sum?.(all.filter((row) => !named.has(row))) : undefined;
  };
  const rest = sumRest(rows);
  const prefix = sharedPrefix(own.map((row) => row.name));
  const dearest = own.reduce(
    (most, row) => Math.max(most, spec.columns[0].read(row, reading) ?? 0),
    0,
  );

  const columns = spec.columns.filter(
    (c) => !c.optional || rows.some((row) => c.read(row, reading) != null),
  );

  const save = async () => {
    // Once the game has gone, what the page holds is all that there is, and its sum says so.
    const whole = (await fetchWhole?.().catch(() => null)) ?? reading;
    const all = props.rows ?? spec.rows(whole) ?? [];
    const notes = (row: R) => (spec.note ? [spec.note(row) ?? ""] : []);
    downloadTsv(spec.title.toLowerCase().replaceAll(" ", "-"), [
      [spec.title, ...spec.columns.map(heading), ...(spec.note ? ["note"] : [])],
      ...all.map((row) => [
        row.name,
        ...spec.columns.map((c) => c.read(row, whole) ?? null),
        ...notes(row),
      ]),
    ]);
  };

  const cell = (row: R, column: Column<R>, tabStop: boolean) => {
    const value = column.read(row, reading);
    if (value == null) return "–";
    const summed = spec.isSum?.(row);
    const read = (past: Reading) => {
      const then = spec.rows(past) ?? [];
      const found = summed ? sumRest(then) : then.find(({ name }) => name === row.name);
      return found && column.read(found, past);
    };
    const label = `${spec.title} ${summed ? "others" : row.name}: ${column.title}`;
    const unit = typeof column.unit === "string" ? column.unit : column.unit(row);
    const figure = { label, unit, total: column.total ?? false, read };
    return <FigureButton figure={figure} text={column.format(value)} tabIndex={tabStop ? 0 : -1} />;
  };

  return (
    <div class="table" data-table={spec.title}>
      <table onKeyDown={moveFocus}>
        <thead>
          <tr>
            <th scope="col" colSpan={2}>
              {spec.title}
              {prefix && <span class="prefix">{prefix}…</span>}
              <TsvButton name={spec.title} onClick={save} />
            </th>
            {columns.map((column) => (
              <th scope="col" key={column.title}>
                {column.title}
                {[count, number].includes(column.format) && <small>{ownUnit(column)}</small>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...shown, ...(rest ? [rest] : [])].map((row) => {
            const [summed, note] = [spec.isSum?.(row), spec.note?.(row)];
            const share = (spec.columns[0].read(row, reading) ?? 0) / dearest;
            let tabStops = row === shown[0] ? 1 : 0;
            return (
              <tr key={summed ? "(sum)" : row.name} class={summed ? "sum" : undefined}>
                <th scope="row" title={row.name}>
                  {row.name.startsWith(prefix) ? row.name.slice(prefix.length) : row.name}
                </th>
                <td class="bar-cell" title={note}>
                  {note ?? (!summed && dearest > 0 && <Bar share={share} />)}
                </td>
                {columns.map((column) => (
                  <td key={column.title}>
                    {cell(row, column, column.read(row, reading) != null && tabStops-- > 0)}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
      {expanded && !rest && own.length > MAX_ROWS && (
        <p class="summary">The export has all {count(own.length)} rows.</p>
      )}
      {long && (
        <button type="button" class="quiet more" onClick={() => setExpanded(!expanded)}>
          {expanded ? "Show fewer" : `Show ${count(Math.min(own.length, MAX_ROWS) - top)} more`}
        </button>
      )}
    </div>
  );
}

const STEPS: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** A table's numbers are one stop for the Tab key, and the arrows move among them. */
export function moveFocus(event: KeyboardEvent): void {
  const step = STEPS[event.key];
  const cell = (event.target as HTMLElement).closest<HTMLTableCellElement>("td, th");
  const rows = cell?.closest("table")?.rows;
  if (!step || !cell || !rows) return;
  event.preventDefault();
  let row = (cell.parentElement as HTMLTableRowElement).rowIndex;
  let column = cell.cellIndex;
  let next: HTMLElement | undefined;
  do {
    row += step[0];
    column += step[1];
    next = rows[row]?.cells[column];
  } while (next && !next.querySelector("button"));
  next?.querySelector("button")?.focus();
}
