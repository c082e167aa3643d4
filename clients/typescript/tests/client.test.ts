import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Client, forModel, type RunEvent, type RunOptions } from "mayfly-client";
import { openFile } from "mayfly-client/node";

import { checkout, startServer } from "./server.js";

const server = await startServer({ MAYFLY_UPLOADS_QUOTA_BYTES: "4MiB", MAYFLY_LIMITS_TIMEOUT: "10m" });
const client = new Client({ url: server.url, key: server.key });
const sales = join(checkout, "examples", "sales.csv");

test("the package is the installed one", () => {
  assert.match(import.meta.resolve("mayfly-client"), /node_modules\/mayfly-client\/dist\/index\.js$/);
});

test("a run takes files and input, and gives a value and files", async () => {
  const bytes = Uint8Array.from({ length: 100_000 }, (_, i) => i);
  const code = "open('out', 'wb').write(open('b', 'rb').read()); [input(), open('a').read()]";
  const result = await client.run(code, { files: { a: "é", b: bytes.subarray(1) }, stdin: "in" });
  assert.ok(result.ok);
  assert.deepEqual(result.value?.json, ["in", "é"]);
  assert.deepEqual(result.files, [{ name: "out", size: 99_999, data: bytes.slice(1) }]);

  const files = [await openFile(sales), { name: "note", content: new Blob(["hi"]) }];
  const listed = await client.run("import os; sorted(os.listdir())", { files });
  assert.deepEqual(listed.value?.json, ["note", "sales.csv"]);
});

test("what the code does is a result", async () => {
  assert.equal((await client.run("while True: pass", { timeoutMs: 50 })).status, "timeout");
  assert.equal((await client.explain("import socket")).verdict, "denied");
  assert.ok((await client.engines()).engines[0].modules.includes("json"));

  const text = forModel(await client.run("print('😀' * 9999); 1/0"), 1001);
  assert.match(text, /^😀{500}\n\[… \d+ characters left out …\]\n😀+\nTraceback.*division by zero$/su);
});

test("a cell has bundles, and a script has no magics", async () => {
  const result = await client.run("%matplotlib inline\ndisplay([1]); 2", { bundles: true });
  assert.deepEqual(result.displays[0].bundle?.data, { "text/plain": "[1]" });
  assert.deepEqual(result.value?.bundle?.data, { "text/plain": "2" });
  assert.equal((await client.run("%pwd", { script: true })).error?.type, "SyntaxError");
});

test("a large integer is never rounded", async () => {
  const result = await client.run(String.raw`[2**53 - 1, -2**60 - 1, 0.12345678901234568, '\\" 12345678901234567890']`);
  const want = [2 ** 53 - 1, "-1152921504606846977", 0.12345678901234568, '\\" 12345678901234567890'];
  assert.deepEqual(result.value?.json, want);
});

