"""What is sent and what comes back."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from ._functions import Tools
else:
    Tools = Any  # _functions needs this module

JSON = dict[str, Any]

NO_OUTPUT = "The code ran, and printed nothing."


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
    """The keywords of `run`, `stream`, `start` and `explain`."""

    files: Sequence[Input] | Mapping[str, str | bytes | Upload | os.PathLike[str]]
    stdin: str
    engine: Literal["auto", "wasm", "gvisor"]
    timeout: float  # seconds
    memory: int  # bytes
    user: str | None
    notebook: str | None  # carries variables and files from one run to the next
    keep_edits: bool  # a file that is sent again unchanged stays as the notebook has it
    script: bool  # the code is plain Python, with no magics
    bundles: bool  # the value and each display have all of their forms, as for Jupyter
    tools: Tools  # the application's functions that the code may call


@dataclass(frozen=True)
class Route:
    """Why a run went to its engine."""

    reason: str
    escalated: bool


@dataclass(frozen=True)
class Value:
    """The last expression: its repr, and its JSON form if it has one."""

    text: str
    json: Any = None
    bundle: JSON | None = None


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
    """Rich output, such as a figure."""

    mime: str
    data: bytes
    bundle: JSON | None = None


@dataclass(frozen=True)
class ResultFile:
    """A file that the code made or changed."""

    name: str
    size: int
    data: bytes


@dataclass(frozen=True)
class Usage:
    """What a run cost."""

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
        text = "\n".join(part.removesuffix("\n") for part in self._parts() if part)
        return _shorten(text, limit) or NO_OUTPUT

    def _parts(self) -> Iterator[str]:
        yield self.stdout
        for display in self.displays:
            if display.mime in ("text/plain", "text/markdown", "text/latex", "application/json"):
                yield display.data.decode(errors="replace")
        yield self.stderr
        if self.value:
            yield self.value.text
        for file in self.files:
            yield f"[wrote {file.name!r}, {file.size} bytes]"
        if self.notebook:
            if self.notebook.step == 0:
                yield "[nothing of this call was kept for later ones]"
            for name, reason in self.notebook.left_behind.items():
                yield f"[{name} is left behind: {reason}]"
        if self.error:
            yield self.error.traceback
            if not self.error.traceback or self.error.message not in self.error.traceback:
                yield f"[{self.status}] {self.error.type}: {self.error.message}"


@dataclass(frozen=True)
class ToolCall:
    """A call that the code has made. The server has checked it against the tool's schema."""

    id: str
    name: str
    arguments: JSON


@dataclass(frozen=True)
class Waiting:
    """A run that waits until one `resume` answers all of its calls."""

    id: str
    calls: list[ToolCall]


@dataclass(frozen=True)
class Event:
    """A part of a stream. After "escalated", discard what came before. "result" is last."""

    kind: str  # "stdout", "stderr", "escalated" or "result"
    text: str = ""
    result: Result | None = None


@dataclass(frozen=True)
class Explanation:
    """What a run would do. The verdict is "allowed", or the status with which it would end."""

    verdict: str
    engine: str
    route: Route
    imports: list[str]
    error: Error | None


@dataclass(frozen=True)
class Engine:
    """A place where code can run, and what it has."""

    name: str
    python: str
    modules: list[str]
    packages: list[str]
    isolation: str
    threads: bool
    processes: bool


@dataclass(frozen=True)
class Engines:
    """What a server has."""

    engines: list[Engine]
    limits: dict[str, int]


def _shorten(text: str, limit: int) -> str:
    """Keep the head and the tail of a text that is longer than the limit."""
    if len(text) <= limit:
        return text
    head = text[: limit // 2]
    tail = text[len(text) - limit // 2 :]
    return f"{head}\n[… {len(text) - limit} characters left out …]\n{tail}"
