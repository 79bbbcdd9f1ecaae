/** What the server sends: the shapes of `src/reading/`. `null` was not measured. */

export type Status = "no_session" | "not_running" | "running" | "not_answering" | "capture";

export interface StreamEvent {
  status: Status;
  title: string;
  reading?: Reading;
  capture?: CaptureSummary;
}

export interface CaptureSummary {
  readings: number;
  duration_ms: number;
  cut_short: boolean;
}

export interface Reading {
  index: number;
  session: number;
  at_ms: number;
  dropped_readings: number;
  end: "server" | "client";
  simulation: { available: boolean; description: string };
  ledger: Ledger | null;
  links: Links;
  snapshot: Snapshot | null;
  ticks: Ticks | null;
  inputs: InputRow[];
  rollbacks: Rollbacks | null;
  world: World | null;
  held_back: HeldBack[];
  mirror: Mirror | null;
  values: Value[];
  alerts: Alerts;
}

export interface Row {
  name: string;
  bits: number;
  count: number;
  /** How many rows this one sums, if it stands for the end of a long table. */
  sums?: number;
}

export interface Ledger {
  total_bits: number;
  record_bits: number;
  call_bits: number;
  overhead_bits: number;
  kbit_per_second: number | null;
  recent_kbit_per_second: number | null;
  difference_records: number;
  whole_records: number;
  call_count: number;
  components: Row[];
  fields: Row[];
  calls: Row[];
  entities: Row[] | null;
  connections: Row[];
  overhead: Row[];
}

export interface Lanes {
  round_trip_ms: number | null;
  jitter_ms: number | null;
  resent_share: number | null;
  lost_inbound_share: number | null;
  lost_outbound_share: number | null;
}

export interface Link extends Lanes {
  /** Changes when the player reconnects. */
  id: string;
  player: number | null;
  name: string;
  counters: { reliable_sent: number; resent: number } | null;
  peer_report: { expected: number; missing: number } | null;
}

export interface Links {
  session: Lanes;
  outbound_link: string | null;
  links: Link[];
}

export interface SnapshotRecord {
  entity: string;
  component: string;
  baseline: number | null;
  bits: number;
  fields: { name: string; value: string; bits: number }[];
}

export interface Snapshot {
  player: number | null;
  tick: number | null;
  size_bytes: number;
  removals: string[];
  record_count: number;
  records: SnapshotRecord[];
  error: string | null;
}

export interface SystemRun {
  index: number;
  duration_ms: number | null;
  entities?: number;
  skipped?: string;
  finish_gap_ms?: number;
}

export interface Tick {
  tick: number;
  target_ms: number;
  duration_ms: number | null;
  overrun_ratio: number | null;
  level: number;
  multiplier: number;
  systems?: SystemRun[];
}

export interface Ticks {
  base_ms: number;
  system_names: string[];
  ticks: Tick[];
}

export interface TickDetail extends Tick {
  systems: (SystemRun & { name: string })[];
}

export interface InputRow {
  name: string;
  in_hand_ticks: number | null;
  target_ticks: number;
  played: number;
  starved: number;
  late: number;
  refused: number;
}

export interface Count {
  name: string;
  count: number;
}

export interface Rollbacks {
  total: number;
  causes: Count[];
  fields: Count[];
  recent: string[];
}

export interface Point {
  entity: string;
  position: number[];
  bits_per_second: number | null;
}

export interface World {
  component: string;
  axes: string[];
  sampled_from: number | null;
  points: Point[];
}

export interface HeldBack {
  name: string;
  entities: number;
  longest_ms: number;
  snapshots_skipped: number;
  longest: { entity: string; waited_ms: number }[];
}

export interface Mirror {
  objects: number;
  desyncs: number;
  objects_repaired: number;
  fresh_copies: number;
  traffic: Row[];
  reports: { sentence: string; followers: string[] }[];
  fallbacks: { sentence: string }[];
}

export interface Value {
  name: string;
  subject: string;
  value: number;
}

export interface Setting {
  enabled: boolean;
  threshold: number;
  hold_ms: number;
}

export interface Rule {
  name: string;
  below: boolean;
  unit: string;
  setting: Setting;
  overrides: Record<string, Setting>;
}

export interface Alert {
  id: number;
  rule: string;
  subject: string;
  sentence: string;
  value: number | null;
  at_ms: number;
  cleared: boolean;
}

export interface Alerts {
  rules: Rule[];
  active_count: number;
  active: Alert[];
  log: Alert[];
}
