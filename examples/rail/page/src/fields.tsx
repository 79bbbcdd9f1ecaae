/** Inputs that keep what is being typed while the page around them is redrawn. */

import { useRef, useState } from "preact/hooks";
import type { Setting } from "./api";

interface Draft<T> {
  value: T;
  /** Whether the player has changed something, and has yet to apply it. */
  isOpen: boolean;
  change: (value: T) => void;
  apply: (value: T) => Promise<void>;
  discard: () => void;
}

/**
 * A value as the player edits it. `commit` gets what they saw when they began, so that the server
 * can refuse to write over another player. Their own last edit counts as seen.
 */
export function useDraft<T>(current: T, commit: (was: T, value: T) => Promise<void>): Draft<T> {
  type Held = { was: T; value: T; isOpen: boolean } | null;
  const held = useRef<Held>(null);
  const [, redraw] = useState<Held>(null);
  const hold = (next: Held) => {
    held.current = next;
    redraw(next);
  };
  const was = () => held.current?.was ?? current;
  return {
    get value() {
      return held.current?.value ?? current;
    },
    get isOpen() {
      return held.current?.isOpen ?? false;
    },
    change: (value) => hold({ was: was(), value, isOpen: true }),
    apply: async (value) => {
      const [committed, sent] = [commit(was(), value), { was: value, value, isOpen: false }];
      hold(sent);
      await committed;
      if (held.current === sent) hold(null);
    },
    discard: () => hold(null),
  };
}

/** The id of the list of known tags. */
export const KNOWN_TAGS = "known-tags";

/** `tags`, and those typed into a form's field. A comma parts two, unless a known tag has it. */
export function withTyped(tags: string[], form: HTMLFormElement, name: string): string[] {
  const field = form.elements.namedItem(name) as HTMLInputElement;
  const isKnown = [...(field.list?.options ?? [])].some(({ value }) => value === field.value);
  const typed = isKnown ? [field.value] : field.value.split(",").map((tag) => tag.trim());
  field.value = "";
  return [...new Set([...tags, ...typed.filter((tag) => tag !== "")])];
}

interface TagsProps {
  label: string;
  name: string;
  tags: string[];
  /** Also called on typing, which begins an edit. */
  change: (tags: string[]) => void;
}

export function Tags({ label, name, tags, change }: TagsProps) {
  return (
    <div class="tags">
      <span>{label}</span>
      {tags.map((tag) => (
        <button
          key={tag}
          type="button"
          aria-label={`Remove the tag ${tag}`}
          onClick={() => change(tags.filter((other) => other !== tag))}
        >
          {tag} ×
        </button>
      ))}
      <input
        aria-label={label}
        name={name}
        list={KNOWN_TAGS}
        autocomplete="off"
        placeholder="Pick or type a tag"
        onInput={() => change(tags)}
      />
    </div>
  );
}

interface TimerProps {
  label: string;
  setting: Setting;
  commit: (enabled: boolean, seconds: number) => Promise<void>;
}

/** An alert's switch, and how long it waits. */
export function Timer({ label, setting, commit }: TimerProps) {
  const draft = useDraft({ enabled: setting.enabled, text: String(setting.threshold) }, (_, next) =>
    commit(next.enabled, Number(next.text)),
  );
  const finish = () => {
    if (draft.value.text === "") draft.discard();
    if (draft.isOpen) draft.apply(draft.value);
  };
  return (
    <div class="row">
      <label>
        <input
          type="checkbox"
          checked={draft.value.enabled}
          onChange={() => draft.apply({ ...draft.value, enabled: !draft.value.enabled })}
        />
        {label}
      </label>
      after
      <input
        type="number"
        min={0}
        aria-label={`${label}: seconds`}
        value={draft.value.text}
        onInput={(event) => draft.change({ ...draft.value, text: event.currentTarget.value })}
        onKeyDown={(event) => event.key === "Enter" && finish()}
        onBlur={finish}
      />
      s
    </div>
  );
}
