// Starts what the tests need, all on loopback, and stops it afterwards.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import sirv from "sirv";

/** @typedef {import("node:test").TestContext} TestContext */

export const OPTIONS = { timeout: 120_000 };
export const DEMO = ["demo", "--clients", "0", "--inspect", "off"];
export const ANY_PORT = ["--listen", "127.0.0.1:0"];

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

/** @param {import("node:net").Server} server */
export async function portOf(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return /** @type {import("node:net").AddressInfo} */ (server.address()).port;
}

/**
 * Serves the built site, and gives its origin.
 * @param {TestContext} t
 */
export async function startSite(t) {
  const site = createServer(sirv(join(TARGET, "web/site")));
  t.after(() => site.close());
  return `http://127.0.0.1:${await portOf(site)}`;
}

/**
 * Opens a page of the built site in Chromium. An uncaught error in it fails the test.
 * @param {TestContext} t
 * @param {string} path
 * @param {{ before?: (page: import("playwright-core").Page) => Promise<unknown>,
 *   origin?: string, ignoreHTTPSErrors?: boolean }} options
 */
export async function openPage(t, path, { before, origin, ignoreHTTPSErrors } = {}) {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
  });
  /** @type {Error[]} */
  const errors = [];
  t.after(async () => {
    await browser.close();
    if (errors.length) throw errors[0];
  });
  const page = await browser.newPage({ viewport: { width: 1100, height: 700 }, ignoreHTTPSErrors });
  page.on("pageerror", (error) => errors.push(error));
  await before?.(page);
  await page.goto(`${origin ?? (await startSite(t))}/${path}`, { waitUntil: "domcontentloaded" });
  return page;
}

/**
 * Keeps a picture for people to look at.
 * @param {Buffer} png
 * @param {string} name
 */
export function keepScreenshot(png, name) {
  mkdirSync(join(TARGET, "web/screenshots"), { recursive: true });
  writeFileSync(join(TARGET, "web/screenshots", `${name}.png`), png);
}
