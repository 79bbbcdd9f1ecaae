/** The inspector's stream of events, kept open. */

import { apiUrl, streamRefusal } from "./api";
import type { Heading, Reading } from "./reading";

const RETRY_MS = 1000;
/** The inspector speaks twice a second, unless its process is paused or out of reach. */
const SILENCE_MS = 3000;

export type StreamEvent = Heading & { reading?: Reading };

export interface Listener {
  onEvent: (event: StreamEvent) => void;
  /** With the server's sentence, if it refused. */
  onSilence: (refusal?: string) => void;
}

/** Readings hold the snapshots of `player`, if one is named. Gives a function that stops. */
export function listen(player: number | undefined, { onEvent, onSilence }: Listener): () => void {
  let source: EventSource;
  let timer: number | undefined;
  let stopped = false;
  const after = (ms: number, act: () => void) => {
    clearTimeout(timer);
    timer = window.setTimeout(act, ms);
  };
  const stop = () => {
    stopped = true;
    source.close();
    clearTimeout(timer);
  };
  const open = () => {
    source = new EventSource(apiUrl("stream", { player }));
    after(SILENCE_MS, onSilence);
    source.onmessage = (message) => {
      const event: StreamEvent = JSON.parse(message.data);
      // A capture says all that it has to say at once.
      if (event.capture) stop();
      else after(SILENCE_MS, onSilence);
      onEvent(event);
    };
    source.onerror = async () => {
      const wasRefused = source.readyState === EventSource.CLOSED;
      source.close();
      const refusal = wasRefused ? await streamRefusal() : undefined;
      if (stopped) return;
      onSilence(refusal);
      after(RETRY_MS, open);
    };
  };
  open();
  return stop;
}
