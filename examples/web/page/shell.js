// What the pages share: the join form, the status line, the frame loop and the canvas.

import init from "./wasm/web.js";

/** @typedef {{ text: string, isOver: boolean, tick: number | null, rttMs: number | null }} Status */
/** @typedef {{ update(nowMs: number): void, leave(): void, free(): void }} Player */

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
export function showStatus({ text, isOver, tick, rttMs }) {
  setText("status", text);
  element("status", HTMLElement).classList.toggle("over", isOver);
  const isLive = !isOver && tick !== null && rttMs !== null;
  setText("figures", isLive ? `tick ${tick}, ${Math.round(rttMs)} ms round trip` : "");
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
 * @param {(join: string) => P} connect
 * @param {(player: P) => void} draw
 */
export async function play(connect, draw) {
  /** @type {P | undefined} */
  let player;
  const field = element("join", HTMLInputElement);

  const leave = () => {
    player?.leave();
    player?.update(performance.now());
    player?.free();
    player = undefined;
  };
  const join = () => {
    leave();
    // The server prints the string at the end of a sentence, which people paste whole.
    const words = location.hash
      .slice(1)
      .replaceAll("%23", "#")
      .split(/%2[027]|[\s']/);
    field.value = words.findLast(Boolean) ?? "";
    if (!field.value) return;
    try {
      player = connect(field.value);
    } catch (error) {
      const text = error instanceof Error ? error.message : String(error);
      showStatus({ text, isOver: true, tick: null, rttMs: null });
    }
  };
  const frame = () => {
    player?.update(performance.now());
    if (player) draw(player);
    requestAnimationFrame(frame);
  };

  await init();
  element("joining", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    history.replaceState(null, "", `#${field.value.trim()}`);
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    join();
  });
  addEventListener("hashchange", join);
  addEventListener("pagehide", leave);
  // A hidden tab draws no frames, and its session would time out.
  setInterval(() => document.hidden && player?.update(performance.now()), 100);
  join();
  frame();
  return () => player;
}
