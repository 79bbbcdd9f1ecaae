/** What the page knows of its game. Requests go one at a time, so no answer overtakes another. */

import { type Command, type Live, type Network, pause, request } from "./api";

const FRAME_MS = 60;
const RETRY_MS = 1000;

export interface State {
  live: Live | null;
  network: Network | null;
  /** The player's own process does not answer. */
  isLost: boolean;
  /** Its last words, if it had time for any. */
  ending: string | null;
  /** Why the last command was not taken. */
  problem: string | null;
}

export class Game {
  state: State = { live: null, network: null, isLost: false, ending: null, problem: null };
  private queue: Promise<void> = Promise.resolve();

  constructor(private readonly onChange: () => void) {
    this.poll();
    this.awaitEnding();
  }

  readonly send = (command: Command): Promise<void> =>
    this.refreshAfter(async () => {
      const explain = (error: Error) => `That failed: ${error.message}.`;
      this.state.problem = await request("command", command).then(() => null, explain);
    });

  private refreshAfter(job: () => Promise<void> = async () => {}): Promise<void> {
    this.queue = this.queue.then(async () => {
      await job();
      await this.refresh().catch(() => Object.assign(this.state, { isLost: true }));
      this.onChange();
    });
    return this.queue;
  }

  private async refresh(): Promise<void> {
    const live = await request<Live>("live");
    // What answers after a gap may be a new game at the same address.
    const { isLost: wasLost, network: old } = this.state;
    const isCurrent = !wasLost && old?.version === live.map_version;
    const network = isCurrent ? old : await request<Network | null>("map");
    Object.assign(this.state, { live, network, isLost: false }, wasLost && { ending: null });
  }

  private async poll(): Promise<void> {
    for (;;) {
      await this.refreshAfter();
      await pause(this.state.isLost ? RETRY_MS : FRAME_MS);
    }
  }

  private async awaitEnding(): Promise<void> {
    for (;;) {
      const words = await request<string | null>("ending").catch(() => undefined);
      if (words) this.state.ending = words;
      if (words !== null) await pause(RETRY_MS);
    }
  }
}
