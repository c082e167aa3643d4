"""What is sent and what comes back. Fields that a newer server adds are ignored."""

import base64
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal, TypedDict, TypeVar

T = TypeVar("T")
JSON = dict[str, Any]


def build(kind: type[T], data: JSON, /, **parsed: Any) -> T:
    known = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in {**data, **parsed}.items() if name in known})


@dataclass(frozen=True)
class File:
    """An input that is sent with the request. A str is its text, never a path."""

    name: str
    content: str | bytes


@dataclass(frozen=True)
class Upload:
    """A file that the server keeps."""

    id: str
    name: str
    user: str
    size: int
    sha256: str
    created: datetime
    expires: datetime


Input = File | Upload | os.PathLike[str]


class RunOptions(TypedDict, total=False):
    """The keywords of `run`, `stream` and `explain`."""

    files: Sequence[Input] | Mapping[str, str | bytes | Upload | os.PathLike[str]]
    stdin: str
    engine: Literal["auto", "wasm", "gvisor"]
    timeout: float  # seconds
    memory: int  # bytes
    user: str | None
    notebook: str | None  # carries variables and files from one run to the next


@dataclass(frozen=True)
class Route:
    reason: str
    escalated: bool


@dataclass(frozen=True)
class Value:
    """The last expression: its repr, and its JSON form if it has one."""

    text: str
    json: Any = None


@dataclass(frozen=True)
class Error:
    """Why a run did not succeed."""

    type: str
    message: str
    line: int | None = None
    file: str | None = None
    rule: str | None = None
    traceback: str = ""


@dataclass(frozen=True)
class Display:
    mime: str
    data: bytes


@dataclass(frozen=True)
class ResultFile:
    name: str
    size: int
    data: bytes


@dataclass(frozen=True)
class Usage:
    wall_ms: float
    peak_memory_bytes: int


@dataclass(frozen=True)
class NotebookStep:
    """What a run did to its notebook. `step` is 0 if it changed nothing."""

    name: str
    step: int
    revived: list[str]
    left_behind: dict[str, str]  # why, by name


@dataclass(frozen=True)
class Result:
    """What a run did. The code chose its texts: trust them no more than the code."""

    id: str
    status: str
    exit_code: int
    engine: str
    route: Route
    stdout: str
    stderr: str
    truncated: list[str]
    value: Value | None
    error: Error | None
    displays: list[Display]
    files: list[ResultFile]
    usage: Usage
    notebook: NotebookStep | None = None

    @property
    def ok(self) -> bool:
        return self.status == "success"

    def for_model(self, limit: int = 8000) -> str:
        """Return the result as text, cut to about `limit` characters."""
        parts = [self.stdout]
        parts += [d.data.decode(errors="replace") for d in self.displays if d.mime == "text/plain"]
        parts.append(self.stderr)
        if self.value:
            parts.append(self.value.text)
        parts += [f"[wrote {file.name!r}, {file.size} bytes]" for file in self.files]
        if self.notebook:
            parts += [
                f"[{name} is left behind: {why}]" for name, why in self.notebook.left_behind.items()
            ]
        if error := self.error:
            parts.append(error.traceback)
            if not error.traceback or error.message not in error.traceback:
                parts.append(f"[{self.status}] {error.type}: {error.message}")
        text = "\n".join(part.removesuffix("\n") for part in parts if part)
        if len(text) > limit:
            head, tail = text[: limit // 2], text[len(text) - limit // 2 :]
            return f"{head}\n[… {len(text) - limit} characters left out …]\n{tail}"
        return text or "The code ran, and printed nothing."


@dataclass(frozen=True)
class Event:
    """A part of a stream. After "escalated", discard what came before. "result" is last."""

    kind: str  # "stdout", "stderr", "escalated" or "result"
    text: str = ""
    result: Result | None = None


@dataclass(frozen=True)
class Explanation:
    verdict: str
    engine: str
    route: Route
    imports: list[str]
    error: Error | None


@dataclass(frozen=True)
class Engine:
    name: str
    python: str
    modules: list[str]
    packages: list[str]
    isolation: str
    threads: bool
    processes: bool


@dataclass(frozen=True)
class Engines:
    engines: list[Engine]
    limits: dict[str, int]


def _verdict(data: JSON) -> JSON:
    error = build(Error, data["error"]) if "error" in data else None
    return {"route": build(Route, data["route"]), "error": error}


def _with_data(kind: type[T], items: list[JSON]) -> list[T]:
    return [build(kind, item, data=base64.b64decode(item["base64"] or "")) for item in items]


def _step(data: JSON) -> NotebookStep:
    left = {item["name"]: item["reason"] for item in data["left_behind"]}
    return build(NotebookStep, data, left_behind=left)


def parse_result(data: JSON) -> Result:
    return build(
        Result,
        data,
        **_verdict(data),
        value=build(Value, data["value"]) if "value" in data else None,
        displays=_with_data(Display, data["displays"]),
        files=_with_data(ResultFile, data["files"]),
        usage=build(Usage, data["usage"]),
        notebook=_step(data["notebook"]) if "notebook" in data else None,
    )


def parse_explanation(data: JSON) -> Explanation:
    return build(Explanation, data, **_verdict(data))


def parse_engines(data: JSON) -> Engines:
    engines = [build(Engine, item, packages=item["packages"] or []) for item in data["engines"]]
    return Engines(engines, data["limits"])


def parse_upload(data: JSON) -> Upload:
    # Python 3.10 reads neither "Z" nor nanoseconds.
    times = {
        key: datetime.fromisoformat(f"{data[key][:19]}+00:00") for key in ("created", "expires")
    }
    return build(Upload, data, **times)
