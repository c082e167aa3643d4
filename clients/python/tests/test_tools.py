"""The exchange of calls and answers, in each of the four ways to run code."""

import asyncio
import contextlib
import contextvars
import json
import signal
import sqlite3
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import httpx
import pytest
from conftest import Server, running, serving

from mayfly_client import (
    APIError,
    AsyncClient,
    Client,
    Function,
    MayflyError,
    Result,
    ToolCall,
    TransportError,
    Waiting,
)
from mayfly_client._calls import Caller

Run = Callable[..., Result]
PATIENCE = 60  # seconds, which only a failing test waits


def run_blocking(server: Server, code: str, tools: Any, **settings: Any) -> Result:
    with Client(server.url, server.key, **settings) as client:
        return client.run(code, tools=tools)


def stream_blocking(server: Server, code: str, tools: Any, **settings: Any) -> Result:
    with Client(server.url, server.key, **settings) as client:
        *output, last = client.stream(code, tools=tools)
    assert last.result and "".join(event.text for event in output) == last.result.stdout
    return last.result


def run_async(server: Server, code: str, tools: Any, **settings: Any) -> Result:
    async def use() -> Result:
        async with AsyncClient(server.url, server.key, **settings) as client:
            return await client.run(code, tools=tools)

    return asyncio.run(use())


def stream_async(server: Server, code: str, tools: Any, **settings: Any) -> Result:
    async def use() -> Result:
        async with AsyncClient(server.url, server.key, **settings) as client:
            *output, last = [event async for event in client.stream(code, tools=tools)]
        assert last.result and "".join(event.text for event in output) == last.result.stdout
        return last.result

    return asyncio.run(use())


each_way = pytest.mark.parametrize("run", [run_blocking, stream_blocking, run_async, stream_async])


