/** Real `rail` processes, and their pages in headless Chromium. */

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium, type Page } from "playwright-core";
import type { Live, Network, Point, Track } from "../src/api";
import { Camera, type Pixel } from "../src/camera";

const RAIL = process.env.RAIL ?? "../../../target/debug/rail";
export const folder = await mkdtemp(join(tmpdir(), "rail-"));
const children: ChildProcess[] = [];
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
const faults: string[] = [];
after(async () => {
  for (const child of children) child.kill("SIGKILL");
  await browser.close();
  await rm(folder, { recursive: true });
  assert.deepEqual(faults, []);
});

export async function until(isDone: () => Promise<boolean>): Promise<void> {
  for (let tries = 0; !(await isDone()); tries++) {
    assert.ok(tries < 600, `never true: ${isDone}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

export class Rail {
  readonly child: ChildProcess;
  private readonly lines: string[] = [];

  constructor(...args: string[]) {
    const env = { ...process.env, XDG_CONFIG_HOME: folder };
    const child = spawn(RAIL, args, { env, stdio: ["ignore", "pipe", "inherit"] });
    createInterface(child.stdout).on("line", (line) => this.lines.push(line));
    children.push(child);
    this.child = child;
  }

  /** The last word of the first line that it prints with `marker`. */
  async says(marker: string): Promise<string> {
    const line = () => this.lines.find((one) => one.includes(marker));
    await until(async () => line() !== undefined || this.child.exitCode !== null);
    return line()?.split(" ").at(-1) ?? assert.fail(`rail ended without saying "${marker}"`);
  }

  async page(): Promise<Page> {
    const page = await open(await this.says("your page"));
    await page.getByText("objects mirrored").waitFor();
    return page;
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    this.child.kill(signal);
    await once(this.child, "exit");
  }
}

/** At the size of a small laptop's window. */
export async function open(url: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1366, height: 650 } });
  page.on("pageerror", (error) => faults.push(error.message));
  await page.goto(url);
  return page;
}

const get = async <T>(page: Page, path: string): Promise<T> =>
  (await fetch(new URL(`api/${path}`, page.url()))).json();

export const live = (page: Page): Promise<Live> => get(page, "live");
export const map = (page: Page): Promise<Network> => get(page, "map");
export const trackCount = async (page: Page): Promise<number> => (await map(page)).tracks.length;

export const press = (page: Page, name: string): Promise<void> =>
  page.getByRole("button", { name, exact: true }).click();

export const station = (network: Network, name: string): Point =>
  network.nodes.find((node) => node.name === name)?.at ?? assert.fail(name);

export const trackTo = (network: Network, name: string): Track => {
  const end = station(network, name);
  const track = network.tracks.find(({ to }) => to.x_m === end.x_m && to.y_m === end.y_m);
  return track ?? assert.fail(`no track to ${name}`);
};

type Place = string | ((camera: Camera, network: Network) => Pixel);

/** Where a station or another place is in the window, with the whole network in view. */
export async function locate(page: Page, place: Place): Promise<Pixel> {
  await press(page, "Show all");
  const [network, camera] = [await map(page), new Camera()];
  const box = (await page.locator(".map canvas").boundingBox()) ?? assert.fail("no map");
  camera.size = [Math.round(box.width), Math.round(box.height)];
  camera.fit(network.nodes.map((node) => node.at));
  const [x, y] =
    typeof place === "string" ? camera.toPixel(station(network, place)) : place(camera, network);
  return [box.x + x, box.y + y];
}

export async function click(page: Page, place: Place): Promise<void> {
  await page.mouse.click(...(await locate(page, place)));
}

export async function lay(page: Page, from: Place, to: Place): Promise<void> {
  await press(page, "Lay track");
  await click(page, from);
  await click(page, to);
}

/** Trains may stand anywhere on it, so this zooms in until they cannot cover it, and tries along it. */
export async function selectTrackTo(page: Page, name: string): Promise<void> {
  await press(page, "Select");
  const track = trackTo(await map(page), name);
  const [x0, y0] = await locate(page, (camera) => camera.ends(track)[0]);
  const [x1, y1] = await locate(page, (camera) => camera.ends(track)[1]);
  const [x, y, length] = [(x0 + x1) / 2, (y0 + y1) / 2, Math.hypot(x1 - x0, y1 - y0)];
  await page.mouse.move(x, y);
  await page.mouse.wheel(0, -700);
  const signals = page.getByRole("button", { name: "No way" });
  for (const px of [0, 30, -30, 60, -60]) {
    await page.mouse.click(x + ((x1 - x0) * px) / length, y + ((y1 - y0) * px) / length);
    await signals.waitFor({ timeout: 3000 }).catch(() => {});
    if (await signals.isVisible()) return press(page, "Show all");
  }
  assert.fail(`the track to ${name} cannot be clicked`);
}

export async function exported(page: Page, button: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return readFile(await file.path(), "utf8");
}
