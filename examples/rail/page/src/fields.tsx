/** Inputs that keep what is being typed while the page around them is redrawn. */

import { useState } from "preact/hooks";
import type { Setting } from "./api";

interface FieldProps {
  label: string;
  value: string;
  type?: "number";
  /** Called on Enter, or on leaving a field that was changed. */
  commit: (text: string) => void;
}

function Field({ label, value, type, commit }: FieldProps) {
  const [draft, setDraft] = useState<string | null>(null);
  const finish = () => {
    if (draft !== null && draft !== value) commit(draft);
    setDraft(null);
  };
  const shared = {
    "aria-label": label,
    value: draft ?? value,
    onInput: (event: Event) => setDraft((event.target as HTMLInputElement).value),
    onKeyDown: (event: KeyboardEvent) => event.key === "Enter" && finish(),
    onBlur: finish,
  };
  return type ? <input type="number" min={0} {...shared} /> : <input type="text" {...shared} />;
}

export function Tags(props: { label: string; tags: string[]; commit: (tags: string[]) => void }) {
  const { label, tags, commit } = props;
  return (
    <div class="row">
      <span>{label}</span>
      <Field label={label} value={tags.join(", ")} commit={(text) => commit(text.split(","))} />
    </div>
  );
}

interface TimerProps {
  label: string;
  setting: Setting;
  commit: (enabled: boolean, seconds: number) => void;
}

/** An alert's switch, and how long it waits. */
export function Timer({ label, setting: { enabled, threshold }, commit }: TimerProps) {
  return (
    <div class="row">
      <label>
        <input type="checkbox" checked={enabled} onChange={() => commit(!enabled, threshold)} />
        {label}
      </label>
      after
      <Field
        label={`${label}: seconds`}
        type="number"
        value={String(threshold)}
        commit={(text) => commit(enabled, Number(text))}
      />
      s
    </div>
  );
}
