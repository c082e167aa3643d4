"""Sends calls to the host, and turns its answers into values and exceptions."""

import contextlib
import json
import struct
from collections.abc import Iterator
from typing import Any

from mayfly import _host
from mayfly._errors import ToolError

# Each answer is a line that starts with one of these, and goes on in JSON.
VALUE = "="
TYPE_ERROR = "?"

# A call is short, so the general ways to pack a question and to parse JSON would be most of it.
QUESTION = _host.pack("call")
pack_length = struct.Struct("<I").pack
scan_json = json.JSONDecoder().scan_once  # type: ignore[attr-defined]

# While this is set, it is why no tool may be called.
closed_because = ""


@contextlib.contextmanager
def closed(reason: str) -> Iterator[None]:
    global closed_because
    before = closed_because
    closed_because = reason
    try:
        yield
    finally:
        closed_because = before


def send(lines: bytes) -> str:
    """Makes calls at once, and returns a line for each."""
    if closed_because:
        raise ToolError(closed_because)
    reply = _host.transport(_host.ASK, QUESTION + pack_length(len(lines)) + lines)
    if not reply.startswith(_host.NO_REFUSAL):
        refusal, _ = _host.unpack(reply)
        raise ToolError(_host.HostError(refusal.decode()).reason)
    return reply[_host.ANSWER_START :].decode("utf-8", "replace")


def value_of(answer: str) -> Any:
    """Returns a call's result, or raises its error."""
    value, _ = scan_json(answer, 1)
    if answer[0] == VALUE:
        return value
    if answer[0] == TYPE_ERROR:
        raise TypeError(value)
    raise ToolError(value)
