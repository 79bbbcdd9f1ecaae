/** What is under the pointer. */

import type { End, MapNode, Network, Point, Track, Train } from "./api";
import { type Camera, nearestOn, type Pixel } from "./camera";
import { trainPixel } from "./draw";

const REACH_PX = 9;

/** A hand is slower than an eye, so a click picks a train that was there this lately. */
const REACTION_MS = 400;

const gap = (a: Pixel, b: Pixel): number => Math.hypot(a[0] - b[0], a[1] - b[1]);

function nearest<T>(items: T[], at: Pixel, pixel: (item: T) => Pixel): T | undefined {
  const near = items.map((item) => ({ item, px: gap(at, pixel(item)) }));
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

  anything(network: Network, at: Pixel): Train | MapNode | Track | undefined {
    const train = (frames: Picker["frames"]) => {
      const trains = frames.flatMap((frame) => frame.trains);
      return nearest(trains, at, (one) => trainPixel(this.camera, one));
    };
    const stations = network.nodes.filter((node) => node.name !== undefined);
    return (
      train(this.frames.slice(0, 1)) ??
      this.node(stations, at) ??
      train(this.frames) ??
      this.track(network, at)
    );
  }

  track(network: Network, at: Pixel): Track | undefined {
    return nearest(network.tracks, at, (track) => nearestOn(this.camera.ends(track), at));
  }

  /** A junction goes by its place, since one that is still pending has no lasting id. */
  snap(network: Network, pixel: Pixel): Snap {
    const [node, track] = [this.node(network.nodes, pixel), this.track(network, pixel)];
    const { camera } = this;
    const on = track && nearestOn([camera.toPixel(track.from), camera.toPixel(track.to)], pixel);
    const at = node?.at ?? camera.toPoint(on ?? pixel);
    return { end: node?.name === undefined ? at : node.id, at, isOnRailway: !!(node ?? track) };
  }

  private node(nodes: MapNode[], at: Pixel): MapNode | undefined {
    return nearest(nodes, at, (node) => this.camera.toPixel(node.at));
  }
}
