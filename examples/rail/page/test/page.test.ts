/** Two players in headless Chromium, against a real server. */

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Locator, Page } from "playwright-core";
import type { Train } from "../src/api";
import {
  click,
  exported,
  lay,
  live,
  locate,
  map,
  press,
  Rail,
  selectTrackTo,
  trackCount,
  trackTo,
  until,
} from "./rig";

const address = await new Rail("serve", "--listen", "127.0.0.1:0").says("rail join");
const player = (link: string) => new Rail("join", address, "--link", link).page();
const [ada, bo] = [await player("rtt=1000ms"), await player("rtt=20ms")];
const tracksAtFirst = await trackCount(bo);

const signal = async (page: Page) => trackTo(await map(page), "Hilltop").signal;
const settled = (page: Page) => until(async () => (await live(page)).pending.length === 0);
const pane = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const number = (text: string) => Number(text.replace("−", "-").replace(/[$,]/g, ""));

/** Nothing covers or clips its middle. */
const isInView = (part: Locator) =>
  part.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

test("a track shows its price, is pending, then accepted, and is in the accounts", async () => {
  await press(ada, "Pause");
  await bo.getByRole("button", { name: "Pause", pressed: true }).waitFor();
  await settled(ada);
  const funds = async () => (await live(bo)).railway?.funds_cents ?? 0;
  const before = await funds();
  await press(ada, "Lay track");
  await click(ada, "Airport");
  await ada.mouse.move(...(await locate(ada, "Westfield")));
  await ada.getByLabel("Price").getByText("$1,311,600 for 3,279 m").waitFor();
  await click(ada, "Westfield");
  await ada.getByText("Lay track: pending").waitFor();
  await ada.getByText("Lay track: accepted").waitFor();
  await until(async () => (await trackCount(bo)) === tracksAtFirst + 2);
  await until(async () => (await live(bo)).cursors.length === 1);
  assert.equal(before - (await funds()), 131_160_000);
  await bo.getByRole("row", { name: /Track laid.* 1,311,600.00 −1,311,600.00/ }).waitFor();
});

test("profit is fares less costs on every row", async () => {
  for (const tab of ["trains", "stations", "lines"]) {
    await press(bo, tab);
    const rows = await bo.locator("tbody tr").allInnerTexts();
    assert.ok(rows.length >= 7);
    for (const row of rows) {
      const [fares = 0, costs = 0, profit] = row.trim().split(/\s+/).slice(-3).map(number);
      assert.equal((fares - costs).toFixed(2), profit?.toFixed(2), row);
    }
  }
});

test("Escape and a right-click cancel laying, and buy nothing", async () => {
  await press(bo, "Lay track");
  const [x, y] = await locate(bo, "Hilltop");
  const rightClick = () => bo.mouse.click(x + 90, y, { button: "right" });
  for (const cancel of [() => bo.keyboard.press("Escape"), rightClick]) {
    await bo.mouse.click(x, y);
    await bo.mouse.move(x + 90, y);
    await bo.getByLabel("Price").waitFor();
    await cancel();
    await bo.getByLabel("Price").waitFor({ state: "detached" });
    await bo.mouse.click(x + 90, y);
  }
  await lay(bo, "Airport", "Westfield");
  await bo.getByText("refused, as there is a track there already").waitFor();
  assert.equal((await live(bo)).news.length, 1);
});

test("a no-way signal waits for its tags, and keeps them when it is clicked again", async () => {
  await selectTrackTo(bo, "Hilltop");
  await press(bo, "No way");
  const offered = await bo.locator("datalist option").evaluateAll((all) => {
    return all.map((option) => option.getAttribute("value"));
  });
  assert.deepEqual(offered, ["Blue", "Express", "Red", "Ring"]);
  await bo.getByLabel("Bar trains with", { exact: true }).fill("Red");
  assert.deepEqual(await signal(bo), { kind: "block" });
  await press(bo, "Set signal");
  await press(bo, "No way");
  await bo.getByText("Set signal: accepted").waitFor();
  await settled(bo);
  assert.deepEqual(await signal(bo), { kind: "no_way", having: ["Red"], lacking: [] });
});

