/** What the client serves and takes. `src/page/` in the example defines the same shapes. */

import { useEffect, useState } from "preact/hooks";

export interface Point {
  x_m: number;
  y_m: number;
}

export type Signal =
  { kind: "none" | "block" } | { kind: "no_way"; having: string[]; lacking: string[] };

/** A station, which has a name, or a junction. */
export interface MapNode {
  id: string;
  at: Point;
  name?: string;
}

export interface Track {
  id: string;
  from: Point;
  to: Point;
  run_s: number;
  signal: Signal;
  is_pending: boolean;
}

export interface Network {
  version: string;
  nodes: MapNode[];
  tracks: Track[];
}

export interface Train {
  id: string;
  name: string;
  colour: string;
  at: Point;
  from: Point | null;
  status: "dwelling" | "running" | "waiting" | "stuck" | "no_path";
  stop: string;
  late_s: number;
  riders: number;
  tags: string[];
}

export interface Railway {
  date: string;
  now_s: number;
  speed_percent: number;
  funds_cents: number;
  passengers: number;
  trains: Train[];
  waiting: Record<string, number>;
}

export interface Setting {
  enabled: boolean;
  threshold: number;
}

export interface Rule {
  name: string;
  setting: Setting;
  overrides: Record<string, Setting>;
}

export interface Alert {
  id: number;
  subject: string;
  sentence: string;
  at_ms: number;
  cleared: boolean;
}

export interface Live {
  player: string | null;
  is_connected: boolean;
  copied_share: number | null;
  map_version: string;
  railway: Railway | null;
  cursors: { name: string; at: Point }[];
  pending: string[];
  news: { text: string; is_bad: boolean }[];
  rules: Rule[];
  active: Alert[];
  log: Alert[];
  mirror: { objects: number; lag_ticks: number | null; repairs: number };
}

export interface Figures {
  period: number;
  boardings: number;
  alightings: number;
  fares_cents: number;
  costs_cents: number;
}

export interface Account {
  id: string;
  name: string;
  periods: Figures[];
}

export interface Books {
  period_s: number;
  periods: number[];
  lines: Account[];
  stations: Account[];
  trains: Account[];
}

export type Command =
  | { do: "join"; from: string; to: string }
  | { do: "extend"; from: string; at: Point }
  | { do: "remove_track"; track: string }
  | { do: "set_signal"; track: string; signal: Signal }
  | { do: "tag_train"; train: string; tags: string[] }
  | { do: "set_speed"; percent: number }
  | { do: "point"; at: Point }
  | { do: "set_alert"; rule: string; signal?: string; enabled: boolean; seconds: number }
  | { do: "reset_alert"; signal: string };

export type Send = (command: Command) => void;

export async function request<T>(path: string, command?: Command): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  const post = command && { method: "POST", headers, body: JSON.stringify(command) };
  const response = await fetch(`api/${path}`, post);
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

/** The newest answer to a request that is repeated, and whether the last one failed. */
export function usePoll<T>(path: string, pauseMs: number): [T | null, boolean] {
  const [state, setState] = useState<[T | null, boolean]>([null, false]);
  useEffect(() => {
    let isWanted = true;
    const poll = async () => {
      const value = await request<T | null>(path).catch(() => undefined);
      if (!isWanted) return;
      setState(([old]) => (value === undefined ? [old, true] : [value, false]));
      setTimeout(poll, value === undefined ? 1000 : pauseMs);
    };
    poll();
    return () => {
      isWanted = false;
    };
  }, [path, pauseMs]);
  return state;
}
