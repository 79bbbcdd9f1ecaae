// What the pages share: the join form, the status line, the frame loop and the canvas.

import init from "./wasm/web.js";

/**
 * @typedef {{ text: string, isOver: boolean, detail?: string | null, hasLostSeat?: boolean,
 *   isWebSocket?: boolean, tick?: number | null, rttMs?: number | null }} Status
 * @typedef {{ update(nowMs: number): void, leave(): void, free(): void,
 *   ticket?(): Uint8Array | undefined }} Player
 */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
}

/** @param {Status} status */
function showStatus({ text, isOver, detail, isWebSocket, tick, rttMs }) {
  setText("status", text);
  element("status", HTMLElement).classList.toggle("over", isOver);
  setText("detail", detail ?? "");
  element("details", HTMLElement).hidden = !detail;
  const way = isWebSocket ? "WebSocket" : "WebTransport";
  const isLive = !isOver && tick != null && rttMs != null;
  setText("figures", isLive ? `tick ${tick}, ${Math.round(rttMs)} ms round trip, by ${way}` : "");
}

/** @param {unknown} error */
function showError(error) {
  const text = error instanceof Error ? error.message : String(error);
  showStatus({ text: `Cannot play: ${text}`, isOver: true });
}

/**
 * Keeps a value through a reload of this tab, where the browser allows that.
 * @param {string} key
 * @param {string} value
 * @returns {string} The value that was kept before.
 */
export function swapKept(key, value) {
  try {
    const old = sessionStorage.getItem(key);
    sessionStorage.setItem(key, value);
    return old ?? "";
  } catch {
    return "";
  }
}

/** A cleared canvas whose units are CSS pixels. */
export function blankCanvas() {
  const canvas = element("world", HTMLCanvasElement);
  const { clientWidth: width, clientHeight: height } = canvas;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [wide, high] = [
    Math.round(width * devicePixelRatio),
    Math.round(height * devicePixelRatio),
  ];
  if (canvas.width !== wide || canvas.height !== high) [canvas.width, canvas.height] = [wide, high];
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = "12px system-ui, sans-serif";
  context.textAlign = "center";
  return { context, width, height };
}

/**
 * Joins whatever follows the `#` in the page's address, now and whenever that changes. Returns
 * a way to get the present player.
 * @template {Player} P
 * @param {(join: string, ticket: Uint8Array) => P} connect
 * @param {(player: P) => Status} draw
 */
export async function play(connect, draw) {
  /** @type {P | undefined} */
  let player;
  let joined = "";
  let isResuming = false;

  const free = () => {
    player?.free();
    player = undefined;
  };
  const join = () => {
    player?.leave();
    free();
    // The server prints the string at the end of a sentence, which people paste whole.
    const words = location.hash
      .slice(1)
      .replaceAll("%23", "#")
      .split(/%2[027]|[\s']/);
    joined = words.findLast(Boolean) ?? "";
    if (!joined)
      return showStatus({ text: "Paste the join string that the server prints.", isOver: false });
    element("join", HTMLInputElement).value = joined;
    const ticket = swapKept(location.pathname + joined, "")
      .split(",")
      .filter(Boolean);
    isResuming = ticket.length > 0;
    try {
      player = connect(joined, Uint8Array.from(ticket, Number));
    } catch (error) {
      showError(error);
    }
  };
  const update = () => {
    try {
      player?.update(performance.now());
    } catch (error) {
      showError(error);
      free();
    }
  };
  const frame = () => {
    requestAnimationFrame(frame);
    update();
    const status = player && draw(player);
    if (status?.hasLostSeat && isResuming) join();
    else if (status) showStatus(status);
  };
  // A reload looks like any other way of leaving, so a player's seat is left to be taken again.
  const hide = () => {
    const ticket = player?.ticket?.();
    if (ticket) swapKept(location.pathname + joined, ticket.join());
    else player?.leave();
    free();
  };

  try {
    await init();
  } catch (error) {
    console.error(error);
    dispatchEvent(new Event("loadfailure"));
    return () => player;
  }
  addEventListener("hashchange", join);
  addEventListener("pagehide", hide);
  addEventListener("pageshow", (event) => event.persisted && join());
  element("leave", HTMLElement).addEventListener("click", () => player?.leave());
  // A hidden tab draws no frames, and its session would time out.
  setInterval(() => document.hidden && update(), 100);
  join();
  frame();
  return () => player;
}
