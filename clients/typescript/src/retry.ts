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

const passingStatuses = [429, 502, 503, 504];

export interface Policy {
  retries: number;
  /** The request is safe to send again even if it has arrived. */
  repeatable?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

/** Calls `attempt` until it succeeds, or fails in a way that makes another attempt useless or unsafe. */
export async function retrying<T>({ retries, repeatable, signal }: Policy, attempt: () => Promise<T>) {
  const mayRepeat = repeatable ? mayPass : hadNoEffect;
  for (let retried = 0; ; retried++) {
    try {
      return await attempt();
    } catch (error) {
      const retryAfterMs = error instanceof APIError ? (error.retryAfterMs ?? 0) : 0;
      if (!mayRepeat(error) || retried >= retries || retryAfterMs > longestRetryAfterMs) {
        throw error;
      }
      const backoffMs = Math.min(firstPauseMs * 2 ** retried, longestPauseMs);
      await sleep(retryAfterMs + (0.5 + Math.random() / 2) * backoffMs, signal);
    }
  }
}

function mayPass(error: unknown): boolean {
  return error instanceof APIError ? passingStatuses.includes(error.status) : error instanceof TransportError;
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
