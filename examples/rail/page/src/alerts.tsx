/** The alert rules, and what they have said. */

import type { Alert, Live, Send } from "./api";
import { Timer } from "./fields";
import { clock } from "./format";

const MAX_SHOWN = 50;

export function Alerts(props: { live: Live; send: Send; show: (id: string) => void }) {
  const { live, send, show } = props;
  const newestFirst = live.active.toSorted((a, b) => b.id - a.id);
  const line = (alert: Alert) => (
    <li key={alert.id} class={alert.cleared ? "dim" : "bad"}>
      <button type="button" onClick={() => show(alert.subject.split(" ").at(-1) ?? "")}>
        <time>{clock(alert.at_ms / 1000)}</time> {alert.sentence}
      </button>
    </li>
  );
  return (
    <section aria-label="Alerts" class="grows">
      <h2>Alerts{live.active.length > 0 && ` (${live.active.length})`}</h2>
      {live.rules.map(({ name, setting }) => (
        <Timer
          key={name}
          label={name}
          setting={setting}
          commit={(enabled, seconds) => send({ do: "set_alert", rule: name, enabled, seconds })}
        />
      ))}
      <ul>
        {live.active.length === 0 && <li class="dim">No alert is on.</li>}
        {newestFirst.slice(0, MAX_SHOWN).map(line)}
        {live.log.filter((alert) => alert.cleared).map(line)}
      </ul>
    </section>
  );
}
