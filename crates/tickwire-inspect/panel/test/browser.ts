/** One headless Chromium for a file of tests, and a fresh page and rig for each. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { after, type TestContext } from "node:test";
import { chromium, type Locator, type Page } from "playwright-core";
import { type Rig, startRig } from "./rig";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

export interface Session extends Rig {
  page: Page;
  /** Plays readings, and waits until the page has shown the last. */
  play: (readings: number) => Promise<void>;
  sees: (text: string | RegExp) => Promise<void>;
  lacks: (text: string | RegExp) => Promise<void>;
}

export async function open(test: TestContext, ...args: string[]): Promise<Session> {
  return view(test, await startRig(test, ...args));
}

/** Opens a page on a rig. Of several on one rig, only one may `play`. */
export async function view(test: TestContext, rig: Rig): Promise<Session> {
  const page = await browser.newPage({ viewport: { width: 1500, height: 1000 } });
  page.setDefaultTimeout(20_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(rig.url).origin) faults.push(request.url());
  });
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.addInitScript(`
    const { set } = Object.getOwnPropertyDescriptor(EventSource.prototype, "onmessage");
    Object.defineProperty(EventSource.prototype, "onmessage", {
      set(handler) {
        set.call(this, (message) => {
          handler(message);
          const { reading } = JSON.parse(message.data);
          if (reading) setTimeout(() => { document.body.dataset.received = reading.index; });
        });
      },
    });`);
  await page.goto(rig.url);
  await page.locator(".status:not(.connecting)").first().waitFor();

  let played = 0;
  const play = async (readings: number) => {
    // The server drops readings for a page that is more than a few behind.
    for (let left = readings; left > 0; left -= 6) {
      played += Math.min(left, 6);
      await rig.run(`play ${Math.min(left, 6)}`);
      await page.locator(`body[data-received="${played - 1}"]`).waitFor();
    }
    await page.locator(`main[data-reading="${played - 1}"]`).waitFor();
  };
  const sees = (text: string | RegExp) => page.getByText(text).first().waitFor();
  const lacks = (text: string | RegExp) => page.getByText(text).waitFor({ state: "hidden" });
  return { ...rig, page, play, sees, lacks };
}

/** The cells of a table's rows. */
export function cells(page: Page, title: string): Promise<string[][]> {
  return page
    .locator(`[data-table="${title}"] tbody tr`)
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((it) => it.textContent ?? "")));
}

export async function scratchFile(test: TestContext): Promise<string> {
  const folder = await mkdtemp(`${tmpdir()}/tickwire-`);
  test.after(() => rm(folder, { recursive: true }));
  return `${folder}/match.capture`;
}

export async function download(button: Locator): Promise<string> {
  const [file] = await Promise.all([button.page().waitForEvent("download"), button.click()]);
  return readFile(await file.path(), "utf8");
}

/** Watches an element's subtree, and gives a function that says what has changed in it. */
export async function watch(element: Locator) {
  const records = await element.evaluateHandle((root) => {
    const seen: MutationRecord[] = [];
    const options = { subtree: true, childList: true, attributes: true, characterData: true };
    new MutationObserver((batch) => seen.push(...batch)).observe(root, options);
    return seen;
  });
  return () =>
    records.evaluate((seen) => ({
      touched: new Set(seen.map((record) => record.target)).size,
      rebuilt: seen.filter((record) => record.type === "childList").length,
    }));
}
