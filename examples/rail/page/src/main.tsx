/** One player's page. */

import { render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Accounts } from "./accounts";
import { Alerts } from "./alerts";
import { type Live, type Network, type Point, request, type Send, usePoll } from "./api";
import { clock, count, dollars } from "./format";
import { RailMap } from "./map";
import { Selection } from "./selection";

const SPEEDS = { Pause: 0, "¼×": 25, "1×": 100, "4×": 400 };

function status(live: Live | null, hasFailed: boolean): string {
  if (hasFailed) return "The game has stopped answering.";
  if (!live?.is_connected) return "Connecting to the server…";
  if (live.copied_share !== null) return `Copying the world: ${count(live.copied_share * 100)}%`;
  const { objects, lag_ticks, repairs } = live.mirror;
  if (lag_ticks === null) return "Waiting for the world…";
  return `${live.player} · ${count(objects)} objects mirrored · ${repairs} repairs`;
}

function TopBar({ live, hasFailed, send }: { live: Live | null; hasFailed: boolean; send: Send }) {
  const railway = live?.railway;
  return (
    <header>
      <h1>Rail</h1>
      {railway && (
        <>
          <span>
            {railway.date} <b>{clock(railway.now_s)}</b>
          </span>
          <span class="row">
            {Object.entries(SPEEDS).map(([name, percent]) => (
              <button
                key={name}
                type="button"
                aria-pressed={percent === railway.speed_percent}
                onClick={() => send({ do: "set_speed", percent })}
              >
                {name}
              </button>
            ))}
          </span>
          <span>
            <b>{count(railway.trains.length)}</b> trains
          </span>
          <span>
            <b>{count(railway.passengers)}</b> passengers
          </span>
          <b>{dollars(railway.funds_cents)}</b>
        </>
      )}
      <output class={hasFailed ? "bad" : "dim"}>{status(live, hasFailed)}</output>
    </header>
  );
}

function Edits({ live, problem }: { live: Live; problem: string }) {
  return (
    <section aria-label="Your edits" class="edits">
      <h2>Your edits</h2>
      <ul>
        {problem && <li class="bad">{problem}</li>}
        {live.pending.map((words) => (
          <li>{words}: pending…</li>
        ))}
        {live.news.map(({ text, is_bad }) => (
          <li class={is_bad ? "bad" : "dim"}>{text}</li>
        ))}
        {live.pending.length + live.news.length === 0 && <li class="dim">None yet.</li>}
      </ul>
    </section>
  );
}

function App() {
  const [live, hasFailed] = usePoll<Live>("live", 60);
  const [network, setNetwork] = useState<Network | null>(null);
  const [selected, select] = useState<string | null>(null);
  const [focus, setFocus] = useState<Point | null>(null);
  const [problem, setProblem] = useState("");
  const accounts = useMemo(() => <Accounts />, []);
  useEffect(() => {
    let isNewest = true;
    const take = (map: Network | null) => isNewest && setNetwork(map);
    request<Network | null>("map").then(take, () => {});
    return () => {
      isNewest = false;
    };
  }, [live?.map_version, hasFailed]);

  const send: Send = (command) => {
    const tell = (text: string) => command.do !== "point" && setProblem(text);
    request("command", command).then(
      () => tell(""),
      (error: Error) => tell(error.message),
    );
  };
  const show = (id: string) => {
    const train = live?.railway?.trains.find((one) => one.id === id);
    const at = train?.at ?? network?.tracks.find((one) => one.id === id)?.from;
    select(id);
    setFocus(at ? { ...at } : null);
  };
  return (
    <>
      <TopBar live={live} hasFailed={hasFailed} send={send} />
      {live && network && (
        <main>
          <RailMap {...{ network, live, selected, focus, select, send }} />
          <aside>
            <Selection id={selected} network={network} live={live} send={send} />
            <Alerts live={live} send={send} show={show} />
            <Edits live={live} problem={problem} />
          </aside>
          {accounts}
        </main>
      )}
    </>
  );
}

render(<App />, document.body);
