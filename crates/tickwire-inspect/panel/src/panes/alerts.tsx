import { useState } from "preact/hooks";
import { clock, count } from "../format";
import type { Alert, AlertState, Reading } from "../reading";
import { downloadTsv } from "../tsv";
import { Empty, Pane, TsvButton } from "../widgets/pane";
import { Rules } from "./rules";

function save({ log }: AlertState): void {
  const line = (alert: Alert) => {
    const { at_ms, cleared, rule, subject, value, sentence } = alert;
    return [at_ms / 1000, cleared ? "cleared" : "fired", rule, subject, value, sentence];
  };
  downloadTsv("alerts", [
    ["seconds", "event", "rule", "subject", "value", "sentence"],
    ...log.map(line),
  ]);
}

export function AlertsPane({ reading, live }: { reading: Reading; live: boolean }) {
  const [editing, setEditing] = useState(false);
  const { active, active_count, log } = reading.alerts;
  const past = log.filter(({ id }) => !active.some((alert) => alert.id === id)).toReversed();
  const line = (alert: Alert, state: string) => (
    <li key={alert.id} class={state}>
      <time>{clock(alert.at_ms)}</time>
      <span>{alert.sentence}</span>
    </li>
  );
  const tools = (
    <>
      <button type="button" aria-pressed={editing} onClick={() => setEditing(!editing)}>
        Rules
      </button>
      {log.length > 0 && <TsvButton name="the alerts" onClick={() => save(reading.alerts)} />}
    </>
  );
  return (
    <Pane id="alerts" title="Alerts" tools={tools}>
      {editing && <Rules reading={reading} live={live} />}
      {log.length === 0 && <Empty>No alert has fired.</Empty>}
      <ol class="alerts" aria-live="polite">
        {active.toSorted((a, b) => b.id - a.id).map((alert) => line(alert, "active"))}
        {active_count > active.length && <li>and {count(active_count - active.length)} more</li>}
        {past.map((alert) => line(alert, alert.cleared ? "cleared" : "past"))}
      </ol>
    </Pane>
  );
}
