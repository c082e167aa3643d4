"""Jupyter's clients, unchanged, against a real server. scripts/jupyter.sh runs these tests."""

import asyncio
import base64
import json
import os
import sys
import types
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
import pytest
from conftest import Server
from jupyter_kernel_client import JupyterKernelClient

PNG = b"\x89PNG\r\n\x1a\n and so on"
SHOW_PNG = f"from IPython.display import Image, display\ndisplay(Image({PNG!r}))"


@pytest.fixture(autouse=True)
def no_kernel_is_left(server: Server) -> Iterator[None]:
    yield
    assert httpx.get(f"{server.url}/api/kernels", params={"token": server.key}).json() == []


def test_jupyter_kernel_client(server: Server) -> None:
    with JupyterKernelClient(server_url=server.url, token=server.key) as k:
        assert k.kernel_info["language_info"]["version"].startswith("3.13.")
        assert k.execute("x = 6\nprint('é', x)\nx * 7") == {
            "status": "ok",
            "execution_count": 1,
            "outputs": [
                {"output_type": "stream", "name": "stdout", "text": "é 6\n"},
                {
                    "output_type": "execute_result",
                    "execution_count": 1,
                    "data": {"text/plain": "42"},
                    "metadata": {},
                },
            ],
        }
        (shown,) = k.execute(SHOW_PNG)["outputs"]
        assert base64.b64decode(shown["data"]["image/png"]) == PNG

        def interrupt_on_output(message: dict[str, Any]) -> None:
            if message["header"]["msg_type"] == "stream":
                k.interrupt()

        code = "print(end='begun')\nwhile True: pass"
        reply = k.execute_interactive(code, output_hook=interrupt_on_output)
        assert reply["content"]["ename"] == "KeyboardInterrupt"
        assert k.execute("x")["outputs"][0]["data"] == {"text/plain": "6"}

        k.restart()
        failed = k.execute("x")
        assert (failed["status"], failed["execution_count"]) == ("error", 1)
        assert failed["outputs"][0]["ename"] == "NameError"


def address_of(server: Server) -> dict[str, Any]:
    url = urlsplit(server.url)
    return {"host": url.hostname, "port": url.port, "use_https": False, "token": server.key}


def test_ag2(server: Server, tmp_path: Path) -> None:
    from autogen.coding import CodeBlock
    from autogen.coding.jupyter import JupyterCodeExecutor, JupyterConnectionInfo

    connection = JupyterConnectionInfo(**address_of(server))
    with JupyterCodeExecutor(connection, output_dir=tmp_path) as executor:

        def run(*cells: str) -> Any:
            blocks = [CodeBlock(code=code, language="python") for code in cells]
            return executor.execute_code_blocks(blocks)

        result = run("x = 6", "print('x is', x)\nx * 7")
        assert (result.exit_code, result.output) == (0, "\nx is 6\n\n42")
        assert Path(run(SHOW_PNG).output_files[0]).read_bytes() == PNG

        failed = run("1 / 0")
        assert failed.exit_code == 1
        assert "ZeroDivisionError: division by zero" in failed.output
        assert run("x").output == "6"
        executor.restart()
        assert "NameError" in run("x").output


def test_autogen(server: Server, tmp_path: Path) -> None:
    from autogen_core import CancellationToken
    from autogen_core.code_executor import CodeBlock
    from autogen_ext.code_executors.docker_jupyter import DockerJupyterCodeExecutor
    from autogen_ext.code_executors.docker_jupyter._jupyter_server import JupyterConnectionInfo

    connection = JupyterConnectionInfo(**address_of(server))

    async def converse() -> None:
        async with DockerJupyterCodeExecutor(connection, output_dir=tmp_path) as executor:

            async def run(code: str) -> Any:
                blocks = [CodeBlock(code=code, language="python")]
                return await executor.execute_code_blocks(blocks, CancellationToken())

            assert (await run("x = 6")).exit_code == 0
            assert (await run("x * 7")).output == "42"
            assert Path((await run(SHOW_PNG)).output_files[0]).read_bytes() == PNG
            await executor.restart()
            assert "NameError" in (await run("x")).output

    asyncio.run(converse())


@pytest.fixture
def open_webui(monkeypatch: pytest.MonkeyPatch) -> types.ModuleType:
    """Open WebUI's executor. The two modules that it imports from the rest get their defaults."""
    stand_ins = {
        "open_webui.env": types.SimpleNamespace(AIOHTTP_CLIENT_ALLOW_REDIRECTS=False),
        "open_webui.utils.json_codec": types.SimpleNamespace(JSONCodec=json),
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setitem(sys.modules, name, stand_in)

    (wheel,) = Path(os.environ["TESTED_SITE"]).glob("open_webui-*.whl")
    source = zipfile.Path(wheel, "open_webui/utils/code_interpreter.py").read_text()
    module = types.ModuleType("code_interpreter")
    exec(source, vars(module))
    return module


def test_open_webui(server: Server, open_webui: types.ModuleType) -> None:
    def run(code: str) -> Any:
        return asyncio.run(open_webui.execute_code_jupyter(server.url, code, token=server.key))

    image = "data:image/png;base64," + base64.b64encode(PNG).decode()
    assert run(f"print('hello')\n{SHOW_PNG}\n6 * 7") == {
        "stdout": "hello",
        "stderr": "",
        "result": f"{image}\n42",
    }
    assert run("print('x' * 3_000_000)")["stdout"] == "x" * 3_000_000
    assert run("1 / 0")["stderr"].endswith("ZeroDivisionError: division by zero")
    assert "network" in run("import socket")["stderr"]
