import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";

import { checkout, startServer } from "./server.js";

const server = await startServer();

test("the README's examples print what their comments say", () => {
  checkExamples("clients/typescript/README.md");
});

test("the example for the AI SDK prints what its comments say", () => {
  checkExamples("docs/frameworks.md");
});

function checkExamples(page: string): void {
  const text = readFileSync(join(checkout, page), "utf8");
  const examples = [...text.matchAll(/^```ts.*\n([^]*?)^```/gm)].map((match) => match[1]);
  assert.ok(examples.length > 0);

  const env = { MAYFLYCLIENT_URL: server.url, MAYFLYCLIENT_KEY: server.key };
  const script = resolve("example.mjs");
  for (const example of examples) {
    writeFileSync(script, example);
    const printed = execFileSync(process.execPath, [script], { cwd: checkout, env, encoding: "utf8" });
    const comments = [...example.matchAll(/; \/\/ (.*\n)/g)].map((match) => match[1]);
    assert.equal(printed, comments.join(""));
  }
}
