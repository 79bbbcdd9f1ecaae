import type { Figure } from "../figures";
import { type Format, measured, snapScale } from "../format";
import type { Reading } from "../reading";
import { FigureButton } from "./pane";

export const LANE_BARS = 120;

interface LaneProps {
  title: string;
  detail?: string;
  figure: Figure;
  format: Format;
  /** The scale of a lane of zeroes. */
  leastScale: number;
  /** At most `LANE_BARS` indices apart, oldest first. */
  readings: readonly Reading[];
}

/**
 * A ring of bars that sweeps. A reading has one fixed slot, and heights are divided by the scale
 * in CSS, so a new reading changes its own bar, the bar before it, and the heading.
 */
export function Lane({ title, detail, figure, format, leastScale, readings }: LaneProps) {
  const values = new Array<number | null>(LANE_BARS).fill(null);
  for (const reading of readings) values[reading.index % LANE_BARS] = figure.read(reading) ?? null;
  const newest = (readings.at(-1)?.index ?? 0) % LANE_BARS;
  const scale = snapScale(Math.max(leastScale, ...values.map((value) => value ?? 0)));
  return (
    <div class="lane" data-lane={title}>
      <h3>
        <span>
          {title} {detail && <small>{detail}</small>}
        </span>
        <FigureButton figure={figure} text={measured(values[newest], format)} />
        <small class="scale">{`of ${format(scale)}`}</small>
      </h3>
      <div class="bars" style={{ "--scale": scale }} aria-hidden="true">
        {values.map((value, slot) => (
          <i
            key={slot}
            class={value === null ? "unmeasured" : slot === newest ? "newest" : ""}
            style={{ "--value": value ?? 0 }}
          />
        ))}
      </div>
    </div>
  );
}
