import { useState } from "preact/hooks";
import { post } from "../api";
import { clock, count } from "../format";
import type { Alert, Alerts, Reading, Rule, Setting } from "../reading";
import { downloadTsv } from "../tsv";
import { Empty, Pane, Problem, TsvButton } from "../widgets/pane";

function save({ log }: Alerts): void {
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

type Change = (rule: string, subject: string | null, setting: Setting | null) => void;

function Rules({ reading, live }: { reading: Reading; live: boolean }) {
  const [problem, setProblem] = useState<string>();
  const { rules } = reading.alerts;
  const change: Change = (rule, subject, setting) =>
    post("alerts", { rule, subject, setting }).then(
      () => setProblem(undefined),
      (error) => setProblem(error.message),
    );
  const override = (event: SubmitEvent) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const rule = rules.find(({ name }) => name === form.get("rule"));
    if (rule) change(rule.name, String(form.get("subject")), rule.setting);
  };
  const subjects = new Set([
    ...reading.links.links.map((link) => link.name),
    ...reading.values.map((value) => value.subject),
  ]);
  return (
    <fieldset class="rules" disabled={!live}>
      {rules.flatMap((rule) =>
        [[null, rule.setting] as const, ...Object.entries(rule.overrides)].map(
          ([subject, setting]) => (
            <RuleRow key={`${rule.name} ${subject}`} {...{ rule, subject, setting, change }} />
          ),
        ),
      )}
      <form class="controls" onSubmit={override}>
        <select name="rule" aria-label="Rule to override">
          {rules.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <input
          name="subject"
          list="subjects"
          required
          placeholder="for subject"
          aria-label="Subject"
        />
        <datalist id="subjects">
          {[...subjects].map((subject) => (
            <option key={subject} value={subject} />
          ))}
        </datalist>
        <button type="submit">Override</button>
      </form>
      <Problem message={problem} />
    </fieldset>
  );
}

interface RuleRowProps {
  rule: Rule;
  subject: string | null;
  setting: Setting;
  change: Change;
}

function RuleRow({ rule, subject, setting, change }: RuleRowProps) {
  const name = subject === null ? rule.name : `${rule.name} for ${subject}`;
  // The inputs are left to the browser, so that a reading never overwrites what is being typed.
  const submit = (event: Event) => {
    const form = event.currentTarget as HTMLFormElement;
    if (!form.reportValidity()) return;
    const values = new FormData(form);
    change(rule.name, subject, {
      enabled: values.has("enabled"),
      threshold: Number(values.get("threshold")),
      hold_ms: Math.round(Number(values.get("hold")) * 1000),
    });
  };
  const numeric = { type: "number", step: "any", required: true } as const;
  return (
    <form class="rule" onChange={submit} onSubmit={(event) => event.preventDefault()}>
      <label title={name}>
        <input type="checkbox" name="enabled" defaultChecked={setting.enabled} />{" "}
        {subject === null ? rule.name : `↳ ${subject}`}
      </label>
      <span>{rule.below ? "<" : ">"}</span>
      <input
        {...numeric}
        name="threshold"
        aria-label={`Threshold of ${name}`}
        defaultValue={setting.threshold}
      />
      <span>{rule.unit}</span>
      <input
        {...numeric}
        name="hold"
        min={0}
        aria-label={`Hold time of ${name}`}
        defaultValue={setting.hold_ms / 1000}
      />
      <span>s</span>
      {subject !== null && (
        <button
          type="button"
          class="quiet"
          aria-label={`Remove ${name}`}
          onClick={() => change(rule.name, subject, null)}
        >
          ×
        </button>
      )}
    </form>
  );
}
