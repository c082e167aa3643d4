"""The client that blocks."""

from __future__ import annotations

import ssl
import time
import weakref
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import httpx

from . import _protocol as protocol
from . import _retry as retry
from ._calls import Answers, BackgroundLoop, Caller, answer_of, too_large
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


class Client:
    """A connection to `mayfly serve`, which threads may share.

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
        self._http = httpx.Client(**settings, transport=_transport(_server))
        # Streams that wait for answers could hold every connection of the first pool.
        self._http_for_runs = httpx.Client(**settings, transport=_transport(_server))
        self._timeout = timeout
        self._loop = BackgroundLoop()
        self._retries = retries

    @classmethod
    def private(
        cls, *, timeout: float = 300, retries: int = 3, **options: Unpack[PrivateOptions]
    ) -> Self:
        """Start a server for this client alone, which ends with the client or with the process."""
        server = PrivateServer(options)
        try:
            client = cls(PRIVATE_URL, timeout=timeout, retries=retries, _server=server)
            server.wait()
        except BaseException:
            server.stop()
            raise
        weakref.finalize(client, server.stop)
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()
        self._http_for_runs.close()
        self._loop.close()
        if self._server:
            self._server.stop()

    def run(self, code: str, **options: Unpack[RunOptions]) -> Result:
        """Run the code in a new sandbox, and make the calls that it makes to `tools`."""
        caller = self._caller(options)
        reply = self.start(code, **options)
        while isinstance(reply, Waiting):
            try:
                answers = caller.answer_blocking(reply, self._loop)
                response = self._deliver(reply, answers, wait=True)
            except BaseException:
                self._abandon(reply)
                raise
            reply = parse_reply(response.json())
        return reply

    def stream(self, code: str, **options: Unpack[RunOptions]) -> Generator[Event, None, None]:
        """Run the code, and yield its output as it comes. Closing the stream ends the run."""
        caller = self._caller(options)
        call = protocol.run_call("/v1/run", code, options, "text/event-stream")
        response = self._send(call, stream=True)
        events = Events(response.headers)
        with retry.transport_errors(), closing(response):
            for chunk in response.iter_bytes():
                for event in events.feed(chunk):
                    if isinstance(event, Waiting):
                        self._deliver(event, caller.answer_blocking(event, self._loop), wait=False)
                    else:
                        yield event
        events.close()

    def start(self, code: str, **options: Unpack[RunOptions]) -> Result | Waiting:
        """Run the code until it first calls a tool. Answering is left to you: see `resume`."""
        response = self._send(protocol.run_call("/v1/run", code, options))
        return parse_reply(response.json())

    def resume(self, run: Waiting | str, results: Mapping[str, object]) -> Result | Waiting:
        """Answer all of a run's calls, by their ids. An exception is the code's ToolError."""
        answers = {call_id: answer_of(result) for call_id, result in results.items()}
        response = self._send(protocol.resume_call(run, answers))
        return parse_reply(response.json())

    def end(self, run: Waiting | str) -> None:
        """End a run that has waited for tools."""
        self._send(protocol.end_call(run))

    def stubs(self, tools: Tools) -> str:
        """Return the tools as Python signatures and docstrings, for a model's prompt."""
        response = self._send(protocol.stubs_call(tools))
        return str(response.json()["text"])

    def explain(self, code: str, **options: Unpack[RunOptions]) -> Explanation:
        """Say whether the code would run, and where, without running it."""
        response = self._send(protocol.run_call("/v1/explain", code, options))
        return parse_explanation(response.json())

    def engines(self) -> Engines:
        """Return the available engines, and the limits."""
        response = self._send(Call("GET", "/v1/engines"))
        return parse_engines(response.json())

    def tool(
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
        stubs = self.stubs(functions) if functions else ""
        return make_tool(self.engines(), files, notebook, user, functions, stubs)

    def upload(
        self, source: protocol.Source, name: str | None = None, *, user: str | None = None
    ) -> Upload:
        """Store the file at a path, or bytes under a name, for many runs to use."""
        response = self._send(protocol.upload_call(source, name, user))
        return parse_upload(response.json())

    def files(self, *, user: str | None = None) -> list[Upload]:
        """List the uploads, oldest first."""
        response = self._send(Call("GET", "/v1/files", {"user": user}))
        return [parse_upload(item) for item in response.json()["files"]]

    def file(self, file: Upload | str, *, user: str | None = None) -> Upload:
        """Look an upload up by its id."""
        response = self._send(protocol.file_call("GET", file, user))
        return parse_upload(response.json())

    def describe(self, file: Upload | str, *, user: str | None = None, **options: Any) -> JSON:
        """Say what is in an uploaded CSV, .xlsx, Parquet or JSON file.

        The options are those of `mayfly.read_table`, such as `sheet="2025"`.
        """
        response = self._send(protocol.file_call("GET", file, user, "/describe", options))
        return dict(response.json())

    def download(self, file: Upload | str, *, user: str | None = None) -> bytes:
        """Return an upload's content."""
        response = self._send(protocol.file_call("GET", file, user, "/content"))
        return response.content

    def delete(self, file: Upload | str, *, user: str | None = None) -> None:
        """Delete an upload."""
        self._send(protocol.file_call("DELETE", file, user))

    def notebooks(self, *, user: str | None = None) -> list[JSON]:
        """List the notebooks, with their latest steps."""
        response = self._send(Call("GET", "/v1/notebooks", {"user": user}))
        return list(response.json()["notebooks"])

    def notebook(self, name: str, *, user: str | None = None) -> JSON:
        """Return a notebook's steps, variables and files."""
        response = self._send(protocol.notebook_call("GET", name, user))
        return dict(response.json())

    def roll_back(self, name: str, before: int, *, user: str | None = None) -> None:
        """Make a notebook as it was before a step."""
        self._send(protocol.notebook_call("POST", name, user, before))

    def delete_notebook(
        self, name: str, *, user: str | None = None, missing_ok: bool = False
    ) -> None:
        """Delete a notebook. With `missing_ok`, it is no error if no run has made it."""
        try:
            self._send(protocol.notebook_call("DELETE", name, user))
        except APIError as error:
            if not (missing_ok and error.type == "NotFound"):
                raise

    def records(self, **conditions: Unpack[RunFilter]) -> RunPage:
        """Return the audit records of the newest runs of the key's users."""
        response = self._send(records_call(conditions))
        return parse_page(response.json())

    def record(self, run_id: str, *, user: str | None = None) -> RunRecord:
        """Return the audit record of a run that has ended."""
        response = self._send(record_call(run_id, user))
        return parse_record(response.json())

    def _caller(self, options: RunOptions) -> Caller:
        """Put the tools back in the options as they were read, so that they are read once."""
        caller = Caller(options.get("tools"), self._timeout)
        options["tools"] = caller.functions
        return caller

    def _deliver(self, run: Waiting, answers: Answers, wait: bool) -> httpx.Response:
        try:
            return self._send(protocol.resume_call(run, answers, wait))
        except APIError as error:
            if error.status != httpx.codes.REQUEST_ENTITY_TOO_LARGE:
                raise
            errors = too_large(answers, error.message)
        return self._send(protocol.resume_call(run, errors, wait))

    def _abandon(self, run: Waiting) -> None:
        """Try once to end a run. If that fails, its limit on waiting will."""
        with suppress(httpx.RequestError):
            self._http_for_runs.delete(protocol.end_call(run).path, timeout=protocol.ENDING_SECONDS)

    def _send(self, call: Call, stream: bool = False) -> httpx.Response:
        http = self._http_for_runs if call.continues_run else self._http
        attempt = 0
        while True:
            if self._server:
                self._server.wait()
            content = protocol.pieces(call.body) if isinstance(call.body, Path) else call.body
            try:
                with retry.transport_errors():
                    response = http.send(call.build(http, content), stream=stream)
                    if response.is_success:
                        return response
                    response.read()
                raise retry.refusal(response)
            except MayflyError as error:
                time.sleep(retry.pause(error, attempt, self._retries, call.continues_run))
            attempt += 1


def _transport(server: PrivateServer | None) -> httpx.HTTPTransport | None:
    if server is None:
        return None
    return httpx.HTTPTransport(uds=server.socket, verify=False)  # there is no TLS to verify
