/** The readings that the page holds: the last minute of a stream, or a window of a capture. */

import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { apiUrl, get } from "./api";
import type { CaptureSummary, Reading, Status, StreamEvent } from "./reading";

const HISTORY_READINGS = 240;

export interface Feed {
  status: Status | "connecting";
  title: string;
  /** Oldest first, all of one session. */
  history: Reading[];
  capture?: CaptureSummary;
  /** The place in a capture that `history` ends at. */
  at?: number;
  error?: string;
}

function extend(history: Reading[], reading: Reading): Reading[] {
  const last = history.at(-1);
  if (!last || last.session !== reading.session || last.index > reading.index) return [reading];
  if (last.index === reading.index) return history;
  // Only the newest world is ever drawn, and it is the largest part of a reading.
  return [...history.slice(1 - HISTORY_READINGS, -1), { ...last, world: null }, reading];
}

function apply(feed: Feed, { reading, ...event }: StreamEvent): Feed {
  const history = reading ? extend(feed.history, reading) : feed.history;
  return { ...event, history: event.status === "no_session" ? [] : history };
}

export function useFeed(): [Feed, (at: number) => void] {
  const [feed, setFeed] = useState<Feed>({ status: "connecting", title: "", history: [] });
  const wanted = useRef<number | null>(null);

  // One request at a time: a dragged slider asks only for where it has got to.
  const seek = useCallback(async (target: number) => {
    const busy = wanted.current !== null;
    wanted.current = target;
    while (!busy && wanted.current !== null) {
      const at: number = wanted.current;
      const change = await get<Reading[]>("readings", { at }).then(
        (history) => ({ history, at, error: undefined }),
        (error: Error) => ({ history: [], at, error: error.message }),
      );
      setFeed((feed) => ({ ...feed, ...change }));
      if (wanted.current === at) wanted.current = null;
    }
  }, []);

  useEffect(() => {
    let stream: EventSource;
    let retry: number | undefined;
    const open = () => {
      stream = new EventSource(apiUrl("stream"));
      stream.onmessage = (message) => {
        const event: StreamEvent = JSON.parse(message.data);
        setFeed((feed) => apply(feed, event));
        if (!event.capture) return;
        stream.close();
        seek(event.capture.readings - 1);
      };
      // A browser gives up by itself after a refusal, such as a full server's.
      stream.onerror = () => {
        stream.close();
        setFeed((feed) => ({ ...feed, status: "not_answering" }));
        retry = window.setTimeout(open, 1000);
      };
    };
    open();
    return () => {
      stream.close();
      clearTimeout(retry);
    };
  }, [seek]);

  return [feed, seek];
}
