import asyncio
import base64
from pathlib import Path
from typing import Any

import httpx2
import mcp
import pytest
from conftest import MAYFLY, Server
from mcp.client.streamable_http import streamable_http_client

from mayfly_client import Client

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


async def run(session: Any, code: str, **more: Any) -> Any:
    return await session.call_tool("run_python", {"code": code, **more})


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_stdio(server: Server, tmp_path: Path, mode: str) -> None:
    data, out = tmp_path / "data", tmp_path / "data" / "out"
    data.mkdir()
    (tmp_path / "private.txt").write_text("classified")
    (data / ".env").write_text("classified")
    (data / "link.txt").symlink_to(tmp_path / "private.txt")
    (data / "up").symlink_to(tmp_path)
    (data / "a.csv").write_text("city,people\nOslo,7\n")
    (data / "helper.py").write_text("N = 5")
    (data / "unrelated.py").write_text("import socket")
    arguments = ["mcp", "--dir", str(data), "--out", str(out)]
    command = mcp.StdioServerParameters(command=MAYFLY, args=arguments, env=server.environment)

    async def use() -> None:
        async with mcp.Client(command, mode=mode) as session:
            tools = {tool.name: tool for tool in (await session.list_tools()).tools}
            about = tools["run_python"].description
            assert '"a.csv"' in about and "30s" in about and "matplotlib." in about

            reply = await run(session, "import os, helper; [helper.N, *sorted(os.listdir())]")
            assert reply.structured_content["value"]["json"] == [5, "a.csv", "helper.py"]

            for name in (
                "../private.txt",
                str(tmp_path / "private.txt"),
                "link.txt",
                "up/private.txt",
                ".env",
            ):
                for reply in (
                    await run(session, f"open({name!r}).read()"),
                    await run(session, "", files=[name]),
                    await session.call_tool("describe_file", {"file": name}),
                ):
                    assert reply.is_error and "classified" not in reply.content[0].text

            reply = await run(
                session, f"open('f.png', 'wb').write({PNG!r}); open('.rc', 'w').close()"
            )
            assert base64.b64decode(reply.content[1].data) == PNG == (out / "f.png").read_bytes()
            assert not (out / ".rc").exists()

            reply = await run(session, "print('é' * 400000); raise ValueError('at the end')")
            assert reply.is_error and len(reply.content[0].text.encode()) < 17000
            assert "at the end" in reply.content[0].text
            assert reply.structured_content["truncated"] == ["stdout"]

            await run(session, "kept = 5")
            assert "carry over" in about and (await run(session, "kept")).content[0].text.endswith(
                "5"
            )
            await session.call_tool("reset_notebook", {})
            assert (await run(session, "kept")).is_error

            reply = await session.call_tool("describe_file", {"file": "/mnt/data/a.csv"})
            assert not reply.is_error and "people" in reply.content[0].text
            reply = await run(
                session, "import mayfly; mayfly.sql(\"SELECT sum(people) FROM 'a.csv'\")"
            )
            assert reply.structured_content["value"]["json"]["rows"] == [[7]]

    asyncio.run(use())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_http(server: Server, client: Client, mode: str) -> None:
    client.upload(b"mine", "mine.txt", user=mode)
    client.upload(b"theirs", "theirs.txt", user="someone else")

    async def use() -> None:
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.key}"}) as http:
            transport = streamable_http_client(f"{server.url}/mcp?user={mode}", http_client=http)
            async with mcp.Client(transport, mode=mode) as session:
                assert "theirs" not in str(await session.list_tools())
                assert (await run(session, "open('theirs.txt')")).is_error
                reply = await run(
                    session, "text = open('mine.txt').read(); open('mine.txt', 'w').write(text * 2)"
                )
                assert (
                    client.download(reply.structured_content["files"][0]["saved_as"], user=mode)
                    == b"minemine"
                )
                assert (await run(session, "print(open('mine.txt').read())")).content[
                    0
                ].text == "mine"

    asyncio.run(use())
