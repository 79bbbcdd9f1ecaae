/** A capture's slider. It has a bar of its own, so that nothing a reading shows can move it. */

import { useEffect, useState } from "preact/hooks";
import { get } from "./api";
import { clock, count } from "./format";
import type { CaptureSummary, Timeline } from "./reading";

/** Browsers limit how often the address may change. */
const ADDRESS_DELAY_MS = 200;

function placeInAddress({ readings, opening }: CaptureSummary): number {
  const at = new URLSearchParams(location.search).get("at") ?? "";
  return /^\d+$/.test(at) ? Math.min(Number(at), readings - 1) : opening;
}

interface TimelineProps {
  capture: CaptureSummary;
  /** The time of the reading that is shown. */
  shownMs: number | undefined;
  seek: (at: number) => void;
}

export function TimelineBar({ capture, shownMs, seek }: TimelineProps) {
  const [at, setAt] = useState(() => placeInAddress(capture));
  const [timeline, setTimeline] = useState<Timeline | Error>();
  const last = capture.readings - 1;

  useEffect(() => void get<Timeline>("timeline").then(setTimeline, setTimeline), []);
  useEffect(() => {
    seek(at);
    const address = new URL(location.href);
    address.searchParams.set("at", String(at));
    const timer = setTimeout(() => history.replaceState(null, "", address), ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [at, seek]);

  const { marks = [], has_more = false } = timeline instanceof Error ? {} : (timeline ?? {});
  return (
    <footer class="timeline">
      <p class="facts">
        <b>{shownMs === undefined ? "–" : clock(shownMs)}</b> of {clock(capture.duration_ms)}
        {capture.cut_short && ", cut short"}
        {has_more && ` · the last ${count(marks.length)} alerts are marked`}
        {timeline instanceof Error && ` · alerts are not marked: ${timeline.message}`}
      </p>
      <div class="marks">
        {marks.toReversed().map(({ at, alert }) => (
          <button
            type="button"
            key={alert.id}
            title={`${clock(alert.at_ms)} ${alert.sentence}`}
            style={{ left: `${(100 * at) / Math.max(last, 1)}%` }}
            onClick={() => setAt(at)}
          />
        ))}
      </div>
      <input
        type="range"
        aria-label="Time"
        min={0}
        max={last}
        value={at}
        onInput={(event) => setAt(event.currentTarget.valueAsNumber)}
      />
    </footer>
  );
}
