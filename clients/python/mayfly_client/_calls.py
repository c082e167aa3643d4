"""Making the calls that a run waits for."""

import asyncio
import concurrent.futures
import contextvars
import inspect
import json
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from . import _results as results
from ._errors import TransportError
from ._functions import Tools, by_name
from ._types import ToolCall, Waiting

T = TypeVar("T")

# The JSON of each result, or the text of each error, by the call's ID.
Answers = dict[str, bytes | str]


def answer_of(outcome: object) -> bytes | str:
    """Return the answer for a call that returned the outcome, or raised it."""
    if isinstance(outcome, BaseException):
        return f"{type(outcome).__name__}: {outcome}".removesuffix(": ")
    try:
        return results.encode(outcome)
    except Exception as error:  # a generator runs the application's code only now
        return f"the tool was called, but its result cannot be made JSON: {error}"


def encode_answers(answers: Answers, wait: bool) -> bytes:
    items = []
    for call_id, answer in answers.items():
        if isinstance(answer, str):
            items.append(json.dumps({"id": call_id, "error": answer}).encode())
        else:
            items.append(b'{"id":%b,"result":%b}' % (json.dumps(call_id).encode(), answer))
    return b'{"results":[%b],"wait":%b}' % (b",".join(items), json.dumps(wait).encode())


def too_large(answers: Answers, reason: str) -> Answers:
    """Return errors in place of answers that the server would not take."""
    return dict.fromkeys(answers, f"the tool was called, but its result is too large: {reason}")


class Caller:
    """Makes the calls of one run. It gives up on a call after `timeout` seconds, where it can."""

    def __init__(self, tools: Tools | None, timeout: float) -> None:
        self.functions = by_name(tools)
        self._timeout = timeout
        self._made: set[str] = set()
        for name, function in self.functions.items():
            if function.function is None:
                raise TypeError(f"the tool {name!r} has no function, so it is only for start()")

    async def answer(self, waiting: Waiting) -> Answers:
        """Make the calls at once. Cancelling this cancels those that are coroutines."""
        self._claim(waiting)
        return await self._gather(waiting.calls)

    def answer_blocking(self, waiting: Waiting, loop: "BackgroundLoop") -> Answers:
        self._claim(waiting)
        first = waiting.calls[0]
        if len(waiting.calls) > 1:
            return loop.run(self._gather(waiting.calls))
        # It stays in the caller's thread, where its database connection may belong.
        try:
            outcome = self._bind(first)()
        except Exception as error:
            outcome = error
        if inspect.isawaitable(outcome):
            outcome = loop.run(self._settle(outcome))
        return {first.id: answer_of(outcome)}

    def _claim(self, waiting: Waiting) -> None:
        for call in waiting.calls:
            if call.id in self._made:
                raise TransportError(f"the call {call.id} came twice, and was made only once")
            self._made.add(call.id)

    def _bind(self, call: ToolCall) -> Callable[[], Any]:
        try:
            return self.functions[call.name].bind(call.arguments)
        except ValueError as error:
            raise TypeError(f"{call.name}() got a wrong argument: {error}") from None

    async def _gather(self, calls: list[ToolCall]) -> Answers:
        outcomes = await asyncio.gather(*(self._settle(self._call(call)) for call in calls))
        return {call.id: answer_of(each) for call, each in zip(calls, outcomes, strict=True)}

    async def _call(self, call: ToolCall) -> Any:
        ready = self._bind(call)
        outcome = ready() if self.functions[call.name].is_coroutine else await _in_thread(ready)
        return await outcome if inspect.isawaitable(outcome) else outcome

    async def _settle(self, pending: Awaitable[Any]) -> Any:
        """Return what the call returns or raises."""
        task = asyncio.ensure_future(pending)
        try:
            await asyncio.wait([task], timeout=self._timeout)
            if not task.done():
                return TimeoutError(f"the client gave up on the tool after {self._timeout:g} s")
            if task.cancelled():
                return asyncio.CancelledError()
            error = task.exception()
            return task.result() if error is None else error
        finally:
            task.cancel()


async def _in_thread(call: Callable[[], Any]) -> Any:
    """Give the call a thread of its own, since asyncio's pool would run only a few at once."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()

    def work() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(call())
        except BaseException as error:
            # A future of asyncio's cannot hold StopIteration, and SystemExit would stop its loop.
            is_special = isinstance(error, StopIteration) or not isinstance(error, Exception)
            future.set_exception(RuntimeError(repr(error)) if is_special else error)

    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    return await asyncio.wrap_future(future)


class BackgroundLoop:
    """The blocking client's event loop. It lasts, since what a coroutine opens is tied to it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._started: tuple[asyncio.AbstractEventLoop, asyncio.Event] | None = None

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._start())
        try:
            return future.result()
        finally:
            future.cancel()  # in case the caller was interrupted

    def close(self) -> None:
        with self._lock:
            if self._started:
                loop, closing = self._started
                loop.call_soon_threadsafe(closing.set)
            self._started = None

    def _start(self) -> asyncio.AbstractEventLoop:
        async def serve() -> None:
            closing = asyncio.Event()
            ready.set_result((asyncio.get_running_loop(), closing))
            await closing.wait()

        ready: concurrent.futures.Future[Any] = concurrent.futures.Future()
        with self._lock:
            if self._started is None:
                threading.Thread(target=asyncio.run, args=[serve()], daemon=True).start()
                self._started = ready.result()
            return self._started[0]
