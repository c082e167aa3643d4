import { TransportError } from "./errors.js";
import { rootCause } from "./retry.js";

/** One request and its reply. It ends when the caller aborts, or when the server stays silent for too long. */
export class Exchange {
  readonly #controller = new AbortController();
  readonly #abort = () => {
    this.#controller.abort(this.signal?.reason);
  };

  constructor(
    private readonly silenceMs: number,
    private readonly signal: AbortSignal | undefined,
  ) {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", this.#abort);
  }

  /** Sends the request, and returns as soon as the reply has begun. */
  async send(fetcher: typeof fetch, url: string, request: RequestInit): Promise<Response> {
    // Following a redirect could send the code, or the key, to another server.
    const start = () => fetcher(url, { ...request, redirect: "manual", signal: this.#controller.signal });
    // The server is rightly silent while an upload is sent, however long that takes.
    return request.body instanceof Blob ? this.#explaining(start) : this.#timing(start);
  }

  /** Yields the reply's body. Stopping early hangs up. */
  async *read(response: Response): AsyncGenerator<Uint8Array<ArrayBuffer>, void> {
    const reader = (response.body as ReadableStream<Uint8Array<ArrayBuffer>> | null)?.getReader();
    try {
      while (reader) {
        const { done, value } = await this.#timing(() => reader.read());
        if (done) {
          return;
        }
        yield value;
      }
    } finally {
      this.close();
    }
  }

  close(): void {
    this.signal?.removeEventListener("abort", this.#abort);
    this.#controller.abort();
  }

  async #timing<T>(wait: () => Promise<T>): Promise<T> {
    const timer = setTimeout(() => {
      this.#controller.abort(new TransportError(`no answer from mayfly for ${this.silenceMs} ms`));
    }, this.silenceMs);
    try {
      return await this.#explaining(wait);
    } finally {
      clearTimeout(timer);
    }
  }

  async #explaining<T>(wait: () => Promise<T>): Promise<T> {
    try {
      return await wait();
    } catch (cause) {
      this.#controller.signal.throwIfAborted();
      const root = rootCause(cause instanceof Error ? cause : new Error(String(cause)));
      throw new TransportError(`no answer from mayfly: ${root.message || (root.code ?? root.name)}`, { cause });
    }
  }
}
