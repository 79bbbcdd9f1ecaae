import { useState } from "preact/hooks";
import { count, type Format, millis, percent, plural } from "../format";
import type { Lanes, Link, Reading } from "../reading";
import { downloadTsv } from "../tsv";
import { LANE_BARS, Lane } from "../widgets/lane";
import { Empty, Pane, TsvButton } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";
import { recentStart, shareOf, useWorstFirst } from "../widgets/worst-first";

interface LaneSpec {
  key: keyof Lanes;
  title: string;
  unit: string;
  format: Format;
  leastScale: number;
}

const time = { unit: "ms", format: millis, leastScale: 1 };
const share = { unit: "share", format: percent, leastScale: 0.01 };
const LANES = {
  roundTrip: { key: "round_trip_ms", title: "Round trip", ...time },
  jitter: { key: "jitter_ms", title: "Jitter", ...time },
  inbound: { key: "lost_inbound_share", title: "Lost inbound", ...share },
  resent: { key: "resent_share", title: "Resent", ...share },
  outbound: { key: "lost_outbound_share", title: "Lost outbound", ...share },
} satisfies Record<string, LaneSpec>;

function column(title: string, { key, unit, format }: LaneSpec) {
  return { title, unit, format, read: (link: Link) => link[key] };
}

const PLAYERS: TableSpec<Link> = {
  title: "Player",
  rows: (reading) => reading.links.links,
  columns: [
    column("round trip", LANES.roundTrip),
    column("jitter", LANES.jitter),
    column("lost in", LANES.inbound),
    column("lost out", LANES.outbound),
  ],
  note: (link) => (link.unanswered_ms !== null ? "down" : link.is_relayed ? "relayed" : undefined),
  topRows: 4,
};

function badness(link: Link, before: Link | undefined): number {
  if (link.unanswered_ms !== null) return Number.POSITIVE_INFINITY;
  const grown = (read: (link: Link) => number | undefined) =>
    (read(link) ?? 0) - ((before && read(before)) ?? 0);
  const inbound = shareOf(
    grown(({ counters }) => counters?.inbound_missing),
    grown(({ counters }) => counters?.inbound_expected),
  );
  const outbound = shareOf(
    grown(({ peer_report }) => peer_report?.missing),
    grown(({ peer_report }) => peer_report?.expected),
  );
  return (link.round_trip_ms ?? 0) / 250 + Math.max(inbound, outbound) / 0.05;
}

/** The lanes cover a number of readings, which come four times a second unless ticks are rarer. */
function span({ ticks }: Reading): string {
  const seconds = (LANE_BARS * Math.max(ticks?.base_ms ?? 0, 250)) / 1000;
  return seconds < 120 ? `${count(seconds)} s` : `${count(seconds / 60)} min`;
}

export function LinkPane({ history, reading }: { history: Reading[]; reading: Reading }) {
  const [wanted, setWanted] = useState("");
  const { links } = reading.links;
  const picked = links.find((link) => String(link.player) === wanted);
  const before = new Map(recentStart(history, reading)?.links.links.map((one) => [one.id, one]));
  const worstFirst = useWorstFirst(links, (link) => badness(link, before.get(link.id)));
  const recent = history.filter((past) => past.index > reading.index - LANE_BARS);
  const lanes = (past: Reading): Lanes | undefined =>
    picked ? past.links.links.find((link) => link.player === picked.player) : past.links.session;

  const save = () => {
    const specs = Object.values(LANES);
    downloadTsv("link", [
      ["seconds", ...specs.map(({ key }) => key)],
      ...recent.map((past) => [
        past.at_ms / 1000,
        ...specs.map((s) => lanes(past)?.[s.key] ?? null),
      ]),
    ]);
  };
  const several = reading.end === "server" && links.length > 0;
  const tools = (
    <>
      {several && (
        <select
          aria-label="Player"
          value={picked ? wanted : ""}
          onChange={(event) => setWanted(event.currentTarget.value)}
        >
          <option value="">Worst of {count(links.length)}</option>
          {links.map((link) => (
            <option key={link.player} value={String(link.player)}>
              {link.name}
            </option>
          ))}
        </select>
      )}
      {links.length > 0 && <TsvButton name="the lanes" onClick={save} />}
    </>
  );
  return (
    <Pane id="link" title={`The link, last ${span(reading)}`} tools={tools}>
      {links.length === 0 ? (
        <Empty>Nobody is connected.</Empty>
      ) : (
        <LinkLanes recent={recent} reading={reading} picked={picked} lanes={lanes} />
      )}
      {several && links.length > 1 && <Table spec={PLAYERS} reading={reading} rows={worstFirst} />}
    </Pane>
  );
}

