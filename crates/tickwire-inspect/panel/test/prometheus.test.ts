import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { type TestContext, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { type Rig, startRig } from "./rig";

const FLEET_LOSS =
  "sum(increase(tickwire_inbound_missing_packets_total[1m]))" +
  " / sum(increase(tickwire_inbound_expected_packets_total[1m]))";
const TOKEN = "open-sesame";

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Gives a function that waits until a query has a value that passes a check. */
async function startPrometheus(t: TestContext, rigs: Rig[]) {
  const folder = await mkdtemp(`${tmpdir()}/tickwire-`);
  const job = {
    job_name: "tickwire",
    authorization: { credentials: TOKEN },
    static_configs: [{ targets: rigs.map((rig) => new URL(rig.url).host) }],
  };
  const config = { global: { scrape_interval: "1s" }, scrape_configs: [job] };
  await writeFile(`${folder}/config.yml`, JSON.stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [
    `--config.file=${folder}/config.yml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=${address}`,
    "--log.level=warn",
  ];
  const prometheus = spawn("prometheus", flags, { stdio: "inherit" });
  t.after(async () => {
    prometheus.kill("SIGKILL");
    await once(prometheus, "exit");
    await rm(folder, { recursive: true });
  });
  return async (query: string, passes: (value: number) => boolean): Promise<number> => {
    let value = Number.NaN;
    for (let tries = 0; tries < 200; tries += 1) {
      const url = `http://${address}/api/v1/query?${new URLSearchParams({ query })}`;
      const answer = await fetch(url)
        .then((response) => response.json())
        .catch(() => null);
      value = Number(answer?.data?.result[0]?.value[1]);
      if (passes(value)) return value;
      await setTimeout(200);
    }
    assert.fail(`${query} stayed at ${value}`);
  };
}

test("one query to a real Prometheus gives the loss of a fleet of two servers", async (t) => {
  const rigs = [await startRig(t, "token", TOKEN), await startRig(t, "token", TOKEN)];
  const all = (...commands: string[]) => Promise.all(rigs.map((rig) => rig.run(...commands)));
  await all("start ledger", "join", "play 2");
  await rigs[0]?.run("server-link loss=4%");
  await rigs[1]?.run("server-link loss=16%");
  await all("play 4");
  const until = await startPrometheus(t, rigs);
  await until("count(count_over_time(tickwire_ticks_total[1m]) >= 3)", (count) => count === 2);

  await all("play 400");
  // A reading is taken on the first tick of its ten.
  await until("sum(tickwire_ticks_total)", (ticks) => ticks === 2 * (405 * 10 + 1));
  const loss = await until(FLEET_LOSS, Number.isFinite);
  t.diagnostic(`servers that lose 4% and 16% give ${(loss * 100).toFixed(2)}%`);
  assert.ok(Math.abs(loss - 0.1) < 0.02, String(loss));

  await until("count(tickwire_shared_records_total > 0)", (count) => count === 2);
  await until('count(tickwire_unshared_total{cause="OverBudget"})', (count) => count === 2);

  const hostile = JSON.stringify('=1+1 <img src=x> "\\');
  await until(`count(tickwire_component_bytes_total{component=${hostile}})`, (n) => n === 2);
});
