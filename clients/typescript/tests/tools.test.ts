import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import {
  type CallContext,
  Client,
  defineFunction,
  isWaiting,
  type Result,
  type RunOptions,
  type Tools,
} from "mayfly-client";
import { z } from "zod";

import { startServer } from "./server.js";

const { url, key } = await startServer();
const client = new Client({ url, key });
const strict = await startServer({ MAYFLY_SERVE_REQUEST_BYTES: "1MiB" });
const strictClient = new Client({ url: strict.url, key: strict.key });
const hasty = await startServer({ MAYFLY_TOOLS_TIMEOUT: "2s" });

async function run(through: Client, code: string, options: RunOptions): Promise<Result> {
  return through.run(code, options);
}

async function stream(through: Client, code: string, options: RunOptions): Promise<Result> {
  let printed = "";
  for await (const event of through.stream(code, options)) {
    if (event.kind === "result") {
      assert.equal(printed, event.result.stdout);
      return event.result;
    }
    printed += event.text;
  }
  return assert.fail("there was no result");
}

/** A tool that never answers. */
function stuck(onStart: () => void = () => undefined) {
  const signals: AbortSignal[] = [];
  const execute = (_: unknown, { signal }: CallContext) => {
    signals.push(signal);
    onStart();
    return new Promise(() => undefined);
  };
  return { tool: { execute }, wasAborted: () => signals[0]?.aborted };
}

/** A client whose first resumes are spoilt, and the requests that it makes. */
function spoilt(faults: string[], retries = 3) {
  const seen: string[] = [];
  const spoil: typeof fetch = async (address, request) => {
    const { pathname } = new URL(new Request(address).url);
    seen.push(`${request?.method ?? ""} ${pathname}`);
    const fault = pathname.endsWith("/resume") ? faults.shift() : undefined;
    if (Number(fault)) {
      return new Response("from a proxy", { status: Number(fault) });
    }
    const response = await fetch(address, request);
    if (fault === "lose the reply") {
      throw new Error("lost");
    }
    if (fault === "lose the body") {
      return new Response(new ReadableStream({ pull: () => Promise.reject(new Error("lost")) }));
    }
    return response;
  };
  return { through: new Client({ url, key, retries, fetch: spoil }), seen };
}

for (const way of [run, stream]) {
  test(`${way.name}: calls and failures`, async () => {
    const add = (a: number, b = 10) => a + b;
    const fail = async ({ why }: { why: string }) => Promise.reject(new RangeError(why));
    const result = await way(client, "print(add(1)); print(add(b=2, a=1)); await fail('no')", { tools: { add, fail } });
    assert.equal(result.stdout, "11\n3\n");
    assert.deepEqual([result.error?.type, result.error?.message], ["ToolError", "RangeError: no"]);
  });

  test(`${way.name}: calls that are pending together run together`, async () => {
    const everyone = new AbortController();
    const arrived = once(everyone.signal, "abort");
    async function meet(n: number) {
      if (n === 39) {
        everyone.abort();
      }
      await arrived;
      return n;
    }
    const result = await way(client, "import asyncio; await asyncio.gather(*map(meet, range(40)))", {
      tools: { meet },
    });
    assert.deepEqual(result.value?.json, [...Array(40).keys()]);
  });

  test(`${way.name}: a resume is repeated, and a call is not`, async () => {
    const { through, seen } = spoilt(["lose the reply", "503", "", "429"]);
    const calls: number[] = [];
    assert.ok((await way(through, "note(1); note(2)", { tools: { note: (n: number) => calls.push(n) } })).ok);
    assert.deepEqual(calls, [1, 2]);
    assert.equal(seen.length, 6);
    assert.equal(seen.lastIndexOf("POST /v1/run"), 0);
  });

  test(`${way.name}: aborting ends the run and its calls`, async () => {
    const controller = new AbortController();
    const { tool, wasAborted } = stuck(() => {
      controller.abort(new Error("enough"));
    });
    const notebook = way.name;
    await assert.rejects(way(client, "tool()", { tools: { tool }, notebook, signal: controller.signal }), /enough/);
    assert.ok(wasAborted());
    // A run that still waited would keep its notebook's turn for a minute.
    assert.ok((await client.run("", { notebook, signal: AbortSignal.timeout(30_000) })).ok);
  });

  test(`${way.name}: a run that cannot be resumed is ended`, async () => {
    const { through } = spoilt(["503"], 0);
    const notebook = `unresumed ${way.name}`;
    await assert.rejects(way(through, "one()", { tools: { one: () => 1 }, notebook }), { status: 503 });
    assert.ok((await client.run("", { notebook, signal: AbortSignal.timeout(30_000) })).ok);
  });

  test(`${way.name}: a result that the server will not take`, async () => {
    const result = await way(strictClient, "large()", { tools: { large: () => "x".repeat(2 ** 21) } });
    assert.match(result.error?.message ?? "", /too large/);
  });
}

test("a reply that is lost halfway is asked for again", async () => {
  const result = await spoilt(["lose the body"]).through.run("one()", { tools: { one: () => 1 } });
  assert.equal(result.value?.json, 1);
});

test("a call that comes twice is made once", async (context) => {
  const waiting = { id: "r", status: "waiting", calls: [{ id: "1", name: "pay", arguments: {} }] };
  const replies = [waiting, waiting];
  const repeating = new Client({ fetch: () => Promise.resolve(Response.json(replies.pop())) });
  const execute = context.mock.fn();
  await assert.rejects(repeating.run("", { tools: { pay: { execute } } }), /came twice/);
  assert.equal(execute.mock.callCount(), 1);
});

