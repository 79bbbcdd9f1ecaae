// What players do to a page.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ANY_PORT, DEMO, keepScreenshot, OPTIONS, openPage, startServer } from "./stage.js";

const SOON = { timeout: 8000 };

/**
 * Ann's page, and Bob's, which watches her.
 * @param {import("node:test").TestContext} t
 */
async function twoPlayers(t) {
  const arena = await startServer(t, "arena", ["serve", ...ANY_PORT]);
  const [ann, bob] = [await openPage(t, "arena.html"), await openPage(t, "arena.html")];
  for (const [page, name] of /** @type {const} */ ([
    [ann, "Ann"],
    [bob, "Bob"],
  ])) {
    await page.getByLabel("Name").fill(name);
    await page.getByLabel("Join string").fill(arena.joinString);
    await page.keyboard.press("Enter");
    await page.getByText(`${name}: 0`).waitFor();
  }
  await ann.getByLabel("Added lag").selectOption("200 ms");
  return { arena, ann, bob, annForBob: bob.locator("#scores").getByText("Ann: 0") };
}

test("a reload keeps the name and the seat, and Back joins again", OPTIONS, async (t) => {
  const { ann, bob, annForBob } = await twoPlayers(t);
  const seats = () => bob.evaluate(() => document.querySelector("#scores")?.textContent);
  await ann.reload();
  await ann.getByText("Ann: 0").waitFor();
  await annForBob.waitFor();
  assert.equal(await seats(), "Ann: 0\nBob: 0");

  await ann.getByRole("link", { name: "Viewer" }).click();
  await annForBob.waitFor({ state: "hidden", ...SOON });
  await ann.evaluate(() => history.back());
  await annForBob.waitFor(SOON);
  assert.equal(await seats(), "Ann: 0\nBob: 0");
  assert.equal(await bob.getByRole("log").textContent(), "");
});

test("leaving on a slow link, and Ctrl-C on the server, say goodbye", OPTIONS, async (t) => {
  const { arena, ann, bob } = await twoPlayers(t);
  await ann.getByLabel("Join string").fill("elsewhere");
  await ann.keyboard.press("Enter");
  await bob.getByText("Ann left").waitFor(SOON);
  arena.child.kill("SIGINT");
  await bob.getByRole("status").getByText("the match is over").waitFor(SOON);
  assert.deepEqual(await arena.exit, [0, null]);
});

test("a long name or line of chat is told of, and the line is kept", OPTIONS, async (t) => {
  const arena = await startServer(t, "arena", ["serve", ...ANY_PORT]);
  const page = await openPage(t, "arena.html");
  await page.getByLabel("Name").fill("Александра Великая");
  await page.getByLabel("Join string").fill(arena.joinString);
  await page.keyboard.press("Enter");
  await page.getByText("That name is too long, so you are Александ").waitFor();
  await page.getByLabel("Chat").fill("long ".repeat(30));
  await page.keyboard.press("Enter");
  await page.getByText("That is too long to send").waitFor();
  assert.equal(await page.getByLabel("Chat").inputValue(), "long ".repeat(30));
  await page.getByRole("button", { name: "Leave" }).click();
  await page.getByText("Disconnected: you left").waitFor();
  keepScreenshot(await page.screenshot(), "left");
});

test("another game's join string is named", OPTIONS, async (t) => {
  const demo = await startServer(t, "tickwire", [...DEMO, ...ANY_PORT]);
  const page = await openPage(t, `arena.html#${demo.joinString}`);
  await page.getByRole("status").getByText("another game").waitFor();
});

test("an early Join waits for the load, and a failed load says so", OPTIONS, async (t) => {
  const demo = await startServer(t, "tickwire", [...DEMO, ...ANY_PORT]);
  /** @type {import("playwright-core").Route[]} */
  const held = [];
  const page = await openPage(t, "index.html", {
    before: (it) => it.route("**/*.wasm", (route) => held.push(route)),
  });
  await page.getByLabel("Join string").fill(demo.joinString);
  await page.keyboard.press("Enter");
  await page.getByText("Loading…").waitFor();
  while (!held[0]) await page.waitForTimeout(20);
  await held[0].continue();
  await page.getByText("by WebTransport").waitFor();

  for (const file of ["*.wasm", "web.js"]) {
    const broken = await openPage(t, "arena.html", {
      before: (it) => it.route(`**/${file}`, (route) => route.abort()),
    });
    await broken.getByText("could not be loaded").waitFor();
  }
});
