/** The train, track or station that was clicked, and what can be done to it. */

import type { Details, Live, Network, Send, Signal, Track, Train } from "./api";
import { KNOWN_TAGS, Tags, Timer, useDraft, withTyped } from "./fields";
import { clock, count, dollars } from "./format";
import type { Show } from "./map";

const DOING = {
  dwelling: "At",
  running: "Running to",
  waiting: "Held on the way to",
  stuck: "Stuck on the way to",
  no_path: "No path to",
};

const SIGNALS = { none: "No signal", block: "Block", no_way: "No way" };
const SIGNAL_WAIT = "signal wait";

interface Props {
  network: Network;
  live: Live;
  details: Details | null;
  show: Show;
  send: Send;
}

function knownTags({ network, live }: Props): string[] {
  const onTrains = live.railway?.trains.flatMap((train) => train.tags) ?? [];
  const onSignals = network.tracks.flatMap(({ signal }) =>
    signal.kind === "no_way" ? [...signal.having, ...signal.lacking] : [],
  );
  return [...new Set([...network.lines, ...onTrains, ...onSignals])].sort();
}

export function Selection({ id, ...props }: Props & { id: string | null }) {
  const { network, live } = props;
  const train = live.railway?.trains.find((one) => one.id === id);
  const track = network.tracks.find((one) => one.id === id);
  const station = network.nodes.find((one) => one.id === id);
  return (
    <section aria-label="Selection" class="selection">
      {train && <TrainDetails train={train} {...props} />}
      {track && <TrackDetails track={track} {...props} />}
      {station && <h2>{station.label}</h2>}
      {station && <p>{count(live.railway?.waiting[station.id] ?? 0)} passengers are waiting.</p>}
      {!(train ?? track ?? station) && (
        <p class="dim">
          {id && "That is no longer on the map. "}Click a train to tag it, or a track to set its
          signal.
        </p>
      )}
      <datalist id={KNOWN_TAGS}>
        {(train ?? track) && knownTags(props).map((tag) => <option key={tag} value={tag} />)}
      </datalist>
    </section>
  );
}

/** Applies a draft on Enter or by its button. */
function Form(props: {
  verb: string;
  isOpen: boolean;
  apply: (form: HTMLFormElement) => void;
  discard: () => void;
  children: preact.ComponentChildren;
}) {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    props.apply(event.target as HTMLFormElement);
  };
  return (
    <form onSubmit={submit} onReset={props.discard}>
      {props.children}
      <div class="row">
        <span class="dim">{props.isOpen && "Not applied yet."}</span>
        <button type="reset" disabled={!props.isOpen}>
          Cancel
        </button>
        <button type="submit" disabled={!props.isOpen}>
          {props.verb}
        </button>
      </div>
    </form>
  );
}

function TrainDetails({ train, network, details, show, send }: Props & { train: Train }) {
  const lateness = train.late_s < 60 ? "on time" : `${count(train.late_s / 60)} min late`;
  const draft = useDraft(train.tags, (was, tags) =>
    send({ do: "tag_train", train: train.id, was, tags }),
  );
  const visit = (id: string) => {
    const station = network.nodes.find((node) => node.id === id);
    if (station) show(id, station.at);
  };
  return (
    <>
      <h2>
        {train.name} to {train.destination}
      </h2>
      <Form
        verb="Set tags"
        isOpen={draft.isOpen}
        apply={(form) => draft.apply(withTyped(draft.value, form, "tags"))}
        discard={draft.discard}
      >
        <Tags label="Tags" name="tags" tags={draft.value} change={draft.change} />
      </Form>
      <p>
        {DOING[train.status]} {train.stop}, {lateness}, with {count(train.riders)} aboard.
      </p>
      <ol aria-label="Route">
        {details?.stops?.map(({ id, name, due_s }) => (
          <li key={`${id} ${due_s}`}>
            <button type="button" onClick={() => visit(id)}>
              <time>{clock(due_s)}</time> {name}
            </button>
          </li>
        ))}
      </ol>
    </>
  );
}

function TrackDetails({ track, network, live, details, send }: Props & { track: Track }) {
  const { id } = track;
  const draft = useDraft(track.signal, (was, signal) =>
    send({ do: "set_signal", track: id, was, signal }),
  );
  const signal = draft.value;
  // A no-way signal waits for its tags, since without any it bars every train.
  const choose = (kind: Signal["kind"]) => {
    if (kind === draft.value.kind) return;
    if (kind === "no_way") draft.change({ kind, having: [], lacking: [] });
    else if (draft.isOpen && kind === track.signal.kind) draft.discard();
    else draft.apply({ kind });
  };
  const rule = live.rules.find((one) => one.name === SIGNAL_WAIT);
  const own = rule?.overrides[`signal ${id}`];
  return (
    <>
      <h2>Track {details?.place}</h2>
      <div class="row">
        {(Object.keys(SIGNALS) as Signal["kind"][]).map((kind) => (
          <button
            key={kind}
            type="button"
            aria-pressed={kind === signal.kind}
            onClick={() => choose(kind)}
          >
            {SIGNALS[kind]}
          </button>
        ))}
        <span />
        <button type="button" onClick={() => send({ do: "remove_track", track: id })}>
          Remove
        </button>
      </div>
      {track.signal.kind === "none" && (
        <p class="dim">A signal costs {dollars(network.signal_cents)}.</p>
      )}
      {signal.kind === "no_way" && (
        <Form
          verb="Set signal"
          isOpen={draft.isOpen}
          apply={(form) =>
            draft.apply({
              kind: "no_way",
              having: withTyped(signal.having, form, "having"),
              lacking: withTyped(signal.lacking, form, "lacking"),
            })
          }
          discard={draft.discard}
        >
          <Tags
            label="Bar trains with"
            name="having"
            tags={signal.having}
            change={(having) => draft.change({ ...signal, having })}
          />
          <Tags
            label="Bar trains without"
            name="lacking"
            tags={signal.lacking}
            change={(lacking) => draft.change({ ...signal, lacking })}
          />
          <p class="dim">With no tags, every train is barred.</p>
        </Form>
      )}
      {rule && (
        <Timer
          label="Alert on a wait here"
          setting={own ?? rule.setting}
          commit={(enabled, seconds) =>
            send({ do: "set_alert", rule: SIGNAL_WAIT, signal: id, enabled, seconds })
          }
        />
      )}
      {own && (
        <button type="button" onClick={() => send({ do: "reset_alert", signal: id })}>
          Use the general setting
        </button>
      )}
    </>
  );
}
