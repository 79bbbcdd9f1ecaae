/** Puts the rows that are in trouble at the top of a table. */

import { useRef } from "preact/hooks";
import type { Reading } from "../reading";

const RECENT_MS = 5000;

/** The reading from which to take the growth of counters, so that a share is steady but recent. */
export function recentStart(history: Reading[], reading: Reading): Reading | undefined {
  return history.findLast((past) => past.at_ms <= reading.at_ms - RECENT_MS);
}

/** Zero where the whole did not grow. */
export function shareOf(part: number, whole: number): number {
  return whole > 0 ? part / whole : 0;
}

/**
 * Sorts by `badness`, in which 1 is where an alert would fire. A row passes another only once it
 * is clearly worse, so that rows which are alike stay under the pointer.
 */
export function useWorstFirst<R extends { name: string }>(
  rows: readonly R[],
  badness: (row: R) => number,
): R[] {
  const places = useRef(new Map<string, number>());
  const place = ({ name }: R) => places.current.get(name) ?? places.current.size;
  const sorted: { row: R; badness: number }[] = [];
  for (const row of rows.toSorted((a, b) => place(a) - place(b))) {
    const entry = { row, badness: badness(row) };
    const notPassed = sorted.findLastIndex((other) => entry.badness <= other.badness * 1.3 + 0.05);
    sorted.splice(notPassed + 1, 0, entry);
  }
  places.current = new Map(sorted.map(({ row }, n) => [row.name, n]));
  return sorted.map(({ row }) => row);
}
