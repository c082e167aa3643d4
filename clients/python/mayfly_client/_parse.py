"""Making the types from the server's JSON. Fields that a newer server adds are ignored."""

import base64
from dataclasses import fields
from datetime import datetime
from typing import Any, TypeVar

from ._types import (
    JSON,
    Display,
    Engine,
    Engines,
    Error,
    Explanation,
    NotebookStep,
    Result,
    ResultFile,
    Route,
    ToolCall,
    Upload,
    Usage,
    Value,
    Waiting,
)

T = TypeVar("T")


def parse_reply(data: JSON) -> Result | Waiting:
    return parse_waiting(data) if data["status"] == "waiting" else parse_result(data)


def parse_waiting(data: JSON) -> Waiting:
    return Waiting(data["id"], [build(ToolCall, item) for item in data["calls"]])


def parse_result(data: JSON) -> Result:
    return build(
        Result,
        data,
        route=build(Route, data["route"]),
        error=_build_optional(Error, data.get("error")),
        value=_build_optional(Value, data.get("value")),
        displays=[_build_with_bytes(Display, item) for item in data["displays"]],
        files=[_build_with_bytes(ResultFile, item) for item in data["files"]],
        usage=build(Usage, data["usage"]),
        notebook=_parse_step(data.get("notebook")),
    )


def parse_explanation(data: JSON) -> Explanation:
    return build(
        Explanation,
        data,
        route=build(Route, data["route"]),
        error=_build_optional(Error, data.get("error")),
    )


def parse_engines(data: JSON) -> Engines:
    engines = [build(Engine, item, packages=item["packages"] or []) for item in data["engines"]]
    return Engines(engines, data["limits"])


def parse_upload(data: JSON) -> Upload:
    created = parse_time(data["created"])
    expires = parse_time(data["expires"])
    return build(Upload, data, created=created, expires=expires)


def _parse_step(data: JSON | None) -> NotebookStep | None:
    if data is None:
        return None
    reasons = {item["name"]: item["reason"] for item in data["left_behind"]}
    return build(NotebookStep, data, left_behind=reasons)


def parse_time(text: str) -> datetime:
    """Read a time in UTC, to the second. Python 3.10 reads neither "Z" nor nanoseconds."""
    whole_seconds = text[: len("2025-01-31T12:00:00")]
    return datetime.fromisoformat(whole_seconds + "+00:00")


def build(kind: type[T], data: JSON, /, **parsed: Any) -> T:
    """Make a dataclass from the fields of the JSON that it has, with `parsed` in place of some."""
    known = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    values = data | parsed
    return kind(**{name: value for name, value in values.items() if name in known})


def _build_optional(kind: type[T], data: JSON | None) -> T | None:
    if data is None:
        return None
    return build(kind, data)


def _build_with_bytes(kind: type[T], data: JSON) -> T:
    return build(kind, data, data=base64.b64decode(data["base64"] or ""))
