/** Two players in headless Chromium, against a real server with a save file. */

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { chromium, type Page } from "playwright-core";
import type { Live, Network, Point } from "../src/api";
import { Camera } from "../src/camera";

const RAIL = process.env.RAIL ?? "../../../target/debug/rail";
const folder = await mkdtemp(join(tmpdir(), "rail-"));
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

/** Starts `rail`, and gives the word that it prints after `marker`. */
async function start(marker: string, ...args: string[]): Promise<[ChildProcess, string]> {
  const child = spawn(RAIL, args, { stdio: ["ignore", "pipe", "inherit"] });
  children.push(child);
  const word = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      if (line.includes(marker)) resolve(line.split(" ").at(-1) ?? "");
    });
    child.on("exit", () => reject(new Error(`rail ${args[0]} ended early`)));
  });
  return [child, word];
}

const serve = () =>
  start("rail join", "serve", "--listen", "127.0.0.1:0", "--save", join(folder, "town.save"));

async function player(address: string, link: string): Promise<Page> {
  const [, url] = await start("your page", "join", address, "--link", link);
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  page.on("pageerror", (error) => faults.push(error.message));
  await page.goto(url);
  await page.getByText("objects mirrored").waitFor();
  return page;
}

const get = async <T>(page: Page, path: string): Promise<T> =>
  (await fetch(new URL(`api/${path}`, page.url()))).json();

async function until(isDone: () => Promise<boolean>): Promise<void> {
  for (let tries = 0; !(await isDone()); tries++) {
    assert.ok(tries < 300, `never true: ${isDone}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

/** Clicks the map where `place` says, given the camera that the page starts with. */
async function click(page: Page, place: (camera: Camera, map: Network) => [number, number]) {
  const [map, camera, canvas] = [
    await get<Network>(page, "map"),
    new Camera(),
    page.locator(".map canvas"),
  ];
  camera.size = await canvas.evaluate((e): [number, number] => [e.clientWidth, e.clientHeight]);
  camera.fit(map.nodes.map((node) => node.at));
  const [x, y] = place(camera, map);
  await canvas.click({ position: { x, y } });
}

const station = (map: Network, name: string): Point =>
  map.nodes.find((node) => node.name === name)?.at ?? assert.fail(name);
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const trackCount = async (page: Page) => (await get<Network>(page, "map")).tracks.length;

const [server, address] = await serve();
const [ada, bo] = [await player(address, "rtt=600ms"), await player(address, "rtt=20ms")];
const tracksAtFirst = await trackCount(bo);

test("one player's track is pending, then accepted, and the other sees it and the cursor", async () => {
  await press(ada, "Pause");
  await bo.getByRole("button", { name: "Pause", pressed: true }).waitFor();
  await press(ada, "Lay track");
  await click(ada, (camera, map) => camera.toPixel(station(map, "Airport")));
  await click(ada, (camera, map) => camera.toPixel(station(map, "Westfield")));
  await ada.getByText("Lay track: pending").waitFor();
  await ada.getByText("Lay track: accepted").waitFor();
  await until(async () => (await trackCount(bo)) === tracksAtFirst + 2);
  await until(async () => (await get<Live>(bo, "live")).cursors.length === 1);
});

test("an edit that cannot be made says why", async () => {
  await press(bo, "Lay track");
  await click(bo, (camera, map) => camera.toPixel(station(map, "Airport")));
  await click(bo, (camera, map) => camera.toPixel(station(map, "Westfield")));
  await bo.getByText("refused, as there is a track there already").waitFor();
});

test("a no-way signal raises an alert, which can be switched off", async () => {
  await press(bo, "Select");
  for (
    let share = 0.2;
    !(await bo.getByRole("button", { name: "No way" }).isVisible());
    share += 0.2
  ) {
    await click(bo, (camera, map) => {
      const end = station(map, "Hilltop");
      const track = map.tracks.find(({ to }) => to.x_m === end.x_m && to.y_m === end.y_m);
      const [[x0, y0], [x1, y1]] = camera.ends(track ?? assert.fail("no track"));
      return [x0 + (x1 - x0) * share, y0 + (y1 - y0) * share];
    });
  }
  await press(bo, "No way");
  await press(bo, "4×");
  await bo.getByText("has had no path for").first().waitFor();
  await bo.getByRole("checkbox", { name: "no path" }).click();
  await bo.getByText("the no path alert was switched off").first().waitFor();
  await ada.getByText("has had no path for").first().waitFor();
  await press(bo, "Pause");
});

test("figures picked in the table are charted, with patterns past six, and export", async () => {
  for (let index = 0; index < 7; index++) await bo.locator("td button").nth(index).click();
  await until(async () => (await bo.locator(".chart-legend button").count()) === 7);
  assert.ok(await bo.locator(".chart-legend path").last().getAttribute("stroke-dasharray"));
  const exported = async (name: string) => {
    const [file] = await Promise.all([bo.waitForEvent("download"), press(bo, name)]);
    return readFile(await file.path(), "utf8");
  };
  assert.match(await exported("Export chart"), /Period\tRed · Boardings\t.*\n07:15\t\d+\t/);
  assert.match(await exported("Export all"), /\nline\t.*\nstation\t#\w+\tCentral\t.*\ntrain\t/s);
});

test("after kill -9 the railway reopens with the players' edits", async () => {
  server.kill("SIGKILL");
  await once(server, "exit");
  await Promise.all([ada.close(), bo.close()]);
  const { tracks } = await get<Network>(await player((await serve())[1], "rtt=20ms"), "map");
  assert.equal(tracks.length, tracksAtFirst + 2);
  assert.equal(tracks.filter(({ signal }) => signal.kind === "no_way").length, 1);
});
