import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { bits, count, measured, number, plural } from "../format";
import type { Point, World } from "../reading";
import { downloadTsv } from "../tsv";
import { Empty, Pane, TsvButton } from "../widgets/pane";

type Range = [least: number, most: number];
type Plane = [across: number, up: number];

const MARGIN_PX = 10;
/** Points of one shade are filled together, which costs far less than a colour for each. */
const SHADES = 16;

/** From blue for the cheapest to orange for the dearest; grey where cost is not measured. */
function colour(shade: number): string {
  if (shade < 0) return "#8b93a1";
  const heat = shade / SHADES;
  return `oklch(${0.6 + 0.15 * heat} ${0.11 + 0.07 * heat} ${255 + 165 * heat})`;
}

/** Grows and never shrinks, so that the plot does not breathe as its outermost entities move. */
function widen(ranges: Range[], { axes, points }: World): Range[] {
  return axes.map((_, axis) => {
    const seen = [...(ranges[axis] ?? []), ...points.map((point) => point.position[axis] ?? 0)];
    return [Math.min(...seen), Math.max(...seen)];
  });
}

/** Games differ on which axis is up, and it is nearly always the one with the least spread. */
function groundPlane(ranges: Range[]): Plane {
  const spreads = ranges.map(([least, most]) => most - least);
  return spreads.length > 2 && (spreads[1] ?? 0) < (spreads[2] ?? 0) ? [0, 2] : [0, 1];
}

function projection(canvas: HTMLCanvasElement, ranges: Range[], [across, up]: Plane) {
  const [[left, right], [bottom, top]] = [ranges[across] ?? [0, 0], ranges[up] ?? [0, 0]];
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const scale = Math.min(
    (width - 2 * MARGIN_PX) / (right - left || 1),
    (height - 2 * MARGIN_PX) / (top - bottom || 1),
  );
  return ({ position }: Point): [number, number] => [
    width / 2 + ((position[across] ?? 0) - (left + right) / 2) * scale,
    height / 2 - ((position[up] ?? 0) - (bottom + top) / 2) * scale,
  ];
}

function save({ axes, points }: World): void {
  downloadTsv("world", [
    ["entity", ...axes, "bits per second"],
    ...points.map((point) => [point.entity, ...point.position, point.bits_per_second]),
  ]);
}

/** Where entities can be picked, one stands out, and none has a cost. */
interface Picking {
  picked: string | undefined;
  pick: (entity: string) => void;
}

export function WorldPane({ world, picking }: { world: World | null; picking?: Picking }) {
  if (world?.points.length) return <WorldPlot key={world.component} {...{ world, picking }} />;
  return (
    <Pane id="world" title="World">
      <Empty>No entity with a position has been seen.</Empty>
    </Pane>
  );
}

function WorldPlot({ world, picking }: { world: World; picking: Picking | undefined }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const ranges = useRef<Range[]>([]);
  const [chosen, setChosen] = useState<Plane>();
  const [pointed, setPointed] = useState<string>();
  const { axes, points } = world;
  ranges.current = widen(ranges.current, world);
  const plane = chosen ?? groundPlane(ranges.current);
  const dearest = Math.max(...points.map((point) => point.bits_per_second ?? 0));

  useLayoutEffect(() => {
    const element = canvas.current;
    const pen = element?.getContext("2d");
    if (!element || !pen) return;
    element.width = element.clientWidth * devicePixelRatio;
    element.height = element.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const place = projection(element, ranges.current, plane);
    const radius = points.length > 500 ? 1.6 : 2.8;
    const shades = points.map(({ entity, bits_per_second: cost }) => {
      if (picking) return entity === picking.picked ? SHADES : 0;
      return cost === null ? -1 : Math.round((SHADES * cost) / (dearest || 1));
    });
    for (let shade = -1; shade <= SHADES; shade += 1) {
      pen.fillStyle = colour(shade);
      pen.beginPath();
      for (const point of points.filter((_, n) => shades[n] === shade)) {
        const [x, y] = place(point);
        pen.moveTo(x, y);
        pen.arc(
          x,
          y,
          [pointed, picking?.picked].includes(point.entity) ? 5 : radius,
          0,
          2 * Math.PI,
        );
      }
      pen.fill();
    }
  });

  const pointAt = ({ offsetX, offsetY }: PointerEvent) => {
    if (!canvas.current) return;
    const place = projection(canvas.current, ranges.current, plane);
    const distance = (point: Point) => {
      const [x, y] = place(point);
      return Math.hypot(x - offsetX, y - offsetY);
    };
    setPointed(points.reduce((a, b) => (distance(a) <= distance(b) ? a : b)).entity);
  };
  const rate = (value: number) => `${bits(value)}/s`;
  const point = points.find(({ entity }) => entity === pointed);
  const tools = (
    <>
      {axes.length > 2 && (
        <button type="button" onClick={() => setChosen([0, 3 - plane[1]])} title="Swap the plane">
          {axes[plane[0]]} / {axes[plane[1]]}
        </button>
      )}
      <TsvButton name="the world" onClick={() => save(world)} />
    </>
  );
  return (
    <Pane id="world" title="World" tools={tools}>
      <canvas
        ref={canvas}
        class="world"
        aria-label="Entities from above"
        onPointerMove={pointAt}
        onClick={() => pointed && picking?.pick(pointed)}
        onPointerLeave={() => setPointed(undefined)}
      />
      <p class="summary spread">
        <span>
          {point
            ? `${point.entity} at ${point.position.map(number).join(", ")}${picking ? "" : `: ${measured(point.bits_per_second, rate)}`}`
            : `${plural(points.length, "entity", "entities")}${world.sampled_from ? ` of ${count(world.sampled_from)}` : ""}, by ${world.component}`}
        </span>
        {points.some((one) => one.bits_per_second !== null) ? (
          <span>
            0 <i class="ramp" /> {rate(dearest)}
          </span>
        ) : (
          <span>
            {picking ? "Click one to see its fields." : "Cost needs the ledger’s entity table."}
          </span>
        )}
      </p>
    </Pane>
  );
}