@pytest.fixture(scope="module")
def strict(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with running(tmp_path_factory.mktemp("store"), MAYFLY_SERVE_REQUEST_BYTES="1MiB") as server:
        yield server


@each_way
def test_calls_and_failures(server: Server, run: Run) -> None:
    user = contextvars.ContextVar[str]("user")
    user.set("ana")

    def greet(word: str) -> str:
        return f"{word} {user.get()}"

    async def divide(a: int, b: int) -> list[Any]:
        return [a / b, user.get()]

    code = "print(greet('hi')); print(await divide(1, 2)); await divide(1, 0)"
    result = run(server, code, [greet, divide])
    assert result.stdout == "hi ana\n[0.5, 'ana']\n"
    assert result.error and result.error.type == "ToolError"
    assert result.error.message == "ZeroDivisionError: division by zero"
    exhausted = run(server, "first()", {"first": lambda: next(iter([]))})
    assert exhausted.error and "StopIteration" in exhausted.error.message


@each_way
def test_calls_that_are_pending_together_run_together(server: Server, run: Run) -> None:
    everyone = threading.Barrier(41, timeout=PATIENCE)

    def meet(n: int) -> int:
        everyone.wait()
        return n

    async def meet_later() -> int:
        return await asyncio.to_thread(meet, 40)

    code = "import asyncio; await asyncio.gather(*map(meet, range(40)), meet_later())"
    result = run(server, code, [Function(meet, awaited=True), meet_later])
    assert result.value and result.value.json == list(range(41))


def test_the_blocking_client_keeps_the_thread_and_one_loop(client: Client) -> None:
    loops = []

    async def note() -> None:
        loops.append(asyncio.get_running_loop())

    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        tools = {"one": lambda: database.execute("select 1"), "note": note}
        for _ in range(2):
            assert client.run("await note(); print(one())", tools=tools).stdout == "[[1]]\n"
    assert loops[0] is loops[1]


def test_by_hand(client: Client) -> None:
    tools = [Function(name="ask", parameters={"properties": {"n": {"type": "integer"}}})]
    first = client.start("print(ask(1)); ask(2)", tools=tools)
    assert isinstance(first, Waiting) and first.calls[0].arguments == {"n": 1}
    with pytest.raises(APIError, match="still waiting"):
        client.resume(first, {})
    second = client.resume(first, {first.calls[0].id: "one"})
    assert isinstance(second, Waiting)
    result = client.resume(second.id, {second.calls[0].id: PermissionError("no")})
    assert isinstance(result, Result) and result.stdout == "one\n"
    assert result.error and result.error.message == "PermissionError: no"

    waiting = client.start("ask(1)", tools=tools)
    assert isinstance(waiting, Waiting)
    client.end(waiting)
    with pytest.raises(APIError, match="404"):
        client.resume(waiting, {waiting.calls[0].id: 1})


@contextlib.contextmanager
def proxy(server: Server, faults: list[str]) -> Iterator[tuple[Server, list[str]]]:
    """Yield a way to the server that spoils the first resumes, and the requests that it gets."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            seen.append(f"{self.command} {self.path}")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fault = faults.pop(0) if faults and self.path.endswith("/resume") else ""
            if fault.isdecimal():
                self.send_error(int(fault))
                return
            headers = {
                name: self.headers.get(name, "") for name in ("Authorization", "Content-Type")
            }
            reply = httpx.request(
                self.command,
                server.url + self.path,
                content=body,
                headers=headers,
                timeout=PATIENCE,
            )
            if fault != "lose the reply":
                self.wfile.write(b"HTTP/1.0 %d \r\n\r\n%b" % (reply.status_code, reply.content))

        do_DELETE = do_POST

    with serving(Handler) as url:
        yield Server(server.environment, url, server.key), seen


def assert_ended(server: Server, requests: list[str]) -> None:
    method, path = requests[-1].split()
    assert method == "DELETE"
    with Client(server.url, server.key) as client, pytest.raises(APIError, match="404"):
        client.resume(path.removeprefix("/v1/runs/"), {})


@pytest.mark.parametrize("run", [run_blocking, run_async])
def test_a_resume_is_repeated_and_a_call_is_not(server: Server, run: Run) -> None:
    calls: list[int] = []
    with proxy(server, ["lose the reply", "503", "", "429", "lose the reply"]) as (way, seen):
        assert run(way, "note(1); note(2)", {"note": lambda n: calls.append(n)}).ok
    assert calls == [1, 2]
    assert seen.count("POST /v1/run") == 1 and len(seen) == 7


@pytest.mark.parametrize("run", [run_blocking, run_async])
def test_a_run_that_cannot_be_resumed_is_ended(server: Server, run: Run) -> None:
    with proxy(server, ["503"]) as (way, seen), pytest.raises(MayflyError):
        run(way, "one()", {"one": lambda: 1}, retries=0)
    assert_ended(server, seen)


@pytest.mark.parametrize("run", [run_blocking, run_async])
def test_a_call_that_comes_twice_is_made_once(run: Run) -> None:
    reply = {"id": "r", "status": "waiting", "calls": [{"id": "1", "name": "pay", "arguments": {}}]}
    replies = [reply, reply]
    calls: list[int] = []

    class Repeating(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(replies.pop()).encode())

    with serving(Repeating) as url, pytest.raises(TransportError, match="came twice"):
        run(Server({}, url), "", {"pay": lambda: calls.append(1)})
    assert calls == [1]


class Stuck:
    """A tool that never answers."""

    def __init__(self, on_start: Callable[[], object] = lambda: None) -> None:
        self.on_start = on_start
        self.cancelled = threading.Event()

    async def __call__(self) -> None:
        try:
            self.on_start()
            await asyncio.sleep(PATIENCE)
        except asyncio.CancelledError:
            self.cancelled.set()
            raise


def test_an_interrupt_ends_the_run_and_its_calls(server: Server) -> None:
    main = threading.get_ident()
    stuck = Stuck(lambda: signal.pthread_kill(main, signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with proxy(server, []) as (way, seen), Client(way.url, way.key) as client:
        with pytest.raises(KeyboardInterrupt):
            client.run("await stuck()", tools={"stuck": stuck})
        assert stuck.cancelled.wait(PATIENCE)
    signal.signal(signal.SIGINT, before)
    assert_ended(server, seen)


@pytest.mark.parametrize("streaming", [False, True])
def test_cancelling_ends_the_run_and_its_calls(server: Server, streaming: bool) -> None:
    name = f"cancelled {streaming}"

    async def use() -> None:
        async def read(**options: Any) -> None:
            async for _ in client.stream("await stuck()", **options):
                pass

        async with AsyncClient(server.url, server.key) as client:
            stuck = Stuck(lambda: task.cancel())
            options: Any = {"tools": {"stuck": stuck}, "notebook": name, "user": "cancelling"}
            task = asyncio.create_task(
                read(**options) if streaming else client.run("await stuck()", **options)
            )
            await asyncio.wait([task])
            assert task.cancelled() and await asyncio.to_thread(stuck.cancelled.wait, PATIENCE)
            # A run that still waited would keep its notebook's turn for a minute.
            assert (await asyncio.wait_for(client.run("", **options), 30)).ok

    asyncio.run(use())


def test_a_stream_cancels_a_call_that_the_run_has_left(tmp_path: Path) -> None:
    stuck = Stuck()
    code = """
import contextlib
with contextlib.suppress(RuntimeError):
    await stuck()
while True:  # on a busy machine, this call may time out too
    with contextlib.suppress(RuntimeError):
        print(was_cancelled())
        break
"""
    tools = {"stuck": stuck, "was_cancelled": lambda: stuck.cancelled.is_set()}
    with running(tmp_path, MAYFLY_TOOLS_TIMEOUT="2s") as hasty:
        assert stream_async(hasty, code, tools).stdout == "True\n"


def test_the_client_gives_up_on_a_call() -> None:
    async def use() -> None:
        stuck = Stuck()
        waiting = Waiting("run", [ToolCall("1", "stuck", {})])
        answers = await Caller({"stuck": stuck}, timeout=0.1).answer(waiting)
        assert answers == {"1": "TimeoutError: the client gave up on the tool after 0.1 s"}
        assert await asyncio.to_thread(stuck.cancelled.wait, PATIENCE)

    asyncio.run(use())


@each_way
def test_a_result_that_the_server_will_not_take(strict: Server, run: Run) -> None:
    error = run(strict, "large()", {"large": lambda: "x" * (8 << 20)}).error
    assert error and error.type == "ToolError" and "too large" in error.message


def test_more_waiting_streams_than_connections(server: Server) -> None:
    async def use() -> None:
        async def read() -> str:
            events = client.stream("print(await one())", tools=[one])
            return "".join([event.text async for event in events])

        async def one() -> int:
            arrived.append(1)
            if len(arrived) == 100:  # the size of httpx's pool
                full.set()
            await full.wait()
            return 1

        arrived: list[int] = []
        full = asyncio.Event()
        async with AsyncClient(server.url, server.key) as client:
            assert await asyncio.gather(*(read() for _ in range(101))) == ["1\n"] * 101

    asyncio.run(use())
