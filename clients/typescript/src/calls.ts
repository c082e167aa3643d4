// Making the calls that a run waits for.

import { TransportError } from "./errors.js";
import { type FunctionDefinition, toDefinitions, type Tools, validate } from "./functions.js";
import { writeJSON } from "./json.js";
import type { ToolCall, ToolResult, Waiting } from "./types.js";

/** Makes the calls of one run. */
export class Caller {
  readonly #functions: Map<string, FunctionDefinition>;
  readonly #made = new Set<string>();

  constructor(
    tools: Tools | undefined,
    private readonly timeoutMs: number,
  ) {
    this.#functions = toDefinitions(tools);
    for (const [name, { execute }] of this.#functions) {
      if (typeof execute !== "function") {
        throw new TypeError(`the tool "${name}" has no "execute", so it is only for start()`);
      }
    }
  }

  /** Makes the calls at once. If the signal is aborted, it throws without waiting for them. */
  async answer({ calls }: Waiting, signal: AbortSignal | undefined): Promise<ToolResult[]> {
    signal?.throwIfAborted();
    for (const { id } of calls) {
      if (this.#made.has(id)) {
        throw new TransportError(`the call ${id} came twice, and was made only once`);
      }
      this.#made.add(id);
    }

    // Each call has its own signal, so that one which has finished is never aborted.
    const unfinished = new Set<AbortController>();
    const abort = (reason: unknown) => {
      for (const controller of unfinished) {
        controller.abort(reason);
      }
    };
    const passOn = () => {
      abort(signal?.reason);
    };
    signal?.addEventListener("abort", passOn);
    const timer = setTimeout(abort, this.timeoutMs, new Error(`the client gave up after ${this.timeoutMs} ms`));
    const results = await Promise.all(calls.map((call) => this.#settle(call, unfinished)));
    clearTimeout(timer);
    signal?.removeEventListener("abort", passOn);
    signal?.throwIfAborted();
    return results;
  }

  async #settle(call: ToolCall, unfinished: Set<AbortController>): Promise<ToolResult> {
    const controller = new AbortController();
    const { signal } = controller;
    const aborted = new Promise<never>((_, reject) => {
      signal.addEventListener("abort", () => {
        reject(signal.reason as Error);
      });
    });
    unfinished.add(controller);
    try {
      return { id: call.id, result: await Promise.race([this.#call(call, signal), aborted]) };
    } catch (error) {
      return { id: call.id, error: describeError(error) };
    } finally {
      unfinished.delete(controller);
    }
  }

  async #call({ id, name, arguments: given }: ToolCall, signal: AbortSignal): Promise<unknown> {
    const definition = this.#functions.get(name);
    if (!definition?.execute) {
      throw new TypeError(`there is no tool "${name}"`);
    }
    const input = await validate(name, definition, given);
    signal.throwIfAborted();
    return definition.execute(input, { id, signal });
  }
}

function describeError(error: unknown): string {
  if (error instanceof Error) {
    return error.name === "Error" ? error.message : `${error.name}: ${error.message}`;
  }
  try {
    return typeof error === "string" ? error : writeJSON(error);
  } catch {
    return "the tool failed";
  }
}

/** Returns the body of a resume. A result with no JSON form fails only its own call. */
export function encodeResults(results: readonly ToolResult[], wait: boolean): string {
  const items = results.map((each) => {
    const { id, result, error } = each as { id: string; result?: unknown; error?: string | null };
    if (error !== undefined && error !== null) {
      return JSON.stringify({ id, error });
    }
    try {
      return `{"id":${JSON.stringify(id)},"result":${writeJSON(result)}}`;
    } catch (cause) {
      return JSON.stringify({
        id,
        error: `the tool was called, but its result has no JSON form: ${describeError(cause)}`,
      });
    }
  });
  return `{"results":[${items.join(",")}],"wait":${String(wait)}}`;
}
