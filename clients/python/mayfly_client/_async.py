"""The client for asyncio."""

from __future__ import annotations

import asyncio
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import httpx

from . import _protocol as protocol
from . import _retry as retry
from ._errors import APIError, MayflyError
from ._events import Events
from ._parse import parse_engines, parse_explanation, parse_result, parse_upload
from ._protocol import Call
from ._tool import Tool, make_tool
from ._types import JSON, Engines, Event, Explanation, File, Result, RunOptions, Upload

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class AsyncClient:
    """A connection to `mayfly serve`, which tasks may share. Cancelling a call ends its run.

    `timeout` is how many seconds the server may stay silent. A request is tried again,
    `retries` times at most, only if it cannot have had any effect.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 300,
        retries: int = 3,
        verify: ssl.SSLContext | bool = True,
    ) -> None:
        self._http = httpx.AsyncClient(**protocol.settings(url, key, timeout, verify))
        self._retries = retries

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def run(self, code: str, **options: Unpack[RunOptions]) -> Result:
        """Run the code in a new sandbox."""
        response = await self._send(protocol.run_call("/v1/run", code, options))
        return parse_result(response.json())

    async def stream(self, code: str, **options: Unpack[RunOptions]) -> AsyncGenerator[Event, None]:
        """Run the code, and yield its output as it comes. Closing the stream ends the run."""
        call = protocol.run_call("/v1/run", code, options, "text/event-stream")
        events = Events()
        response = await self._send(call, stream=True)
        with retry.transport_errors():
            async with aclosing(response):
                async for chunk in response.aiter_bytes():
                    for event in events.feed(chunk):
                        yield event
        events.close()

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
    ) -> Tool:
        """Define `run_python` for a model, from what the server has and the files it will get.

        With a notebook, variables and files carry over from one call of the tool to the next.
        """
        return make_tool(await self.engines(), files, notebook, user)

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

    async def _send(self, call: Call, stream: bool = False) -> httpx.Response:
        attempt = 0
        while True:
            content = _pieces(call.body) if isinstance(call.body, Path) else call.body
            try:
                with retry.transport_errors():
                    response = await self._http.send(call.build(self._http, content), stream=stream)
                    if response.is_success:
                        return response
                    await response.aread()
                raise retry.refusal(response)
            except MayflyError as error:
                await asyncio.sleep(retry.pause(error, attempt, self._retries))
            attempt += 1


async def _pieces(path: Path) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while piece := await asyncio.to_thread(file.read, protocol.PIECE_BYTES):
            yield piece
