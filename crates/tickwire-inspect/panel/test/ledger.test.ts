/** What is inside fields, what clients send, and what overhead and loss cost. */

import assert from "node:assert/strict";
import { resolve } from "node:path";
import { test } from "node:test";
import { bits, number } from "../src/format";
import type { Ledger, Links } from "../src/reading";
import { cells, download, open } from "./browser";

async function ledgerOf(url: string): Promise<Ledger> {
  return (await fetch(`${url}api/v1/ledger`)).json();
}

test("an inventory is shown by its items' fields, and an enum by its variants", async (t) => {
  const { page, run, play } = await open(t);
  await run("start ledger", "join");
  await play(2);
  assert.deepEqual(await cells(page, "Subfield"), []);
  await run("trade");
  await play(6);
  const tsv = await download(page.getByLabel("Export Subfield as TSV"));
  for (const name of ["Inventory.value[].count", "Pose.value::Idle", "Pose.value::Run.speed"]) {
    assert.ok(tsv.includes(`\n${name}\t`), tsv);
  }
  const names = async (title: string) => (await cells(page, title)).map(([name]) => name);
  assert.ok((await names("Subfield")).includes("Inventory.value[].count"));
  assert.ok((await names("Field")).includes("Inventory.value"));
  assert.ok((await names("Call field")).includes("Trade.offer[].count"));
});

test("what each client sent is shown by kind, as a share of all that was received", async (t) => {
  const { page, url, run, play } = await open(t);
  await run("start ledger");
  await play(1);
  assert.equal(await page.locator("#received").count(), 0);
  await run(...new Array(7).fill("join"));
  await play(1);
  await run("predict", "trade");
  await play(6);
  const { received } = await ledgerOf(url);
  assert.ok(received);
  const total = (kind: string) => received.kinds.find(({ name }) => name === kind)?.bits ?? 0;
  const inputs = (await cells(page, "Received")).find(([name]) => name === "inputs");
  assert.equal(inputs?.[3], `${((100 * total("inputs")) / received.total_bits).toFixed(1)}%`);
  assert.equal((await cells(page, "Received call"))[0]?.[0], "Trade");

  const senders = await cells(page, "Sender");
  assert.deepEqual(senders[0]?.slice(3, 5), [total("inputs"), total("messages")].map(bits));
  const acks = received.connections.slice(4).reduce((sum, row) => sum + (row.kinds?.acks ?? 0), 0);
  assert.deepEqual(senders[4]?.toSpliced(1, 2), ["(3 others)", "0 bit", "0 bit", bits(acks)]);
});

test("overhead is named once it is most of what was sent", async (t) => {
  const { page, url, run, play } = await open(t);
  await run("start ledger", "join");
  await play(2);
  assert.equal(await page.locator(".finding").count(), 0);
  await run("idle");
  await play(120);
  const { overhead_finding } = await ledgerOf(url);
  assert.equal(await page.locator(".finding").innerText(), overhead_finding?.replaceAll("`", ""));
  assert.equal(await page.locator(".finding code").innerText(), "ticks_per_snapshot(2)");
});

test("each player's baseline mode is shown with what a loss cost, the worst first", async (t) => {
  const { page, url, run, play } = await open(t);
  const modes = () => page.locator("#baselines li button").allTextContents();
  await run("start plain", "join", "join", "client-link 1 rtt=100ms");
  await play(12);
  assert.deepEqual(await modes(), ["2 players", "0 players", "0 players"]);
  const clean = ["player 1", "one back", "0", "0", "–"];
  assert.deepEqual((await cells(page, "Snapshots"))[0], clean);

  await run("client-link 1 rtt=100ms,loss=10%");
  await play(24);
  assert.deepEqual(await modes(), ["1 player", "0 players", "1 player"]);
  const { links }: Links = await (await fetch(`${url}api/v1/links`)).json();
  const stats = links[1]?.baselines;
  assert.ok(stats && stats.snapshots_orphaned > 0);
  const { snapshots_lost: lost, snapshots_orphaned: orphaned } = stats;
  const figures = [lost, orphaned, (lost + orphaned) / lost].map(number);
  const [worst, other] = await cells(page, "Snapshots");
  assert.deepEqual(worst, ["player 2", "acknowledged", ...figures]);
  assert.deepEqual(other, clean);
});

test("an older capture has its tables, and no pane for what it did not measure", async (t) => {
  const file = resolve(import.meta.dirname, "../../tests/fixtures/version-1.capture");
  const { page, sees } = await open(t, "replay", file);
  await sees("accounted");
  assert.equal((await cells(page, "Component"))[0]?.[0], "Position");
  assert.equal(await page.locator("#received, #baselines, .finding, #breakdown").count(), 0);
});
