/** One player's page. */

import { render } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Accounts } from "./accounts";
import { Alerts } from "./alerts";
import { type Details, idByEnds, type Live, type Point, usePoll } from "./api";
import { Game } from "./game";
import { type Focus, RailMap } from "./map";
import { Selection } from "./selection";
import { Banner, TopBar } from "./top-bar";

function News({ live, problem }: { live: Live; problem: string | null }) {
  const list = useRef<HTMLUListElement>(null);
  // The newest is at the top, and may be a refusal.
  useEffect(() => {
    list.current?.scrollTo(0, 0);
  }, [problem, live.map_version]);
  return (
    <section aria-label="Edits and repairs" class="news">
      <h2>Edits and repairs</h2>
      <ul ref={list}>
        {problem && <li class="bad">{problem}</li>}
        {live.pending.length > 0 && <li>{live.pending.join(", ")}: pending…</li>}
        {live.news.map(({ text, is_bad }) => (
          <li class={is_bad ? "bad" : "dim"}>{text}</li>
        ))}
        {live.pending.length + live.news.length === 0 && <li class="dim">None yet.</li>}
      </ul>
    </section>
  );
}

function App() {
  const [, setFrame] = useState(0);
  const { state, send } = useMemo(() => new Game(() => setFrame((frame) => frame + 1)), []);
  const { live, network } = state;
  const [clicked, select] = useState<string | null>(null);
  const [focus, setFocus] = useState<Focus | null>(null);
  const selected = useMemo(
    () => network?.tracks.find((track) => idByEnds(track) === clicked)?.id ?? clicked,
    [network, clicked],
  );
  const details = usePoll<Details>("details", 400, clicked);
  const accounts = useMemo(() => <Accounts />, []);
  const show = (id: string, at: Point) => {
    select(id);
    setFocus({ id, at });
  };
  return (
    <>
      <TopBar state={state} send={send} />
      <Banner state={state} />
      {live && network && (
        <main>
          <RailMap {...{ network, live, selected, details, focus, select, show, send }} />
          <aside>
            <Selection key={clicked} id={selected} {...{ network, live, details, show, send }} />
            <Alerts live={live} send={send} show={show} />
            <News live={live} problem={state.problem} />
          </aside>
          {accounts}
        </main>
      )}
    </>
  );
}

render(<App />, document.body);
