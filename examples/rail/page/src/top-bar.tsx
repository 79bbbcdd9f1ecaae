/** The clock, the totals, and how the game and its server are. */

import { useState } from "preact/hooks";
import type { Send } from "./api";
import { clock, count, dollars } from "./format";
import type { State } from "./game";

const SPEEDS = { Pause: 0, "¼×": 25, "1×": 100, "4×": 400 };

function status({ live, isLost, ending }: State): string {
  if (ending || isLost) return "Not running";
  if (!live?.is_connected) return "Connecting…";
  if (live.copied_share !== null) return `Copying the world: ${count(live.copied_share * 100)}%`;
  const { objects, lag_ticks, repairs } = live.mirror;
  if (lag_ticks === null) return "Waiting for the world…";
  const repaired = `${count(repairs)} ${repairs === 1 ? "repair" : "repairs"}`;
  return `${live.player} · ${count(objects)} objects mirrored · ${repaired}`;
}

export function TopBar({ state, send }: { state: State; send: Send }) {
  const railway = state.live?.railway;
  return (
    <header>
      <h1>Rail</h1>
      {railway && (
        <>
          <span>
            {railway.date} <b>{clock(railway.now_s)}</b>
          </span>
          <span class="row">
            {Object.entries(SPEEDS).map(([name, percent]) => (
              <button
                key={name}
                type="button"
                aria-pressed={percent === railway.speed_percent}
                onClick={() => send({ do: "set_speed", percent })}
              >
                {name}
              </button>
            ))}
          </span>
          <span>
            <b>{count(railway.trains.length)}</b> trains
          </span>
          <span>
            <b>{count(railway.passengers)}</b> passengers
          </span>
          <b>{dollars(railway.funds_cents)}</b>
        </>
      )}
      <output class="dim">{status(state)}</output>
      {railway && (
        <button
          type="button"
          title="Corrupts one object in your copy alone, for the server to find and repair"
          onClick={() => send({ do: "desync" })}
        >
          Cause a desync
        </button>
      )}
    </header>
  );
}

function lost({ live }: State): string {
  const save = live?.after_crash ? ` If the server went with it, ${live.after_crash}.` : "";
  const edits = live?.pending.length ? ` Never confirmed: ${live.pending.join(", ")}.` : "";
  return `The rail program behind this page does not answer, and may have crashed.${save}${edits}`;
}

/** Says that the game has stopped or crashed, or what a restart of the server cost. */
export function Banner({ state }: { state: State }) {
  const [dismissed, dismiss] = useState<string | null>(null);
  const trouble = state.ending ?? (state.isLost ? lost(state) : state.live?.trouble);
  const restart = state.live?.restart;
  if (trouble) {
    return (
      <p role="alert" class="banner bad">
        {trouble}
      </p>
    );
  }
  if (!restart || restart === dismissed) return null;
  return (
    <p role="alert" class="banner row">
      <span>{restart}</span>
      <button type="button" onClick={() => dismiss(restart)}>
        Dismiss
      </button>
    </p>
  );
}
