/** Finds a station or a train by name. */

import { useState } from "preact/hooks";
import type { Live, Network } from "./api";
import { count, matches } from "./format";
import type { Show } from "./map";

const MAX_SHOWN = 8;

export function Search({ network, live, show }: { network: Network; live: Live; show: Show }) {
  const [text, setText] = useState("");
  const [lit, setLit] = useState(0);
  const isOpen = text.trim() !== "";
  const find = () => {
    const stations = network.nodes.flatMap(({ id, at, label }) =>
      label === undefined ? [] : [{ id, at, name: label, note: "station" }],
    );
    const trains = (live.railway?.trains ?? []).map(({ id, at, name, destination, stop }) => ({
      ...{ id, at },
      name: `${name} to ${destination}`,
      note: `train near ${stop}`,
    }));
    // The shortest names are the closest to what was typed.
    stations.sort((a, b) => a.name.length - b.name.length);
    const found = [...stations, ...trains].filter(({ name }) => matches(name, text));
    // Or a line named by one letter would be lost among all the names that have it.
    const first = `${text.trim().split(" ")[0]} `.toLowerCase();
    const leads = ({ name }: { name: string }) =>
      Number(`${name} `.toLowerCase().startsWith(first));
    return found.sort((a, b) => leads(b) - leads(a));
  };
  const found = isOpen ? find() : [];
  const shown = found.slice(0, MAX_SHOWN);
  const type = (next: string) => {
    setText(next);
    setLit(0);
  };
  const go = (one: (typeof found)[number] | undefined) => {
    if (!one) return;
    show(one.id, one.at);
    type("");
  };
  const press = ({ key }: KeyboardEvent) => {
    if (key === "Enter") go(shown[lit]);
    if (key === "ArrowDown") setLit(Math.min(lit + 1, shown.length - 1));
    if (key === "ArrowUp") setLit(Math.max(lit - 1, 0));
  };
  return (
    <div class="search">
      <input
        type="search"
        aria-label="Find a station or train"
        placeholder="Find a station or train"
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={press}
      />
      {isOpen && (
        <ul>
          {shown.map((one, index) => (
            <li key={one.id}>
              <button type="button" aria-pressed={index === lit} onClick={() => go(one)}>
                {one.name} <small>{one.note}</small>
              </button>
            </li>
          ))}
          {found.length === 0 && <li class="dim">No station or running train has that name.</li>}
          {found.length > MAX_SHOWN && <li class="dim">{count(found.length - MAX_SHOWN)} more</li>}
        </ul>
      )}
    </div>
  );
}