test("an edit typed while another player changed the signal is refused", async () => {
  await selectTrackTo(ada, "Hilltop");
  await ada.getByLabel("Remove the tag Red").waitFor();
  await bo.getByLabel("Bar trains with", { exact: true }).fill("Ring");
  for (const [label, tag] of Object.entries({ with: "Blue", without: "pass" })) {
    await ada.getByLabel(`Bar trains ${label}`, { exact: true }).fill(tag);
    await ada.keyboard.press("Enter");
  }
  // Both of the quick edits on the slow link stand.
  await until(async () => JSON.stringify(await signal(bo)).includes("pass"));
  await press(bo, "Set signal");
  await bo.getByText("refused, as another player has just changed it").waitFor();
  const both = { kind: "no_way", having: ["Blue", "Red"], lacking: ["pass"] };
  assert.deepEqual(await signal(bo), both);
});

test("an alert names its place, stays in view, leads to its train, and can be switched off", async () => {
  await press(bo, "Settings");
  await press(bo, "4×");
  const alert = (page: Page) =>
    page.getByText(/no path to Hilltop, and has stood at Observatory since \d\d:\d\d\.$/).first();
  await alert(bo).waitFor();
  await press(bo, "Pause");
  await settled(bo);
  assert.ok(await isInView(pane(bo, "Alerts").getByRole("listitem").first()));
  assert.ok(await isInView(bo.getByText("refused, as another player")));
  await alert(bo).click();
  await pane(bo, "Selection").getByText("No path to Hilltop").waitFor();
  await bo.getByRole("checkbox", { name: "no path" }).click();
  await bo.getByText("That goes on, but the no path alert was switched off").first().waitFor();
  await alert(ada).waitFor();
});

test("a search goes to a station or a train, which shows its route", async () => {
  const find = async (text: string) => {
    await bo.getByLabel("Find a station or train").fill(text);
    await bo.keyboard.press("Enter");
  };
  await find("light");
  await pane(bo, "Selection").getByRole("heading", { name: "Lighthouse" }).waitFor();
  // Which trains run depends on when the game was paused, and a station hides one that is at it.
  const [{ nodes }, { railway }] = [await map(bo), await live(bo)];
  const clearance = ({ at }: Train) =>
    Math.min(...nodes.map((node) => Math.hypot(node.at.x_m - at.x_m, node.at.y_m - at.y_m)));
  const { name, destination } =
    railway?.trains.toSorted((a, b) => clearance(b) - clearance(a))[0] ?? assert.fail("no train");
  await find(`${name} to ${destination}`.toLowerCase());
  const heading = pane(bo, "Selection").getByRole("heading", { name: `${name} to ${destination}` });
  await heading.waitFor();
  await bo.getByLabel("Route").getByText(destination).first().waitFor();
  await bo.locator(".map canvas").click({ position: { x: 2, y: 2 } });
  await heading.waitFor({ state: "detached" });
  // It is now in the middle of the map.
  await bo.locator(".map canvas").click();
  await pane(bo, "Selection").getByRole("heading", { name: / to / }).waitFor();
});

test("figures picked in the table are charted, with patterns past six, and export", async () => {
  const red = bo.locator("tr.line td button");
  for (let index = 0; index < 7; index++) await red.nth(index).click();
  await until(async () => (await bo.locator(".chart-legend button").count()) === 7);
  assert.ok(await bo.locator(".chart-legend path").last().getAttribute("stroke-dasharray"));
  const [chart, all] = [await exported(bo, "Export chart"), await exported(bo, "Export all")];
  assert.match(chart, /Date\tPeriod\tRed · Boardings\t.*\nDay 1\t\d\d:(00|15|30|45)\t\d+\t/);
  assert.match(all, /\nline\t.*\nstation\t#\w+\tCentral\tDay 1\t.*\ntrain\t/s);
});
