// E2B's SDK, unchanged.

import assert from "node:assert/strict";
import { test } from "node:test";

import { FileNotFoundError, FileType, type OutputMessage, Sandbox, TimeoutError } from "@e2b/code-interpreter";

import { startServer } from "./server.js";

const server = await startServer({ MAYFLY_LIMITS_TIMEOUT: "10m" });
process.env.E2B_API_URL = server.url;
process.env.E2B_SANDBOX_URL = server.url;
process.env.E2B_API_KEY = server.key;

test("cells share variables, and stream their output", async () => {
  const sandbox = await Sandbox.create({ envs: { CITY: "Oslo" } });
  await sandbox.runCode("import os; city = os.environ['CITY']");
  const lines: string[] = [];
  const onStdout = (message: OutputMessage) => lines.push(message.line);
  const code = "from IPython.display import HTML\nprint('é😀' * 100_000)\ndisplay(HTML('<b>'))\ncity";
  const execution = await sandbox.runCode(code, { onStdout });
  assert.equal(lines.join(""), "é😀".repeat(100_000) + "\n");
  assert.deepEqual([execution.results[0].html, execution.text, execution.executionCount], ["<b>", "Oslo", 2]);
  assert.equal((await sandbox.runCode("1 / 0")).error?.name, "ZeroDivisionError");

  // The next cell can start only once the endless one has been cancelled.
  await assert.rejects(sandbox.runCode("print(1)\nwhile True: pass", { timeoutMs: 300 }), TimeoutError);
  assert.equal((await sandbox.runCode("city")).text, "Oslo");
});

test("contexts have their own variables and the same files", async () => {
  const sandbox = await Sandbox.create();
  const context = await sandbox.createCodeContext();
  await sandbox.runCode("x = 1; open('a', 'w').write('shared')");
  assert.equal((await sandbox.runCode("x", { context })).error?.name, "NameError");
  assert.equal((await sandbox.runCode("open('/home/user/a').read()", { context })).text, "shared");
  await sandbox.restartCodeContext(context);
  await sandbox.removeCodeContext(context);
  assert.equal((await sandbox.listCodeContexts()).length, 1);
});

test("files are written, listed, moved and removed", async () => {
  const { files } = await Sandbox.create();
  const bytes = Uint8Array.from({ length: 300_000 }, (_, i) => i);
  await files.write("/home/user/in/bytes", bytes.buffer);
  await files.write([
    { path: 'in/a "é".txt', data: "é" },
    { path: "b", data: new Blob(["blob"]) },
  ]);
  await files.write("packed", "text", { gzip: true });
  assert.deepEqual(await files.read("in/bytes", { format: "bytes" }), bytes);
  assert.deepEqual([await files.read('in/a "é".txt'), await files.read("packed")], ["é", "text"]);

  assert.deepEqual([await files.makeDir("empty"), await files.makeDir("in")], [true, false]);
  assert.equal((await files.rename("in", "out")).type, FileType.DIR);
  assert.equal((await files.getInfo("out/bytes")).size, 300_000);
  await files.remove("b");
  const names = (await files.list("/home/user")).map((entry) => entry.name);
  assert.deepEqual(names, ["empty", "out", "packed"]);
  assert.equal(await files.exists("b"), false);
  await assert.rejects(files.read("b"), FileNotFoundError);
});

test("a sandbox is found, connected to and killed", async () => {
  const metadata = { "a b&c": "d=é+%20" };
  const sandbox = await Sandbox.create({ metadata });
  await sandbox.setTimeout(1000_000);
  const [found, ...others] = await Sandbox.list({ query: { metadata } }).nextItems();
  assert.deepEqual([found.sandboxId, found.metadata, others], [sandbox.sandboxId, metadata, []]);
  assert.ok((await sandbox.getInfo()).endAt.getTime() - found.startedAt.getTime() >= 1000_000);

  const connected = await Sandbox.connect(found.sandboxId);
  assert.equal(await connected.isRunning(), true);
  await connected.kill();
  assert.equal(await sandbox.isRunning(), false);
  await assert.rejects(sandbox.runCode("1"), /was not found/);
});

test("the rest says that it is not offered", async () => {
  const sandbox = await Sandbox.create();
  const calls = [
    () => sandbox.commands.run("ls"),
    () => sandbox.pty.create({ cols: 80, rows: 24, onData: () => undefined }),
    () => sandbox.files.watchDir(".", () => undefined),
    () => sandbox.runCode("1", { language: "javascript" }),
    () => sandbox.createCodeContext({ language: "r" }),
    () => sandbox.pause(),
  ];
  for (const call of calls) {
    await assert.rejects(call, /mayfly does not offer/);
  }
  const download = await fetch(await sandbox.downloadUrl("a"));
  assert.match(await download.text(), /mayfly does not offer signed URLs/);
});
