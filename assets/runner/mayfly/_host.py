"""The frames that pass between the runner and the host.

A frame is a kind and a payload. A payload is a series of fields, each a 32-bit
little-endian length and that many bytes. internal/guest/frame is the other end, and
trusts none of this: the code can replace anything here.
"""

from collections.abc import Callable

JOB = 1  # () -> code, limit on a value's bytes, then each option's name and value
VALUE = 2  # (repr, JSON or nothing, whether the JSON was too big)
ERROR = 3  # (type, message, line, traceback, whether memory ran out)
DISPLAY = 4  # (media type, data)
EXIT = 5  # (code)
ASK = 6  # (name, request) -> error or nothing, answer

Field = bytes | str | int

# Delivers a frame and returns the reply's payload. Each engine sets its own.
transport: Callable[[int, bytes], bytes]

# What the host asks of the runner besides running the code.
options: dict[str, str] = {}

# A reply to a question starts with an empty field, unless it is a refusal.
NO_REFUSAL = bytes(4)
ANSWER_START = 8

REFUSAL_PREFIX = "the host refused: "
REFUSAL_CODES = ("unknown", "too_big", "malformed", "out_of_memory", "refused")


class HostError(RuntimeError):
    """The host refused a request.

    The host writes a refusal as "the host refused: [CODE] reason". The code is for programs, so
    it is left out of the message. A refusal that has no code gets "refused".
    """

    def __init__(self, refusal: str) -> None:
        self.code = "refused"
        for code in REFUSAL_CODES:
            prefix = f"{REFUSAL_PREFIX}[{code}] "
            if refusal.startswith(prefix):
                self.code = code
                refusal = REFUSAL_PREFIX + refusal.removeprefix(prefix)
                break
        self.reason = refusal.removeprefix(REFUSAL_PREFIX)
        super().__init__(refusal)


class ExhaustedError(MemoryError):
    """The host has spent on this run all the memory that it may."""


def pack(*fields: Field) -> bytes:
    """Joins fields into a payload. A number is written as decimal digits."""
    parts = []
    for field in fields:
        if isinstance(field, int):
            field = b"%d" % field
        elif isinstance(field, str):
            field = str.encode(field, "utf-8", "backslashreplace")
        parts.append(len(field).to_bytes(4, "little"))
        parts.append(field)
    return b"".join(parts)


def unpack(payload: bytes) -> list[bytes]:
    """Splits a payload into its fields."""
    fields = []
    end = 0
    while end < len(payload):
        start = end + 4
        end = start + int.from_bytes(payload[end:start], "little")
        fields.append(payload[start:end])
    return fields


def send(kind: int, *fields: Field) -> list[bytes]:
    """Sends one frame, and returns the fields of the reply."""
    if kind == DISPLAY and "stream" in options:
        # As a question it reaches the caller at once. If the host refuses that, it goes as a frame.
        refusal, _ = send(ASK, "display", pack(*fields))
        if not refusal:
            return []
    reply = transport(kind, pack(*fields))  # noqa: F821
    return unpack(reply)


def ask(name: str, request: bytes = b"") -> bytes:
    """Asks the host for something by name."""
    reply = transport(ASK, pack(name, request))  # noqa: F821
    if reply.startswith(NO_REFUSAL):
        return reply[ANSWER_START:]
    refusal, _ = unpack(reply)
    raise HostError(refusal.decode())
