"""All that the two clients share, which is all but the waiting."""

import base64
import contextlib
import json
import os
import random
import ssl
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from ._errors import APIError, MayflyError, TransportError
from ._types import JSON, Event, File, RunOptions, Upload, parse_result

PIECE = 1 << 20
LONGEST_WAIT = 60
Source = os.PathLike[str] | str | bytes


def settings(
    url: str | None, key: str | None, timeout: float, verify: ssl.SSLContext | bool
) -> JSON:
    # To the mayfly command, every variable that starts with MAYFLY_ must be a setting.
    url = url or os.environ.get("MAYFLYCLIENT_URL") or "http://127.0.0.1:8080"
    key = (key or os.environ.get("MAYFLYCLIENT_KEY") or "").strip()
    if not url.startswith(("http://", "https://")):
        raise ValueError("the URL must start with http:// or https://")
    if not (key.isascii() and key.isprintable()):
        raise ValueError("the key must be printable ASCII")
    return {
        "base_url": url,
        "headers": {"Authorization": f"Bearer {key}"} if key else {},
        "timeout": httpx.Timeout(timeout, connect=min(timeout, 10)),
        "verify": verify,
    }


@dataclass(frozen=True)
class Call:
    """A request that can be sent more than once."""

    method: str
    path: str
    query: dict[str, str | None] = field(default_factory=dict)
    body: bytes | Path | None = None
    headers: dict[str, str] = field(default_factory=dict)

    def build(self, http: httpx.Client | httpx.AsyncClient, content: Any) -> httpx.Request:
        query = {name: value for name, value in self.query.items() if value is not None}
        return http.build_request(
            self.method, self.path, params=query, content=content, headers=self.headers
        )


def _input(name: str | None, item: object) -> JSON:
    if isinstance(item, Upload):
        return {"name": name or item.name, "id": item.id}
    if isinstance(item, File):
        name, item = item.name, item.content
    elif isinstance(item, os.PathLike):
        name, item = name or Path(item).name, Path(item).read_bytes()
    if name is not None and isinstance(item, str):
        return {"name": name, "text": item}
    if name is not None and isinstance(item, bytes):
        return {"name": name, "base64": base64.b64encode(item).decode()}
    raise TypeError(
        f"a file must be a File, an Upload or a pathlib.Path, not {type(item).__name__}"
    )


def run_call(path: str, code: str, options: RunOptions, accept: str = "application/json") -> Call:
    if unknown := options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    files, timeout = options.get("files") or [], options.get("timeout")
    named = files.items() if isinstance(files, Mapping) else [(None, item) for item in files]
    body = {
        "code": code,
        "stdin": options.get("stdin"),
        "engine": options.get("engine"),
        "user": options.get("user"),
        "notebook": options.get("notebook"),
        "memory_bytes": options.get("memory"),
        "timeout_ms": None if timeout is None else timeout * 1000,
        "files": [_input(name, item) for name, item in named],
    }
    text = json.dumps({name: value for name, value in body.items() if value is not None})
    headers = {"Content-Type": "application/json", "Accept": accept}
    return Call("POST", path, body=text.encode(), headers=headers)


def upload_call(source: Source, name: str | None, user: str | None) -> Call:
    if isinstance(source, bytes):
        return Call("POST", "/v1/files", {"name": name, "user": user}, source)
    path = Path(source)
    # With the size, the server can refuse a file before it has been sent.
    headers = {"Content-Length": str(path.stat().st_size)} if path.is_file() else {}
    return Call("POST", "/v1/files", {"name": name or path.name, "user": user}, path, headers)


def file_call(
    method: str, file: Upload | str, user: str | None, action: str = "", options: JSON | None = None
) -> Call:
    file_id = file.id if isinstance(file, Upload) else file
    if not file_id.strip("."):
        raise ValueError(f"{file_id!r} is not the id of a file")
    query = {"user": user, "options": json.dumps(options) if options else None}
    return Call(method, f"/v1/files/{quote(file_id, safe='')}{action}", query)


def notebook_call(method: str, name: str, user: str | None, before: int | None = None) -> Call:
    if not name:
        raise ValueError("the name of a notebook is empty")
    path = "/v1/notebooks/" + quote(name, safe="").replace(".", "%2E")
    if before is None:
        return Call(method, path, {"user": user})
    return Call(method, path + "/rollback", {"user": user, "before": str(before)})


def pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(PIECE):
            yield piece


def refusal(response: httpx.Response) -> APIError:
    after = response.headers.get("Retry-After", "")
    try:
        error = response.json()["error"]
        kind, message = error["type"], error["message"]
    except (ValueError, KeyError, TypeError):  # a proxy answered
        kind, message = "HTTPError", response.text[:200]
    return APIError(response.status_code, kind, message, int(after) if after.isdecimal() else None)


@contextlib.contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        raise TransportError(f"no answer from mayfly: {error!r}") from error


def pause(error: MayflyError, attempt: int, retries: int) -> float:
    """Return the seconds to wait, or raise the error if the run may have started.

    A proxy's 503 makes no promise, so only mayfly's own is tried again.
    """
    if isinstance(error, APIError):
        safe, least = error.type in ("RateLimited", "Unavailable"), error.retry_after or 0
    else:
        unsent = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
        safe, least = isinstance(error.__cause__, unsent), 0
    if not safe or attempt >= retries or least > LONGEST_WAIT:
        raise error
    return least + random.uniform(0.5, 1) * min(0.25 * 2.0**attempt, 8)


class Events:
    """Reads server-sent events from bytes. Reading lines would split at U+0085 too."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._finished = False

    def feed(self, chunk: bytes) -> Iterator[Event]:
        start = max(0, len(self._buffer) - 1)
        self._buffer += chunk
        while (end := self._buffer.find(b"\n\n", start)) >= 0:
            lines = bytes(self._buffer[:end]).split(b"\n")
            del self._buffer[: end + 2]
            start = 0
            parts = dict(line.partition(b": ")[::2] for line in lines)
            if b"event" in parts:
                yield self._event(parts[b"event"].decode(), json.loads(parts[b"data"]))

    def _event(self, kind: str, data: JSON) -> Event:
        if kind == "error":
            raise APIError(200, data["error"]["type"], data["error"]["message"], None)
        if kind == "result":
            self._finished = True
            return Event(kind, result=parse_result(data))
        return Event(kind, data.get("text", ""))

    def close(self) -> None:
        if not self._finished:
            raise TransportError("the stream ended before its result")
