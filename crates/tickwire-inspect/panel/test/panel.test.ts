import assert from "node:assert/strict";
import { test } from "node:test";
import { download, open, watch } from "./browser";

const HOSTILE_NAME = '=1+1 <img src=x> "\\';
const COUNTING = ["server-link rtt=20ms", "client-link 0 rtt=20ms"];

test("each missing source has its sentence, as sources come and go under one page", async (t) => {
  const { page, run, play, sees, lacks, kill } = await open(t);
  await sees("No session has been supplied");

  await run("start plain");
  await play(1);
  await lacks("No session has been supplied");
  await sees("There is no ledger");
  await sees("Nobody is connected");
  await sees("No snapshot has been captured");

  await run("join");
  await play(3);
  await sees("This end counts no datagrams");
  await lacks("No snapshot has been captured");
  assert.equal(await page.locator(".lane").count(), 2);

  await run("server-link rtt=20ms");
  await play(6);
  await sees("The peer has not reported");
  await run("client-link 0 rtt=20ms");
  await play(6);
  assert.equal(await page.locator(".lane").count(), 5);

  await run("wait 3500");
  await sees("The game has stopped answering");
  await play(1);
  await lacks("The game has stopped answering");

  await run("kick 1");
  await play(2);
  await sees("Nobody is connected");
  await sees("No snapshot has been captured");

  await run("stop");
  await sees("The session has ended");
  await page.reload();
  await sees("The session has ended");
  assert.equal(await page.locator(".pane").count(), 0);

  await run("start ledger", "server-link rtt=3s", "join");
  await play(1);
  await sees("accounted");
  await lacks("There is no ledger");

  await run("attach-client");
  await play(2);
  await sees("No ping has come back yet");

  kill();
  await sees("The game has stopped answering");
});

test("a client has no ledger and still gets its link", async (t) => {
  const { page, run, play, sees } = await open(t);
  await run("start ledger", "join", ...COUNTING, "attach-client");
  await play(10);
  await sees("A client keeps none of its own");
  await sees("This end records no ticks");
  await sees("12 entities, by Position");
  assert.equal(await page.locator(".lane").count(), 5);
});

test("a reading touches a few elements of a lane and rebuilds none, all the way round", async (t) => {
  const { page, run, play } = await open(t);
  await run("start ledger", "join", "server-link rtt=80ms,jitter=20ms");
  await play(119);
  const lane = page.locator('[data-lane="Round trip"]');
  const newestSlot = () =>
    lane.locator("i").evaluateAll((bars) => bars.findIndex((bar) => bar.className === "newest"));
  for (const slot of [119, 0, 1]) {
    const changes = await watch(lane);
    await play(1);
    const { touched, rebuilt } = await changes();
    assert.ok(touched >= 2 && touched <= 3, `${touched} touched`);
    assert.deepEqual([rebuilt, await newestSlot()], [0, slot]);
  }
  assert.equal(await lane.locator("i").count(), 120);
  assert.match(await lane.locator(".scale").innerText(), /^of [12]00 ms$/);
});

test("the outbound lane starts again when the worst link changes", async (t) => {
  const { page, run, play } = await open(t);
  await run("start plain", "join");
  await play(1);
  await run("join", ...COUNTING, "client-link 1 loss=30%");
  await play(30);
  const lane = page.locator('[data-lane="Lost outbound"]');
  const bars = () => lane.locator("i:not(.unmeasured)").count();
  assert.match(await lane.innerText(), /player 2/);
  assert.ok((await bars()) > 12);
  await run("kick 2");
  await play(3);
  assert.match(await lane.innerText(), /player 1\s+0%/);
  assert.equal(await bars(), 3);
  await page.getByLabel("Player", { exact: true }).selectOption("1");
  assert.ok((await bars()) > 12);
});

test("resends far above the loss are explained", async (t) => {
  const { run, play, sees } = await open(t);
  await run("start plain", "join", "server-link rtt=20ms");
  await run("client-link 0 rtt=60ms,up.loss=50%,up.burst=20");
  await play(48);
  await sees("needless resends");
});

