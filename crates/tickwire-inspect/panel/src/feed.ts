/** The readings that the page holds: the last minute of a stream, or a window of a capture. */

import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { get } from "./api";
import type { CaptureSummary, Reading, Status } from "./reading";
import { listen, type StreamEvent } from "./stream";

const HISTORY_READINGS = 240;
/** Every reading is kept, but drawing each would take a core from the game beside the page. */
const [LEAST_REST_MS, MOST_REST_MS] = [1000, 2000];
/** The browser's painting, which a script cannot time, costs about twice as much again. */
const REST_PER_DRAW = 50;

export interface Feed {
  status: Status | "connecting";
  title: string;
  /** Changes with the process and with the session. Nothing of one is shown under another. */
  source: string;
  /** Oldest first, all of one session. */
  history: Reading[];
  capture?: CaptureSummary;
  /** The place in a capture that `history` ends at. */
  at?: number;
  captureError?: string | null;
  error?: string;
}

function extend(history: Reading[], reading: Reading): Reading[] {
  const last = history.at(-1);
  if (!last) return [reading];
  if (last.index >= reading.index) return history;
  // Only the newest world is ever drawn, and it is the largest part of a reading.
  return [...history.slice(1 - HISTORY_READINGS, -1), { ...last, world: null }, reading];
}

function apply(feed: Feed, event: StreamEvent): Feed {
  const { status, title, capture, reading } = event;
  const source = `${event.run} ${event.session}`;
  const kept = source === feed.source ? feed.history : [];
  const history = reading?.session === event.session ? extend(kept, reading) : kept;
  return { status, title, source, history, capture, captureError: event.capture_error };
}

function silence(feed: Feed, error?: string): Feed {
  // A game that said that it had ended is expected to go.
  return { ...feed, error, status: feed.status === "not_running" ? feed.status : "not_answering" };
}

const isLike = (a: Feed, b: Feed) =>
  (["status", "source", "captureError", "error"] as const).every((key) => a[key] === b[key]) &&
  a.history.length > 0 === b.history.length > 0;

/** A feed that shows a change of state at once, and further readings as the machine allows. */
function usePacedFeed(): [Feed, (change: (feed: Feed) => Feed) => void] {
  const [shown, show] = useState<Feed>({
    status: "connecting",
    title: "",
    source: "",
    history: [],
  });
  const newest = useRef(shown);
  const update = useCallback((change: (feed: Feed) => Feed) => {
    const before = newest.current;
    const after = change(before);
    const isNews = !isLike(before, after) || after.capture !== undefined;
    if (isNews || after.history !== before.history) newest.current = after;
    if (isNews) show(after);
  }, []);
  useEffect(() => {
    const rest = (drawnAt: number) => {
      const restMs = REST_PER_DRAW * (performance.now() - drawnAt);
      timer = window.setTimeout(draw, Math.min(Math.max(restMs, LEAST_REST_MS), MOST_REST_MS));
    };
    const draw = () => {
      timer = window.setTimeout(rest, 0, performance.now());
      if (!document.hidden) show(newest.current);
    };
    let timer = window.setTimeout(draw, LEAST_REST_MS);
    return () => clearTimeout(timer);
  }, []);
  return [shown, update];
}

export interface Controls {
  /** Goes to a reading of a capture. */
  seek: (at: number) => void;
  /** Whose snapshots this page has asked for. */
  player: number | undefined;
  choosePlayer: (player: number) => void;
}

export function useFeed(): [Feed, Controls] {
  const [feed, update] = usePacedFeed();
  const [choice, setChoice] = useState<{ source: string; player: number }>();
  const player = choice?.source === feed.source ? choice.player : undefined;
  const wanted = useRef<number | null>(null);

  // One request at a time: a dragged slider asks only for where it has got to.
  const seek = useCallback(
    async (target: number) => {
      const busy = wanted.current !== null;
      wanted.current = target;
      while (!busy && wanted.current !== null) {
        const at: number = wanted.current;
        const change = await get<Reading[]>("readings", { at }).then(
          (history) => ({ history, source: `${history[0]?.session}`, error: undefined }),
          (error: Error) => ({ history: [], error: error.message }),
        );
        update((feed) => ({ ...feed, ...change, at }));
        if (wanted.current === at) wanted.current = null;
      }
    },
    [update],
  );

  useEffect(
    () =>
      listen(player, {
        onEvent: (event) => update((feed) => apply(feed, event)),
        onSilence: (refusal) => update((feed) => silence(feed, refusal)),
      }),
    [player, update],
  );

  const choosePlayer = (player: number) => setChoice({ source: feed.source, player });
  return [feed, { seek, player, choosePlayer }];
}
