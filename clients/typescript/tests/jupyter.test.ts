import assert from "node:assert/strict";
import { test } from "node:test";

import { KernelAPI, KernelManager, KernelSpecAPI, ServerConnection, type Kernel } from "@jupyterlab/services";

import { startServer } from "./server.js";

const server = await startServer();
const serverSettings = ServerConnection.makeSettings({
  baseUrl: server.url,
  wsUrl: server.url.replace("http", "ws"),
  token: server.key,
});

/** Runs a cell, and returns its reply and its output. It calls onText for each piece of a stream. */
async function run(kernel: Kernel.IKernelConnection, code: string, onText?: () => Promise<void>) {
  const outputs: [string, unknown][] = [];
  const future = kernel.requestExecute({ code, stop_on_error: true });
  future.onIOPub = async ({ header, content }) => {
    if ("text" in content) {
      outputs.push([header.msg_type, content.text]);
      await onText?.();
    } else if ("data" in content) {
      outputs.push([header.msg_type, content.data]);
    } else if ("ename" in content) {
      outputs.push([header.msg_type, content.ename]);
    }
  };
  const { content } = await future.done;
  return { status: content.status, count: content.execution_count, outputs };
}

test("@jupyterlab/services runs, interrupts, restarts and shuts down a kernel", async (t) => {
  assert.equal((await KernelSpecAPI.getSpecs(serverSettings)).default, "python3");
  const manager = new KernelManager({ serverSettings });
  t.after(() => {
    manager.dispose();
  });
  const kernel = await manager.startNew({ name: "python3" });
  assert.equal((await kernel.info).language_info.name, "python");

  assert.deepEqual(await run(kernel, "total = 6\nprint(end='é')\ndisplay([total])\ntotal * 7"), {
    status: "ok",
    count: 1,
    outputs: [
      ["stream", "é"],
      ["display_data", { "text/plain": "[6]" }],
      ["execute_result", { "text/plain": "42" }],
    ],
  });
  const completion = await kernel.requestComplete({ code: "1 + to", cursor_pos: 6 });
  assert.deepEqual(completion.content, {
    status: "ok",
    matches: ["total"],
    cursor_start: 4,
    cursor_end: 6,
    metadata: {},
  });

  const spin = "total = 0\nprint(end='begun')\nwhile True: pass";
  const [interrupted, waiting] = await Promise.all([run(kernel, spin, () => kernel.interrupt()), run(kernel, "1")]);
  assert.deepEqual(interrupted.outputs.at(-1), ["error", "KeyboardInterrupt"]);
  assert.equal(waiting.status, "aborted");
  assert.deepEqual((await run(kernel, "total")).outputs, [["execute_result", { "text/plain": "6" }]]);

  await kernel.restart();
  assert.deepEqual(await run(kernel, "total"), { status: "error", count: 1, outputs: [["error", "NameError"]] });

  assert.equal((await KernelAPI.listRunning(serverSettings)).length, 1);
  await kernel.shutdown();
  assert.deepEqual(await KernelAPI.listRunning(serverSettings), []);
});
