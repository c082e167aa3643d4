"""The audit records of past runs, and the requests for them."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import TypedDict

from ._parse import build, parse_time
from ._protocol import Call, run_path
from ._types import JSON, Route, Usage


class RunFilter(TypedDict, total=False):
    """The keywords of `records`. A run must match all that are given."""

    user: str | None  # an end user, and those beneath it
    status: str | None
    engine: str | None
    egress: bool | None  # only runs that reached for the network
    since: datetime | timedelta | str | None
    limit: int | None  # the most runs on the page
    before: str | None  # the `before` of the last page


@dataclass(frozen=True)
class RunRecord:
    """The audit trail's account of a run. It has code and a message only with audit.content."""

    id: str
    time: datetime
    user: str
    status: str  # a result's, or "cancelled" or "fault" if there was none
    exit_code: int
    engine: str
    route: Route
    verdict: str
    usage: Usage
    code_sha256: str
    input_bytes: int
    egress: list[JSON]
    calls: list[JSON]
    inputs_sha256: str | None = None
    notebook: str | None = None
    rule: str | None = None
    error_type: str | None = None
    error_line: int | None = None
    limit: str | None = None  # the setting that ended the run, or cut its result short
    limit_value: str | None = None
    code: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class RunPage:
    """The newest runs that match, oldest first. `before` gets earlier ones, if there are any."""

    runs: list[RunRecord]
    before: str | None


def records_call(conditions: RunFilter) -> Call:
    unknown = conditions.keys() - RunFilter.__annotations__.keys()
    if unknown:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return Call("GET", "/v1/runs", {name: _as_text(value) for name, value in conditions.items()})


def record_call(run_id: str, user: str | None) -> Call:
    return Call("GET", run_path(run_id), {"user": user})


def _as_text(value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, datetime):
        return value.astimezone(timezone.utc).isoformat()
    return str(value)


def parse_page(data: JSON) -> RunPage:
    return RunPage([parse_record(item) for item in data["runs"]], data.get("before"))


def parse_record(data: JSON) -> RunRecord:
    return build(
        RunRecord,
        data,
        time=parse_time(data["time"]),
        route=build(Route, data["route"]),
        usage=build(Usage, data["usage"]),
        egress=data.get("egress", []),
        calls=data.get("calls", []),
    )
