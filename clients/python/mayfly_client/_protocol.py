"""The requests that both clients send."""

import base64
import json
import os
import ssl
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from ._calls import Answers, encode_answers
from ._functions import Tools, definitions
from ._types import JSON, File, RunOptions, Upload, Waiting

DEFAULT_URL = "http://127.0.0.1:8080"
CONNECT_SECONDS = 10
PIECE_BYTES = 1 << 20
# How long a caller that has given up waits for its run to end.
ENDING_SECONDS = 5
SENDS_JSON = {"Content-Type": "application/json"}

Source = os.PathLike[str] | str | bytes


def settings(
    url: str | None, key: str | None, timeout: float, verify: ssl.SSLContext | bool
) -> JSON:
    """Return the keywords for an httpx client."""
    # These do not start with MAYFLY_, since the mayfly command takes any such name for a setting.
    url = url or os.environ.get("MAYFLYCLIENT_URL") or DEFAULT_URL
    key = (key or os.environ.get("MAYFLYCLIENT_KEY") or "").strip()
    if not url.startswith(("http://", "https://")):
        raise ValueError("the URL must start with http:// or https://")
    if not (key.isascii() and key.isprintable()):
        raise ValueError("the key must be printable ASCII")
    return {
        "base_url": url,
        "headers": {"Authorization": f"Bearer {key}"} if key else {},
        "timeout": httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
        # Loading the certificates is slow, and a client has two pools.
        "verify": httpx.create_ssl_context(verify=verify) if isinstance(verify, bool) else verify,
    }


@dataclass(frozen=True)
class Call:
    """A request that can be sent more than once."""

    method: str
    path: str
    query: dict[str, str | None] = field(default_factory=dict)
    body: bytes | Path | None = None
    headers: dict[str, str] = field(default_factory=dict)
    continues_run: bool = False  # it is then safe to repeat, even if it has arrived

    def build(self, http: httpx.Client | httpx.AsyncClient, content: Any) -> httpx.Request:
        query = {name: value for name, value in self.query.items() if value is not None}
        return http.build_request(
            self.method, self.path, params=query, content=content, headers=self.headers
        )


def run_call(path: str, code: str, options: RunOptions, accept: str = "application/json") -> Call:
    unknown = options.keys() - RunOptions.__annotations__.keys()
    if unknown:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    timeout = options.get("timeout")
    body = {
        "code": code,
        "stdin": options.get("stdin"),
        "engine": options.get("engine"),
        "user": options.get("user"),
        "notebook": options.get("notebook"),
        "script": options.get("script"),
        "bundles": options.get("bundles"),
        "memory_bytes": options.get("memory"),
        "timeout_ms": None if timeout is None else timeout * 1000,
        "files": _encode_files(options),
        "tools": definitions(options.get("tools")) or None,
    }
    text = json.dumps({name: value for name, value in body.items() if value is not None})
    return Call("POST", path, body=text.encode(), headers=SENDS_JSON | {"Accept": accept})


def resume_call(run: Waiting | str, answers: Answers, wait: bool = True) -> Call:
    body = encode_answers(answers, wait)
    path = run_path(run) + "/resume"
    return Call("POST", path, body=body, headers=SENDS_JSON, continues_run=True)


def end_call(run: Waiting | str) -> Call:
    return Call("DELETE", run_path(run), continues_run=True)


def run_path(run: Waiting | str) -> str:
    run_id = run.id if isinstance(run, Waiting) else run
    if not run_id.strip("."):
        raise ValueError(f"{run_id!r} is not the id of a run")
    return f"/v1/runs/{quote(run_id, safe='')}"


def stubs_call(tools: Tools) -> Call:
    body = json.dumps({"tools": definitions(tools)})
    return Call("POST", "/v1/stubs", body=body.encode(), headers=SENDS_JSON)


def _encode_files(options: RunOptions) -> list[JSON]:
    files = options.get("files") or []
    if isinstance(files, Mapping):
        encoded = [_encode_file(name, item) for name, item in files.items()]
    else:
        encoded = [_encode_file(None, item) for item in files]
    if options.get("keep_edits"):
        return [file | {"keep_edits": True} for file in encoded]
    return encoded


def _encode_file(name: str | None, item: object) -> JSON:
    if isinstance(item, Upload):
        return {"name": name or item.name, "id": item.id}
    if isinstance(item, File):
        return _encode_file(item.name, item.content)
    if isinstance(item, os.PathLike):
        path = Path(item)
        return _encode_file(name or path.name, path.read_bytes())
    if name is not None and isinstance(item, str):
        return {"name": name, "text": item}
    if name is not None and isinstance(item, bytes):
        return {"name": name, "base64": base64.b64encode(item).decode()}
    kind = type(item).__name__
    raise TypeError(f"a file must be a File, an Upload or a pathlib.Path, not {kind}")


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
    # Dots are escaped too, or a notebook named ".." would be taken for a step up in the path.
    path = "/v1/notebooks/" + quote(name, safe="").replace(".", "%2E")
    if before is None:
        return Call(method, path, {"user": user})
    return Call(method, path + "/rollback", {"user": user, "before": str(before)})


def pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(PIECE_BYTES):
            yield piece
