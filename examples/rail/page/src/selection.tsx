/** The train, track or station that was clicked, and what can be done to it. */

import type { Live, Network, Rule, Send, Signal, Track, Train } from "./api";
import { Tags, Timer } from "./fields";
import { count } from "./format";

const DOING = {
  dwelling: "At",
  running: "Running to",
  waiting: "Held on the way to",
  stuck: "Stuck on the way to",
  no_path: "No path to",
};

const SIGNALS: Record<string, Signal> = {
  "No signal": { kind: "none" },
  Block: { kind: "block" },
  "No way": { kind: "no_way", having: [], lacking: [] },
};

export function Selection(props: { id: string | null; network: Network; live: Live; send: Send }) {
  const { id, network, live, send } = props;
  const train = live.railway?.trains.find((one) => one.id === id);
  const track = network.tracks.find((one) => one.id === id);
  const station = network.nodes.find((one) => one.id === id);
  const rule = live.rules.find((one) => one.name === "signal wait");
  return (
    <section aria-label="Selection" key={id}>
      {train && <TrainDetails train={train} send={send} />}
      {track && rule && <TrackDetails track={track} rule={rule} send={send} />}
      {station && <h2>{station.name}</h2>}
      {station && <p>{count(live.railway?.waiting[station.id] ?? 0)} passengers are waiting.</p>}
      {!(train ?? track ?? station) && (
        <p class="dim">Click a train to tag it, or a track to set its signal.</p>
      )}
    </section>
  );
}

function TrainDetails({ train, send }: { train: Train; send: Send }) {
  const lateness = train.late_s < 60 ? "on time" : `${count(train.late_s / 60)} min late`;
  return (
    <>
      <h2>Train {train.name}</h2>
      <p>
        {DOING[train.status]} {train.stop}, {lateness}, with {count(train.riders)} aboard.
      </p>
      <Tags
        label="Tags"
        tags={train.tags}
        commit={(tags) => send({ do: "tag_train", train: train.id, tags })}
      />
    </>
  );
}

function TrackDetails({ track, rule, send }: { track: Track; rule: Rule; send: Send }) {
  const { id, signal } = track;
  const set = (signal: Signal) => send({ do: "set_signal", track: id, signal });
  const own = rule.overrides[`signal ${id}`];
  return (
    <>
      <h2>Track {id}</h2>
      <div class="row">
        {Object.entries(SIGNALS).map(([name, one]) => (
          <button
            key={name}
            type="button"
            aria-pressed={one.kind === signal.kind}
            onClick={() => set(one)}
          >
            {name}
          </button>
        ))}
        <span />
        <button type="button" onClick={() => send({ do: "remove_track", track: id })}>
          Remove
        </button>
      </div>
      {signal.kind === "no_way" && (
        <>
          <Tags
            label="Bar trains with"
            tags={signal.having}
            commit={(having) => set({ ...signal, having })}
          />
          <Tags
            label="Bar trains without"
            tags={signal.lacking}
            commit={(lacking) => set({ ...signal, lacking })}
          />
          <p class="dim">Separate tags with commas. With none, every train is barred.</p>
        </>
      )}
      <Timer
        label="Alert on a wait here"
        setting={own ?? rule.setting}
        commit={(enabled, seconds) =>
          send({ do: "set_alert", rule: rule.name, signal: id, enabled, seconds })
        }
      />
      {own && (
        <button type="button" onClick={() => send({ do: "reset_alert", signal: id })}>
          Use the general setting
        </button>
      )}
    </>
  );
}
