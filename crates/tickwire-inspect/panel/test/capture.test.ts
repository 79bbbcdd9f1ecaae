import assert from "node:assert/strict";
import { rm } from "node:fs/promises";
import { test } from "node:test";
import { open, scratchFile } from "./browser";
import { startRig } from "./rig";

test("a killed game's capture opens on its players, and its slider leads to alerts", async (t) => {
  const file = await scratchFile(t);
  const game = await startRig(t, "capture", file);
  await game.run("start ledger", "play 4", "join", "play 4", "publish queue lobby 12", "play 4");
  await game.run("publish queue lobby 0", "play 8", "kick 1", "play 8");
  game.kill();

  const { page, sees } = await open(t, "replay", file);
  await sees("server · 0:04 · 1 player");
  const slider = page.getByLabel("Time", { exact: true });
  const place = await slider.boundingBox();
  await page.locator(".marks").getByTitle("lobby: queue is 12").click();
  await page.locator(".status.alerting").waitFor();
  assert.equal(await slider.inputValue(), "8");
  assert.deepEqual(await slider.boundingBox(), place);

  await slider.fill("2");
  await page.waitForURL(/at=2$/);
  await page.reload();
  await sees("Nobody is connected");
  assert.equal(await slider.inputValue(), "2");
});

test("a capture that can no longer be written says so on the page", async (t) => {
  const file = await scratchFile(t);
  const { run, play, sees } = await open(t, "capture", file);
  await run("start ledger");
  await play(2);
  await rm(file);
  await run("play-until-capture-fails");
  await sees(/Capturing has stopped: .*match.capture: cannot write the capture/);
});
