// Sending the operations of the OpenAPI document, with the types that it gives them.

import { APIError } from "./errors.js";
import { Exchange } from "./exchange.js";
import { parseJSON } from "./json.js";
import type { paths } from "./openapi.js";
import { checkNames } from "./requests.js";
import { retrying } from "./retry.js";
import type { CallOptions, Schemas } from "./types.js";

export interface ClientOptions {
  /** The server's address. It defaults to MAYFLYCLIENT_URL, and then to http://127.0.0.1:8080. */
  url?: string | undefined;
  /** From "mayfly keys create". It defaults to MAYFLYCLIENT_KEY. */
  key?: string | undefined;
  /** How long the server may stay silent, and how long a tool may take. It defaults to five minutes. */
  silenceMs?: number | undefined;
  /** How many times to send again a request that cannot have an effect twice. It defaults to 3. */
  retries?: number | undefined;
  /** Replaces the global fetch, as for a proxy. */
  fetch?: typeof fetch | undefined;
}

type Method = "get" | "post" | "delete";
type Operation<M extends Method, P extends keyof paths> = NonNullable<paths[P][M]>;
type Query<O> = O extends { parameters: { query?: infer Q } } ? Q : never;
type JSONIn<Response> = Response extends { content: { "application/json": infer Body } } ? Body : undefined;
type Reply<O> = O extends { responses: infer All } ? JSONIn<All[keyof All]> : never;

interface Call<O> extends CallOptions {
  /** What goes in place of the path's one wildcard. */
  name?: string;
  query?: Query<O>;
  /** JSON, or an upload. */
  body?: string | Blob;
  accept?: string;
  /** It is safe to send again even if it has arrived. */
  repeatable?: boolean;
}

/** A timer that is set for any longer goes off at once. */
const longestTimerMs = 2 ** 31 - 1;

export class Connection {
  readonly silenceMs: number;
  readonly #url: string;
  readonly #key: string;
  readonly #retries: number;
  readonly #fetch: typeof fetch;

  constructor(options: ClientOptions) {
    checkNames(options, ["url", "key", "silenceMs", "retries", "fetch"]);
    // These do not start with MAYFLY_, since the mayfly command takes any such name for a setting.
    this.#url = (options.url || environment("MAYFLYCLIENT_URL") || "http://127.0.0.1:8080").replace(/\/+$/, "");
    this.#key = (options.key || environment("MAYFLYCLIENT_KEY") || "").trim();
    this.silenceMs = Math.min(options.silenceMs ?? 300_000, longestTimerMs);
    this.#retries = options.retries ?? 3;
    this.#fetch = options.fetch ?? fetch;
    if (!/^https?:\/\/[^?#]+$/.test(this.#url)) {
      throw new TypeError("the URL must start with http:// or https://, and have no query");
    }
    if (!/^[ -~]*$/.test(this.#key)) {
      throw new TypeError("the key must be printable ASCII");
    }
  }

  /** Returns the JSON of a successful reply, if the operation has any. */
  async json<M extends Method, P extends keyof paths>(method: M, path: P, call: Call<Operation<M, P>>) {
    const attempt = this.#prepare(method, path, call);
    // Reading is part of the attempt, since a reply can be lost halfway.
    const { status, text } = await retrying({ ...call, retries: this.#retries }, async () => {
      const { status, chunks } = await attempt();
      return { status, text: await (await collect(chunks)).text() };
    });
    return (status === 204 ? undefined : parseJSON(text)) as Reply<Operation<M, P>>;
  }

  /** Returns a successful reply as it begins. The caller must read its chunks. */
  async open<M extends Method, P extends keyof paths>(method: M, path: P, call: Call<Operation<M, P>>) {
    return retrying({ ...call, retries: this.#retries }, this.#prepare(method, path, call));
  }

  #prepare<M extends Method, P extends keyof paths>(method: M, path: P, call: Call<Operation<M, P>>) {
    const url = this.#url + fillPath(path, call.name) + encodeQuery(call.query ?? {});
    const headers = new Headers({ Accept: call.accept ?? "*/*" });
    if (this.#key) {
      headers.set("Authorization", `Bearer ${this.#key}`);
    }
    if (call.body !== undefined) {
      headers.set("Content-Type", typeof call.body === "string" ? "application/json" : "application/octet-stream");
    }
    const request = { method: method.toUpperCase(), headers, body: call.body };
    return () => this.#attempt(url, request, call.signal);
  }

  async #attempt(url: string, request: RequestInit, signal: AbortSignal | undefined) {
    const exchange = new Exchange(this.silenceMs, signal);
    try {
      const response = await exchange.send(this.#fetch, url, request);
      const chunks = exchange.read(response);
      if (!response.ok) {
        throw refusal(response, await (await collect(chunks)).text());
      }
      const hangUp = () => {
        exchange.close();
      };
      return { status: response.status, requestId: requestIdOf(response), chunks, hangUp };
    } catch (error) {
      exchange.close();
      throw error;
    }
  }
}

export async function collect(chunks: AsyncIterable<Uint8Array<ArrayBuffer>>): Promise<Blob> {
  const all = [];
  for await (const chunk of chunks) {
    all.push(chunk);
  }
  return new Blob(all);
}

function environment(name: string): string | undefined {
  return typeof process === "undefined" ? undefined : process.env[name];
}

function fillPath(path: string, name: string | undefined): string {
  return path.replace(/\{(\w+)\}/, (_, wildcard: string) => {
    // However its dots are escaped, fetch takes ".." for a step up in the path, and would reach another route.
    if (!name || name === "." || name === "..") {
      throw new TypeError(`the ${wildcard} ${JSON.stringify(name)} cannot go in a URL`);
    }
    return encodeURIComponent(name);
  });
}

function encodeQuery(query: Record<string, string | number | boolean | undefined>): string {
  const pairs = [];
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) {
      pairs.push(`${name}=${encodeURIComponent(value)}`);
    }
  }
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

function refusal(response: Response, text: string): APIError {
  const retryAfter = response.headers.get("Retry-After") ?? "";
  const retryAfterMs = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : undefined;
  const { type, message } = problemIn(text) ?? { type: "HTTPError", message: text.slice(0, 200) };
  return new APIError(response.status, type, message, retryAfterMs, requestIdOf(response));
}

function requestIdOf(response: Response): string | undefined {
  return response.headers.get("X-Request-Id") ?? undefined;
}

/** Returns nothing if something other than mayfly answered, such as a proxy. */
function problemIn(text: string): Schemas["Problem"] | undefined {
  try {
    const { error } = JSON.parse(text) as Schemas["Failure"];
    return typeof error.type === "string" ? error : undefined;
  } catch {
    return undefined;
  }
}