test("tables cut a shared prefix, sum their ends, hide when empty and stay in place", async (t) => {
  const { page, run, play } = await open(t);
  const table = (title: string) => page.locator(`[data-table="${title}"]`);
  const names = (title: string) => table(title).locator("tbody th").allInnerTexts();
  await run("start ledger");
  await play(1);
  assert.equal(await page.locator("#bandwidth table").count(), 0);

  await run("join", ...Array.from({ length: 12 }, (_, n) => `name ${n} game::moon${n}`));
  await play(3);
  assert.equal((await names("Entity")).at(-1), "(5 others)");
  assert.equal(await table("Entity").locator(".prefix").innerText(), "game::…");
  assert.ok((await names("Entity")).includes("moon11"));
  await run("name 0 sun");
  await play(1);
  assert.ok((await names("Entity")).includes("game::moon11"));

  assert.ok((await names("Component")).includes(HOSTILE_NAME));
  assert.equal(await page.locator("img").count(), 0);
  const tsv = await download(page.getByLabel("Export Component as TSV"));
  assert.ok(tsv.startsWith("\uFEFFComponent\tcost (bits)\tshare\tmean (bits)\n"), tsv);
  assert.ok(tsv.includes(`\n"'=1+1 <img src=x> ""\\"\t`), tsv);

  await run("idle");
  await play(6);
  const fields = await watch(table("Field"));
  await play(6);
  assert.equal((await fields()).rebuilt, 0);
});

test("a snapshot freezes, and a record opens to its fields", async (t) => {
  const { page, run, play } = await open(t);
  await run("start plain", "join");
  await play(3);
  const summary = () => page.locator("#snapshot .summary").innerText();
  const before = await summary();
  await page.getByRole("button", { name: "Freeze" }).click();
  await play(1);
  assert.equal(await summary(), before);
  await page.locator(".record th button").first().press("Enter");
  assert.deepEqual(await page.locator(".field th").allInnerTexts(), ["x", "y"]);
  await page.getByRole("button", { name: "Freeze" }).click();
  assert.notEqual(await summary(), before);
});

test("any tick opens to its systems, and one outside the ring says so", async (t) => {
  const { page, run, play, sees } = await open(t);
  await run("start plain");
  await play(2);
  await page.getByLabel("Tick", { exact: true }).fill("3");
  await sees("Tick 3 took 2 ms of 25 ms");
  await sees("run condition false");
  await page.getByLabel("Tick", { exact: true }).fill("900");
  await sees("tick 900 is outside the ring, which holds ticks 0 to 19");
});

test("the keyboard puts numbers on the chart, each with a look of its own", async (t) => {
  const { page, run, play } = await open(t);
  await run("start ledger", "join");
  await play(6);
  await page.locator('[data-table="Entity"] .figure').first().focus();
  for (let row = 0; row < 8; row += 1) {
    await page.keyboard.press("Enter");
    await page.keyboard.press("ArrowDown");
  }
  const looks = await page
    .locator(".chart-legend svg")
    .evaluateAll((swatches) => swatches.map((swatch) => swatch.innerHTML));
  assert.equal(new Set(looks).size, 8);
  const lines = (await download(page.getByLabel("Export the chart as TSV"))).trimEnd().split("\n");
  assert.equal(lines.length, 7);
  assert.ok(lines[6]?.split("\t").every((cell) => Number(cell) > 0));
  assert.equal(lines[6]?.split("\t").length, 9);
});

test("with a token, the page shows alerts, overrides a rule and simulates a link", async (t) => {
  const { page, run, play, sees } = await open(t, "token", "open-sesame");
  const posted = () => page.waitForResponse((response) => response.request().method() === "POST");
  await run("start plain", "publish queue lobby 12");
  await play(1);
  await sees("lobby: queue is 12, above 10.");

  await page.getByRole("button", { name: "Rules" }).click();
  await page.getByLabel("Rule to override").selectOption("queue");
  await page.getByLabel("Subject").selectOption("lobby");
  await Promise.all([posted(), page.getByRole("button", { name: "Override" }).click()]);
  await play(1);
  await page.getByLabel("Threshold of queue for lobby").fill("50");
  await Promise.all([posted(), page.keyboard.press("Tab")]);
  await play(1);
  await sees("lobby: queue is back at 12.");

  const link = page.getByLabel("Link to simulate");
  await link.fill("rtt=soon");
  await link.press("Enter");
  await sees("link spec, at `rtt=soon`");
  await link.fill("rtt=100ms,loss=2%");
  await Promise.all([posted(), link.press("Enter")]);
  await play(1);
  await sees(/100 ms round trip.*2% loss/);
});

