/** Crashes, stops and desyncs, as a player's page tells them. */

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { exported, folder, lay, live, open, press, Rail, trackCount, until } from "./rig";

const banner = (page: Page, text: RegExp) => page.getByRole("alert").getByText(text).waitFor();

test("a player rejoins after kill -9, and an edit made meanwhile applies once", async () => {
  const serve = (at: string) => new Rail("serve", "--listen", at, "--save", join(folder, "a.save"));
  const first = serve("127.0.0.1:0");
  const address = await first.says("rail join");
  const page = await new Rail("join", address).page();
  const tracksAtFirst = await trackCount(page);
  await lay(page, "Airport", "Westfield");
  await page.getByText("Lay track: accepted").waitFor();
  const now = async () => (await live(page)).railway?.now_s ?? 0;
  const laidAt = await now();
  await until(async () => (await now()) > laidAt + 120);
  await first.stop("SIGKILL");
  await banner(page, /may have crashed. If so, the railway is saved up to .* is rolled back/);
  await lay(page, "Hilltop", "Lighthouse");
  await page.getByText("Lay track: pending").waitFor();

  const second = serve(address.split("#")[0] ?? "");
  await banner(page, /is back, from its save of .* was rolled back. Every accepted edit was kept/);
  await until(async () => (await live(page)).pending.length === 0);
  const verdicts = (await live(page)).news.map(({ text }) => text);
  assert.deepEqual(verdicts, ["Lay track: accepted.", "Lay track: accepted."]);
  assert.equal(await trackCount(page), tracksAtFirst + 4);

  await second.stop("SIGINT");
  await banner(page, /The server has stopped: the railway is saved up to \d\d:\d\d\./);
  assert.match(await exported(page, "Export all"), /\nbuilding\ttrack\tTrack laid\t/);
  await page.close();
});

test("a desync is repaired and shown in the inspector, and alert settings outlast a crash", async () => {
  const play = (...more: string[]) => new Rail("play", "--listen", "127.0.0.1:0", ...more);
  const game = play("--inspect", "127.0.0.1:0");
  const page = await game.page();
  await press(page, "Cause a desync");
  await page.getByText(/Repaired: .*`demand` of Station/).waitFor();
  await page.getByText(/· [1-9]\d* repairs?$/).waitFor();
  const inspector = await open(await game.says("inspector"));
  await inspector
    .getByText(/demand/)
    .first()
    .waitFor();
  await inspector.close();

  await press(page, "Settings");
  await page.getByLabel("stuck: seconds").fill("77");
  await page.getByRole("checkbox", { name: "stuck" }).click();
  await page.getByText("Off: stuck").waitFor();
  await game.stop("SIGKILL");
  await banner(page, /may have crashed. If the server went with it, the railway is not saved/);
  await page.close();

  const next = await play("--desync-every", "1").page();
  await next.getByText("Repaired: ").first().waitFor();
  const stuck = (await live(next)).rules.find(({ name }) => name === "stuck");
  assert.deepEqual([stuck?.setting.enabled, stuck?.setting.threshold], [false, 77]);
});
