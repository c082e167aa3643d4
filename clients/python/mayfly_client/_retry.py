"""Turning failures into this package's errors, and deciding which to try again."""

import contextlib
import random
from collections.abc import Iterator

import httpx

from ._errors import REQUEST_ID, APIError, MayflyError, TransportError

# In seconds. The pause doubles with each attempt, and comes on top of the server's Retry-After.
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 8
LONGEST_RETRY_AFTER = 60

# A proxy's 503 makes no promise, so these go by the type that mayfly gives, not by the status.
TYPES_WITH_NO_EFFECT = ("RateLimited", "Unavailable")
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
PASSING_STATUSES = (429, 502, 503, 504)


def refusal(response: httpx.Response) -> APIError:
    """Return the error for a response that is no success, and has been read."""
    header = response.headers.get("Retry-After", "")
    retry_after = int(header) if header.isdecimal() else None
    try:
        error = response.json()["error"]
        kind, message = error["type"], error["message"]
    except (ValueError, KeyError, TypeError):  # a proxy answered
        kind, message = "HTTPError", response.text[:200]
    request_id = response.headers.get(REQUEST_ID)
    return APIError(response.status_code, kind, message, retry_after, request_id)


@contextlib.contextmanager
def transport_errors() -> Iterator[None]:
    """Raise httpx's errors as `TransportError`."""
    try:
        yield
    except httpx.RequestError as error:
        raise TransportError(f"no answer from mayfly: {error!r}") from error


def pause(error: MayflyError, attempt: int, retries: int, repeatable: bool = False) -> float:
    """Return the seconds to wait before the next attempt, or raise the error if there is none."""
    retry_after = 0.0
    if isinstance(error, APIError):
        retry_after = error.retry_after or 0
    may_repeat = _may_pass(error) if repeatable else _had_no_effect(error)
    if not may_repeat or attempt >= retries or retry_after > LONGEST_RETRY_AFTER:
        raise error
    backoff = min(FIRST_PAUSE * 2.0**attempt, LONGEST_PAUSE)
    return retry_after + random.uniform(0.5, 1) * backoff


def _may_pass(error: MayflyError) -> bool:
    return not isinstance(error, APIError) or error.status in PASSING_STATUSES


def _had_no_effect(error: MayflyError) -> bool:
    if isinstance(error, APIError):
        return error.type in TYPES_WITH_NO_EFFECT
    return isinstance(error.__cause__, NEVER_SENT)
