import asyncio
import contextlib
import json
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import httpx
import pytest
from conftest import SALES, Server, serving

from mayfly_client import APIError, AsyncClient, Client, File, MayflyError, TransportError


def test_run(client: Client) -> None:
    code = "open('out', 'wb').write(open('b', 'rb').read()); [input(), open('a').read()]"
    result = client.run(code, files={"a": "é", "b": b"\xff"}, stdin="in")
    assert result.ok and result.value and result.value.json == ["in", "é"]
    assert [(file.name, file.data) for file in result.files] == [("out", b"\xff")]
    assert client.run("while True: pass", timeout=0.05).status == "timeout"
    text = client.run("print('x' * 99999); 1/0").for_model(1000)
    assert len(text) < 1100 and text.endswith("division by zero")
    assert client.explain("import socket").verdict == "denied"
    assert "json" in client.engines().engines[0].modules


def test_cells(client: Client) -> None:
    code = "%pwd\nfrom IPython.display import Markdown\ndisplay(Markdown('*a*'))\n{2, 1}"
    result = client.run(code, bundles=True)
    assert result.value and result.value.bundle
    assert result.value.bundle["data"] == {"text/plain": "{1, 2}"}
    assert result.for_model().startswith("*a*\n")
    assert not client.run(code, script=True).ok


def test_mistakes(client: Client, server: Server) -> None:
    with pytest.raises(APIError, match=r"400 InvalidRequest.*relative path"):
        client.run("", files=[File("../a", "")])
    with pytest.raises(TypeError, match="timout"):
        client.run("", timout=1)  # type: ignore[call-arg]
    with pytest.raises(TypeError, match=r"pathlib\.Path"):
        client.run("", files=["a.csv"])  # type: ignore[list-item]
    with pytest.raises(APIError, match="401"), Client(server.url, "wrong") as stranger:
        stranger.run("")


def test_files(client: Client, tmp_path: Path) -> None:
    user = "a&b=c #é"
    name = "dir/a b&user=x?.csv"
    upload = client.upload(SALES, name, user=user)
    assert (upload.name, upload.user) == (name, f"app/{user}")
    assert client.files(user=user) == [upload] == [client.file(upload.id, user=user)]
    assert client.download(upload, user=user) == SALES.read_bytes()
    result = client.run(f"print(open({name!r}).read(), end='')", files=[upload], user=user)
    assert result.stdout == SALES.read_text()
    with pytest.raises(APIError, match="404"):
        client.run("", files=[upload])
    client.delete(upload, user=user)
    assert client.files(user=user) == []
    (tmp_path / "big").write_bytes(bytes(40 << 20))
    with pytest.raises(APIError, match="QuotaExceeded"):
        client.upload(tmp_path / "big")


def test_describe(client: Client) -> None:
    upload = client.upload(b"city,people\nOslo,7\n", "a.csv")
    assert [column["name"] for column in client.describe(upload)["columns"]] == ["city", "people"]
    assert client.describe(upload, header=False)["rows"] == 2
    reply = client.upload(b'{"a": [{"n": 1}, {"n": 2}], "b": [{"n": 3}]}', "reply.json")
    assert client.describe(reply, sheet="b")["rows"] == 1


def test_stream(client: Client) -> None:
    *events, last = client.stream(r"print('a\x85\u2028\n\nb' * 20000); 1")
    assert last.result and last.result.stdout == "a\x85\u2028\n\nb" * 20000 + "\n"
    assert "".join(event.text for event in events) == last.result.stdout


def test_async(server: Server) -> None:
    async def use() -> None:
        async with AsyncClient(server.url, server.key) as client:
            upload = await client.upload(SALES)
            runs = [
                client.run(f"print({n}, len(open('sales.csv').read()))", files=[upload])
                for n in range(20)
            ]
            size = len(SALES.read_text())
            printed = [result.stdout for result in await asyncio.gather(*runs)]
            assert printed == [f"{n} {size}\n" for n in range(20)]
            assert [event.kind async for event in client.stream("print(1)")][-1] == "result"
            await client.delete(upload)

    asyncio.run(use())


