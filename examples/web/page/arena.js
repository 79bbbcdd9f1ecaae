// The arena's keys, mouse and side panel.

import { fit, paint } from "./arena-paint.js";
import { element, play, setText, swapKept } from "./shell.js";
import { Arena } from "./wasm/web.js";

const canvas = element("world", HTMLCanvasElement);
const name = element("name", HTMLInputElement);
const link = element("link", HTMLSelectElement);
const predict = element("predict", HTMLInputElement);

/** @type {Set<string>} */
const held = new Set();
const pointer = { x: 0, y: 0 };
/** @type {import("./arena-paint.js").Layout | undefined} */
let layout;

/** @param {string[]} codes */
function isHeld(...codes) {
  return Number(codes.some((code) => held.has(code)));
}

/** @param {Arena} arena */
function steer(arena) {
  if (!layout) return;
  const { scale, left, top } = fit(layout, canvas.clientWidth, canvas.clientHeight);
  arena.steer(
    isHeld("KeyD", "ArrowRight") - isHeld("KeyA", "ArrowLeft"),
    isHeld("KeyS", "ArrowDown") - isHeld("KeyW", "ArrowUp"),
    (pointer.x - left) / scale,
    (pointer.y - top) / scale,
  );
}

/** @param {import("./arena-paint.js").Point | null | undefined} point */
function coordinates(point) {
  return point?.map((metres) => metres.toFixed(1)).join(", ");
}

/** @param {Arena} arena */
function draw(arena) {
  /** @type {import("./arena-paint.js").Frame} */
  const frame = JSON.parse(arena.frame());
  layout ??= JSON.parse(Arena.map());
  if (layout) paint(layout, frame);
  setText("scores", frame.fighters.map(({ name, score }) => `${name}: ${score}`).join("\n"));
  setText("log", frame.log.join("\n"));
  const own = coordinates(frame.fighters.find((fighter) => fighter.isOwn)?.at);
  setText("place", own ? `you: ${own}; on the server: ${coordinates(frame.ghost)}` : "");
  element("rocket", HTMLProgressElement).value = frame.rocketCharge;
  element("dash", HTMLProgressElement).value = frame.dashCharge;
  steer(arena);
  return frame.status;
}

name.value = swapKept("name", "") || name.value;
addEventListener("pagehide", () => swapKept("name", name.value));

const current = await play((join, ticket) => {
  const arena = new Arena(join, name.value, ticket);
  arena.simulate(link.value);
  arena.predict(predict.checked);
  return arena;
}, draw);

/**
 * Hands an input to the game at once, so that a tab that is then hidden does not keep walking.
 * @param {(arena: Arena) => void} [act]
 */
function input(act) {
  const arena = current();
  if (!arena) return;
  act?.(arena);
  steer(arena);
}

addEventListener("keydown", (event) => {
  if (event.target !== document.body || event.ctrlKey || event.metaKey) return;
  if (event.code === "Space" || event.code.startsWith("Arrow")) event.preventDefault();
  held.add(event.code);
  input((arena) => event.code === "Space" && !event.repeat && arena.dash());
});
addEventListener("keyup", (event) => {
  held.delete(event.code);
  input();
});
addEventListener("blur", () => {
  held.clear();
  input((arena) => arena.trigger(false));
});
canvas.addEventListener("mousemove", (event) => {
  Object.assign(pointer, { x: event.offsetX, y: event.offsetY });
});
canvas.addEventListener("mousedown", (event) => {
  input((arena) => (event.button === 2 ? arena.rocket() : arena.trigger(true)));
});
addEventListener("mouseup", (event) => {
  if (event.button !== 2) input((arena) => arena.trigger(false));
});
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
link.addEventListener("change", () => {
  link.blur();
  current()?.simulate(link.value);
});
predict.addEventListener("change", () => {
  predict.blur();
  current()?.predict(predict.checked);
});
element("chat", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  const line = element("line", HTMLInputElement);
  if (!current()) setText("log", "You are not connected, so that was not sent");
  if (line.value.trim() && !current()?.say(line.value)) return;
  line.value = "";
  line.blur();
});
