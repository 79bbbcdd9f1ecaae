/** A replay's marks and entities, as lists to pick from. */

import { useState } from "preact/hooks";
import { count } from "../format";
import type { ReplayTick } from "../reading";
import { Empty, Pane } from "../widgets/pane";
import { type Seeking, timeOf } from "./transport";

const MAX_ROWS = 200;
/** The entity that holds what belongs to the whole match. */
const SINGLETONS = "0v0";

interface Choice {
  key: string;
  label: string;
  text: string;
  isCurrent: boolean;
  choose: () => void;
}

function ListPane(props: { id: string; title: string; choices: Choice[]; unlisted?: number }) {
  const [filter, setFilter] = useState("");
  const found = props.choices.filter(({ label, text }) =>
    `${label} ${text}`.toLowerCase().includes(filter.toLowerCase()),
  );
  const more = Math.max(found.length - MAX_ROWS, 0) + (props.unlisted ?? 0);
  const tools = (
    <input
      type="search"
      placeholder="Filter"
      aria-label={`Filter ${props.id}`}
      onInput={(event) => setFilter(event.currentTarget.value)}
    />
  );
  return (
    <Pane id={props.id} title={props.title} tools={tools}>
      {found.length === 0 && <Empty>There are none.</Empty>}
      <div class="choices">
        {found.slice(0, MAX_ROWS).map(({ key, label, text, isCurrent, choose }) => (
          <button type="button" key={key} aria-pressed={isCurrent} onClick={choose}>
            <b>{label}</b> {text}
          </button>
        ))}
      </div>
      {more > 0 && <p class="summary">And {count(more)} more.</p>}
    </Pane>
  );
}

export function MarksPane({ summary, tick, seek }: Seeking) {
  const choices = summary.marks.map((mark, n) => ({
    key: String(n),
    label: timeOf(summary, mark.tick),
    text: mark.is_bookmark ? `★ ${mark.text}` : mark.text,
    isCurrent: mark.tick === tick,
    choose: () => seek(mark.tick),
  }));
  return <ListPane id="marks" title="Bookmarks and events" choices={choices} />;
}

interface EntitiesProps {
  shown: ReplayTick;
  entity: string | undefined;
  pick: (entity: string) => void;
}

export function EntitiesPane({ shown, entity: picked, pick }: EntitiesProps) {
  const singletons = { entity: SINGLETONS, owner: null, components: ["the match’s singletons"] };
  const choices = [singletons, ...shown.entities].map(({ entity, owner, components }) => ({
    key: entity,
    label: entity,
    text: `${owner === null ? "" : `player ${owner} · `}${components.join(", ")}`,
    isCurrent: entity === picked,
    choose: () => pick(entity),
  }));
  const unlisted = shown.entity_count - shown.entities.length;
  return <ListPane id="entities" title="Entities" {...{ choices, unlisted }} />;
}
