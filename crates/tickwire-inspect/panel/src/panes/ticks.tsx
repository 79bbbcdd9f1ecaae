import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { apiUrl, get } from "../api";
import { count, measured, millis, percent } from "../format";
import type { Reading, SystemRun, Tick, Ticks } from "../reading";
import { downloadTsv } from "../tsv";
import { Empty, Pane, Problem, type Stat, Stats, TsvButton } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";
import { LEVELS, TickPlot } from "../widgets/tick-plot";

const PLOTTED_TICKS = 1024;

function slowest(ticks: readonly Tick[] = []): Tick | undefined {
  const slower = (a: Tick, b: Tick) => ((b.duration_ms ?? 0) >= (a.duration_ms ?? 0) ? b : a);
  return ticks.length > 0 ? ticks.reduce(slower) : undefined;
}

type Measure = keyof Omit<Tick, "systems">;

function stat(label: string, key: Measure, unit: string, format: Stat["format"]): Stat {
  return { label, unit, format, total: false, read: ({ ticks }) => slowest(ticks?.ticks)?.[key] };
}

const STATS = [
  stat("slowest now", "duration_ms", "ms", millis),
  stat("of base interval", "overrun_ratio", "share", percent),
  stat("overload", "level", "level", (level) => LEVELS[level] ?? String(level)),
  stat("multiplier", "multiplier", "times", (multiplier) => `×${multiplier}`),
];

type SystemRow = Partial<SystemRun> & { name: string };

const SYSTEM_ROWS = 8;

/** What is left of a tick after its systems. It is below zero if they overlap. */
function untimedMs({ duration_ms, systems = [] }: Tick): number | null {
  if (duration_ms === null) return null;
  return systems.reduce((left, run) => left - (run.duration_ms ?? 0), duration_ms);
}

/** In the order in which they were added, or the slowest first if some would be hidden. */
function systemRows(tick: Tick, names: string[] = []): SystemRow[] {
  const rows: SystemRow[] = (tick.systems ?? []).map((run) => ({
    ...run,
    name: names[run.index] ?? "",
  }));
  const left = untimedMs(tick);
  if (left !== null && left > -1e-6) {
    rows.push({ name: "(in no system)", duration_ms: Math.max(left, 0) });
  }
  if (rows.length <= SYSTEM_ROWS + 1) return rows;
  return rows.sort((a, b) => (b.duration_ms ?? 0) - (a.duration_ms ?? 0));
}

const SYSTEMS: TableSpec<SystemRow> = {
  title: "System",
  rows: ({ ticks }) => {
    const tick = slowest(ticks?.ticks);
    return tick && systemRows(tick, ticks?.system_names);
  },
  topRows: SYSTEM_ROWS,
  columns: [
    { title: "time", unit: "ms", read: (run) => run.duration_ms, format: millis },
    {
      title: "entities",
      unit: "entities",
      read: (run) => run.entities,
      format: count,
      optional: true,
    },
    {
      title: "thread gap",
      unit: "ms",
      read: (run) => run.finish_gap_ms,
      format: millis,
      optional: true,
    },
  ],
  note: (run) => run.skipped,
};

function save(ticks: Tick[]): void {
  const keys = [
    "tick",
    "duration_ms",
    "target_ms",
    "overrun_ratio",
    "level",
    "multiplier",
  ] as const;
  downloadTsv("ticks", [keys, ...ticks.map((tick) => keys.map((key) => tick[key]))]);
}

/** The ticks of the readings, after those that the ring held when the page opened. */
function useTicks(history: Reading[], live: boolean): Tick[] {
  const [earlier, setEarlier] = useState<Tick[]>([]);
  useEffect(() => {
    // Without them the plot only starts later.
    if (live) get<Ticks>("ticks").then((ring) => setEarlier(ring.ticks), console.debug);
  }, [live]);
  return useMemo(() => {
    const read = history.flatMap((reading) => reading.ticks?.ticks ?? []);
    const first = read[0]?.tick ?? 0;
    return [...earlier.filter(({ tick }) => tick < first), ...read].slice(-PLOTTED_TICKS);
  }, [history, earlier]);
}

interface TicksProps {
  history: Reading[];
  reading: Reading;
  at?: number;
  /** Whether the inspector can still be asked about this reading. */
  reachable: boolean;
}

export function TicksPane({ history, reading, at, reachable }: TicksProps) {
  const ticks = useTicks(history, at === undefined && reading.ticks !== null);
  const [picked, setPicked] = useState<number | null>(null);
  if (!reading.ticks || ticks.length === 0) {
    return (
      <Pane id="ticks" title="Ticks">
        <Empty>{reading.ticks ? "No tick has ended yet." : "This end records no ticks."}</Empty>
      </Pane>
    );
  }
  const tools = (
    <>
      {reachable && (
        <a class="quiet" href={apiUrl("trace", { at })} download="ticks.trace.json">
          Perfetto trace
        </a>
      )}
      <TsvButton name="the ticks" onClick={() => save(ticks)} />
    </>
  );
  const followed = slowest(reading.ticks.ticks);
  const timed = ticks.some((tick) => tick.duration_ms !== null);
  return (
    <Pane id="ticks" title="Ticks" tools={tools}>
      <Stats stats={STATS} reading={reading} />
      {timed ? (
        <TickPlot ticks={ticks} onPick={setPicked} />
      ) : (
        <Empty>The game gave telemetry no clock, so durations are not measured.</Empty>
      )}
      <div class="controls">
        <label>
          Tick{" "}
          <input
            type="number"
            min={0}
            value={picked ?? ""}
            placeholder={measured(followed?.tick, String)}
            onInput={({ currentTarget: { value } }) => setPicked(value ? Number(value) : null)}
          />
        </label>
        <button type="button" onClick={() => setPicked(slowest(ticks)?.tick ?? null)}>
          Slowest
        </button>
        <button type="button" aria-pressed={picked === null} onClick={() => setPicked(null)}>
          Follow
        </button>
        <span class="key budget">budget</span>
      </div>
      {picked === null ? (
        followed && <Systems tick={followed} reading={reading} />
      ) : (
        <PickedTick key={picked} number={picked} {...{ ticks, reading, at }} />
      )}
    </Pane>
  );
}

interface PickedProps {
  number: number;
  ticks: Tick[];
  reading: Reading;
  at?: number;
}

/** Taken from the page's own history if it is there, so that it opens after the game has ended. */
function PickedTick({ number, ticks, reading, at }: PickedProps) {
  const held = useRef<Tick | undefined>(undefined);
  held.current ??= ticks.find(({ tick, systems }) => tick === number && systems);
  const [answer, setAnswer] = useState<Tick | Error>();
  useEffect(() => {
    if (!held.current) get<Tick>(`ticks/${number}`, { at }).then(setAnswer, setAnswer);
  }, [number, at]);
  const tick = held.current ?? answer;
  if (!tick || tick instanceof Error) return <Problem message={tick?.message} />;
  return <Systems tick={tick} reading={reading} />;
}

function Systems({ tick, reading }: { tick: Tick; reading: Reading }) {
  return (
    <>
      <p class="summary">
        Tick <b>{tick.tick}</b> took <b>{measured(tick.duration_ms, millis)}</b> of{" "}
        {millis(tick.target_ms)}
        {tick.level > 0 && ` · overload: ${LEVELS[tick.level]}`}
        {(untimedMs(tick) ?? 0) <= -1e-6 && " · its systems overlap, so they add up to more"}
      </p>
      <Table
        spec={SYSTEMS}
        reading={reading}
        rows={systemRows(tick, reading.ticks?.system_names)}
      />
    </>
  );
}
