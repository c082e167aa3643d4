// A real server for real clients. scripts/typescript.sh runs these tests.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";

/** The top of the checkout. The tests themselves run in a copy outside it. */
export const checkout = process.env.TESTED_CHECKOUT ?? assert.fail("TESTED_CHECKOUT is not set");
const mayfly = join(checkout, "bin", "mayfly");

export interface Server {
  url: string;
  /** A key of the user "app", which may name end users. */
  key: string;
  /** Runs mayfly on the server's store, and returns what it printed. */
  command(...words: string[]): string;
}

/** Starts a server with a new store and the settings, until the file's tests have ended. Its log must stay clean. */
export async function startServer(settings: Record<string, string> = {}): Promise<Server> {
  const store = mkdtempSync(join(tmpdir(), "mayfly-"));
  const env = {
    HOME: process.env.HOME, // this and the next say where the runtime is
    XDG_CACHE_HOME: process.env.XDG_CACHE_HOME,
    MAYFLY_STORE_DIR: store,
    MAYFLY_GVISOR_HOST: "unix:///nonexistent/docker.sock",
    ...settings,
  };
  const command = (...words: string[]) => execFileSync(mayfly, words, { env, encoding: "utf8", stdio: "pipe" }).trim();
  const key = command("keys", "create", "app", "--end-users");

  const server = spawn(mayfly, ["serve", "--listen", "127.0.0.1:0"], { env, stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(server, "close");
  let log = "";
  after(async () => {
    server.kill();
    await closed;
    rmSync(store, { recursive: true });
    assert.equal(server.exitCode, 0, log);
    assert.doesNotMatch(log, /ERROR|panic/);
  });

  const url = await new Promise<string>((resolve, reject) => {
    const lines = createInterface(server.stderr);
    lines.on("line", (line) => {
      log += `${line}\n`;
      const address = /listening on (\S+)/.exec(line)?.[1];
      if (address) {
        resolve(address);
      }
    });
    lines.on("close", () => {
      reject(new Error(`mayfly ended before it was listening:\n${log}`));
    });
  });
  return { url, key, command };
}
