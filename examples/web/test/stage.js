// Starts what the tests need, all on loopback, and stops it afterwards.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import sirv from "sirv";

/** @typedef {import("node:test").TestContext} TestContext */

const TARGET = fileURLToPath(new URL("../../../target", import.meta.url));

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM ?? paths.find(existsSync);
  if (!found) throw new Error("no Chromium is on PATH; install one, or set CHROMIUM");
  return found;
}

/**
 * Runs one of the workspace's debug binaries until the test ends.
 * @param {TestContext} t
 * @param {string} name
 * @param {string[]} args
 */
export function startProgram(t, name, args) {
  const child = spawn(join(TARGET, "debug", name), args, { stdio: ["ignore", "pipe", "pipe"] });
  t.after(() => child.kill("SIGKILL"));
  return child;
}

/**
 * Starts a server, and waits until it has printed its join string.
 * @param {TestContext} t
 * @param {string} name
 * @param {string[]} args
 */
export async function startServer(t, name, args = []) {
  const child = startProgram(t, name, args);
  /** @type {string[]} */
  const lines = [];
  const exit = once(child, "close");
  /** @type {string} */
  const joinString = await new Promise((resolve, reject) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        lines.push(line);
        const found = line.match(/127\.0\.0\.1:\d+#[0-9a-f]{64}/);
        if (found) resolve(found[0]);
      });
    }
    exit.then(() => reject(new Error(`${name} stopped: ${lines.join("\n")}`)), reject);
  });
  return { child, joinString, lines, exit };
}

/**
 * Opens a page of the built site. An uncaught error in it fails the test.
 * @param {TestContext} t
 * @param {string} path
 */
export async function openPage(t, path) {
  const site = createServer(sirv(join(TARGET, "web/site"))).listen(0, "127.0.0.1");
  await once(site, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (site.address());
  const browser = await chromium.launch({ executablePath: findChromium() });
  /** @type {Error[]} */
  const errors = [];
  t.after(async () => {
    await browser.close();
    site.close();
    if (errors.length) throw errors[0];
  });
  const page = await browser.newPage({ viewport: { width: 1100, height: 700 } });
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(`http://127.0.0.1:${port}/${path}`);
  return page;
}

/**
 * Keeps a picture for people to look at.
 * @param {import("playwright-core").Page} page
 * @param {string} name
 */
export async function keepScreenshot(page, name) {
  mkdirSync(join(TARGET, "web/screenshots"), { recursive: true });
  await page.screenshot({ path: join(TARGET, "web/screenshots", `${name}.png`) });
}
