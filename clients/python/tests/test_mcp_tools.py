"""`mayfly mcp --servers`, between a client and servers that are all of the `mcp` package.

Run as a program, this file is the server. Its class was called FastMCP before version 2.
"""

import asyncio
import contextlib
import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mcp
import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

TOKEN = "t0ken-of-the-shop"
shop = MCPServer("shop", log_level="WARNING")


class Order(BaseModel):
    total: int
    customer: str


@shop.tool()
def get_orders(customer: str, count: int = 2) -> list[Order]:
    """The orders of one customer."""
    return [Order(total=n, customer=customer) for n in range(count)]


@shop.tool()
def subtract(left: int, amount: int) -> int:
    return left - amount


@shop.tool(structured_output=False)
def untyped() -> Any:
    return ["a chart", {"z": 1, "a": 2}, Image(data=b"PNG", format="png")]


@shop.tool(name="import")
def fail() -> None:
    raise ToolError(f"{TOKEN} has expired")


@shop.tool()
async def wait(journal: str) -> None:
    Path(journal).write_text("waiting")
    try:
        await asyncio.sleep(60)
    except asyncio.CancelledError:
        Path(journal).write_text("cancelled")
        raise


@shop.tool()
def die(journal: str) -> None:
    with open(journal, "a") as file:
        file.write("called")
    os._exit(3)


@shop.tool()
def delete_everything() -> None:
    raise AssertionError


@contextlib.contextmanager
def serving(transport: str) -> Iterator[str]:
    """Run the shop over HTTP, and yield its address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, __file__, transport, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                process.kill()


async def text_of(session: Any, code: str) -> str:
    reply = await session.call_tool("run_python", {"code": code})
    return str(reply.content[0].text)


def test_other_servers_tools_are_functions(server: Any, tmp_path: Path) -> None:
    file = tmp_path / "claude_desktop_config.json"
    mayfly = os.environ["TESTED_MAYFLY"]
    allowed = "*/get_*,*/subtract,*/untyped,*/import,*/wait,local/die,local/typo"
    arguments = ["mcp", "--servers", str(file), "--allow", allowed, "--start-timeout", "2m"]
    environment = {**server.environment, "LIBRARIES": os.environ["PYTHONPATH"], "KEY": TOKEN}
    command = mcp.StdioServerParameters(command=mayfly, args=arguments, env=environment)

    async def use(log: Any) -> None:
        async with mcp.Client(mcp.stdio_client(command, errlog=log)) as session:
            await check_looking_up(session)
            for name in ("local", "web", "old"):
                await check_results(session, name)
                await check_cancelling(session, name, tmp_path / name)
            await check_a_large_answer(session)
            await check_a_death(session, tmp_path / "deaths")

    with serving("http") as web, serving("sse") as old, open(tmp_path / "log", "w") as log:
        local = {"PYTHONPATH": "${LIBRARIES}", "TOKEN": "${KEY}"}
        servers = {
            "local": {"command": sys.executable, "args": [__file__, "stdio"], "env": local},
            "web": {"url": f"{web}/mcp", "headers": {"Authorization": "Bearer ${KEY}"}},
            "old": {"type": "sse", "url": f"{old}/sse"},
            "itself": {"command": mayfly, "args": arguments},
        }
        file.write_text(json.dumps({"mcpServers": servers, "theme": "dark"}), "utf-8-sig")
        asyncio.run(use(log))

    logged = (tmp_path / "log").read_text()
    assert "entry=local/typo" in logged and "started as a server of another" in logged
    assert TOKEN not in logged


async def check_looking_up(session: Any) -> None:
    tools = {tool.name: tool for tool in (await session.list_tools()).tools}
    assert "web_get_orders" in tools["run_python"].description
    assert len(tools["run_python"].description.encode()) <= 2000

    listing = (await session.call_tool("describe_functions", {})).content[0].text
    assert "local_get_orders: The orders of one customer." in listing
    assert "could not be used, and mayfly's log says why: itself." in listing
    assert "delete_everything" not in listing
    assert "NameError" in await text_of(session, "delete_everything()")

    reply = await session.call_tool("describe_functions", {"query": "web orders"})
    stub = "def web_get_orders(customer: str, count: int = 2) -> list[Order]:"
    assert stub in reply.content[0].text


async def check_results(session: Any, name: str) -> None:
    image = {"type": "image", "data": "UE5H", "mimeType": "image/png"}
    for call, want in {
        "get_orders('Ada', 1)": "[{'total': 0, 'customer': 'Ada'}]",
        "get_orders('Ada', count=0)": "[]",
        "subtract(2**53 + 3, 2)": str(2**53 + 1),
        "untyped()[:2]": "['a chart', {'z': 1, 'a': 2}]",
        f"untyped()[2] == {image}": "True",
    }.items():
        assert await text_of(session, f"{name}_{call}") == f"[value]\n{want}"
    failure = await text_of(session, f"{name}_import()")
    assert "mayfly.ToolError" in failure and "<redacted> has expired" in failure


async def check_cancelling(session: Any, name: str, journal: Path) -> None:
    async def journal_says(text: str) -> None:
        async with asyncio.timeout(30):
            while not journal.exists() or journal.read_text() != text:
                await asyncio.sleep(0.01)

    run = asyncio.create_task(text_of(session, f"{name}_wait({str(journal)!r})"))
    await journal_says("waiting")
    run.cancel()
    await journal_says("cancelled")


async def check_a_large_answer(session: Any) -> None:
    query = "select count(*) n from orders"
    code = f"import mayfly; mayfly.sql({query!r}, orders=local_get_orders('Ada', 100_000))[0]"
    assert await text_of(session, code) == "[value]\n{'n': 100000}"


async def check_a_death(session: Any, journal: Path) -> None:
    failure = await text_of(session, f"die({str(journal)!r})")
    assert "mayfly.ToolError" in failure and "exit status 3" in failure
    assert await text_of(session, "local_subtract(3, 1)") == "[value]\n2"
    assert journal.read_text() == "called"


if __name__ == "__main__":
    if sys.argv[1] == "stdio":
        print("The shop is open, with", os.environ["TOKEN"], flush=True)
        shop.run()
    else:
        app = shop.sse_app() if sys.argv[1] == "sse" else shop.streamable_http_app()
        sockets = [socket.socket(fileno=int(sys.argv[2]))]
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run(sockets)
