"""Reading the server-sent events of a stream."""

import json
from collections.abc import Iterator, Mapping

from ._errors import REQUEST_ID, APIError, TransportError
from ._parse import parse_result, parse_waiting
from ._types import JSON, Event, Waiting

END_OF_EVENT = b"\n\n"


class Events:
    """Turns bytes into events. Reading lines of text instead would split at U+0085 too."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._request_id = headers.get(REQUEST_ID)
        self._buffer = bytearray()
        self._finished = False

    def feed(self, chunk: bytes) -> Iterator[Event | Waiting]:
        """Yield the events that the chunk completes."""
        # What was there before has been searched, but it may end in half of the mark.
        unsearched = max(0, len(self._buffer) - 1)
        self._buffer += chunk
        end = self._buffer.find(END_OF_EVENT, unsearched)
        while end >= 0:
            fields = _fields(bytes(self._buffer[:end]))
            del self._buffer[: end + len(END_OF_EVENT)]
            if b"event" in fields:
                yield self._event(fields[b"event"].decode(), json.loads(fields[b"data"]))
            end = self._buffer.find(END_OF_EVENT)

    def close(self) -> None:
        """Raise an error unless the result has come."""
        if not self._finished:
            raise TransportError("the stream ended before its result")

    def _event(self, kind: str, data: JSON) -> Event | Waiting:
        if kind == "error":
            error = data["error"]
            raise APIError(200, error["type"], error["message"], None, self._request_id)
        if kind == "waiting":
            return parse_waiting(data)
        if kind == "result":
            self._finished = True
            return Event(kind, result=parse_result(data))
        return Event(kind, data.get("text", ""))


def _fields(event: bytes) -> dict[bytes, bytes]:
    fields = {}
    for line in event.split(b"\n"):
        name, _, value = line.partition(b": ")
        fields[name] = value
    return fields
