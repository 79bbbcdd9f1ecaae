// Draws any server's world from above.

import { blankCanvas, element, play, setText } from "./shell.js";
import { Viewer } from "./wasm/web.js";

/** @typedef {{ x: number, y: number, kind: string | null, name: string | null, isOwn: boolean }} Dot */
/** @typedef {{ status: import("./shell.js").Status, entities: number, dots: Dot[] }} Frame */

const COLOURS = ["#c3e88d", "#82aaff", "#ffc777", "#ff757f", "#c099ff", "#4fd6be", "#fca7ea"];
const MARGIN_PIXELS = 28;
const EASE_MS = 400;

/** @type {Map<string | null, string>} */
const colours = new Map();
/** @type {{ x: number, y: number, reach: number } | undefined} */
let camera;
let followedAtMs = 0;

/** @param {string | null} kind */
function colourOf(kind) {
  const colour = colours.get(kind) ?? COLOURS[colours.size % COLOURS.length] ?? "white";
  if (!colours.has(kind) && kind !== null) {
    const entry = Object.assign(document.createElement("span"), { textContent: `● ${kind} ` });
    entry.style.color = colour;
    element("legend", HTMLElement).append(entry);
  }
  colours.set(kind, colour);
  return colour;
}

/**
 * Eases toward a view of everything, so that the picture does not jump as things come and go.
 * @param {Dot[]} dots Not empty.
 */
function follow(dots) {
  let [left, right, top, bottom] = [Infinity, -Infinity, Infinity, -Infinity];
  for (const { x, y } of dots) {
    [left, right] = [Math.min(left, x), Math.max(right, x)];
    [top, bottom] = [Math.min(top, y), Math.max(bottom, y)];
  }
  const reach = Math.max(right - left, bottom - top) / 2 || 1;
  const goal = { x: (left + right) / 2, y: (top + bottom) / 2, reach };
  if (!camera || reach > 1.5 * camera.reach) camera = goal;
  const nowMs = performance.now();
  const share = 1 - Math.exp((followedAtMs - nowMs) / EASE_MS);
  followedAtMs = nowMs;
  for (const key of /** @type {const} */ (["x", "y", "reach"])) {
    camera[key] += (goal[key] - camera[key]) * share;
  }
  return camera;
}

/** @param {Viewer} viewer */
function draw(viewer) {
  /** @type {Frame} */
  const { status, entities, dots } = JSON.parse(viewer.frame());
  const placeless = entities && !dots.length ? ", none with fields x and y to draw" : "";
  setText("count", entities ? `${entities} entities${placeless}` : "");
  const { context, width, height } = blankCanvas();
  if (!dots.length) return status;
  const view = follow(dots);
  const scale = (Math.min(width, height) / 2 - MARGIN_PIXELS) / view.reach;
  for (const dot of dots) {
    const [x, y] = [width / 2 + (dot.x - view.x) * scale, height / 2 - (dot.y - view.y) * scale];
    context.fillStyle = colourOf(dot.kind);
    context.beginPath();
    context.arc(x, y, dot.isOwn ? 8 : 4, 0, 2 * Math.PI);
    context.fill();
    context.fillStyle = "#e6e9ef";
    if (dot.name) context.fillText(dot.isOwn ? `${dot.name} (you)` : dot.name, x, y - 12);
  }
  return status;
}

await play((join) => {
  camera = undefined;
  colours.clear();
  setText("legend", "");
  return new Viewer(join);
}, draw);
