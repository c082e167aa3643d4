// Deciding which failures to try again, and waiting to do so.

import { APIError, TransportError } from "./errors.js";

// The pause doubles with each attempt, and comes on top of the server's Retry-After.
const firstPauseMs = 250;
const longestPauseMs = 8000;
const longestRetryAfterMs = 60_000;

/** A proxy's 503 makes no promise, so these go by the type that mayfly gives, not by the status. */
const typesWithNoEffect = ["RateLimited", "Unavailable"];

/** Node's codes for a connection that was never made. A browser gives no cause, so there nothing is taken as unsent. */
const neverSent = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/** Calls `attempt` until it succeeds, or fails in a way that may have had an effect. */
export async function retrying<T>(retries: number, signal: AbortSignal | undefined, attempt: () => Promise<T>) {
  for (let retried = 0; ; retried++) {
    try {
      return await attempt();
    } catch (error) {
      const retryAfterMs = error instanceof APIError ? (error.retryAfterMs ?? 0) : 0;
      if (!hadNoEffect(error) || retried >= retries || retryAfterMs > longestRetryAfterMs) {
        throw error;
      }
      const backoffMs = Math.min(firstPauseMs * 2 ** retried, longestPauseMs);
      await sleep(retryAfterMs + (0.5 + Math.random() / 2) * backoffMs, signal);
    }
  }
}

function hadNoEffect(error: unknown): boolean {
  if (error instanceof APIError) {
    return typesWithNoEffect.includes(error.type);
  }
  return error instanceof TransportError && neverSent.includes(rootCause(error).code ?? "");
}

/** Node's fetch says only "fetch failed", and keeps the reason in a chain of causes. */
export function rootCause(error: Error): Error & { code?: string } {
  return error.cause instanceof Error ? rootCause(error.cause) : error;
}

async function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
  signal?.throwIfAborted();
}
