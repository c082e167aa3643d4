"""The client for asyncio."""

from __future__ import annotations

import asyncio
import ssl
import weakref
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import httpx

from . import _protocol as protocol
from . import _retry as retry
from ._calls import Answers, Caller, answer_of, too_large
from ._errors import APIError, MayflyError
from ._events import Events
from ._functions import Tools, by_name
from ._parse import parse_engines, parse_explanation, parse_reply, parse_upload
from ._private import PRIVATE_URL, PrivateOptions, PrivateServer
from ._protocol import Call
from ._records import (
    RunFilter,
    RunPage,
    RunRecord,
    parse_page,
    parse_record,
    record_call,
    records_call,
)
from ._tool import Tool, make_tool
from ._types import JSON, Engines, Event, Explanation, File, Result, RunOptions, Upload, Waiting

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

# A task polls a private server that is starting, since a thread that waited could not be cancelled.
STARTING_POLL_SECONDS = 0.01


class AsyncClient:
    """A connection to `mayfly serve`, which tasks may share. Cancelling a call ends its run.

    `timeout` is how many seconds the server may stay silent. A request is tried again,
    `retries` times at most, only if that cannot have any effect twice.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 300,
        retries: int = 3,
        verify: ssl.SSLContext | bool = True,
        _server: PrivateServer | None = None,
    ) -> None:
        self._server = _server
        settings = protocol.settings(url, key, timeout, verify)
        self._http = httpx.AsyncClient(**settings, transport=_transport(_server))
        # Streams that wait for answers could hold every connection of the first pool.
        self._http_for_runs = httpx.AsyncClient(**settings, transport=_transport(_server))
        self._timeout = timeout
        self._endings: set[asyncio.Task[None]] = set()
        self._retries = retries

    @classmethod
    def private(
        cls, *, timeout: float = 300, retries: int = 3, **options: Unpack[PrivateOptions]
    ) -> Self:
        """Start a server for this client alone, which ends with the client or with the process.

        This does not block. `async with`, or else the first call, waits for the server.
        """
        server = PrivateServer(options)
        try:
            client = cls(PRIVATE_URL, timeout=timeout, retries=retries, _server=server)
        except BaseException:
            server.stop()
            raise
        weakref.finalize(client, server.stop)
        return client

    async def __aenter__(self) -> Self:
        try:
            await self._wait_for_server()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await asyncio.gather(*self._endings)
        await self._http.aclose()
        await self._http_for_runs.aclose()
        if self._server:
            await asyncio.to_thread(self._server.stop)

    async def run(self, code: str, **options: Unpack[RunOptions]) -> Result:
        """Run the code in a new sandbox, and make the calls that it makes to `tools`."""
        caller = self._caller(options)
        reply = await self.start(code, **options)
        while isinstance(reply, Waiting):
            try:
                answers = await caller.answer(reply)
                response = await self._deliver(reply, answers, wait=True)
            except BaseException:
                await self._abandon(reply)
                raise
            reply = parse_reply(response.json())
        return reply

    async def stream(self, code: str, **options: Unpack[RunOptions]) -> AsyncGenerator[Event, None]:
        """Run the code, and yield its output as it comes. Closing the stream ends the run."""
        caller = self._caller(options)
        call = protocol.run_call("/v1/run", code, options, "text/event-stream")
        response = await self._send(call, stream=True)
        async with (
            aclosing(response),
            aclosing(_read_events(response)) as events,
            aclosing(self._follow(events, caller)) as output,
        ):
            async for event in output:
                yield event

    async def start(self, code: str, **options: Unpack[RunOptions]) -> Result | Waiting:
        """Run the code until it first calls a tool. Answering is left to you: see `resume`."""
        response = await self._send(protocol.run_call("/v1/run", code, options))
        return parse_reply(response.json())

    async def resume(self, run: Waiting | str, results: Mapping[str, object]) -> Result | Waiting:
        """Answer all of a run's calls, by their ids. An exception is the code's ToolError."""
        answers = {call_id: answer_of(result) for call_id, result in results.items()}
        response = await self._send(protocol.resume_call(run, answers))
        return parse_reply(response.json())

    async def end(self, run: Waiting | str) -> None:
        """End a run that has waited for tools."""
        await self._send(protocol.end_call(run))

    async def stubs(self, tools: Tools) -> str:
        """Return the tools as Python signatures and docstrings, for a model's prompt."""
        response = await self._send(protocol.stubs_call(tools))
        return str(response.json()["text"])

    async def explain(self, code: str, **options: Unpack[RunOptions]) -> Explanation:
        """Say whether the code would run, and where, without running it."""
        response = await self._send(protocol.run_call("/v1/explain", code, options))
        return parse_explanation(response.json())

    async def engines(self) -> Engines:
        """Return the available engines, and the limits."""
        response = await self._send(Call("GET", "/v1/engines"))
        return parse_engines(response.json())

    async def tool(
        self,
        files: Sequence[File | Upload] = (),
        *,
        notebook: str | None = None,
        user: str | None = None,
        tools: Tools = (),
    ) -> Tool:
        """Define `run_python` for a model, from what the server has and the files it will get.

        With a notebook, variables and files carry over from one call of the tool to the next.
        The description has the stubs of `tools`.
        """
        functions = by_name(tools)
        stubs = await self.stubs(functions) if functions else ""
        return make_tool(await self.engines(), files, notebook, user, functions, stubs)

    async def upload(
        self, source: protocol.Source, name: str | None = None, *, user: str | None = None
    ) -> Upload:
        """Store the file at a path, or bytes under a name, for many runs to use."""
        response = await self._send(protocol.upload_call(source, name, user))
        return parse_upload(response.json())

    async def files(self, *, user: str | None = None) -> list[Upload]:
        """List the uploads, oldest first."""
        response = await self._send(Call("GET", "/v1/files", {"user": user}))
        return [parse_upload(item) for item in response.json()["files"]]

    async def file(self, file: Upload | str, *, user: str | None = None) -> Upload:
        """Look an upload up by its id."""
        response = await self._send(protocol.file_call("GET", file, user))
        return parse_upload(response.json())

    async def describe(
        self, file: Upload | str, *, user: str | None = None, **options: Any
    ) -> JSON:
        """Say what is in an uploaded CSV, .xlsx, Parquet or JSON file.

        The options are those of `mayfly.read_table`, such as `sheet="2025"`.
        """
        response = await self._send(protocol.file_call("GET", file, user, "/describe", options))
        return dict(response.json())

    async def download(self, file: Upload | str, *, user: str | None = None) -> bytes:
        """Return an upload's content."""
        response = await self._send(protocol.file_call("GET", file, user, "/content"))
        return response.content

    async def delete(self, file: Upload | str, *, user: str | None = None) -> None:
        """Delete an upload."""
        await self._send(protocol.file_call("DELETE", file, user))

    async def notebooks(self, *, user: str | None = None) -> list[JSON]:
        """List the notebooks, with their latest steps."""
        response = await self._send(Call("GET", "/v1/notebooks", {"user": user}))
        return list(response.json()["notebooks"])

    async def notebook(self, name: str, *, user: str | None = None) -> JSON:
        """Return a notebook's steps, variables and files."""
        response = await self._send(protocol.notebook_call("GET", name, user))
        return dict(response.json())

    async def roll_back(self, name: str, before: int, *, user: str | None = None) -> None:
        """Make a notebook as it was before a step."""
        await self._send(protocol.notebook_call("POST", name, user, before))

    async def delete_notebook(
        self, name: str, *, user: str | None = None, missing_ok: bool = False
    ) -> None:
        """Delete a notebook. With `missing_ok`, it is no error if no run has made it."""
        try:
            await self._send(protocol.notebook_call("DELETE", name, user))
        except APIError as error:
            if not (missing_ok and error.type == "NotFound"):
                raise

    async def records(self, **conditions: Unpack[RunFilter]) -> RunPage:
        """Return the audit records of the newest runs of the key's users."""
        response = await self._send(records_call(conditions))
        return parse_page(response.json())

    async def record(self, run_id: str, *, user: str | None = None) -> RunRecord:
        """Return the audit record of a run that has ended."""
        response = await self._send(record_call(run_id, user))
        return parse_record(response.json())

    def _caller(self, options: RunOptions) -> Caller:
        """Put the tools back in the options as they were read, so that they are read once."""
        caller = Caller(options.get("tools"), self._timeout)
        options["tools"] = caller.functions
        return caller

    async def _follow(
        self, events: AsyncIterator[Event | Waiting], caller: Caller
    ) -> AsyncGenerator[Event, None]:
        """Answer a stream's calls while reading on. It may show that the run has left them."""
        reading = asyncio.ensure_future(anext(events, None))
        answering: dict[asyncio.Future[Any], Waiting] = {}  # at most one
        try:
            while True:
                await asyncio.wait([reading, *answering], return_when=asyncio.FIRST_COMPLETED)
                if not reading.done():
                    answers, run = answering.popitem()
                    await self._deliver(run, answers.result(), wait=False)
                    continue
                event = reading.result()
                if event is None:
                    return
                if isinstance(event, Waiting):
                    await _cancel(*answering)
                    answering = {asyncio.create_task(caller.answer(event)): event}
                else:
                    yield event
                reading = asyncio.ensure_future(anext(events, None))
        finally:
            await _cancel(reading, *answering)

    async def _deliver(self, run: Waiting, answers: Answers, wait: bool) -> httpx.Response:
        try:
            return await self._send(protocol.resume_call(run, answers, wait))
        except APIError as error:
            if error.status != httpx.codes.REQUEST_ENTITY_TOO_LARGE:
                raise
            errors = too_large(answers, error.message)
        return await self._send(protocol.resume_call(run, errors, wait))

    async def _abandon(self, run: Waiting) -> None:
        """Try to end a run, even if the task is cancelled again."""

        async def end() -> None:
            with suppress(MayflyError, asyncio.TimeoutError):
                await asyncio.wait_for(self.end(run), protocol.ENDING_SECONDS)

        ending = asyncio.create_task(end())
        self._endings.add(ending)
        ending.add_done_callback(self._endings.discard)
        await asyncio.shield(ending)

    async def _wait_for_server(self) -> None:
        if self._server is None:
            return
        while self._server.starting:
            await asyncio.sleep(STARTING_POLL_SECONDS)
        self._server.wait()

    async def _send(self, call: Call, stream: bool = False) -> httpx.Response:
        http = self._http_for_runs if call.continues_run else self._http
        attempt = 0
        while True:
            await self._wait_for_server()
            content = _pieces(call.body) if isinstance(call.body, Path) else call.body
            try:
                with retry.transport_errors():
                    response = await http.send(call.build(http, content), stream=stream)
                    if response.is_success:
                        return response
                    await response.aread()
                raise retry.refusal(response)
            except MayflyError as error:
                await asyncio.sleep(retry.pause(error, attempt, self._retries, call.continues_run))
            attempt += 1


async def _read_events(response: httpx.Response) -> AsyncGenerator[Event | Waiting, None]:
    events = Events(response.headers)
    with retry.transport_errors():
        async for chunk in response.aiter_bytes():
            for event in events.feed(chunk):
                yield event
    events.close()


async def _cancel(*tasks: asyncio.Future[Any]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _pieces(path: Path) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while piece := await asyncio.to_thread(file.read, protocol.PIECE_BYTES):
            yield piece


def _transport(server: PrivateServer | None) -> httpx.AsyncHTTPTransport | None:
    if server is None:
        return None
    return httpx.AsyncHTTPTransport(uds=server.socket, verify=False)  # there is no TLS to verify
