// The arena in the browsers that Playwright cannot drive without builds of its own.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createServer } from "node:net";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Builder, By, Key } from "selenium-webdriver";
import { ANY_PORT, keepScreenshot, OPTIONS, portOf, startServer, startSite } from "./stage.js";

const ENGINES = [
  {
    name: "Firefox",
    way: "WebTransport",
    driver: ["geckodriver"],
    capabilities: { browserName: "firefox", "moz:firefoxOptions": { args: ["-headless"] } },
  },
  {
    name: "WebKit",
    way: "WebSocket",
    driver: ["xvfb-run", "--auto-servernum", "WebKitWebDriver"],
    capabilities: { browserName: "MiniBrowser" },
  },
];

for (const { name, way, driver, capabilities } of ENGINES) {
  test(`the arena plays in ${name} by ${way}`, OPTIONS, async (t) => {
    const probe = createServer();
    const port = await portOf(probe);
    probe.close();
    const [program = "", ...args] = [...driver, `--port=${port}`];
    const { pid } = spawn(program, args, { detached: true, stdio: "ignore" });
    t.after(() => pid && process.kill(-pid));
    const url = `http://127.0.0.1:${port}`;
    while (!(await fetch(`${url}/status`).catch(() => false))) await setTimeout(100, null, t);
    const browser = await new Builder().usingServer(url).withCapabilities(capabilities).build();

    /**
     * @param {string} id
     * @param {RegExp} pattern
     */
    const sees = async (id, pattern) => {
      const text = () => browser.findElement(By.id(id)).getText();
      await browser.wait(async () => pattern.test(await text()), 30_000).catch(() => {});
      assert.match(await text(), pattern, await browser.findElement(By.id("status")).getText());
      return text();
    };
    const arena = await startServer(t, "arena", ["serve", ...ANY_PORT]);
    await browser.get(`${await startSite(t)}/arena.html#${arena.joinString}`);
    await sees("figures", new RegExp(`by ${way}$`));
    const start = await sees("place", /^you: (.*); on the server: \1$/);
    await browser.actions().keyDown("s").keyDown("d").pause(600).keyUp("s").keyUp("d").perform();
    assert.notEqual(await sees("place", /^you: (.*); on the server: \1$/), start);
    await browser.findElement(By.id("line")).sendKeys("hello", Key.ENTER);
    await sees("log", /Guest: hello/);
    keepScreenshot(Buffer.from(await browser.takeScreenshot(), "base64"), name);
    await browser.quit();
  });
}
