// Generated from the Rust types by `npm run types`. `null` was not measured.

/**
 * Something that was said: an episode began or ended.
 */
export type Alert = {
/**
 * Counts up from 1, so that a reader can tell what is new.
 */
id: number,
/**
 * The rule's name.
 */
rule: string,
/**
 * Who or what it is about.
 */
subject: string,
/**
 * What happened, with the measured value.
 */
sentence: string,
/**
 * The measured value. `None` when the subject went away.
 */
value: number | null,
/**
 * When, in milliseconds on the caller's clock.
 */
at_ms: number,
/**
 * Whether this ends the episode.
 */
cleared: boolean, };

export type AlertState = { rules: Array<Rule>, active_count: number, active: Array<Alert>, log: Array<Alert>, };

/**
 * The answer of `alerts`.
 */
export type AlertsAnswer = {
/**
 * For each rule, who or what it is watching.
 */
subjects: { [key in string]: Array<string> }, rules: Array<Rule>, active_count: number, active: Array<Alert>, log: Array<Alert>, };

export type BaselineCounts = {
/**
 * Changes of mode.
 */
switches: number,
/**
 * Snapshots of which a packet was lost.
 */
snapshots_lost: number,
/**
 * Snapshots that arrived and could not be read, because their baseline was lost.
 */
snapshots_orphaned: number, };

/**
 * One player's, since that player joined.
 */
export type Baselines = {
/**
 * The name of the `BaselineMode` variant.
 */
mode: string,
/**
 * Changes of mode.
 */
switches: number,
/**
 * Snapshots of which a packet was lost.
 */
snapshots_lost: number,
/**
 * Snapshots that arrived and could not be read, because their baseline was lost.
 */
snapshots_orphaned: number, };

export type CaptureSummary = { readings: number, duration_ms: number, cut_short: boolean,
/**
 * The reading to show first.
 */
opening: number, };

export type Count = { name: string, count: number, };

export type Counters = { reliable_sent: number, resent: number, inbound_expected: number, inbound_missing: number, };

export type End = "server" | "client";

export type Fallback = { subject: string, desyncs: number, sentence: string, };

export type Field = { name: string, value: string, bits: number, };

/**
 * What every event says. One that brings a reading has it under the key `reading`.
 */
export type Heading = { status: Status, title: string,
/**
 * Tells this inspector from an earlier one at the same address.
 */
run: number,
/**
 * The newest session.
 */
session: number,
/**
 * Why capturing has stopped.
 */
capture_error: string | null, capture?: CaptureSummary, };

export type HeldBack = { name: string, entities: number, longest_ms: number, snapshots_skipped: number, longest: Array<Wait>, };

export type InputRow = { name: string, in_hand_ticks: number | null, target_ticks: number, played: number, starved: number, late: number, refused: number, };

/**
 * The shares are of one interval: since the last reading, or between the peer's last two reports.
 */
export type Lanes = { round_trip_ms: number | null, jitter_ms: number | null, resent_share: number | null, lost_inbound_share: number | null, lost_outbound_share: number | null, };

export type Ledger = { total_bits: number, record_bits: number, snapshot_bits: number, call_bits: number, overhead_bits: number,
/**
 * Transport overhead, acks and snapshot headers.
 */
packet_overhead_bits: number | null,
/**
 * How many of those twice the `ticks_per_snapshot` would have saved.
 */
avoidable_overhead_bits: number | null,
/**
 * Says so, if they are most of what was sent.
 */
overhead_finding: string | null, kbit_per_second: number | null,
/**
 * Over the last four seconds.
 */
recent_kbit_per_second: number | null, recent_received_kbit_per_second: number | null, difference_records: number, whole_records: number, call_count: number, components: Array<Row>, fields: Array<Row>, calls: Array<Row>, entities: Array<Row> | null, connections: Array<Row>, overhead: Array<Row>, subfields: Array<Row> | null, call_fields: Array<Row> | null, received: Received | null, };

export type Link = {
/**
 * Changes when the player reconnects, as the counters then start again.
 */
id: string, player: number | null, name: string,
/**
 * While its acks have stopped, for how long that has been known. It then has no round trip.
 */
unanswered_ms: number | null, is_relayed: boolean, counters: Counters | null, peer_report: PeerReport | null,
/**
 * Only a server knows.
 */
baselines: Baselines | null, round_trip_ms: number | null, jitter_ms: number | null, resent_share: number | null, lost_inbound_share: number | null, lost_outbound_share: number | null, };

export type LinkSimulation = { available: boolean, description: string, };

export type Links = {
/**
 * The worst round trip and jitter, the pooled shares of resends and inbound loss, and the
 * outbound loss of `outbound_link`.
 */
session: Lanes, outbound_link: string | null,
/**
 * On a server, summed over its players, those who have left included.
 */
baselines: BaselineCounts | null, links: Array<Link>, };

export type Mark = {
/**
 * The reading in which it fired.
 */
at: number, alert: Alert, };

export type Mirror = { objects: number, desyncs: number, objects_repaired: number, fresh_copies: number, traffic: Array<Row>, reports: Array<Report>, fallbacks: Array<Fallback>, };

export type PeerReport = { expected: number, missing: number, };

export type Point = { entity: string, position: Array<number>, bits_per_second: number | null, };

