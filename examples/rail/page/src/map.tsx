/** The live map, and the tools that work on it. */

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Details, type Live, type Network, type Point, request, type Send } from "./api";
import { Camera, type Pixel } from "./camera";
import { draw } from "./draw";
import { Picker, type Snap } from "./picking";
import { Price } from "./price";
import { Search } from "./search";

const TOOLS = {
  Select: "Click a train, a track or a station. Drag to move, and scroll to zoom.",
  "Lay track": "Click a station or a track to start from.",
  "Remove track": "Click a track. Each direction is a track of its own.",
};
type Tool = keyof typeof TOOLS;
const LAYING = "Click where it is to end. Escape or a right-click cancels.";

const POINT_EVERY_MS = 50;
const DRAG_FROM_PX = 4;
const CLOSE_PX_PER_M = 0.15;

/** The map goes to `at`, and then follows `id` if that is a train. */
export interface Focus {
  id: string;
  at: Point;
}

/** Selects something, and takes the map there. */
export type Show = (id: string, at: Point) => void;

interface Props {
  network: Network;
  live: Live;
  selected: string | null;
  details: Details | null;
  focus: Focus | null;
  select: (id: string | null) => void;
  show: Show;
  send: Send;
}

class Pointer {
  /** `null` while it is off the map. */
  at: Pixel | null = null;
  /** While the main button is down: how far it has moved, and what was under it at first. */
  press: { draggedPx: number; target: string | null } | null = null;
  sentMs = 0;
}

export function RailMap({ network, live, selected, details, focus, select, show, send }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const camera = useMemo(() => new Camera(), []);
  const picker = useMemo(() => new Picker(camera), [camera]);
  const pointer = useMemo(() => new Pointer(), []);
  const view = useRef({ isFitted: false, followed: null as string | null }).current;
  const [tool, setTool] = useState<Tool>("Select");
  const [start, setStart] = useState<Snap | null>(null);
  const trains = live.railway?.trains ?? [];

  const target = (at: Pixel | null): string | null => {
    if (!at || tool === "Lay track") return null;
    return (
      (tool === "Select" ? picker.anything(network, at) : picker.track(network, at))?.id ?? null
    );
  };
  const end = () => start && pointer.at && picker.snap(network, pointer.at);
  const fit = () => {
    Object.assign(view, { isFitted: true, followed: null });
    camera.fit(network.nodes.map((node) => node.at));
  };
  const paint = () => {
    const pen = canvas.current?.getContext("2d");
    if (!pen) return;
    camera.size = [pen.canvas.clientWidth, pen.canvas.clientHeight];
    pen.canvas.width = camera.size[0] * devicePixelRatio;
    pen.canvas.height = camera.size[1] * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (!view.isFitted) fit();
    if (view.followed !== selected) view.followed = null;
    camera.centre = trains.find(({ id }) => id === view.followed)?.at ?? camera.centre;
    picker.see(trains, performance.now());
    const to = end();
    const draft =
      start && to && ([start.at, to.at].map((at) => camera.toPixel(at)) as [Pixel, Pixel]);
    const [hovered, route] = [target(pointer.at), details?.tracks ?? []];
    draw(pen, camera, { network, live, selected, hovered, route, draft });
  };
  useLayoutEffect(() => {
    if (!focus) return;
    Object.assign(camera, { centre: focus.at, pxPerM: Math.max(camera.pxPerM, CLOSE_PX_PER_M) });
    view.followed = focus.id;
  }, [focus, camera, view]);
  useLayoutEffect(paint);

  const choose = (name: Tool) => {
    setTool(name);
    setStart(null);
  };
  const cancel = () => {
    pointer.press = null;
    choose(start ? tool : "Select");
  };
  useLayoutEffect(() => {
    const press = ({ key }: KeyboardEvent) => key === "Escape" && cancel();
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });

  const lay = (snap: Snap) => {
    setStart(!start && snap.isOnRailway ? snap : null);
    const isOtherPlace = start?.at.x_m !== snap.at.x_m || start.at.y_m !== snap.at.y_m;
    if (start && isOtherPlace) send({ do: "lay", from: start.end, to: snap.end });
  };
  const down = (event: PointerEvent) => {
    pointer.at = [event.offsetX, event.offsetY];
    pointer.press = event.button === 0 ? { draggedPx: 0, target: target(pointer.at) } : null;
  };
  const up = (event: PointerEvent) => {
    const { press } = pointer;
    pointer.press = null;
    if (!press || press.draggedPx >= DRAG_FROM_PX) return;
    if (tool === "Select") select(press.target);
    if (tool === "Remove track" && press.target) send({ do: "remove_track", track: press.target });
    if (tool === "Lay track") lay(picker.snap(network, [event.offsetX, event.offsetY]));
  };
  const move = (event: PointerEvent) => {
    const [x, y] = pointer.at ?? [event.offsetX, event.offsetY];
    const [dx, dy] = [event.offsetX - x, event.offsetY - y];
    pointer.at = [event.offsetX, event.offsetY];
    if (pointer.press) {
      pointer.press.draggedPx += Math.hypot(dx, dy);
      view.followed = null;
      camera.pan(dx, dy);
      paint();
    }
    if (event.timeStamp - pointer.sentMs >= POINT_EVERY_MS) {
      pointer.sentMs = event.timeStamp;
      request("command", { do: "point", at: camera.toPoint(pointer.at) }).catch(() => {});
    }
  };
  const zoom = (event: WheelEvent) => {
    event.preventDefault();
    camera.zoom(Math.exp(-event.deltaY / 400), [event.offsetX, event.offsetY]);
    paint();
  };
  const menu = (event: MouseEvent) => {
    event.preventDefault();
    cancel();
  };

  const to = end();
  return (
    <section class="map" aria-label="Map">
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
        <span class="dim">{start ? LAYING : TOOLS[tool]}</span>
        <Search network={network} live={live} show={show} />
      </div>
      <div class="ground">
        <canvas
          ref={canvas}
          onPointerDown={down}
          onPointerMove={move}
          onPointerUp={up}
          onPointerLeave={() => Object.assign(pointer, { at: null, press: null })}
          onContextMenu={menu}
          onWheel={zoom}
        />
        {start && to && (
          <Price from={start.end} to={to.end} at={camera.toPixel(to.at)} room={camera.size} />
        )}
      </div>
    </section>
  );
}
