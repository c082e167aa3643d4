"""Both transports of MCP, with the `mcp` package as the client."""

import asyncio
import base64
import re
from pathlib import Path
from typing import Any

import httpx2
import mcp
import pytest
from conftest import MAYFLY, Server
from mcp.client.streamable_http import streamable_http_client

from mayfly_client import Client

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)

# The newest version of the protocol, and one that begins with "initialize".
MODES = ["auto", "legacy"]


async def run(session: Any, code: str, **more: Any) -> Any:
    return await session.call_tool("run_python", {"code": code, **more})


async def text_of(session: Any, code: str) -> str:
    reply = await run(session, code)
    return str(reply.content[0].text)


async def about_running(session: Any) -> str:
    listing = await session.list_tools()
    return next(str(tool.description) for tool in listing.tools if tool.name == "run_python")


@pytest.mark.parametrize("mode", MODES)
def test_stdio(server: Server, tmp_path: Path, mode: str) -> None:
    data = tmp_path / "data"
    out = data / "out"
    private = tmp_path / "private.txt"
    data.mkdir()
    private.write_text("classified")
    (data / ".env").write_text("classified")
    (data / "link.txt").symlink_to(private)
    (data / "up").symlink_to(tmp_path)
    (data / "a.csv").write_text("city,people\nOslo,7\n")
    (data / "helper.py").write_text("N = 5")
    (data / "unrelated.py").write_text("import socket")
    arguments = ["mcp", "--dir", str(data), "--out", str(out)]
    command = mcp.StdioServerParameters(command=MAYFLY, args=arguments, env=server.environment)

    async def use() -> None:
        async with mcp.Client(command, mode=mode) as session:
            await check_inputs(session)
            for name in ("../private.txt", str(private), "link.txt", "up/private.txt", ".env"):
                await check_is_out_of_reach(session, name)
            await check_outputs(session, out)
            await check_a_long_reply(session)
            await check_the_notebook(session)
            await check_tables(session)

    asyncio.run(use())


async def check_inputs(session: Any) -> None:
    about = await about_running(session)
    assert '"a.csv"' in about and "30s" in about
    # Whether there is a matplotlib depends on the runtimes that this machine has built.
    is_missing = (await run(session, "import matplotlib")).is_error
    assert ("matplotlib figures come back" not in about) == is_missing
    assert bool(re.search("Not available: .*matplotlib", about)) == is_missing
    reply = await run(session, "import os, helper; [helper.N, *sorted(os.listdir())]")
    assert reply.structured_content["value"]["json"] == [5, "a.csv", "helper.py"]


async def check_is_out_of_reach(session: Any, name: str) -> None:
    replies = [
        await run(session, f"open({name!r}).read()"),
        await run(session, "", files=[name]),
        await session.call_tool("describe_file", {"file": name}),
    ]
    for reply in replies:
        assert reply.is_error and "classified" not in reply.content[0].text


async def check_outputs(session: Any, out: Path) -> None:
    reply = await run(session, f"open('f.png', 'wb').write({PNG!r}); open('.rc', 'w').close()")
    assert base64.b64decode(reply.content[1].data) == PNG == (out / "f.png").read_bytes()
    assert not (out / ".rc").exists()


async def check_a_long_reply(session: Any) -> None:
    reply = await run(session, "print('é' * 400000); raise ValueError('at the end')")
    assert reply.is_error and len(reply.content[0].text.encode()) < 17000
    assert "at the end" in reply.content[0].text
    assert reply.structured_content["truncated"] == ["stdout"]


async def check_the_notebook(session: Any) -> None:
    assert "carry over" in await about_running(session)
    await run(session, "kept = 5")
    assert (await text_of(session, "kept")).endswith("5")
    await session.call_tool("reset_notebook", {})
    assert (await run(session, "kept")).is_error


async def check_tables(session: Any) -> None:
    reply = await session.call_tool("describe_file", {"file": "/mnt/data/a.csv"})
    assert not reply.is_error and "people" in reply.content[0].text
    reply = await run(session, "import mayfly; mayfly.sql(\"SELECT sum(people) FROM 'a.csv'\")")
    assert reply.structured_content["value"]["json"]["rows"] == [[7]]


@pytest.mark.parametrize("mode", MODES)
def test_http(server: Server, client: Client, mode: str) -> None:
    client.upload(b"mine", "mine.txt", user=mode)
    client.upload(b"theirs", "theirs.txt", user="someone else")

    async def use() -> None:
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.key}"}) as http:
            transport = streamable_http_client(f"{server.url}/mcp?user={mode}", http_client=http)
            async with mcp.Client(transport, mode=mode) as session:
                assert "theirs" not in str(await session.list_tools())
                assert (await run(session, "open('theirs.txt')")).is_error

                double = "text = open('mine.txt').read(); open('mine.txt', 'w').write(text * 2)"
                reply = await run(session, double)
                saved_as = reply.structured_content["files"][0]["saved_as"]
                assert client.download(saved_as, user=mode) == b"minemine"
                assert await text_of(session, "print(open('mine.txt').read())") == "mine"

    asyncio.run(use())


@pytest.mark.parametrize("mode", MODES)
def test_a_known_host_gets_content_alone_over_http(server: Server, mode: str) -> None:
    host = mcp.types.Implementation(name="claude-code", version="1")

    async def use() -> None:
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.key}"}) as http:
            transport = streamable_http_client(f"{server.url}/mcp?user=host", http_client=http)
            async with mcp.Client(transport, mode=mode, client_info=host) as session:
                listing = await session.list_tools()
                assert all(tool.output_schema is None for tool in listing.tools)
                reply = await run(session, "print(1)", timeout_ms="5000", files=None)
                assert reply.structured_content is None and reply.content[0].text == "1"

    asyncio.run(use())
