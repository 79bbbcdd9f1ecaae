/** A replay's slider, with its marks and gaps, and the buttons that move it. */

import { useEffect, useRef, useState } from "preact/hooks";
import { clock, count } from "../format";
import type { ReplaySummary } from "../reading";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 16];
const FRAME_MS = 50;
/** More would be a solid bar. The list has the rest. */
const MAX_MARKS = 300;

export interface Seeking {
  summary: ReplaySummary;
  tick: number;
  seek: (tick: number) => void;
}

export function timeOf({ first, rate_hz }: ReplaySummary, tick: number): string {
  return clock((1000 * (tick - first)) / rate_hz);
}

export function Transport({ summary, tick, seek }: Seeking) {
  const { first, last, rate_hz, ticks_per_snapshot: interval } = summary;
  const [isPlaying, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(1);
  const position = useRef(tick);
  if (Math.floor(position.current) !== tick) position.current = tick;

  useEffect(() => {
    if (!isPlaying) return;
    let then = performance.now();
    const timer = setInterval(() => {
      const now = performance.now();
      position.current = Math.min(position.current + ((now - then) / 1000) * rate_hz * speed, last);
      then = now;
      seek(position.current);
      if (position.current === last) setPlaying(false);
    }, FRAME_MS);
    return () => clearInterval(timer);
  }, [isPlaying, speed, rate_hz, last, seek]);

  const toggle = () => {
    if (!isPlaying && tick === last) seek(first);
    setPlaying(!isPlaying);
  };
  const step = (snapshots: number) => {
    setPlaying(false);
    seek(tick + snapshots * interval);
  };
  const share = (at: number) =>
    (100 * (Math.min(Math.max(at, first), last) - first)) / Math.max(last - first, 1);
  const marks = summary.marks.toSorted((a, b) => Number(b.is_bookmark) - Number(a.is_bookmark));
  return (
    <footer class="timeline">
      <div class="transport">
        <button type="button" aria-label="Step back" onClick={() => step(-1)}>
          ‹
        </button>
        <button type="button" class="play" onClick={toggle}>
          {isPlaying ? "Pause" : "Play"}
        </button>
        <button type="button" aria-label="Step on" onClick={() => step(1)}>
          ›
        </button>
        <select
          aria-label="Speed"
          value={speed}
          onChange={(event) => setSpeed(Number(event.currentTarget.value))}
        >
          {SPEEDS.map((it) => (
            <option key={it} value={it}>
              {it}×
            </option>
          ))}
        </select>
        <span class="facts">
          <b>{timeOf(summary, tick)}</b> of {timeOf(summary, last)} · tick {count(tick)}
          {summary.cut_short && " · cut short"}
          {summary.gaps.length > 0 && " · the red parts are missing"}
        </span>
      </div>
      <div class="marks">
        {summary.gaps.slice(0, MAX_MARKS).map(([from, to]) => (
          <i key={from} style={{ left: `${share(from)}%`, width: `${share(to) - share(from)}%` }} />
        ))}
        {marks
          .slice(0, MAX_MARKS)
          .toReversed()
          .map((mark, n) => (
            <button
              type="button"
              key={n}
              class={mark.is_bookmark ? "bookmark" : "event"}
              title={`${timeOf(summary, mark.tick)} ${mark.text}`}
              style={{ left: `${share(mark.tick)}%` }}
              onClick={() => seek(mark.tick)}
            />
          ))}
      </div>
      <input
        type="range"
        aria-label="Time"
        min={first}
        max={last}
        value={tick}
        onInput={(event) => seek(event.currentTarget.valueAsNumber)}
      />
    </footer>
  );
}
