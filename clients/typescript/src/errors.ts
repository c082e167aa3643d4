/** The base of this package's errors. Each means that there is no result. */
export class MayflyError extends Error {
  override name = "MayflyError";
}

/** The server could not be reached, or its answer was cut off. */
export class TransportError extends MayflyError {
  override name = "TransportError";
}

/** The server refused the request, or failed. */
export class APIError extends MayflyError {
  override name = "APIError";

  constructor(
    /** The HTTP status. It is 200 if a stream had already begun. */
    readonly status: number,
    /** The server's name for the error, such as "InvalidRequest", or "HTTPError" if a proxy answered. */
    readonly type: string,
    message: string,
    /** How long the server asks the client to wait. */
    readonly retryAfterMs?: number,
    /** It finds the request's line in the server's log. */
    readonly requestId?: string,
  ) {
    super(`${status} ${type}: ${message}`);
  }
}
