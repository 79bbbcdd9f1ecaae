/** The live map, and the tools that work on it. */

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Live, MapNode, Network, Point, Send } from "./api";
import { Camera, distanceToSegment, type Pixel } from "./camera";
import { draw, trainPixel } from "./draw";

const TOOLS = {
  Select: "Click a train, a track or a station. Drag to move, and scroll to zoom.",
  "Lay track": "Click a station or junction, then where the track is to end.",
  "Remove track": "Click a track. Each direction is a track of its own.",
};
type Tool = keyof typeof TOOLS;

const REACH_PX = 9;
const POINT_EVERY_MS = 50;

interface Props {
  network: Network;
  live: Live;
  selected: string | null;
  /** The map moves here whenever this is a new object. */
  focus: Point | null;
  select: (id: string | null) => void;
  send: Send;
}

function nearest<T>(items: T[], distancePx: (item: T) => number): T | undefined {
  const near = items.map((item) => ({ item, px: distancePx(item) })).filter((x) => x.px < REACH_PX);
  return near.sort((a, b) => a.px - b.px)[0]?.item;
}

export function RailMap({ network, live, selected, focus, select, send }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const camera = useMemo(() => new Camera(), []);
  const pointer = useRef({ at: [0, 0] as Pixel, draggedPx: 0, sentMs: 0, isFitted: false }).current;
  const [tool, setTool] = useState<Tool>("Select");
  const [start, setStart] = useState<MapNode | null>(null);
  const fit = () => camera.fit(network.nodes.map((node) => node.at));

  const paint = () => {
    const pen = canvas.current?.getContext("2d");
    if (!pen) return;
    camera.size = [pen.canvas.clientWidth, pen.canvas.clientHeight];
    pen.canvas.width = camera.size[0] * devicePixelRatio;
    pen.canvas.height = camera.size[1] * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (!pointer.isFitted) fit();
    pointer.isFitted = true;
    const draft = start && ([camera.toPixel(start.at), pointer.at] as [Pixel, Pixel]);
    draw(pen, camera, { network, live, selected, draft });
  };
  useEffect(() => {
    if (focus) Object.assign(camera, { centre: focus, pxPerM: Math.max(camera.pxPerM, 0.15) });
  }, [focus, camera]);
  useEffect(paint);

  const click = (at: Pixel) => {
    const gap = ([x, y]: Pixel) => Math.hypot(x - at[0], y - at[1]);
    const nodes = network.nodes.filter((node) => tool === "Lay track" || node.name !== undefined);
    const node = nearest(nodes, (one) => gap(camera.toPixel(one.at)));
    const track = nearest(network.tracks, (one) => distanceToSegment(at, camera.ends(one)));
    const train = nearest(live.railway?.trains ?? [], (one) => gap(trainPixel(camera, one)));
    if (tool === "Select") select((train ?? node ?? track)?.id ?? null);
    if (tool === "Remove track" && track) send({ do: "remove_track", track: track.id });
    if (tool === "Lay track") setStart(start ? null : (node ?? null));
    if (start && !node) send({ do: "extend", from: start.id, at: camera.toPoint(at) });
    if (start && node && node.id !== start.id) send({ do: "join", from: start.id, to: node.id });
  };
  const move = (event: PointerEvent) => {
    const [dx, dy] = [event.offsetX - pointer.at[0], event.offsetY - pointer.at[1]];
    pointer.at = [event.offsetX, event.offsetY];
    if (event.buttons === 1) {
      pointer.draggedPx += Math.hypot(dx, dy);
      camera.pan(dx, dy);
      paint();
    }
    if (event.timeStamp - pointer.sentMs >= POINT_EVERY_MS) {
      pointer.sentMs = event.timeStamp;
      send({ do: "point", at: camera.toPoint(pointer.at) });
    }
  };
  const zoom = (event: WheelEvent) => {
    event.preventDefault();
    camera.zoom(Math.exp(-event.deltaY / 400), [event.offsetX, event.offsetY]);
    paint();
  };
  const choose = (name: Tool) => {
    setTool(name);
    setStart(null);
  };

  return (
    <section class="map" aria-label="Map">
      <canvas
        ref={canvas}
        onPointerDown={(e) => Object.assign(pointer, { draggedPx: 0, at: [e.offsetX, e.offsetY] })}
        onPointerMove={move}
        onPointerUp={(e) => pointer.draggedPx < 4 && click([e.offsetX, e.offsetY])}
        onWheel={zoom}
      />
      <div class="tools">
        {(Object.keys(TOOLS) as Tool[]).map((name) => (
          <button
            key={name}
            type="button"
            aria-pressed={name === tool}
            onClick={() => choose(name)}
          >
            {name}
          </button>
        ))}
        <button type="button" onClick={fit}>
          Show all
        </button>
        <span class="dim">{TOOLS[tool]}</span>
      </div>
    </section>
  );
}
