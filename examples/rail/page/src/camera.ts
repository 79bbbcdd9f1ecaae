/** Between metres on the map and pixels on the screen. */

import type { Point, Track } from "./api";

export type Pixel = [x: number, y: number];

/** Trains keep right, so that the two tracks of a pair can be told apart and picked. */
const SIDE_M = 22;
const SIDE_PX: [number, number] = [0.7, 4];

export class Camera {
  centre: Point = { x_m: 0, y_m: 0 };
  pxPerM = 0.1;
  size: Pixel = [1, 1];

  fit(points: Point[]): void {
    const span = (values: number[]) => {
      const sorted = values.toSorted((a, b) => a - b);
      const [low, high] = [sorted[0] ?? 0, sorted.at(-1) ?? 0];
      return { middle: (low + high) / 2, length: Math.max(high - low, 500) };
    };
    const [x, y] = [span(points.map((p) => p.x_m)), span(points.map((p) => p.y_m))];
    this.centre = { x_m: x.middle, y_m: y.middle };
    this.pxPerM = 0.88 * Math.min(this.size[0] / x.length, this.size[1] / y.length);
  }

  toPixel({ x_m, y_m }: Point): Pixel {
    return [
      this.size[0] / 2 + (x_m - this.centre.x_m) * this.pxPerM,
      this.size[1] / 2 - (y_m - this.centre.y_m) * this.pxPerM,
    ];
  }

  toPoint([x, y]: Pixel): Point {
    return {
      x_m: Math.round(this.centre.x_m + (x - this.size[0] / 2) / this.pxPerM),
      y_m: Math.round(this.centre.y_m - (y - this.size[1] / 2) / this.pxPerM),
    };
  }

  pan(dx: number, dy: number): void {
    const { x_m, y_m } = this.centre;
    this.centre = { x_m: x_m - dx / this.pxPerM, y_m: y_m + dy / this.pxPerM };
  }

  /** Keeps the place under `pixel` where it is. */
  zoom(factor: number, pixel: Pixel): void {
    const anchor = this.toPoint(pixel);
    this.pxPerM = Math.min(Math.max(this.pxPerM * factor, 1e-5), 2);
    const [x, y] = this.toPixel(anchor);
    this.pan(pixel[0] - x, pixel[1] - y);
  }

  /** `at`, moved to the right of the way from `from` to `to`. */
  beside(at: Point, from: Point, to: Point, times = 1): Pixel {
    const [dx, dy] = [to.x_m - from.x_m, to.y_m - from.y_m];
    const sidePx = Math.min(Math.max(SIDE_M * this.pxPerM, SIDE_PX[0]), SIDE_PX[1]);
    const scale = (times * sidePx) / (Math.hypot(dx, dy) || 1);
    const [x, y] = this.toPixel(at);
    return [x + dy * scale, y + dx * scale];
  }

  ends({ from, to }: Track): [Pixel, Pixel] {
    return [this.beside(from, from, to), this.beside(to, from, to)];
  }
}

/** The pixel of a segment that is nearest to another. */
export function nearestOn([[x0, y0], [x1, y1]]: [Pixel, Pixel], [x, y]: Pixel): Pixel {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.min(Math.max(along, 0), 1);
  return [x0 + share * dx, y0 + share * dy];
}
