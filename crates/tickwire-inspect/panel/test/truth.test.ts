/** The page shows nothing stale as live, nothing of another viewer's, and trouble first. */

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { cells, download, open, view } from "./browser";
import { startRig } from "./rig";

const threshold = (page: Page) => page.getByLabel("Threshold of round trip", { exact: true });

async function enter(page: Page, label: string, value: string): Promise<void> {
  const box = page.getByLabel(label, { exact: true });
  await box.fill(value);
  await Promise.all([
    page.waitForResponse((response) => response.request().method() === "POST"),
    box.press("Enter"),
  ]);
}

async function showsThreshold(page: Page, value: string): Promise<void> {
  const box = await threshold(page).elementHandle();
  const shows = (it: { box: unknown; value: string }) =>
    (it.box as HTMLInputElement).value === it.value;
  await page.waitForFunction(shows, { box, value });
}

test("nothing of a dead run is shown under the one that takes its address", async (t) => {
  const { page, url, run, play, sees, kill, exit } = await open(t);
  await run("start plain", "join");
  await play(3);
  await page.getByLabel("Tick", { exact: true }).fill("3");
  await page.getByRole("button", { name: "Freeze" }).click();
  await page.getByRole("button", { name: "Rules" }).click();
  await enter(page, "Threshold of round trip", "77");
  await enter(page, "Link to simulate", "rtt=soon");
  await sees("link spec");
  kill();
  await exit();

  const next = await startRig(t, "listen", new URL(url).host);
  await next.run("start plain", "join", "play 9");
  await page.locator('main[data-reading="8"]').waitFor();
  assert.equal(await page.getByLabel("Tick", { exact: true }).inputValue(), "");
  assert.equal(await page.locator('#snapshot [aria-pressed="true"], .problem').count(), 0);
  await page.getByRole("button", { name: "Rules" }).click();
  assert.equal(await threshold(page).inputValue(), "250");
});

test("a paused process is not live, and one that ends in good order has ended", async (t) => {
  const { page, run, play, sees, signal, exit } = await open(t);
  await run("start ledger", "join", "spawn 300");
  await play(6);
  signal("SIGSTOP");
  await sees("The game has stopped answering");
  signal("SIGCONT");
  await page.locator(".status.running").waitFor();

  await exit();
  await page.waitForEvent("requestfailed");
  await page.waitForEvent("requestfailed");
  assert.equal(await page.locator(".status").first().innerText(), "ended");
  const tsv = await download(page.getByLabel("Export Entity as TSV"));
  assert.match(tsv, /\n\(57 others\)\t\d+/);
  await page.getByLabel("Tick", { exact: true }).fill("30");
  await sees("Tick 30 took 2 ms");
});

test("the worst link comes first, and a dead one has no round trip", async (t) => {
  const { page, run, play, sees } = await open(t);
  await run("start plain", ...new Array(6).fill("join"), "server-link rtt=6ms");
  await play(4);
  await run("client-link 5 rtt=300ms");
  await play(12);
  assert.equal((await cells(page, "Player"))[0]?.[0], "player 6");
  await run("client-link 4 loss=100%");
  await play(10);
  assert.deepEqual((await cells(page, "Player"))[0], ["player 5", "down", "–", "–", "–", "–"]);
  await sees("The link to player 5 is down");
});

test("a share is of everything sent, and a tick's rows add up to the tick", async (t) => {
  const { page, url, run, play } = await open(t);
  await run("start ledger", "join", "untimed 10");
  await play(4);
  const { total_bits, components, calls } = await (await fetch(`${url}api/v1/ledger`)).json();
  for (const [title, [row]] of Object.entries({ Component: components, Call: calls })) {
    const share = `${((100 * row.bits) / total_bits).toFixed(1)}%`;
    assert.equal((await cells(page, title))[0]?.[3], share);
  }
  assert.deepEqual((await cells(page, "System")).at(-1)?.slice(0, 3), [
    "(in no system)",
    "",
    "10 ms",
  ]);
});

