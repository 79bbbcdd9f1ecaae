/** The page of a replay. */

import { useCallback, useEffect, useState } from "preact/hooks";
import { WorldPane } from "../panes/world";
import type { ReplaySummary, ReplayTick } from "../reading";
import { ThemeButton, Title } from "../top-bar";
import { Problem } from "../widgets/pane";
import { FieldsPane } from "./fields";
import { useLatest } from "./latest";
import { EntitiesPane, MarksPane } from "./lists";
import { Transport } from "./transport";

/** Browsers limit how often the address may change. */
const ADDRESS_DELAY_MS = 200;

/** A part of the page's state that a reload or a shared link keeps. */
function useAddress(name: string, form: RegExp) {
  const [text, setText] = useState(
    () => new URLSearchParams(location.search).get(name)?.match(form)?.[0],
  );
  useEffect(() => {
    const timer = setTimeout(() => {
      const address = new URL(location.href);
      if (text === undefined) address.searchParams.delete(name);
      else address.searchParams.set(name, text);
      history.replaceState(null, "", address);
    }, ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [name, text]);
  return [text, setText] as const;
}

export function ReplayApp() {
  const [summary, problem] = useLatest<ReplaySummary>("replay", {});
  return summary ? <Replay summary={summary} /> : <Problem message={problem} />;
}

function Replay({ summary }: { summary: ReplaySummary }) {
  const [at, setAt] = useAddress("tick", /^\d{1,15}$/);
  const [player, setPlayer] = useAddress("player", /^\d{1,15}$/);
  const [entity, pick] = useAddress("entity", /^\d{1,9}v\d{1,9}$/);
  const [, setThemeChanges] = useState(0);
  const onTheme = useCallback(() => setThemeChanges((changes) => changes + 1), []);
  const seek = useCallback((tick: number) => setAt(String(Math.max(Math.floor(tick), 0))), [setAt]);
  const tick = Math.min(Math.max(Number(at ?? 0), summary.first), summary.last);
  const [shown, problem] = useLatest<ReplayTick>("replay/tick", { tick, player, entity });
  return (
    <>
      <header class="top">
        <Title text={summary.title} />
        <span class="status capture">replay</span>
        {shown?.level && <span class="facts">level {shown.level}</span>}
        <span class="middle" />
        {summary.players.length > 0 && (
          <label class="facts">
            Seen as{" "}
            <select
              value={player ?? ""}
              onChange={(event) => setPlayer(event.currentTarget.value || undefined)}
            >
              <option value="">everyone</option>
              {summary.players.map((id) => (
                <option key={id} value={id}>
                  player {id}
                </option>
              ))}
            </select>
          </label>
        )}
        <ThemeButton onTheme={onTheme} />
      </header>
      <Problem message={problem} />
      {shown && (
        <main class="replay" data-tick={shown.tick}>
          <div class="column">
            <WorldPane world={shown.world} picking={{ picked: entity, pick }} />
            <FieldsPane {...{ summary, shown, player, entity }} />
          </div>
          <div class="column">
            <MarksPane {...{ summary, tick, seek }} />
            <EntitiesPane {...{ shown, entity, pick }} />
          </div>
        </main>
      )}
      <Transport {...{ summary, tick, seek }} />
    </>
  );
}