export type Reading = {
/**
 * Counts the inspector's readings, dropped ones included.
 */
index: number,
/**
 * Counts the servers and clients that it has been attached to.
 */
session: number,
/**
 * The game's time since the session's first reading.
 */
at_ms: number, dropped_readings: number, end: End,
/**
 * Whether it has the parts that are read only while someone looks.
 */
detailed: boolean, simulation: LinkSimulation, ledger: Ledger | null, links: Links,
/**
 * That of the default player, or in a stream that names a player, of that one.
 */
snapshot: Snapshot | null, ticks: Ticks | null, inputs: Array<InputRow>, rollbacks: Rollbacks | null, world: World | null, held_back: Array<HeldBack>, sharing: Sharing | null, mirror: Mirror | null, values: Array<Value>, warnings: Array<WarningRow>, alerts: AlertState, };

/**
 * What clients have sent.
 */
export type Received = { total_bits: number, kinds: Array<Row>, calls: Array<Row>, connections: Array<Row>, };

export type ReplayEntity = { entity: string, owner: number | null, components: Array<string>, };

export type ReplayMark = { tick: number, text: string, is_bookmark: boolean, };

export type ReplaySeries = { ticks: Array<number>,
/**
 * Each number of the entity, with its value on each of `ticks`.
 */
fields: Array<[string, Array<number | null>]>, };

export type ReplaySummary = { title: string, first: number, last: number, rate_hz: number, ticks_per_snapshot: number, players: Array<number>, marks: Array<ReplayMark>,
/**
 * The first and last tick of each stretch that it lacks.
 */
gaps: Array<[number, number]>, cut_short: boolean, };

export type ReplayTick = { tick: number, level: string, world: World | null, entity_count: number,
/**
 * The first of them, by index.
 */
entities: Array<ReplayEntity>,
/**
 * The name and value of each field of the entity that was asked for, if that is there.
 */
fields: Array<[string, string]> | null, };

export type Report = { sentence: string, followers: Array<string>, };

export type Rollbacks = { total: number, causes: Array<Count>, fields: Array<Count>,
/**
 * Sentences, oldest first.
 */
recent: Array<string>, };

export type Row = { name: string, bits: number, count: number,
/**
 * How many rows this one sums, if it stands for the end of a long table.
 */
sums?: number,
/**
 * For a client's row of what was received, its bits by kind.
 */
kinds?: { [key in string]: number }, };

/**
 * One kind of alert.
 */
export type Rule = { name: string, below: boolean, unit: string, setting: Setting, overrides: { [key in string]: Setting }, };

/**
 * The part of a rule that can be changed while running, for all subjects or for one.
 */
export type Setting = {
/**
 * Whether it can fire.
 */
enabled: boolean,
/**
 * The value to pass.
 */
threshold: number,
/**
 * How long the value must stay past the threshold, in milliseconds.
 */
hold_ms: number, };

/**
 * Summed over the session's players, those who have left included.
 */
export type Sharing = {
/**
 * Records copied from an encoding that players share.
 */
shared_records: number,
/**
 * A row for every cause, always in the same order.
 */
unshared: Array<UnsharedRow>, };

export type Snapshot = { player: number | null, tick: number | null, size_bytes: number, removals: Array<string>,
/**
 * How many records it has, of which a stream and a capture list only the first.
 */
record_count: number, records: Array<SnapshotRecord>,
/**
 * Why decoding stopped early.
 */
error: string | null, };

export type SnapshotRecord = { entity: string, component: string,
/**
 * `None` for a record sent whole.
 */
baseline: number | null, bits: number, fields: Array<Field>, };

export type Status = "no_session" | "not_running" | "running" | "not_answering" | "capture";

export type SystemRun = { index: number,
/**
 * Only where one tick is asked for; elsewhere `Ticks::system_names` has it.
 */
name?: string, start_ms: number | null, duration_ms: number | null, entities?: number, skipped?: string, finish_gap_ms?: number, };

export type Tick = { tick: number, start_ms: number | null, target_ms: number, duration_ms: number | null, overrun_ratio: number | null, level: number, multiplier: number, systems?: Array<SystemRun>, };

export type Ticks = { base_ms: number, system_names: Array<string>,
/**
 * In a reading, those since the reading before.
 */
ticks: Array<Tick>, };

/**
 * What a capture's slider shows.
 */
export type Timeline = {
/**
 * The alerts that fired, newest first.
 */
marks: Array<Mark>,
/**
 * Whether older ones were left out.
 */
has_more: boolean, };

export type UnsharedRow = {
/**
 * The name of the `Unshared` variant.
 */
cause: string,
/**
 * How often an entity was worked out for one player alone.
 */
count: number, };

/**
 * A number that the game published.
 */
export type Value = { name: string, subject: string, value: number, };

export type Wait = { entity: string, waited_ms: number, };

export type WarningRow = {
/**
 * The name of the `Warning`'s variant.
 */
kind: string,
/**
 * Where it was counted.
 */
end: End, count: number,
/**
 * What happened, and the way out.
 */
sentence: string, };

export type World = {
/**
 * The component that positions are read from.
 */
component: string, axes: Array<string>,
/**
 * How many entities there are, if `points` is only a sample of them.
 */
sampled_from: number | null, points: Array<Point>, };
