/** Short trials on published timetables, which are in the folder that `FEEDS` names. */

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";

const { FEEDS, RAIL = "../../../target/release/rail" } = process.env;
const skip = !FEEDS && "FEEDS is not set";

async function trial(feed: string, options: string) {
  const shared = ["trial", `${FEEDS}/${feed}`, "--link", "rtt=100ms,loss=2%", "--json"];
  const { stdout } = await promisify(execFile)(RAIL, [...shared, ...options.split(" ")]);
  const line = stdout.trim().split("\n").at(-1) ?? "";
  console.log(line);
  return JSON.parse(line);
}

test("the New York subway is mirrored within its figures", { skip }, async () => {
  const subway = (options: string) => trial("nyc_subway_2018.zip", `--date 2018-07-11 ${options}`);
  const [quiet, faulty, rota] = await Promise.all([
    subway("--ticks 1800"),
    subway("--ticks 4200 --faults 7"),
    subway("--ticks 900 --mode rota"),
  ]);
  assert.ok(quiet.passengers >= 100_000 && quiet.equal_at_end && faulty.equal_at_end);
  assert.deepEqual([quiet.trips, quiet.repairs], [6831, 0]);
  assert.ok(quiet.kbit_per_second_down <= Math.min(2, rota.kbit_per_second_down / 100));
  assert.deepEqual([faulty.causes_named, faulty.fresh_copies], [7, 0]);
  assert.ok(faulty.repair_ticks_max <= 60);
  assert.ok(faulty.kbit_per_second_down <= rota.kbit_per_second_down / 50);
});

test("Caltrain is mirrored and repaired", { skip }, async () => {
  const report = await trial("caltrain_2009.zip", "--date 2009-04-01 --ticks 4200 --faults 7");
  assert.deepEqual([report.trips, report.causes_named, report.equal_at_end], [98, 7, true]);
});