interface LanesProps {
  recent: Reading[];
  reading: Reading;
  picked: Link | undefined;
  lanes: (reading: Reading) => Lanes | undefined;
}

function LinkLanes({ recent, reading, picked, lanes }: LanesProps) {
  const outboundOf = ({ links }: Reading) =>
    links.links.find((link) => link.id === (picked?.id ?? links.outbound_link));
  const outbound = outboundOf(reading);
  const sameLink = recent.slice(
    recent.findLastIndex((past) => outboundOf(past)?.id !== outbound?.id) + 1,
  );
  const links = picked ? [picked] : reading.links.links;
  const down = links.filter((link) => link.unanswered_ms !== null);
  const relayed = links.filter((link) => link.is_relayed).length;
  const worst = picked || reading.end === "client" ? undefined : "worst";
  const lane = ({ key, title, unit, ...spec }: LaneSpec, readings = recent, detail?: string) => {
    const label = `${title}${picked ? ` of ${picked.name}` : ""}`;
    const figure = { label, unit, total: false, read: (past: Reading) => lanes(past)?.[key] };
    return <Lane {...spec} title={title} detail={detail} figure={figure} readings={readings} />;
  };
  const counted = links.some((link) => link.counters);
  const timed = worst && down.length > 0 ? "worst that answers" : worst;
  return (
    <>
      {down.length > 0 && (
        <p class="problem">
          No answer from {down.length === 1 ? down[0]?.name : plural(down.length, "player")}: the
          link is down, and has no round trip.
        </p>
      )}
      <p class="summary">
        Path: {relayed === 0 ? "direct" : "relayed"}
        {relayed > 0 && relayed < links.length && ` for ${count(relayed)}, direct for the rest`}
      </p>
      {lanes(reading)?.round_trip_ms == null && down.length === 0 ? (
        <Empty>No ping has come back yet.</Empty>
      ) : (
        <div class="lanes">
          {lane(LANES.roundTrip, recent, timed)}
          {lane(LANES.jitter, recent, timed)}
        </div>
      )}
      {counted ? (
        <div class="lanes">
          {lane(LANES.inbound)}
          {lane(LANES.resent)}
          {outbound?.peer_report ? (
            lane(LANES.outbound, sameLink, worst && outbound.name)
          ) : (
            <Empty>The peer has not reported what it lost.</Empty>
          )}
          <NeedlessResends states={sameLink.map(outboundOf)} />
        </div>
      ) : (
        <Empty>This end counts no datagrams, so loss is not measured.</Empty>
      )}
    </>
  );
}

/** Resends far above the loss that the peer reports were of packets that did arrive. */
function NeedlessResends({ states }: { states: (Link | undefined)[] }) {
  // Nothing is known of what was lost since the last report, which on a dead link is long ago.
  const reported = states.at(-1)?.peer_report?.expected;
  const [first, last] = [states[0], states.find((it) => it?.peer_report?.expected === reported)];
  if (!first?.counters || !first.peer_report || !last?.counters || !last.peer_report) return null;
  const sent = last.counters.reliable_sent - first.counters.reliable_sent;
  const expected = last.peer_report.expected - first.peer_report.expected;
  if (sent < 20 || expected < 20) return null;
  const resent = (last.counters.resent - first.counters.resent) / sent;
  const lost = Math.max(last.peer_report.missing - first.peer_report.missing, 0) / expected;
  if (resent < 2 * lost + 0.05) return null;
  return (
    <p class="note">
      {percent(resent)} of reliable packets to {last.name} were resent, but only {percent(lost)} of
      packets were lost. The rest are needless resends: their acks were late or lost.
    </p>
  );
}
