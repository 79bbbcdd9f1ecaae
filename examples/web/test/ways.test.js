// How a page reaches its server, and reaches it again.

import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { describe, test } from "node:test";
import { ANY_PORT, DEMO, OPTIONS, openPage, portOf, startServer, startSite } from "./stage.js";

/** @param {import("playwright-core").Page} page */
const withoutWebSocket = (page) => page.addInitScript("delete window.WebSocket");

test("a page falls back to WebSocket where UDP is blocked", OPTIONS, async (t) => {
  const demo = await startServer(t, "tickwire", [...DEMO, ...ANY_PORT]);
  const [, realPort, fingerprint] = demo.joinString.split(/[:#]/);
  const tcp = createServer((near) => {
    const far = connect(Number(realPort), "127.0.0.1").on("error", () => near.destroy());
    near
      .on("error", () => far.destroy())
      .pipe(far)
      .pipe(near);
  });
  const port = await portOf(tcp);
  const udp = createSocket("udp4").bind(port, "127.0.0.1");
  t.after(() => [tcp, udp].map((it) => it.close()));
  const page = await openPage(t, `index.html#127.0.0.1:${port}#${fingerprint}`);
  await page.getByText("by WebSocket").waitFor();
  await page.getByText(/^\d{3} entities$/).waitFor();
});

test(
  "wss needs a certificate that the browser trusts, and never becomes ws",
  OPTIONS,
  async (t) => {
    const demo = await startServer(t, "tickwire", [...DEMO, ...ANY_PORT]);
    const path = `index.html#wss://${demo.joinString}`;
    await (await openPage(t, path)).getByText("the server cannot be reached").waitFor();
    assert.ok(!demo.lines.some((line) => line.includes("joined")));
    await (await openPage(t, path, { ignoreHTTPSErrors: true }))
      .getByText("by WebSocket")
      .waitFor();
  },
);

test("only a listed origin joins, and a page takes a renewed certificate", OPTIONS, async (t) => {
  const origin = await startSite(t);
  const demo = await startServer(t, "tickwire", [
    ...DEMO,
    ...ANY_PORT,
    "--origin",
    origin,
    "--renew",
    "15",
  ]);
  const path = `index.html#${demo.joinString}`;
  const page = await openPage(t, path, { origin });
  await page.getByText("by WebTransport").waitFor();
  await (await openPage(t, path)).getByText("the server cannot be reached").waitFor();

  const newest = () => demo.lines.findLast((line) => line.startsWith("join with")) ?? "";
  while (newest().endsWith(demo.joinString)) await page.waitForTimeout(100);
  assert.equal(await page.getByRole("status").textContent(), "Connected");
  await page.getByLabel("Join string").fill(newest());
  await page.keyboard.press("Enter");
  while (!demo.lines.some((line) => line.includes("player 2 joined")))
    await page.waitForTimeout(100);
  await page.getByText("by WebTransport").waitFor();
});

describe("a page joins again after its server was down", { concurrency: true }, () => {
  for (const seconds of [25, 65]) {
    test(`for ${seconds} s`, { timeout: 180_000 }, async (t) => {
      const folder = mkdtempSync(`${tmpdir()}/tickwire-`);
      t.after(() => rmSync(folder, { recursive: true }));
      const options = [...DEMO, "--identity", `${folder}/identity.pem`];
      const demo = await startServer(t, "tickwire", [...options, ...ANY_PORT]);
      const page = await openPage(t, `index.html#${demo.joinString}`, { before: withoutWebSocket });
      await page.getByText("by WebTransport").waitFor();
      demo.child.kill("SIGKILL");
      await page.waitForTimeout(seconds * 1000);
      await startServer(t, "tickwire", [
        ...options,
        "--listen",
        demo.joinString.split("#")[0] ?? "",
      ]);
      await page.getByText(/^Disconnected/).waitFor();
      await page.getByRole("button", { name: "Join" }).click();
      await page.getByText("by WebTransport").waitFor();
    });
  }
});