test("a mistake is named", async () => {
  const mistakes: [unknown, RegExp][] = [
    [{ files: { "../a": "" } }, /APIError: 400 InvalidRequest.*relative path/],
    [{ timeout: 1 }, /TypeError: there is no option "timeout"/],
    [{ timeoutMs: NaN }, /finite/],
    [{ files: ["a.csv"] }, /openFile/],
    [{ files: { a: { b: 1 } } }, /content must be/],
    [{ files: new Map([["a", "b"]]) }, /plain object/],
  ];
  for (const [options, message] of mistakes) {
    await assert.rejects(client.run("", options as RunOptions), message);
  }
  await assert.rejects(client.files({ usr: "ana" } as object), /no option "usr"/);
  await assert.rejects(client.upload("a.csv"), /no name/);
  await assert.rejects(client.deleteNotebook(".."), /cannot go in a URL/);
  await assert.rejects(openFile(checkout), /not a regular file/);
  await assert.rejects(new Client({ url: server.url, key: "wrong" }).run(""), { status: 401, type: "Unauthorized" });
  assert.throws(() => new Client({ url: "localhost:8080" }), /http:\/\//);
});

test("uploads belong to their user", async () => {
  const user = "a&b=c #é";
  const name = "dir/a b&user=x?.csv";
  const upload = await client.upload(await openFile(sales), { name, user });
  assert.deepEqual([upload.name, upload.user], [name, `app/${user}`]);
  assert.deepEqual(await client.files({ user }), [await client.file(upload.id, { user })]);
  assert.deepEqual(await client.download(upload, { user }), new Uint8Array(readFileSync(sales)));

  const result = await client.run(`print(open("${name}").read(), end="")`, { files: [upload], user });
  assert.equal(result.stdout, readFileSync(sales, "utf8"));
  await assert.rejects(client.run("", { files: [upload] }), { status: 404 });
  await client.delete(upload, { user });
  assert.deepEqual(await client.files({ user }), []);
  await assert.rejects(client.upload(new Uint8Array(5 << 20), { name: "big" }), { type: "QuotaExceeded" });
});

test("a table is described", async () => {
  const upload = await client.upload("city,people\nOslo,7\n", { name: "a.csv" });
  const names = (await client.describe(upload)).columns.map((column) => column.name);
  assert.deepEqual(names, ["city", "people"]);
  assert.equal((await client.describe(upload, { reader: { header: false } })).rows, 2);
});

test("a stream adds up to its result", async () => {
  const events: RunEvent[] = [];
  for await (const event of client.stream(String.raw`print('a\x85\u2028\n\n😀' * 20000); 1`)) {
    events.push(event);
  }
  const last = events.pop();
  assert.equal(last?.kind, "result");
  assert.equal(last.result.stdout, "a\x85\u2028\n\n😀".repeat(20000) + "\n");
  assert.equal(events.map((event) => (event.kind === "stdout" ? event.text : "")).join(""), last.result.stdout);
});

// A notebook runs one step at a time, so each later run shows that the endless one before it has ended.
test("leaving a stream, or aborting, ends the run", async () => {
  const endless = "print('started', flush=True)\nwhile True: pass";
  const notebook = "endless";
  for await (const event of client.stream(endless, { notebook })) {
    assert.equal(event.kind, "stdout");
    break;
  }
  assert.ok((await client.run("", { notebook })).ok);

  await assert.rejects(client.run(endless, { notebook, signal: AbortSignal.timeout(200) }), { name: "TimeoutError" });
  await assert.rejects(client.run(endless, { notebook, signal: AbortSignal.abort() }), { name: "AbortError" });
  assert.ok((await client.run("", { notebook })).ok);
});

test("it waits out a rate limit", async () => {
  const key = server.command("keys", "create", "slow", "--rate", "1");
  const hasty = new Client({ url: server.url, key, retries: 0 });
  await assert.rejects(Promise.all([hasty.files(), hasty.files(), hasty.files()]), { status: 429, retryAfterMs: 1000 });
  assert.ok((await new Client({ url: server.url, key }).run("")).ok);
});

test("a notebook is inspected, rolled back and deleted", async () => {
  const notebook = "a/b ?#";
  const user = "ana";
  const first = await client.run("n = 1; numbers = (i for i in [1])", { notebook, user });
  assert.equal(first.notebook?.step, 1);
  assert.equal(first.notebook.left_behind[0].name, "numbers");
  await client.run("n = 'poisoned'", { notebook, user });
  await client.rollBack(notebook, 2, { user });
  assert.equal((await client.run("n", { notebook, user })).value?.json, 1);
  assert.ok((await client.notebook(notebook, { user })).contents.some((item) => item.name === "n"));
  assert.ok(!(await client.run("n", { notebook, user: "bo" })).ok);

  await client.deleteNotebook(notebook, { user });
  assert.deepEqual(await client.notebooks({ user }), []);
  await client.deleteNotebook(notebook, { user, missingOk: true });
  await assert.rejects(client.deleteNotebook(notebook, { user }), { status: 404 });
});

test("a tool keeps the model's edits", async () => {
  assert.match((await client.tool()).forOpenAI().function.description, /Nothing carries/);
  const tool = await client.tool({ files: [{ name: "a", content: "given" }], notebook: "chat", user: "cy" });
  assert.match(tool.forAnthropic().description, /carry over.*Files in the working folder: "a"/s);

  await client.run("n = 1; print(' and edited', end='', file=open('a', 'a'))", tool.options);
  assert.equal(forModel(await client.run("print(n, open('a').read())", tool.options)), "1 given and edited");
  assert.match(forModel(await client.run("import pty", tool.options)), /nothing of this call was kept/);
});

test("past runs have records, a page at a time", async () => {
  const user = "a&limit=1 é";
  const failed = await client.run("a = 0\n1 / a", { user });
  const slow = await client.run("while True: pass", { user, timeoutMs: 20 });

  const record = await client.record(failed);
  assert.deepEqual([record.user, record.error_type, record.error_line], [`app/${user}`, "ZeroDivisionError", 2]);
  const newest = await client.records({ user, limit: 1, since: "1h", egress: false });
  assert.deepEqual(
    newest.runs.map((run) => [run.id, run.limit]),
    [[slow.id, "limits.timeout"]],
  );
  assert.deepEqual(await client.records({ user, before: newest.before, since: new Date(0) }), { runs: [record] });
  await assert.rejects(client.record(failed, { user: "bo" }), { status: 404, requestId: /^req-/ });
});
