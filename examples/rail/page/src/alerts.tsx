/** The alert rules, and what they have said. */

import { useState } from "preact/hooks";
import type { Alert, Live, Send } from "./api";
import { Timer } from "./fields";
import { clock, count } from "./format";
import type { Show } from "./map";

const MAX_SHOWN = 50;

export function Alerts({ live, send, show }: { live: Live; send: Send; show: Show }) {
  const [areRulesShown, showRules] = useState(false);
  const newestFirst = live.active.toSorted((a, b) => b.id - a.id);
  const off = live.rules.filter(({ setting }) => !setting.enabled).map(({ name }) => name);
  const line = (alert: Alert) => (
    <li key={`${alert.id} ${alert.cleared}`} class={alert.cleared ? "dim" : "bad"}>
      <button type="button" onClick={() => show(alert.target, alert.at)}>
        <time>{clock(alert.at_ms / 1000)}</time> {alert.sentence}
      </button>
    </li>
  );
  return (
    <section aria-label="Alerts" class="alerts">
      <div class="row">
        <h2>Alerts{live.active.length > 0 && ` (${live.active.length})`}</h2>
        <span class="dim">{off.length > 0 && `Off: ${off.join(", ")}`}</span>
        <button
          type="button"
          aria-pressed={areRulesShown}
          onClick={() => showRules(!areRulesShown)}
        >
          Settings
        </button>
      </div>
      {areRulesShown &&
        live.rules.map(({ name, setting }) => (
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
        {newestFirst.length > MAX_SHOWN && <li>{count(newestFirst.length - MAX_SHOWN)} more</li>}
        {live.log.map(line)}
      </ul>
    </section>
  );
}