test("a stream aborts a call that the run has left", async () => {
  const { tool, wasAborted } = stuck();
  const code = `
import contextlib
with contextlib.suppress(RuntimeError):
    tool()
while True:  # on a busy machine, this call may time out too
    with contextlib.suppress(RuntimeError):
        print(wasAborted())
        break`;
  const result = await stream(new Client({ url: hasty.url, key: hasty.key }), code, { tools: { tool, wasAborted } });
  assert.equal(result.stdout, "True\n");
});

test("the client gives up on a call", async (context) => {
  const { tool, wasAborted } = stuck();
  const replies = [{ status: "failed" }, { id: "r", status: "waiting", calls: [{ id: "1", name: "tool" }] }];
  const scripted = context.mock.fn<typeof fetch>(() => Promise.resolve(Response.json(replies.pop())));
  await new Client({ fetch: scripted, silenceMs: 100 }).run("", { tools: { tool } });
  assert.match(scripted.mock.calls[1].arguments[1]?.body as string, /gave up after 100 ms/);
  assert.ok(wasAborted());
});

test("schemas", async () => {
  const find = defineFunction({
    description: "Finds orders.",
    parameters: z.object({
      day: z.iso.date().transform((text) => new Date(text)),
      limit: z
        .int()
        .refine((n) => n % 2 === 0, "it is odd")
        .default(10)
        .describe("At most this many."),
    }),
    returns: z.array(z.number()),
    execute: ({ day, limit }) => [day.getUTCFullYear(), limit],
  });
  const parameters = { type: "object", properties: { text: { type: "string" } } };
  const tools = { find, echo: { parameters, awaited: true, execute: (input: { text: string }) => input } };

  const stubs = await client.stubs(tools);
  assert.match(stubs, /^def find\(day: str, limit: int = 10\) -> list\[float\]:\n +"""Finds orders/m);
  assert.match(stubs, /^async def echo\(text: str = \.\.\.\)/m);
  const tool = await client.tool({ tools });
  assert.ok(tool.description.endsWith(stubs));
  const result = await client.run("find('2026-01-31'), await echo('a')", tool.options);
  assert.deepEqual(result.value?.json, [[2026, 10], { text: "a" }]);
  assert.equal((await client.run("find(1)", { tools })).error?.type, "TypeError");
  assert.match((await client.run("find('2026-01-31', 3)", { tools })).error?.message ?? "", /limit: it is odd/);
});

test("the parameters of plain functions", async () => {
  const signatures = {
    "async x => x": "async def f(x: Any)",
    "function named(a, /* b, */ c = [1, ')'], d = (e) => `}`,) {}": "def f(a: Any, c: Any = ..., d: Any = ...)",
    "({ a: renamed, b = { c: 1 } } = {}) => 1": "def f(a: Any, b: Any = ...)",
    "({ method(a) {} }).method": "def f(a: Any)",
    "() => (1, 2)": "def f()",
  };
  const toolsOf = (source: string) => ({ f: eval(`(${source})`) as () => unknown });
  for (const [source, signature] of Object.entries(signatures)) {
    assert.ok((await client.stubs(toolsOf(source))).includes(`\n${signature} ->`), source);
  }
  for (const source of ["(...all) => 1", "({ a }, b) => 1", "([a]) => 1", "(a = /,b/) => 1", "((a) => 1).bind(null)"]) {
    await assert.rejects(client.run("", { tools: toolsOf(source) }), /cannot be read/, source);
  }
});

test("values pass whole", async () => {
  const values = [
    undefined,
    NaN,
    -Infinity,
    2n ** 70n,
    new Set([1]),
    new Map([[new Date(0), Uint8Array.of(1)]]),
    "\ud800",
  ];
  const printed = `[None, None, -inf, ${String(2n ** 70n)}, [1], {'1970-01-01T00:00:00.000Z': [1]}, '\\ud800']\n`;
  assert.equal((await client.run("print(get())", { tools: { get: () => values } })).stdout, printed);

  const next = (n: bigint, text: string) => [n + 1n, text];
  const result = await client.run("next(2**53, '9' * 20) == [2**53 + 1, '9' * 20]", { tools: { next } });
  assert.equal(result.value?.json, true);

  const loop: unknown[] = [];
  loop.push(loop);
  for (const value of [
    loop,
    [Promise.resolve()],
    { next },
    new Map<unknown, number>([
      [1, 1],
      ["1", 2],
    ]),
  ]) {
    const { error } = await client.run("get()", { tools: { get: () => value } });
    assert.match(error?.message ?? "", /was called, but its result has no JSON form/);
  }
});

test("100,000 rows", async () => {
  const rows = () => Array.from({ length: 100_000 }, (_, id) => ({ id, name: "é" }));
  const result = await client.run("sum(row['id'] for row in rows())", { tools: { rows } });
  assert.equal(result.value?.json, 4_999_950_000);
});

test("answering by hand", async () => {
  const tools = { ask: { parameters: { type: "object" } } };
  const first = await client.start("print(ask(n=1)); ask()", { tools });
  assert.ok(isWaiting(first));
  assert.deepEqual(first.calls[0].arguments, { n: 1 });
  const second = await client.resume(first, [{ id: first.calls[0].id, result: "one" }]);
  assert.ok(isWaiting(second));
  await client.end(second);
  await assert.rejects(client.resume(second, []), { status: 404 });
});

test("mistakes", async () => {
  const mistakes: [unknown, RegExp][] = [
    [[() => 1], /plain object/],
    [{ f: {} }, /only for start/],
    [{ f: { inputSchema: {}, execute: () => 1 } }, /has "inputSchema"/],
    [{ f: { parameters: z.object({ day: z.date() }), execute: () => 1 } }, /"f" has no JSON form/],
  ];
  for (const [tools, message] of mistakes) {
    await assert.rejects(client.run("", { tools: tools as Tools }), message);
  }
});
