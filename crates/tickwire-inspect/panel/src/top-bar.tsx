import { useLayoutEffect, useState } from "preact/hooks";
import { post } from "./api";
import type { Feed } from "./feed";
import { clock, plural } from "./format";
import type { Reading } from "./reading";
import { Problem } from "./widgets/pane";

const STATUS_WORDS: Record<Feed["status"], string> = {
  connecting: "connecting",
  no_session: "no session",
  not_running: "ended",
  running: "live",
  not_answering: "not answering",
  capture: "capture",
};

interface TopBarProps {
  feed: Feed;
  /** Canvases take their colours when drawn, so the page is drawn again. */
  onTheme: () => void;
}

export function TopBar({ feed, onTheme }: TopBarProps) {
  const reading = feed.history.at(-1);
  const alerts = reading?.alerts.active_count ?? 0;
  const warnings = reading?.warnings.length ?? 0;
  return (
    <header class="top">
      <Title text={feed.title} />
      <span class={`status ${feed.status}`}>{STATUS_WORDS[feed.status]}</span>
      {reading && (
        <span class="facts">
          {reading.end} · {clock(reading.at_ms)}
          {reading.end === "server" && ` · ${plural(reading.links.links.length, "player")}`}
          {reading.dropped_readings > 0 &&
            ` · ${plural(reading.dropped_readings, "reading")} dropped`}
        </span>
      )}
      {alerts > 0 && (
        <a class="status alerting" href="#alerts">
          {plural(alerts, "alert")}
        </a>
      )}
      {warnings > 0 && (
        <a class="status warning" href="#warnings">
          {plural(warnings, "warning")}
        </a>
      )}
      <span class="middle" />
      {reading && (
        <Simulation key={feed.source} reading={reading} live={feed.status === "running"} />
      )}
      <ThemeButton onTheme={onTheme} />
    </header>
  );
}

export function Title({ text }: { text: string }) {
  return (
    <h1>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d="M3 14V8M8 14V2M13 14V6" />
      </svg>
      Tickwire <span>{text}</span>
    </h1>
  );
}

function Simulation({ reading, live }: { reading: Reading; live: boolean }) {
  const [problem, setProblem] = useState<string>();
  const { available, description } = reading.simulation;
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const spec = new FormData(event.currentTarget as HTMLFormElement).get("spec");
    post("simulation", { spec: spec || "off" }).then(
      () => setProblem(undefined),
      (error) => setProblem(error.message),
    );
  };
  return (
    <form class="simulation" onSubmit={submit}>
      <span class="facts">
        Simulated link: <b>{available ? description : "not in this build"}</b>
      </span>
      {available && live && (
        <>
          <input name="spec" aria-label="Link to simulate" placeholder="rtt=100ms,loss=2%" />
          <button type="submit">Apply</button>
        </>
      )}
      <Problem message={problem} />
    </form>
  );
}

const THEMES = ["auto", "light", "dark"];

export function ThemeButton({ onTheme }: { onTheme: () => void }) {
  const [theme, setTheme] = useState(() => localStorage.getItem("tickwire-theme") ?? "auto");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem("tickwire-theme", theme);
    onTheme();
  }, [theme, onTheme]);
  const next = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length] ?? "auto";
  return (
    <button type="button" class="quiet" onClick={() => setTheme(next)}>
      Theme: {theme}
    </button>
  );
}
