import assert from "node:assert/strict";
import { test } from "node:test";
import { download, open } from "./browser";

test("a bookmark leads to its tick, as text, and a reload stays there", async (t) => {
  const { page, sees } = await open(t, "match");
  const slider = page.getByLabel("Time", { exact: true });
  const runner = page.locator("#entities").getByRole("button", { name: /^1v0 / });
  await runner.click();
  await page.locator(".marks").getByTitle("<b>goal</b>").click();
  await sees("★ <b>goal</b>");
  await sees("It is not here on this tick.");
  const before = Number(await slider.inputValue()) - 1;

  await page.getByLabel("Step back").click();
  await runner.waitFor();
  await page.waitForURL(new RegExp(`tick=${before}`));
  await page.reload();
  await page.locator(`main[data-tick="${before}"]`).waitFor();
  await sees("Entity 1v0");
});

test("an entity's fields are charted up to its end", async (t) => {
  const { page } = await open(t, "match");
  await page.locator("#entities").getByRole("button", { name: /^1v0 / }).click();
  const field = page.locator(".fields button[aria-pressed=true]").first();
  const name = (await field.innerText()).split(" ")[0] ?? "";
  const text = await download(page.locator("#fields").getByRole("button", { name: /TSV/ }));
  const [header = [], ...rows] = text
    .trimEnd()
    .split("\n")
    .map((line) => line.split("\t"));
  const column = header.findIndex((it) => it.includes(name));
  const ticks = rows
    .filter((row) => row[column])
    .map((row) => Number(row[0]) - Number(rows[0]?.[0]));
  assert.ok(
    ticks.length > 100 && Math.abs(Math.max(...ticks) - 600) < 5,
    `${header} ${ticks.at(-1)}`,
  );
});

test("a player's view lacks what was hidden from them", async (t) => {
  const { page } = await open(t, "match");
  await page.getByLabel("Time", { exact: true }).fill("400");
  const hidden = page.locator("#entities").getByRole("button", { name: /^2v0 / });
  await hidden.waitFor();
  await page.getByLabel("Seen as").selectOption({ index: 1 });
  await hidden.waitFor({ state: "hidden" });
  await page.locator("#entities").getByRole("button", { name: /^1v0 / }).waitFor();
});

test("it plays to its end and stops", async (t) => {
  const { page } = await open(t, "match");
  const last = await page.getByLabel("Time", { exact: true }).getAttribute("max");
  await page.getByLabel("Speed").selectOption("16");
  await page.getByRole("button", { name: "Play", exact: true }).click();
  await page.locator(`main[data-tick="${last}"]`).waitFor();
  await page.getByRole("button", { name: "Play", exact: true }).waitFor();
});