test("what a budget holds back is shown with its wait", async (t) => {
  const { page, run, play, sees } = await open(t);
  await run("start plain", "join");
  await play(2);
  assert.equal(await page.locator("#held-back").count(), 0);
  await run("budget 1 600");
  await play(24);
  await sees("longest wait");
});

test("a server shows its input buffers, and a client its rollbacks by cause and field", async (t) => {
  const { page, run, play, sees } = await open(t);
  await run("start plain", "join");
  await play(1);
  await sees("No inputs or rollbacks are reported");
  await run("predict");
  await play(4);
  assert.match(await page.locator('[data-table="Input buffer"]').innerText(), /player 1/);
  await run("attach-client");
  await play(2);
  assert.match(await page.locator('[data-table="Rollback field"]').innerText(), /Position\./);
  assert.match(await page.locator('[data-table="Rollback cause"]').innerText(), /mispredicted/);
});

test("a mirror's pane names a desync, and goes when the mirror does", async (t) => {
  const { page, run, play, sees, lacks } = await open(t);
  await run("start plain", "join", "desync");
  await play(1);
  await sees(/player 1 diverged: at tick \d+, `height_mm` of Tree/);
  assert.match(await page.locator("#mirror table").innerText(), /repairs\s+[1-9]/);
  await play(5);
  await lacks("Mirror traffic");
});

test("the chart has an axis for each unit, and a share in percent as the table has it", async (t) => {
  const { page, run, play } = await open(t);
  await page.evaluate(`{
    const { fillText } = CanvasRenderingContext2D.prototype;
    window.written = new Set();
    CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
      if (this.canvas.closest("#compare")) written.add(text);
      fillText.call(this, text, ...place);
    };
  }`);
  await run("start ledger", "join", ...COUNTING);
  await play(6);
  for (const label of ["accounted", "Round trip", "Connection player 1: share"]) {
    await page.getByTitle(`Chart ${label}`, { exact: true }).click();
  }
  await page.waitForFunction(`["bits/s", "ms", "%"].every((unit) => written.has(unit))`);
  assert.equal(await page.locator(".chart-legend b").last().innerText(), "100");
});

test("nothing is cut off or scrolls sideways, on a phone or a laptop", async (t) => {
  const { page, run, play } = await open(t);
  await run("start ledger", "join", "join", "predict", ...COUNTING, "budget 1 600");
  await play(1);
  await run("trade");
  await run(`name 11 ${"a_very_long_name".repeat(4)}`, "publish queue lobby 123456");
  await play(12);
  await page.getByRole("button", { name: "Rules" }).click();
  await page.getByLabel("Rule to override").waitFor();
  await page.locator('[data-table="Entity"] .figure').first().click();
  for (const width of [360, 1280, 1440]) {
    await page.setViewportSize({ width, height: 800 });
    await play(1);
    const overflowing = await page
      .locator("html, .pane, th, h2, h3, label, .records")
      .evaluateAll((all) =>
        all
          .filter((it) => it.scrollWidth > it.clientWidth + 4)
          .map((it) => it.textContent?.slice(0, 40)),
      );
    assert.deepEqual(overflowing, [], `at ${width} px`);
  }
});

test("a long snapshot draws the records in view, and scrolls to its last", async (t) => {
  const { page, run, play } = await open(t);
  await run("start acknowledged", "join", "idle");
  await play(4);
  await run("spawn 200");
  await play(2);
  await page.locator("#snapshot").getByText("200 records").waitFor();
  assert.ok((await page.locator(".record").count()) < 100);
  await page.locator(".records").evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await page.locator(".record").nth(199).waitFor();
});
