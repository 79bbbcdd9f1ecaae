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
  /** Its name, with its lines where two stations share one. */
  label?: string;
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
  lines: string[];
  signal_cents: number;
}

export interface Train {
  id: string;
  name: string;
  colour: string;
  at: Point;
  from: Point | null;
  status: "dwelling" | "running" | "waiting" | "stuck" | "no_path";
  stop: string;
  destination: string;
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
  /** The train or track that it is about, and where that was. */
  target: string;
  at: Point;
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
  /** What is wrong with the server now, and what its last restart cost. */
  trouble: string | null;
  restart: string | null;
  /** What a crash would leave of the railway. */
  after_crash: string | null;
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
  /** One for each period. */
  dates: string[];
  lines: Account[];
  stations: Account[];
  trains: Account[];
  building: Account[];
}

/** A station's id, or a place. */
export type End = string | Point;

/** A track that cannot be laid at all has no price. */
export interface Quote {
  length_m?: number;
  cents?: number;
  refusal: string | null;
}

/** Of a track, or of a train. */
export interface Details {
  place?: string;
  stops?: { id: string; name: string; due_s: number }[];
  tracks?: string[];
}

export type Command =
  | { do: "lay"; from: End; to: End }
  | { do: "remove_track"; track: string }
  | { do: "set_signal"; track: string; was: Signal; signal: Signal }
  | { do: "tag_train"; train: string; was: string[]; tags: string[] }
  | { do: "set_speed"; percent: number }
  | { do: "set_alert"; rule: string; signal?: string; enabled: boolean; seconds: number }
  | { do: "reset_alert"; signal: string }
  | { do: "desync" };

/** Resolves once the page shows what the command did. */
export type Send = (command: Command) => Promise<void>;

/** The id that a track goes by while it is pending, and that still finds it afterwards. */
export const idByEnds = ({ from, to }: Track): string =>
  `${from.x_m},${from.y_m},${to.x_m},${to.y_m}`;

/** A POST if there is a `question`. */
export async function request<T>(path: string, question?: unknown): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  const post = { method: "POST", headers, body: JSON.stringify(question) };
  const response = await fetch(`api/${path}`, question === undefined ? {} : post).catch(() => {
    throw new Error("the game is not running");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

export const pause = (ms: number): Promise<void> => new Promise((done) => setTimeout(done, ms));

/** The newest answer to a request that is repeated. Nothing is asked while `question` is `null`. */
export function usePoll<T>(path: string, pauseMs: number, question?: string | null): T | null {
  const [answer, setAnswer] = useState<{ question?: string; value: T } | null>(null);
  useEffect(() => {
    let isWanted = true;
    const poll = async () => {
      while (isWanted && question !== null) {
        const take = (value: T) => isWanted && setAnswer({ question, value });
        await request<T>(path, question).then(take, () => {});
        await pause(pauseMs);
      }
    };
    poll();
    return () => {
      isWanted = false;
    };
  }, [path, pauseMs, question]);
  return answer && answer.question === question ? answer.value : null;
}
