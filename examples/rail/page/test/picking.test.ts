/** What a click picks, on a virtual clock. */

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Network, Train } from "../src/api";
import { Camera } from "../src/camera";
import { Picker } from "../src/picking";

const at = (x_m: number, y_m = 0) => ({ x_m, y_m });
const track = { id: "track", from: at(0), to: at(9000), signal: { kind: "block" } };
const network = { nodes: [], tracks: [track] } as unknown as Network;
const camera = new Camera();

test("a moving train is picked where it was a moment ago, but not for long", () => {
  const picker = new Picker(camera);
  const picked = () => picker.anything(network, camera.toPixel(at(1000)))?.id;
  const seen = [0, 150, 300, 450, 600].map((ms) => {
    picker.see(
      [{ id: "train", at: at(1000 + ms * 3), from: at(0), status: "running" } as Train],
      ms,
    );
    return picked();
  });
  assert.deepEqual(seen, ["train", "train", "train", "train", "track"]);
});

test("a train is picked before a station that is further from the click", () => {
  const picker = new Picker(camera);
  const town = { ...network, nodes: [{ id: "station", name: "Central", at: at(1070) }] };
  for (const ms of [0, 100]) {
    picker.see([{ id: "train", at: at(1000 - ms * 3), status: "running" } as Train], ms);
  }
  const picked = (x_m: number) => picker.anything(town, camera.toPixel(at(x_m)))?.id;
  assert.deepEqual([picked(1000), picked(1070)], ["train", "station"]);
});

test("the end of a new track snaps onto a track that is near", () => {
  const snap = (y_m: number) => new Picker(camera).snap(network, camera.toPixel(at(500, y_m)));
  assert.deepEqual(snap(-60), { end: at(500), at: at(500), isOnRailway: true });
  assert.deepEqual(snap(-600), { end: at(500, -600), at: at(500, -600), isOnRailway: false });
});
