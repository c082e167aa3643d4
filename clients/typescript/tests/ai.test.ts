// The tool, in the AI SDK's own loop. A scripted model stands in for a real one.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { generateText, isStepCount, tool, type ToolSet } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { Client } from "mayfly-client";
import { pythonTool } from "mayfly-client/ai";
import { z } from "zod";

import { startServer } from "./server.js";

const { url, key } = await startServer();
const client = new Client({ url, key });

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** A model that runs each of the programs, and then stops. */
function scripted(...programs: string[]) {
  const calls = programs.map((code, step) => ({
    type: "tool-call" as const,
    toolCallId: `call${step}`,
    toolName: "python",
    input: JSON.stringify({ code }),
  }));
  const replies = [...calls, { type: "text" as const, text: "Done." }];
  const finishReason = { unified: "stop" as const, raw: undefined };
  return new MockLanguageModelV4({
    doGenerate: replies.map((reply) => ({ content: [reply], finishReason, usage, warnings: [] })),
  });
}

/** Returns what the model was told of each of its calls. */
function told(model: MockLanguageModelV4) {
  const prompt = model.doGenerateCalls.at(-1)?.prompt ?? [];
  const parts = prompt.flatMap((message) => (message.role === "tool" ? message.content : []));
  return parts.flatMap((part) => (part.type === "tool-result" ? [part.output] : []));
}

test("an agent calls tools from its code, keeps its variables, and sees its image", async () => {
  const tools = {
    "get-orders": tool({
      description: "Lists orders.",
      inputSchema: z.object({ customer: z.string().refine((name) => name !== "nobody"), limit: z.number().default(2) }),
      outputSchema: z.array(z.number()),
      execute: ({ limit }) => [40, limit],
    }),
    progress: tool({
      inputSchema: z.object({}),
      async *execute(_, { toolCallId }) {
        yield "working";
        yield await Promise.resolve(toolCallId);
      },
    }),
  };
  const python = await pythonTool(client, { tools, notebook: "chat" });
  const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
  const show = `import base64; from IPython.display import Image; display(Image(base64.b64decode('${png}')))`;
  const model = scripted(
    "orders = get_orders('ana'); print(await progress())",
    "get_orders('nobody')",
    `${show}; open('a', 'w').write('x'); sum(orders)`,
  );
  const { text, steps } = await generateText({ model, tools: { python }, prompt: "Go.", stopWhen: isStepCount(5) });

  assert.equal(text, "Done.");
  assert.match(
    JSON.stringify(model.doGenerateCalls[0].tools),
    /def get_orders\(customer: str, limit: float = 2\) -> list\[float\]/,
  );
  const [first, failed, drawn] = told(model).map((output) => JSON.stringify(output));
  assert.match(first, /^{"type":"text","value":"call0-/);
  assert.match(failed, /ToolError: TypeError: get-orders\(\) got a wrong argument/);
  assert.match(drawn, /^{"type":"content".*"text":"[^"]*42.*"mediaType":"image\/png"/);
  assert.ok(drawn.includes(png));
  assert.deepEqual(steps[2].staticToolResults[0].output.files, [{ name: "a", base64: "eA==" }]);
});

test("aborting the generation ends the run and its calls", async () => {
  const controller = new AbortController();
  let aborted: Promise<unknown> | undefined;
  const wait = tool({
    inputSchema: z.object({}),
    execute(_, { abortSignal }) {
      aborted = once(abortSignal ?? assert.fail("there is no signal"), "abort");
      controller.abort();
      return new Promise<string>(() => undefined);
    },
  });
  const tools = { python: await pythonTool(client, { tools: { wait }, notebook: "aborted" }) };
  const settings = { tools, prompt: "Go.", stopWhen: isStepCount(5), abortSignal: controller.signal };
  await assert.rejects(generateText({ model: scripted("wait()"), ...settings }), { name: "AbortError" });
  assert.ok(await aborted);
  assert.ok((await client.run("", { notebook: "aborted", signal: AbortSignal.timeout(30_000) })).ok);
});

test("a tool that the code must not or cannot call is refused", async () => {
  const plain = { inputSchema: z.object({}), execute: () => 1 };
  const refused: [ToolSet, RegExp][] = [
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- the SDK still honors it
    [{ pay: { ...plain, needsApproval: true } }, /needsApproval/],
    [{ pay: { ...plain, contextSchema: z.object({}) } }, /contextSchema/],
    [{ pay: { inputSchema: z.object({}), outputSchema: z.number() } }, /no "execute"/],
    [{ "a-b": plain, a_b: plain }, /the same name/],
  ];
  for (const [tools, message] of refused) {
    await assert.rejects(pythonTool(client, { tools }), message);
  }
});
