/** Paints the map. */

import type { Live, MapNode, Network, Track, Train } from "./api";
import type { Camera, Pixel } from "./camera";

export interface Scene {
  network: Network;
  live: Live;
  selected: string | null;
  /** The track being laid, from a node to the pointer. */
  draft: [Pixel, Pixel] | null;
}

type Pen = CanvasRenderingContext2D;

const [ACCENT, CLEAR, BAD, FILTERED] = ["#3b82f6", "#30a46c", "#e5484d", "#f5a524"];

/** Junctions and block signals are drawn from this scale on. */
const DETAIL_PX_PER_M = 0.06;

export function trainPixel(camera: Camera, train: Train): Pixel {
  return camera.beside(train.at, train.from ?? train.at, train.at);
}

export function draw(pen: Pen, camera: Camera, scene: Scene): void {
  const { color: ink, backgroundColor: paper } = getComputedStyle(pen.canvas);
  const { network, live, selected, draft } = scene;
  pen.clearRect(0, 0, ...camera.size);
  pen.font = "11px system-ui, sans-serif";
  const ends = (keep: (track: Track) => boolean) =>
    network.tracks.filter(keep).map((track) => camera.ends(track));
  const [laid, pending] = [ends((track) => !track.is_pending), ends((track) => track.is_pending)];
  const picked = ends((track) => track.id === selected);
  lines(pen, laid, "#8892a499", 1.3);
  lines(pen, picked, ACCENT, 4);
  lines(pen, draft ? [...pending, draft] : pending, ACCENT, 2, [5, 4]);

  const isNear = camera.pxPerM >= DETAIL_PX_PER_M;
  for (const node of network.nodes) {
    const at = camera.toPixel(node.at);
    if (node.name !== undefined) dot(pen, at, isNear ? 5.5 : 1.8, paper, ink);
    else if (isNear) dot(pen, at, 2, "#8892a4");
    if (node.id === selected) dot(pen, at, 10, "#0000", ACCENT);
  }
  for (const train of live.railway?.trains ?? []) {
    const at = trainPixel(camera, train);
    if (train.status === "stuck" || train.status === "no_path") dot(pen, at, 10, `${BAD}44`, BAD);
    dot(pen, at, isNear ? 5 : 3.2, train.colour, paper);
    if (train.id === selected) dot(pen, at, 10, "#0000", ACCENT);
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
  const isNear = camera.pxPerM >= DETAIL_PX_PER_M;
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
