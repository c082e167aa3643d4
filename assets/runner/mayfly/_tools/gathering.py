"""Sends together the calls that are awaited together."""

import asyncio
import weakref

from mayfly._errors import ToolError
from mayfly._tools import calls

# A task that never stops yielding holds the calls back for only this many turns of the loop.
MAX_TURNS = 100

Pending = list[tuple[bytes, asyncio.Future[str]]]

pending_by_loop: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, Pending]
pending_by_loop = weakref.WeakKeyDictionary()


def answer_to(line: bytes) -> asyncio.Future[str]:
    loop = asyncio.get_running_loop()
    if loop not in pending_by_loop:
        pending_by_loop[loop] = []
        loop.call_soon(send_when_idle, loop, MAX_TURNS)
    future: asyncio.Future[str] = loop.create_future()
    pending_by_loop[loop].append((line, future))
    return future


def send_when_idle(loop: asyncio.AbstractEventLoop, turns_left: int) -> None:
    """Lets every other task come as far as it can first, since it may be about to make a call."""
    if turns_left and getattr(loop, "_ready", None):
        loop.call_soon(send_when_idle, loop, turns_left - 1)
        return
    pending = [(line, future) for line, future in pending_by_loop.pop(loop) if not future.done()]
    if not pending:
        return
    try:
        answers = calls.send(b"\n".join(line for line, _ in pending)).split("\n")
    except (ToolError, MemoryError) as error:
        for _, future in pending:
            future.set_exception(error)
        return
    for (_, future), answer in zip(pending, answers, strict=True):
        future.set_result(answer)
