// Prints src/openapi.ts, from the document of a server that it starts.
//
//   node generate.js PATH_OF_MAYFLY

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";

import generate, { astToString } from "openapi-typescript";

async function readDocument(server) {
  for await (const line of createInterface(server.stderr)) {
    if (line.includes("listening on")) {
      const response = await globalThis.fetch(`${line.split(" ").at(-1)}/openapi.json`);
      return response.json();
    }
    process.stderr.write(`${line}\n`);
  }
  throw new Error("mayfly ended before it was listening");
}

/** Every operation fails in the same dozen ways, which would be most of the file. */
function dropFailures(document) {
  for (const operation of Object.values(document.paths).flatMap(Object.values)) {
    const successes = Object.entries(operation.responses).filter(([status]) => status.startsWith("2"));
    operation.responses = Object.fromEntries(successes);
  }
}

const store = await mkdtemp(join(tmpdir(), "mayfly-"));
const env = { ...process.env, MAYFLY_STORE_DIR: store, MAYFLY_GVISOR_HOST: "unix:///nonexistent/docker.sock" };
const server = spawn(process.argv[2], ["serve", "--listen", "127.0.0.1:0"], { env });
const ended = once(server, "exit");
try {
  const document = await readDocument(server);
  dropFailures(document);
  process.stdout.write('// Generated from /openapi.json by "make typescript-types". Do not edit.\n\n');
  process.stdout.write(astToString(await generate(document)));
} finally {
  server.kill();
  await ended;
  await rm(store, { recursive: true });
}
