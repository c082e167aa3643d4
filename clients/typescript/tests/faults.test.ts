// What the client does when the server, or a proxy before it, misbehaves.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { test, type TestContext } from "node:test";

import { Client, MayflyError, TransportError } from "mayfly-client";

type Answer = (response: ServerResponse) => void;

/** Starts a server that always gives the answer, and counts its requests. */
async function answering(context: TestContext, answer: Answer) {
  const mock = { url: "", requests: 0, server: createServer() };
  mock.server.on("request", (_, response) => {
    mock.requests++;
    answer(response);
  });
  context.after(() => {
    mock.server.close().closeAllConnections();
  });
  await once(mock.server.listen(0, "127.0.0.1"), "listening");
  mock.url = `http://127.0.0.1:${(mock.server.address() as AddressInfo).port}`;
  return mock;
}

function refusal(status: number, type: string, headers = {}): Answer {
  return (response) => response.writeHead(status, headers).end(JSON.stringify({ error: { type, message: "" } }));
}

const answers: [string, Answer, number][] = [
  ["mayfly's 503", refusal(503, "Unavailable"), 2],
  ["a long Retry-After", refusal(429, "RateLimited", { "Retry-After": "3600" }), 1],
  ["a fault", refusal(500, "HostFault"), 1],
  ["a proxy's 503", (response) => response.writeHead(503).end("from a proxy"), 1],
  ["a redirect", (response) => response.writeHead(307, { Location: "/elsewhere" }).end(), 1],
  ["a web page", (response) => response.end("<html>"), 1],
  ["a closed connection", (response) => response.destroy(), 1],
];
for (const [name, answer, requests] of answers) {
  test(`after ${name}, ${requests} requests have been made`, async (context) => {
    const mock = await answering(context, answer);
    await assert.rejects(new Client({ url: mock.url, retries: 1 }).run(""), MayflyError);
    assert.equal(mock.requests, requests);
  });
}

test("a connection that was refused is tried again", async (context) => {
  const mock = await answering(context, () => undefined);
  await once(mock.server.close(), "close");
  const counted = context.mock.fn(fetch);
  await assert.rejects(new Client({ url: mock.url, retries: 1, fetch: counted }).run(""), /ECONNREFUSED/);
  assert.equal(counted.mock.callCount(), 2);
});

test("a silent server is given up on", async (context) => {
  for (const answer of [() => undefined, (response: ServerResponse) => response.write("{")]) {
    const mock = await answering(context, answer);
    await assert.rejects(new Client({ url: mock.url, silenceMs: 50 }).run(""), /TransportError: no answer .* 50 ms/);
  }
});

test("aborting ends the wait before a retry", async (context) => {
  const mock = await answering(context, refusal(503, "Unavailable", { "Retry-After": "60" }));
  const signal = AbortSignal.timeout(200);
  await assert.rejects(new Client({ url: mock.url }).run("", { signal }), { name: "TimeoutError" });
});

test("a stream that has no result is an error", async (context) => {
  const start = ':\n\nevent: later\ndata: 1\n\nevent: stdout\ndata: {"text": "a"}\n\n';
  const failure = 'event: error\ndata: {"error": {"type": "HostFault", "message": ""}}\n\n';
  const endings = new Map<string, object>([
    ["", TransportError],
    [failure, { type: "HostFault" }],
  ]);
  for (const [ending, error] of endings) {
    const mock = await answering(context, (response) => response.end(start + ending));
    const events = new Client({ url: mock.url }).stream("");
    assert.deepEqual((await events.next()).value, { kind: "stdout", text: "a" });
    await assert.rejects(events.next(), error);
  }
});
