// Reading the server-sent events of a stream.

import { APIError, TransportError } from "./errors.js";
import { parseJSON } from "./json.js";
import { toResult } from "./replies.js";
import type { RunEvent, Schemas, Waiting } from "./types.js";

export async function* readEvents(
  chunks: AsyncIterable<Uint8Array>,
  requestId?: string,
): AsyncGenerator<RunEvent | Waiting, void> {
  let kind = "";
  for await (const line of readLines(chunks)) {
    if (line.startsWith("event: ")) {
      kind = line.slice("event: ".length);
    }
    if (!line.startsWith("data: ")) {
      continue;
    }
    const event = toEvent(kind, parseJSON(line.slice("data: ".length)), requestId);
    if (event) {
      yield event;
    }
    if (kind === "result") {
      return;
    }
  }
  throw new TransportError("the stream ended before its result");
}

/** Returns nothing for a kind of event that a later server has added. */
function toEvent(kind: string, data: unknown, requestId?: string): RunEvent | Waiting | undefined {
  switch (kind) {
    case "stdout":
    case "stderr":
    case "escalated":
      return { kind, text: (data as { text: string }).text };
    case "waiting":
      return data as Waiting;
    case "result":
      return { kind, result: toResult(data as Schemas["Result"]) };
    case "error": {
      const { error } = data as Schemas["Failure"];
      throw new APIError(200, error.type, error.message, undefined, requestId);
    }
  }
  return undefined;
}

/** Yields only whole lines. A chunk may end anywhere, even within a character. */
async function* readLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string, void> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of chunks) {
    const pieces = decoder.decode(chunk, { stream: true }).split("\n");
    const last = pieces.pop() ?? "";
    for (const piece of pieces) {
      yield unfinished + piece;
      unfinished = "";
    }
    unfinished += last;
  }
}