test("each tab has the snapshots of its own player", async (t) => {
  const first = await open(t);
  await first.run("start plain", "join", "join", "join");
  await first.play(3);
  const tabs = [await view(t, first), await view(t, first)];
  for (const [n, { page }] of tabs.entries()) {
    await Promise.all([
      page.waitForResponse(/stream.*player=/),
      page.getByLabel("Connection", { exact: true }).selectOption(`${n + 2}`),
    ]);
  }
  await first.play(3);
  for (const [n, { page, sees }] of [first, ...tabs].entries()) {
    await sees(`to player ${n + 1} ·`);
    assert.equal(await page.getByLabel("Connection", { exact: true }).inputValue(), `${n + 1}`);
  }
});

test("rule boxes show what is in force, and undo nothing of another tab's", async (t) => {
  const first = await open(t);
  await first.run("start plain", "join", "join");
  await first.play(2);
  const second = await view(t, first);
  for (const { page } of [first, second]) await page.getByRole("button", { name: "Rules" }).click();
  await enter(first.page, "Threshold of round trip", "77");
  await enter(second.page, "Hold time of round trip", "9");
  await showsThreshold(second.page, "77");
  await enter(second.page, "Threshold of round trip", "88");
  await showsThreshold(first.page, "88");
  const { rules } = await (await fetch(`${first.url}api/v1/alerts`)).json();
  assert.deepEqual(rules[0].setting, { enabled: true, threshold: 88, hold_ms: 9000 });

  await threshold(first.page).fill("");
  await threshold(first.page).blur();
  await showsThreshold(first.page, "88");
  const offered = await first.page.getByLabel("Subject").locator("option").allTextContents();
  assert.deepEqual(offered, ["player 1", "player 2"]);
});

test("what did nothing on either end is counted, with the way out", async (t) => {
  const { page, run, play, sees } = await open(t);
  await run("start plain", "join");
  await play(8);
  assert.equal(await page.locator("#warnings, .status.warning").count(), 0);
  await run("unplaced 3", "unpredicted", "play 1");
  await sees("2 warnings");
  const [client, server] = await page.locator("#warnings li").allTextContents();
  assert.match(client ?? "", /On the client, a predicted step .* set_predicted/);
  assert.match(server ?? "", /^3×On the server, an entity is NEARBY .* set_position/);
});

test("resends to a dead link are not called needless", async (t) => {
  const { page, run, play, sees } = await open(t);
  await run("start plain", "join", "server-link rtt=20ms", "client-link 0 rtt=20ms");
  await play(18);
  await run("client-link 0 loss=100%");
  await play(18);
  await sees("No answer from player 1");
  assert.equal(await page.getByText("needless resends").count(), 0);
});

test("the mirror's traffic has the ledger's figures", async (t) => {
  const { page, run, play } = await open(t);
  await run("start ledger", "join", "desync");
  await play(1);
  await page
    .locator('[data-table="Overhead"] .more')
    .evaluateAll((all: HTMLElement[]) => all[0]?.click());
  const [mirror, overhead] = [await cells(page, "Mirror traffic"), await cells(page, "Overhead")];
  const shared = mirror.filter(([name]) => overhead.some(([other]) => other === name));
  assert.ok(shared.length >= 2, String(overhead));
  for (const row of shared)
    assert.deepEqual(
      row,
      overhead.find(([name]) => name === row[0]),
    );
});

test("shared work is shown as it was lately, and the rest by its cause", async (t) => {
  const { page, run, play, sees } = await open(t);
  const causes = page.locator("#sharing li");
  const overBudget = causes.filter({ hasText: "Over budget" }).locator("button");
  const share = async () => Number.parseFloat(await page.locator("#sharing b").innerText());
  await run("start acknowledged");
  await play(2);
  await sees("No records have been counted lately.");
  await run("join", "join");
  await play(24);
  // Twelve entities move for two players, forty times a second.
  await sees("100% of the records considered lately were shared, 960/s");
  assert.equal(await overBudget.innerText(), "0/s");
  const meanings = await causes.locator("small").allTextContents();
  assert.ok(meanings.length >= 8 && meanings.every(Boolean), String(meanings));

  await run("budget 1 2000", "spawn 2000");
  await play(6);
  assert.ok((await share()) < 95);
  assert.match(await overBudget.innerText(), /^[1-9]/);

  await run("kick 1");
  await play(20);
  await sees("100% of the records considered lately were shared, 480/s");
});
