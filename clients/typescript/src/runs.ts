// Taking a run that waits for tools to its result.

import { type Caller, encodeResults } from "./calls.js";
import type { Connection } from "./connection.js";
import { APIError } from "./errors.js";
import { toReply } from "./replies.js";
import type { Result, RunEvent, ToolResult, Waiting } from "./types.js";

/** How long a caller that has given up waits for its run to end. */
const endingMs = 5000;
const statusTooLarge = 413;

export function isWaiting(reply: Result | Waiting): reply is Waiting {
  return reply.status === "waiting";
}

export function resume(connection: Connection, id: string, body: string, signal: AbortSignal | undefined) {
  return connection.json("post", "/v1/runs/{id}/resume", { name: id, body, signal, repeatable: true });
}

export async function end(connection: Connection, id: string, signal: AbortSignal | undefined): Promise<void> {
  await connection.json("delete", "/v1/runs/{id}", { name: id, signal, repeatable: true });
}

/** Answers the calls of one run. */
export class Driver {
  constructor(
    private readonly connection: Connection,
    private readonly caller: Caller,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async finish(first: Result | Waiting): Promise<Result> {
    let reply = first;
    try {
      while (isWaiting(reply)) {
        const results = await this.caller.answer(reply, this.signal);
        reply = toReply(await this.#deliver(reply, results, true));
      }
      return reply;
    } catch (error) {
      // If this fails too, the run's limit on waiting ends it.
      await end(this.connection, first.id, AbortSignal.timeout(endingMs)).catch(() => undefined);
      throw error;
    }
  }

  /** Answers a stream's calls while reading on, since the stream may show that the run has left them. */
  async *follow(events: AsyncIterator<RunEvent | Waiting, void>): AsyncGenerator<RunEvent, void> {
    let round = new AbortController();
    const passOn = () => {
      round.abort(this.signal?.reason);
    };
    this.signal?.addEventListener("abort", passOn);
    let answering: Promise<Answered>[] = []; // at most one
    let reading = events.next();
    try {
      for (;;) {
        const next = await Promise.race([reading, ...answering]);
        if ("results" in next) {
          answering = [];
          await this.#deliver(next.run, next.results, false);
          continue;
        }
        if (next.done) {
          return;
        }
        if ("kind" in next.value) {
          yield next.value;
        } else {
          this.signal?.throwIfAborted();
          round.abort(new Error("the run no longer waits for this call"));
          round = new AbortController();
          answering = [this.#answer(next.value, round.signal)];
        }
        reading = events.next();
      }
    } finally {
      this.signal?.removeEventListener("abort", passOn);
      round.abort(new Error("the run has ended"));
    }
  }

  async #answer(run: Waiting, signal: AbortSignal): Promise<Answered> {
    return { run, results: await this.caller.answer(run, signal) };
  }

  async #deliver(run: Waiting, results: ToolResult[], wait: boolean) {
    const send = async (all: ToolResult[]) => resume(this.connection, run.id, encodeResults(all, wait), this.signal);
    try {
      return await send(results);
    } catch (refusal) {
      if (!(refusal instanceof APIError) || refusal.status !== statusTooLarge) {
        throw refusal;
      }
      const error = `the tool was called, but its result is too large: ${refusal.message}`;
      return send(results.map(({ id }) => ({ id, error })));
    }
  }
}

interface Answered {
  run: Waiting;
  results: ToolResult[];
}
