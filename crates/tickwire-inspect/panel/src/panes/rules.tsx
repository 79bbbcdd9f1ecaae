/** The alert rules in force, which every viewer of the inspector shares. */

import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { get, post } from "../api";
import type { AlertsAnswer, Reading, Rule, Setting } from "../reading";
import { Problem } from "../widgets/pane";

const REFRESH_MS = 1000;

/** Sends only what was changed, so that it undoes nothing of another viewer's. */
type Change = (rule: string, subject: string | null, to: Partial<Setting> | null) => Promise<void>;

export function Rules({ reading, live }: { reading: Reading; live: boolean }) {
  const [answer, setAnswer] = useState<AlertsAnswer>();
  const [problem, setProblem] = useState<string>();
  const queue = useRef(Promise.resolve());
  // One request at a time, so that an older answer never follows a newer one.
  const ask = useCallback((request: () => Promise<AlertsAnswer>, fail: (error: Error) => void) => {
    queue.current = queue.current.then(request).then(setAnswer, fail);
    return queue.current;
  }, []);
  useEffect(() => {
    if (!live) return;
    const refresh = () =>
      ask(
        () => get("alerts"),
        () => setAnswer(undefined),
      );
    refresh();
    const timer = setInterval(refresh, REFRESH_MS);
    return () => clearInterval(timer);
  }, [live, ask]);

  const change: Change = (rule, subject, setting) => {
    setProblem(undefined);
    return ask(
      () => post("alerts", { rule, subject, setting }),
      (error) => setProblem(error.message),
    );
  };
  const { rules } = (live && answer) || reading.alerts;
  return (
    <fieldset class="rules" disabled={!live}>
      {rules.flatMap((rule) =>
        [[null, rule.setting] as const, ...Object.entries(rule.overrides)].map(
          ([subject, setting]) => (
            <RuleRow key={`${rule.name} ${subject}`} {...{ rule, subject, setting, change }} />
          ),
        ),
      )}
      {live && answer && <NewOverride answer={answer} change={change} />}
      <Problem message={problem} />
    </fieldset>
  );
}

function NewOverride({ answer, change }: { answer: AlertsAnswer; change: Change }) {
  const [name, setName] = useState<string>();
  const [wanted, setWanted] = useState<string>();
  const rule = answer.rules.find((rule) => rule.name === name) ?? answer.rules[0];
  if (!rule) return null;
  const watched = answer.subjects[rule.name] ?? [];
  const subjects = watched.filter((subject) => !Object.hasOwn(rule.overrides, subject));
  const subject = subjects.find((subject) => subject === wanted) ?? subjects[0];
  return (
    <div class="controls">
      <select
        aria-label="Rule to override"
        value={rule.name}
        onChange={(event) => setName(event.currentTarget.value)}
      >
        {answer.rules.map(({ name }) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      <select
        aria-label="Subject"
        disabled={subject === undefined}
        value={subject ?? ""}
        onChange={(event) => setWanted(event.currentTarget.value)}
      >
        {subject === undefined && <option value="">no subject</option>}
        {subjects.map((subject) => (
          <option key={subject} value={subject}>
            {subject}
          </option>
        ))}
      </select>
      <button
        type="button"
        disabled={subject === undefined}
        onClick={() => change(rule.name, subject ?? null, {})}
      >
        Override
      </button>
    </div>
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
  const set = (to: Partial<Setting> | null) => change(rule.name, subject, to);
  return (
    <div class="rule">
      <label title={name}>
        <input
          type="checkbox"
          checked={setting.enabled}
          onChange={(event) => set({ enabled: event.currentTarget.checked })}
        />
        {subject === null ? rule.name : `↳ ${subject}`}
      </label>
      <span>{rule.below ? "<" : ">"}</span>
      <NumberBox
        label={`Threshold of ${name}`}
        value={setting.threshold}
        send={(threshold) => set({ threshold })}
      />
      <span>{rule.unit}</span>
      <NumberBox
        label={`Hold time of ${name}`}
        value={setting.hold_ms / 1000}
        min={0}
        send={(seconds) => set({ hold_ms: Math.round(seconds * 1000) })}
      />
      <span>s</span>
      {subject !== null && (
        <button type="button" class="quiet" aria-label={`Remove ${name}`} onClick={() => set(null)}>
          ×
        </button>
      )}
    </div>
  );
}

interface NumberBoxProps {
  label: string;
  value: number;
  min?: number;
  send: (value: number) => Promise<void>;
}

/** Shows the value in force, except while another is being typed or sent. */
function NumberBox({ label, value, min, send }: NumberBoxProps) {
  const [draft, setDraft] = useState<string>();
  const sending = useRef(false);
  const commit = async (box: HTMLInputElement) => {
    if (draft === undefined || sending.current) return;
    sending.current = true;
    if (box.validity.valid) await send(box.valueAsNumber);
    sending.current = false;
    setDraft(undefined);
  };
  return (
    <input
      type="number"
      step="any"
      required
      min={min}
      aria-label={label}
      value={draft ?? value}
      onInput={(event) => setDraft(event.currentTarget.value)}
      onBlur={(event) => commit(event.currentTarget)}
      onKeyDown={(event) => event.key === "Enter" && commit(event.currentTarget)}
    />
  );
}
