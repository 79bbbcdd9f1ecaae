/** What is under the pointer. */

import type { End, MapNode, Network, Point, Track, Train } from "./api";
import { type Camera, nearestOn, type Pixel } from "./camera";
import { trainPixel } from "./draw";

const REACH_PX = 9;

/** A train covers the middle of the station that it stands at. */
const TRAIN_RADIUS_PX = 3;

/** A hand is slower than an eye, so a click picks a train that was there this lately. */
const REACTION_MS = 400;

const gap = (a: Pixel, b: Pixel): number => Math.hypot(a[0] - b[0], a[1] - b[1]);

function nearest<T>(items: T[], distancePx: (item: T) => number): T | undefined {
  const near = items.map((item) => ({ item, px: distancePx(item) }));
  return near.filter(({ px }) => px < REACH_PX).sort((a, b) => a.px - b.px)[0]?.item;
}

/** One end of a track that is being laid. */
export interface Snap {
  end: End;
  at: Point;
  isOnRailway: boolean;
}

export class Picker {
  private frames: { ms: number; trains: Train[] }[] = [];

  constructor(private readonly camera: Camera) {}

  /** Takes the trains as they are drawn at `ms`. */
  see(trains: Train[], ms: number): void {
    const shown = this.frames[0];
    if (shown) shown.ms = ms;
    if (shown?.trains !== trains) this.frames.unshift({ ms, trains });
    this.frames = this.frames.filter((frame) => ms - frame.ms <= REACTION_MS);
  }

  /** The nearest train or station, or else a track. */
  anything(network: Network, at: Pixel): Train | MapNode | Track | undefined {
    const trains = this.frames.flatMap((frame) => frame.trains);
    const stations = network.nodes.filter((node) => node.name !== undefined);
    const distancePx = (one: Train | MapNode) =>
      "status" in one
        ? gap(at, trainPixel(this.camera, one)) - TRAIN_RADIUS_PX
        : gap(at, this.camera.toPixel(one.at));
    return nearest([...trains, ...stations], distancePx) ?? this.track(network, at);
  }

  track(network: Network, at: Pixel): Track | undefined {
    return nearest(network.tracks, (track) => gap(at, nearestOn(this.camera.ends(track), at)));
  }

  /** A junction goes by its place, since one that is still pending has no lasting id. */
  snap(network: Network, pixel: Pixel): Snap {
    const { camera } = this;
    const node = nearest(network.nodes, (one) => gap(pixel, camera.toPixel(one.at)));
    const track = this.track(network, pixel);
    const on = track && nearestOn([camera.toPixel(track.from), camera.toPixel(track.to)], pixel);
    const at = node?.at ?? camera.toPoint(on ?? pixel);
    return { end: node?.name === undefined ? at : node.id, at, isOnRailway: !!(node ?? track) };
  }
}