def test_it_waits_out_a_rate_limit(server: Server) -> None:
    key = server.command("keys", "create", "slow", "--rate", "1")
    with pytest.raises(APIError, match="429"), Client(server.url, key, retries=0) as hasty:
        for _ in range(20):
            hasty.run("")
    with Client(server.url, key) as patient:
        assert patient.run("").ok


def test_metrics(client: Client, server: Server) -> None:
    client.run("")
    text = httpx.get(f"{server.url}/metrics", headers={"X-Api-Key": server.key}).text
    assert 'mayfly_runs_total{mayfly_engine="wasm",mayfly_status="success"}' in text
    assert "mayfly_queue_length" in text and 'http_route="/v1/run"' in text


@contextlib.contextmanager
def answering(reply: bytes) -> Iterator[tuple[str, list[str]]]:
    """Yield the URL of a server that always gives the reply, and the bodies that it gets."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            seen.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.wfile.write(reply)

    with serving(Handler) as url:
        yield url, seen


def refusal(status: int, kind: str) -> bytes:
    body: Any = {"error": {"type": kind, "message": ""}}
    return f"HTTP/1.0 {status} No\r\n\r\n{json.dumps(body)}".encode()


@pytest.mark.parametrize(
    ("reply", "tries"),
    [
        (refusal(503, "Unavailable"), 2),
        (refusal(500, "HostFault"), 1),
        (b"HTTP/1.0 503 No\r\n\r\nfrom a proxy", 1),
        (b"", 1),
    ],
)
def test_it_retries_only_what_cannot_have_run(reply: bytes, tries: int) -> None:
    with (
        answering(reply) as (url, seen),
        Client(url, retries=1) as client,
        pytest.raises(MayflyError),
    ):
        client.run("")
    assert len(seen) == tries


def test_a_stream_that_is_cut_short_is_an_error() -> None:
    reply = b'HTTP/1.0 200 OK\r\n\r\n:\n\nevent: stdout\ndata: {"text": "a"}\n\n'
    with answering(reply) as (url, _), Client(url) as client, pytest.raises(TransportError):
        list(client.stream(""))


@pytest.mark.parametrize("name", ["a/b ?#", ".."])
def test_notebooks(client: Client, name: str) -> None:
    first = client.run("n = 1; rows = (n for n in [])", notebook=name, user="ana")
    assert first.notebook and first.notebook.step == 1 and "rows" in first.notebook.left_behind
    client.run("n = 'poisoned'", notebook=name, user="ana")
    client.roll_back(name, 2, user="ana")
    value = client.run("n", notebook=name, user="ana").value
    assert value and value.json == 1
    contents = client.notebook(name, user="ana")["contents"]
    assert {"name": "n", "kind": "data", "detail": "int"} in contents
    assert not client.run("n", notebook=name, user="bo").ok
    client.delete_notebook(name, user="ana")
    assert client.notebooks(user="ana") == []


def test_a_tool_with_a_notebook(client: Client) -> None:
    assert "Nothing carries" in client.tool().description
    tool = client.tool([File("a", "given")], notebook="chat", user="cy")
    assert "carry over" in tool.description and "Nothing carries" not in tool.description

    client.run("n = 1; print(' and edited', end='', file=open('a', 'a'))", **tool.options)
    read = "print(n, open('a').read())"
    assert client.run(read, **tool.options).for_model() == "1 given and edited"
    assert "nothing of this call was kept" in client.run("import pty", **tool.options).for_model()

    changed = client.tool([File("a", "changed")], notebook="chat", user="cy")
    assert client.run(read, **changed.options).for_model() == "1 changed"

    client.delete_notebook("chat", user="cy")
    client.delete_notebook("chat", user="cy", missing_ok=True)
    with pytest.raises(APIError, match="404"):
        client.delete_notebook("chat", user="cy")


def test_an_async_tool_with_a_notebook(server: Server) -> None:
    async def use() -> None:
        async with AsyncClient(server.url, server.key) as client:
            tool = await client.tool(notebook="chat", user="di")
            await client.delete_notebook("chat", user="di", missing_ok=True)
            await client.run("n = 1", **tool.options)
            assert (await client.run("n", **tool.options)).for_model() == "1"

    asyncio.run(use())
