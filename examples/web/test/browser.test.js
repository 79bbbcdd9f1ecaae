import assert from "node:assert/strict";
import { test } from "node:test";
import {
  ANY_PORT,
  DEMO,
  keepScreenshot,
  OPTIONS,
  openPage,
  startProgram,
  startServer,
} from "./stage.js";

/**
 * How many pixels of the canvas are painted, and a checksum of them.
 * @param {import("playwright-core").Page} page
 */
function picture(page) {
  return page.locator("canvas").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
    const bytes = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data;
    const pixels = new Uint32Array(bytes?.buffer ?? new ArrayBuffer(0));
    const checksum = pixels.reduce((sum, pixel) => (Math.imul(sum, 31) + pixel) | 0, 0);
    return { painted: pixels.filter(Boolean).length, checksum };
  });
}

test("a page joins the demo, draws its world and hears why it closes", OPTIONS, async (t) => {
  const demo = await startServer(t, "tickwire", [...DEMO, ...ANY_PORT]);
  const page = await openPage(t, "index.html");
  await page.getByLabel("Join string").fill(`tickwire watch ${demo.joinString}`);
  await page.getByRole("button", { name: "Join" }).click();
  await page.getByText(/^\d{3} entities$/).waitFor();
  await page.getByText("Deer").waitFor();

  const before = await picture(page);
  await page.waitForTimeout(500);
  assert.ok(before.painted > 100 * 40, `${before.painted} pixels are painted`);
  assert.notEqual((await picture(page)).checksum, before.checksum);
  keepScreenshot(await page.screenshot(), "viewer");

  demo.child.kill("SIGINT");
  await page.getByText(/^Disconnected: the server closed/).waitFor();
  assert.deepEqual(await demo.exit, [0, null]);
});

test("a wrong fingerprint and a malformed join string are explained", OPTIONS, async (t) => {
  const demo = await startServer(t, "tickwire", [...DEMO, ...ANY_PORT]);
  const page = await openPage(t, `index.html#${demo.joinString.slice(0, -64)}${"0".repeat(64)}`);
  await page.getByRole("status").getByText("that the fingerprint is its own").waitFor();
  keepScreenshot(await page.screenshot(), "refused");
  assert.ok(!demo.lines.some((line) => line.includes("joined")));

  await page.getByLabel("Join string").fill("nowhere");
  await page.keyboard.press("Enter");
  await page.getByText("expected HOST:PORT#FINGERPRINT").waitFor();
});

/**
 * Waits until the fighter's drawn place and the server's, as [x, y, x, y], meet a condition.
 * @param {import("playwright-core").Page} page
 * @param {(place: [number, number, number, number]) => boolean} isMet
 */
async function placeWhere(page, isMet) {
  for (;;) {
    const text = await page.locator("#place").textContent();
    const [x, y, serverX, serverY] = (text?.match(/[\d.]+/g) ?? []).map(Number);
    if (x && y && serverX && serverY && isMet([x, y, serverX, serverY])) return { x, y };
    await page.waitForTimeout(20);
  }
}

test("the arena is playable: predicted walking, firing and chat", OPTIONS, async (t) => {
  const arena = await startServer(t, "arena", ["serve", "--listen", "127.0.0.1:0"]);
  const page = await openPage(t, `arena.html#arena join '${arena.joinString}'`);
  await page.getByText("Guest: 0").waitFor();
  await page.getByLabel("Added lag").selectOption("600 ms");
  await page.getByText(/, ([6-9]|\d\d)\d\d ms round trip/).waitFor();

  const start = await placeWhere(page, () => true);
  const [key, sign] = start.x < 20 ? ["d", 1] : ["a", -1];
  await page.keyboard.down(key);
  await placeWhere(page, ([x, , serverX]) => (x - serverX) * sign > 1 && (x - start.x) * sign > 3);
  await page.keyboard.up(key);
  await placeWhere(page, ([x, y, serverX, serverY]) => {
    return x === serverX && y === serverY && (x - start.x) * sign > 3;
  });

  await page.getByLabel("Added lag").selectOption("None");
  await page.waitForFunction(() => document.querySelector("progress")?.value === 1);
  await page.mouse.click(400, 350, { button: "right" });
  await page.waitForFunction(() => document.querySelector("progress")?.value !== 1);

  await page.getByLabel("Chat").fill("<b>hello</b>");
  await page.keyboard.press("Enter");
  await page.getByRole("log").getByText("<b>hello</b>").waitFor();

  startProgram(t, "arena", ["bots", arena.joinString, "--bots", "3"]);
  await page.waitForFunction(() => document.querySelector("#scores")?.textContent?.split("\n")[3]);
  await page.mouse.down();
  await page.waitForTimeout(1500);
  keepScreenshot(await page.screenshot(), "arena");
});

test("a page holds the native server's state and mirror hashes exactly", OPTIONS, async (t) => {
  const server = await startServer(t, "proof-server");
  const page = await openPage(t, "index.html");
  /** @type {{ status: { text: string }, mirror: Record<string, number>, lines: string[] }} */
  const report = await page.evaluate(async (joinString) => {
    const wasm = await import("./wasm/web.js");
    await wasm.default();
    const proof = new wasm.Proof(joinString);
    for (let moons = 0; proof.update(performance.now()); ) {
      if (moons < 25 && proof.launch()) moons++;
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    return JSON.parse(proof.report());
  }, server.joinString);
  await server.exit;

  const [native, held] = [new Set(server.lines), [...new Set(report.lines)]];
  const strangers = held.filter((line) => !native.has(line));
  assert.deepEqual(strangers.slice(0, 3), []);
  assert.equal(report.mirror.desyncs, 0);
  assert.match(report.status.text, /the comparison is over/);

  // The comparison means something only if it covered much.
  const states = held.filter((line) => line.startsWith("state"));
  const busySkies = held.filter((line) => /^digest .* \d\d$/.test(line));
  assert.ok(states.length > 2000 && states.some((line) => line.includes("Some((1000, ")));
  assert.ok(busySkies.length > 50 && Number(report.mirror.digests) > 0);
  t.diagnostic(`${states.length} entity states and ${busySkies.length} mirror hashes are equal`);
});
