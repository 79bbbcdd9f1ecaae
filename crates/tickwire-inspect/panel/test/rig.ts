/** Drives `tests/rig/driver.rs`: a real server whose clocks move only when a test says so. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";

const target = process.env.CARGO_TARGET_DIR ?? resolve(import.meta.dirname, "../../../../target");

export interface Rig {
  url: string;
  /** Runs commands in turn. */
  run: (...commands: string[]) => Promise<void>;
  kill: () => void;
  signal: (name: NodeJS.Signals) => void;
  /** Lets it end in good order, if it has not been killed, and waits until it has gone. */
  exit: () => Promise<unknown>;
}

export async function startRig(test: TestContext, ...args: string[]): Promise<Rig> {
  const child = spawn(`${target}/debug/examples/rig`, args, { stdio: ["pipe", "pipe", "inherit"] });
  const kill = () => void child.kill("SIGKILL");
  test.after(kill);
  const exited = once(child, "exit");
  const exit = () => {
    child.stdin.end();
    return exited;
  };
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async (): Promise<string> => {
    const { done, value } = await lines.next();
    if (done) throw new Error("the rig has exited");
    return value;
  };
  const run = async (...commands: string[]) => {
    for (const command of commands) {
      child.stdin.write(`${command}\n`);
      await nextLine();
    }
  };
  return { url: await nextLine(), run, kill, signal: (name) => child.kill(name), exit };
}
