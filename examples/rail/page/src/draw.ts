/** Paints the map. */

import type { Live, MapNode, Network, Track, Train } from "./api";
import type { Camera, Pixel } from "./camera";

export interface Scene {
  network: Network;
  live: Live;
  selected: string | null;
  /** What a click would pick. */
  hovered: string | null;
  /** The tracks ahead of the selected train. */
  route: string[];
  /** The track being laid, from its start to the pointer. */
  draft: [Pixel, Pixel] | null;
}

type Pen = CanvasRenderingContext2D;

const [ACCENT, CLEAR, BAD, FILTERED] = ["#3b82f6", "#30a46c", "#e5484d", "#f5a524"];

/** From these scales on, stations and trains are large, and junctions and block signals show. */
const [NEAR_PX_PER_M, DETAIL_PX_PER_M] = [0.035, 0.07];

/** A shorter track has no room for its arrow. */
const ARROW_FROM_PX = 16;

export function trainPixel(camera: Camera, train: Train): Pixel {
  return camera.beside(train.at, train.from ?? train.at, train.at);
}

export function draw(pen: Pen, camera: Camera, scene: Scene): void {
  const { color: ink, backgroundColor: paper } = getComputedStyle(pen.canvas);
  const { network, live, selected, hovered, route, draft } = scene;
  const isMarked = ({ id }: { id: string }) => id === selected || id === hovered;
  pen.clearRect(0, 0, ...camera.size);
  pen.font = "11px system-ui, sans-serif";
  const ends = (keep: (track: Track) => boolean) =>
    network.tracks.filter(keep).map((track) => camera.ends(track));
  const [laid, pending] = [ends((track) => !track.is_pending), ends((track) => track.is_pending)];
  const ahead = new Set(route);
  const marked = ends((track) => isMarked(track) || ahead.has(track.id));
  lines(pen, laid, "#8892a499", 1.3);
  lines(pen, marked, ACCENT, 3);
  arrows(pen, [...laid, ...pending], Math.min(1.4 + camera.pxPerM * 15, 3.5));
  lines(pen, draft ? [...pending, draft] : pending, ACCENT, 2, [5, 4]);

  const isNear = camera.pxPerM >= NEAR_PX_PER_M;
  for (const node of network.nodes) {
    const at = camera.toPixel(node.at);
    if (node.name !== undefined) dot(pen, at, isNear ? 5.5 : 1.8, paper, ink);
    else if (camera.pxPerM >= DETAIL_PX_PER_M) dot(pen, at, 2, "#8892a4");
    if (isMarked(node)) dot(pen, at, 10, "#0000", ACCENT);
  }
  for (const train of live.railway?.trains ?? []) {
    const at = trainPixel(camera, train);
    if (train.status === "stuck" || train.status === "no_path") dot(pen, at, 10, `${BAD}44`, BAD);
    dot(pen, at, isNear ? 5 : 3.2, train.colour, paper);
    if (isMarked(train)) dot(pen, at, 10, "#0000", ACCENT);
  }
  for (const track of network.tracks) signal(pen, camera, track);
  names(pen, camera, network.nodes, live.railway?.waiting ?? {}, [ink, paper]);
  for (const { name, at } of live.cursors) cursor(pen, camera.toPixel(at), name, paper);
}

function lines(pen: Pen, all: [Pixel, Pixel][], colour: string, px: number, dash: number[] = []) {
  pen.beginPath();
  for (const [from, to] of all) {
    pen.moveTo(...from);
    pen.lineTo(...to);
  }
  Object.assign(pen, { strokeStyle: colour, lineWidth: px }).setLineDash(dash);
  pen.stroke();
  pen.setLineDash([]);
}

/** An arrowhead on each track, past its middle so that it clears that of the track beside it. */
function arrows(pen: Pen, all: [Pixel, Pixel][], sizePx: number): void {
  pen.beginPath();
  for (const [[x0, y0], [x1, y1]] of all) {
    const lengthPx = Math.hypot(x1 - x0, y1 - y0);
    if (lengthPx < ARROW_FROM_PX) continue;
    const [dx, dy] = [((x1 - x0) / lengthPx) * sizePx, ((y1 - y0) / lengthPx) * sizePx];
    const [x, y] = [x0 + (x1 - x0) * 0.62, y0 + (y1 - y0) * 0.62];
    pen.moveTo(x + 2.4 * dx, y + 2.4 * dy);
    pen.lineTo(x - dy, y + dx);
    pen.lineTo(x + dy, y - dx);
  }
  pen.fillStyle = "#8892a4";
  pen.fill();
}

function dot(pen: Pen, at: Pixel, radiusPx: number, fill: string, rim = "#0000"): void {
  Object.assign(pen, { fillStyle: fill, strokeStyle: rim, lineWidth: Math.min(radiusPx / 3, 1.5) });
  pen.beginPath();
  pen.arc(...at, radiusPx, 0, 2 * Math.PI);
  pen.fill();
  pen.stroke();
}

function signal(pen: Pen, camera: Camera, { from, to, signal }: Track): void {
  const post = { x_m: from.x_m * 0.8 + to.x_m * 0.2, y_m: from.y_m * 0.8 + to.y_m * 0.2 };
  const [x, y] = camera.beside(post, from, to, 2.4);
  if (signal.kind === "no_way") {
    dot(pen, [x, y], 6, signal.having.length + signal.lacking.length > 0 ? FILTERED : BAD);
    pen.fillStyle = "#fff";
    pen.fillRect(x - 4, y - 1, 8, 2);
  } else if (signal.kind === "block" && camera.pxPerM >= DETAIL_PX_PER_M) {
    dot(pen, [x, y], 1.7, CLEAR);
  }
}

function label(pen: Pen, text: string, at: Pixel, ink: string, paper: string): void {
  Object.assign(pen, { fillStyle: ink, strokeStyle: paper, lineWidth: 3, lineJoin: "round" });
  pen.strokeText(text, ...at);
  pen.fillText(text, ...at);
}

/** Names the stations that there is room for, always in the same order so that none flickers. */
function names(
  pen: Pen,
  camera: Camera,
  nodes: MapNode[],
  waiting: Record<string, number>,
  [ink, paper]: [string, string],
): void {
  const isNear = camera.pxPerM >= NEAR_PX_PER_M;
  const roomPx = isNear ? 16 : 50;
  const taken: { x: number; y: number; right: number }[] = [];
  for (const { id, at, name } of nodes) {
    const [x, y] = camera.toPixel(at);
    const isShown = x > 0 && y > 0 && x < camera.size[0] && y < camera.size[1];
    if (name === undefined || !isShown) continue;
    const right = x + pen.measureText(`${name} · 000`).width + roomPx;
    if (taken.some((one) => one.x < right && x < one.right && Math.abs(one.y - y) < roomPx))
      continue;
    taken.push({ x, y, right });
    label(pen, isNear ? `${name} · ${waiting[id] ?? 0}` : name, [x + 9, y - 7], ink, paper);
  }
}

function cursor(pen: Pen, [x, y]: Pixel, name: string, paper: string): void {
  pen.fillStyle = "#a855f7";
  pen.fill(new Path2D(`M${x} ${y}v16l4.5-4.5h7z`));
  label(pen, name, [x + 12, y + 22], "#a855f7", paper);
}
