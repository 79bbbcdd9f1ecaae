import { render } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { type Controls, type Feed, useFeed } from "./feed";
import { type Figure, PickerContext } from "./figures";
import { AlertsPane } from "./panes/alerts";
import { BandwidthPane } from "./panes/bandwidth";
import { BaselinesPane } from "./panes/baselines";
import { BreakdownPane } from "./panes/breakdown";
import { ComparePane } from "./panes/compare";
import { HeldBackPane } from "./panes/held-back";
import { LinkPane } from "./panes/link";
import { MirrorPane } from "./panes/mirror";
import { PredictionPane } from "./panes/prediction";
import { ReceivedPane } from "./panes/received";
import { SharingPane } from "./panes/sharing";
import { SnapshotPane } from "./panes/snapshot";
import { TicksPane } from "./panes/ticks";
import { ValuesPane } from "./panes/values";
import { WarningsPane } from "./panes/warnings";
import { WorldPane } from "./panes/world";
import type { Reading } from "./reading";
import { ReplayApp } from "./replay/app";
import { TimelineBar } from "./timeline";
import { TopBar } from "./top-bar";

const NOTICES: Partial<Record<Feed["status"], string>> = {
  no_session: "No session has been supplied. Attach a server or a client to this inspector.",
  not_running: "The session has ended. Anything shown is its last reading.",
  not_answering: "The game has stopped answering. Anything shown is its last reading.",
};

function App() {
  const [feed, controls] = useFeed();
  const [picked, setPicked] = useState<Figure[]>([]);
  const [, setThemeChanges] = useState(0);
  const onTheme = useCallback(() => setThemeChanges((changes) => changes + 1), []);
  const toggle = useCallback((figure: Figure) => {
    setPicked((figures) => {
      const others = figures.filter(({ label }) => label !== figure.label);
      return others.length < figures.length ? others : [...figures, figure];
    });
  }, []);
  const picker = useMemo(() => ({ picked, toggle }), [picked, toggle]);
  const reading = feed.history.at(-1);
  const notice = feed.error ?? NOTICES[feed.status];
  return (
    <PickerContext.Provider value={picker}>
      <TopBar feed={feed} onTheme={onTheme} />
      <p class="notice" role="status" hidden={!notice}>
        {notice}
      </p>
      {feed.captureError && (
        <p class="notice problem" role="alert">
          Capturing has stopped: {feed.captureError}
        </p>
      )}
      {reading && <Panes key={feed.source} {...{ feed, reading, controls }} />}
      {feed.capture && (
        <TimelineBar capture={feed.capture} shownMs={reading?.at_ms} seek={controls.seek} />
      )}
    </PickerContext.Provider>
  );
}

interface PanesProps {
  feed: Feed;
  reading: Reading;
  controls: Controls;
}

function Panes({ feed: { history, at, status }, reading, controls }: PanesProps) {
  const reachable = status === "running" || status === "capture";
  const live = status === "running";
  return (
    <main class={status} data-reading={reading.index}>
      <div class="column wide">
        <BandwidthPane {...{ reading, at, reachable }} />
        <ComparePane history={history} />
        <BreakdownPane {...{ reading, at, reachable }} />
        <ReceivedPane {...{ reading, at, reachable }} />
        <MirrorPane reading={reading} />
      </div>
      <div class="column">
        <LinkPane history={history} reading={reading} />
        <TicksPane {...{ history, reading, at, reachable }} />
        <PredictionPane history={history} reading={reading} />
        <BaselinesPane history={history} reading={reading} />
      </div>
      <div class="column">
        <AlertsPane reading={reading} live={live} />
        <WarningsPane reading={reading} />
        <WorldPane world={reading.world} />
        <SnapshotPane {...{ reading, live, controls }} />
        <HeldBackPane history={history} reading={reading} />
        <SharingPane history={history} reading={reading} />
        <ValuesPane reading={reading} />
      </div>
    </main>
  );
}

render("replay" in document.body.dataset ? <ReplayApp /> : <App />, document.body);
