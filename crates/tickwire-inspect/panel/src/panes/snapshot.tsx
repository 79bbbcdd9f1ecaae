import { Fragment } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Controls } from "../feed";
import { count, measured, plural, shortFractions } from "../format";
import type { Reading, Snapshot, SnapshotRecord } from "../reading";
import { downloadTsv } from "../tsv";
import { Empty, FigureButton, Pane, Problem, TsvButton } from "../widgets/pane";
import { moveFocus } from "../widgets/table";

const LEAST_ROW_PX = 20;
const ROWS_AHEAD = 4;

const nameOf = (record: SnapshotRecord) => `${record.entity} ${record.component}`;

function save({ tick, records }: Snapshot): void {
  const lines = records.flatMap(({ entity, component, baseline, bits, fields }) => [
    [tick, entity, component, baseline, "", "", bits],
    ...fields.map((f) => [tick, entity, component, baseline, f.name, f.value, f.bits]),
  ]);
  // A value is text so that any type fits, but a number should stay one in a spreadsheet.
  const typed = lines.map((line) =>
    line.map((cell, n) =>
      n === 5 && /^-?\d{1,15}(\.\d+)?$/.test(String(cell)) ? Number(cell) : cell,
    ),
  );
  downloadTsv("snapshot", [
    ["tick", "entity", "component", "baseline", "field", "value", "bits"],
    ...typed,
  ]);
}

interface SnapshotProps {
  reading: Reading;
  live: boolean;
  controls: Controls;
}

export function SnapshotPane({ reading, live, controls }: SnapshotProps) {
  const [frozen, setFrozen] = useState<Snapshot | null>(null);
  const { links } = reading.links;
  const chosen = links.find((link) => link.player === controls.player);
  const isAwaited = chosen !== undefined && reading.snapshot?.player !== chosen.player;
  const snapshot = frozen ?? (isAwaited ? null : reading.snapshot);
  const player = snapshot?.player ?? (chosen ?? links[0])?.player;
  const choose = (player: number) => {
    setFrozen(null);
    controls.choosePlayer(player);
  };
  const tools = (
    <>
      {reading.end === "server" && links.length > 0 && (
        <select
          aria-label="Connection"
          disabled={!live}
          value={String(player)}
          onChange={(event) => choose(Number(event.currentTarget.value))}
        >
          {links.map((link) => (
            <option key={link.player} value={String(link.player)}>
              {link.name}
            </option>
          ))}
          {links.every((link) => link.player !== player) && (
            <option value={String(player)} disabled>
              player {player}, who left
            </option>
          )}
        </select>
      )}
      {snapshot && (
        <>
          <button
            type="button"
            aria-pressed={frozen !== null}
            onClick={() => setFrozen(frozen ? null : snapshot)}
          >
            Freeze
          </button>
          <TsvButton name="the snapshot" onClick={() => save(snapshot)} />
        </>
      )}
    </>
  );
  return (
    <Pane id="snapshot" title="Last snapshot" tools={tools}>
      {snapshot ? (
        <Records snapshot={snapshot} />
      ) : (
        <Empty>
          {isAwaited
            ? `Waiting for a snapshot to ${chosen.name}.`
            : "No snapshot has been captured."}
          {reading.end === "client" && " The server keeps them: inspect it."}
        </Empty>
      )}
    </Pane>
  );
}

/** Records are drawn only as far as they have been scrolled to: a snapshot has hundreds. */
function Records({ snapshot }: { snapshot: Snapshot }) {
  const [open, setOpen] = useState<string | null>(null);
  const [drawn, setDrawn] = useState(ROWS_AHEAD);
  const { player, tick, size_bytes, records, removals } = snapshot;
  const whole = records.filter((record) => record.baseline === null).length;
  const box = useRef<HTMLDivElement>(null);
  const drawToView = () => {
    const { scrollTop = 0, clientHeight = 0 } = box.current ?? {};
    setDrawn(Math.ceil((scrollTop + clientHeight) / LEAST_ROW_PX) + ROWS_AHEAD);
  };
  useLayoutEffect(drawToView, [snapshot]);
  return (
    <>
      <p class="summary">
        Tick <b>{measured(tick, String)}</b> to player {player} ·{" "}
        <b>{plural(size_bytes, "byte")}</b> · {plural(removals.length, "removal")} ·{" "}
        {plural(snapshot.record_count, "record")},{" "}
        {records.length < snapshot.record_count &&
          `the first ${count(records.length)} listed with `}
        <span class="whole">{count(whole)} whole</span>
      </p>
      {removals.length > 0 && <p class="summary removals">Removed: {removals.join(", ")}</p>}
      <Problem message={snapshot.error && `Decoding stopped: ${snapshot.error}`} />
      <div class="table records" hidden={records.length === 0} ref={box} onScroll={drawToView}>
        <table onKeyDown={moveFocus}>
          <thead>
            <tr>
              <th scope="col">Record</th>
              <th scope="col">sent as</th>
              <th scope="col">bits</th>
            </tr>
          </thead>
          <tbody>
            {records.slice(0, drawn).map((record, n) => {
              const name = nameOf(record);
              const toggle = () => setOpen(open === name ? null : name);
              return (
                <RecordRows
                  key={name}
                  {...{ record, player, toggle }}
                  open={open === name}
                  first={n === 0}
                />
              );
            })}
          </tbody>
        </table>
        <div style={{ height: `${Math.max(records.length - drawn, 0) * LEAST_ROW_PX}px` }} />
      </div>
    </>
  );
}

interface RecordProps {
  record: SnapshotRecord;
  player: number | null;
  open: boolean;
  first: boolean;
  toggle: () => void;
}

function RecordRows({ record, player, open, first, toggle }: RecordProps) {
  const name = nameOf(record);
  const bits = (value: number, field?: string) => {
    const read = ({ snapshot }: Reading) => {
      if (snapshot?.player !== player) return null;
      const then = snapshot.records.find((other) => nameOf(other) === name);
      return (field ? then?.fields.find((other) => other.name === field) : then)?.bits;
    };
    const label = `Record ${name}${field ? `.${field}` : ""} to player ${player}`;
    const figure = { label, unit: "bits", total: false, read };
    return <FigureButton figure={figure} text={count(value)} tabIndex={-1} />;
  };
  return (
    <Fragment>
      <tr class={record.baseline === null ? "record whole" : "record"}>
        <th scope="row">
          <button type="button" tabIndex={first ? 0 : -1} aria-expanded={open} onClick={toggle}>
            <small>{record.entity}</small> {record.component}
          </button>
        </th>
        <td>{record.baseline === null ? "whole" : `difference from ${record.baseline}`}</td>
        <td>{bits(record.bits)}</td>
      </tr>
      {open &&
        record.fields.map((field) => (
          <tr class="field" key={field.name}>
            <th scope="row">{field.name}</th>
            <td title={field.value}>{shortFractions(field.value)}</td>
            <td>{bits(field.bits, field.name)}</td>
          </tr>
        ))}
    </Fragment>
  );
}
