import { useEffect, useMemo, useState } from "preact/hooks";
import { apiUrl, get } from "../api";
import { count, measured, millis, percent } from "../format";
import type { Reading, SystemRun, Tick, TickDetail, Ticks } from "../reading";
import { downloadTsv } from "../tsv";
import { Empty, Pane, Problem, type Stat, Stats, TsvButton } from "../widgets/pane";
import { Table, type TableSpec } from "../widgets/table";
import { LEVELS, TickPlot } from "../widgets/tick-plot";

const PLOTTED_TICKS = 1024;

function slowest(ticks: readonly Tick[] = []): Tick | undefined {
  const slower = (a: Tick, b: Tick) => ((b.duration_ms ?? 0) >= (a.duration_ms ?? 0) ? b : a);
  return ticks.length > 0 ? ticks.reduce(slower) : undefined;
}

function stat(label: string, format: Stat["format"], read: (tick: Tick) => number | null): Stat {
  const ofSlowest = ({ ticks }: Reading) => {
    const tick = slowest(ticks?.ticks);
    return tick && read(tick);
  };
  return { label, format, total: false, read: ofSlowest };
}

const STATS = [
  stat("slowest now", millis, (tick) => tick.duration_ms),
  stat("of base interval", percent, (tick) => tick.overrun_ratio),
  stat(
    "overload",
    (level) => LEVELS[level] ?? String(level),
    (tick) => tick.level,
  ),
  stat(
    "multiplier",
    (multiplier) => `×${multiplier}`,
    (tick) => tick.multiplier,
  ),
];

const SYSTEMS: TableSpec<SystemRun & { name: string }> = {
  title: "System",
  rows: ({ ticks }) =>
    slowest(ticks?.ticks)?.systems?.map((run) => ({
      ...run,
      name: ticks?.system_names[run.index] ?? "",
    })),
  columns: [
    { title: "time", unit: "ms", read: (run) => run.duration_ms, format: millis },
    { title: "entities", read: (run) => run.entities, format: count, optional: true },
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
}

export function TicksPane({ history, reading, at }: TicksProps) {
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
      <a class="quiet" href={apiUrl("trace", { at })} download="ticks.trace.json">
        Perfetto trace
      </a>
      <TsvButton name="the ticks" onClick={() => save(ticks)} />
    </>
  );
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
            placeholder={measured(slowest(reading.ticks.ticks)?.tick, String)}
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
        <Table spec={SYSTEMS} reading={reading} />
      ) : (
        <PickedTick tick={picked} reading={reading} at={at} />
      )}
    </Pane>
  );
}

function PickedTick({ tick, reading, at }: { tick: number; reading: Reading; at?: number }) {
  const [detail, setDetail] = useState<TickDetail | Error>();
  useEffect(() => {
    let wanted = true;
    const show = (answer: TickDetail | Error) => wanted && setDetail(answer);
    get<TickDetail>(`ticks/${tick}`, { at }).then(show, show);
    return () => {
      wanted = false;
    };
  }, [tick, at]);
  if (!detail || detail instanceof Error) return <Problem message={detail?.message} />;
  return (
    <>
      <p class="summary">
        Tick <b>{detail.tick}</b> took <b>{measured(detail.duration_ms, millis)}</b> of{" "}
        {millis(detail.target_ms)} · overload: {LEVELS[detail.level]}
      </p>
      <Table spec={SYSTEMS} reading={reading} rows={detail.systems} />
    </>
  );
}
