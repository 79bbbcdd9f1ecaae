import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { type Figure, PickerContext } from "../figures";
import { type Format, measured } from "../format";
import type { Reading } from "../reading";

interface PaneProps {
  id: string;
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Pane({ id, title, tools, children }: PaneProps) {
  return (
    <section class="pane" id={id} aria-labelledby={`${id}-title`}>
      <header>
        <h2 id={`${id}-title`}>{title}</h2>
        {tools}
      </header>
      {children}
    </section>
  );
}

/** Stands where nothing was measured, and says why. */
export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="empty">{children}</p>;
}

export function Problem({ message }: { message: string | null | undefined }) {
  return message ? (
    <p class="problem" role="alert">
      {message}
    </p>
  ) : null;
}

/** One of the library's sentences, with what stood between backticks as code. */
export function Sentence({ text }: { text: string }) {
  return <>{text.split("`").map((part, n) => (n % 2 ? <code key={n}>{part}</code> : part))}</>;
}

export function TsvButton({ name, onClick }: { name: string; onClick: () => void }) {
  return (
    <button type="button" class="quiet" aria-label={`Export ${name} as TSV`} onClick={onClick}>
      TSV
    </button>
  );
}

/** A number that a click puts on the comparison chart, or takes off it. */
export function FigureButton(props: { figure: Figure; text: string; tabIndex?: number }) {
  const { picked, toggle } = useContext(PickerContext);
  return (
    <button
      type="button"
      class="figure"
      tabIndex={props.tabIndex}
      title={`Chart ${props.figure.label}`}
      aria-pressed={picked.some(({ label }) => label === props.figure.label)}
      onClick={() => toggle(props.figure)}
    >
      {props.text}
    </button>
  );
}

export interface Stat extends Figure {
  format: Format;
}

/** A row of headline numbers. */
export function Stats({ stats, reading }: { stats: readonly Stat[]; reading: Reading }) {
  return (
    <dl class="stats">
      {stats.map((stat) => (
        <div key={stat.label}>
          <dt>{stat.label}</dt>
          <dd>
            <FigureButton figure={stat} text={measured(stat.read(reading), stat.format)} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Bar({ share }: { share: number }) {
  return (
    <span class="bar" aria-hidden="true">
      <i style={{ width: `${(Math.min(share, 1) * 100).toFixed(1)}%` }} />
    </span>
  );
}
