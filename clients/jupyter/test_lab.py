"""JupyterLab in a real browser, with mayfly as its gateway. scripts/jupyter.sh runs this test."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import pytest
from conftest import Server
from playwright.sync_api import Page, expect, sync_playwright

PATIENCE_MS = 120_000
TOKEN = "the-browsers-own"

# A PNG of 3 by 2 pixels.
PICTURE = """\
import struct, zlib
def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
header = chunk(b"IHDR", struct.pack(">IIBBBBB", 3, 2, 8, 0, 0, 0, 0))
pixels = chunk(b"IDAT", zlib.compress(bytes(8)))
Image(b"\\x89PNG\\r\\n\\x1a\\n" + header + pixels + chunk(b"IEND", b""))"""

CELLS = [
    "from IPython.display import Image, Markdown\nx = 6\nprint('one')\n"
    "display(Markdown('**two**'))\nprint('three')\nx * 7",
    PICTURE,
    "x = 0\nprint('begun')\nwhile True: pass",
    "print('x is', x)",
]


def write_notebook(path: Path) -> None:
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "cells": [{**blank, "source": source} for source in CELLS],
    }
    path.write_text(json.dumps(notebook))


@pytest.fixture
def lab(server: Server, tmp_path: Path) -> Iterator[str]:
    """Starts JupyterLab, and yields its address."""
    write_notebook(tmp_path / "test.ipynb")
    site = os.environ["TESTED_SITE"]
    environment = {
        **os.environ,
        "HOME": str(tmp_path),
        "JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime"),
        "JUPYTERLAB_DIR": f"{site}/share/jupyter/lab",
        "JUPYTER_GATEWAY_URL": server.url,
        "JUPYTER_GATEWAY_AUTH_TOKEN": server.key,
    }
    command = [
        *(sys.executable, "-m", "jupyterlab", "--allow-root", "--no-browser"),
        *("--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={TOKEN}"),
        # These would reach for the internet.
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen(command, env=environment, cwd=tmp_path) as process:
        try:
            yield await_address(process, tmp_path / "runtime" / f"jpserver-{process.pid}.json")
        finally:
            process.terminate()


def await_address(process: subprocess.Popen[bytes], announcement: Path) -> str:
    while not announcement.exists() or not announcement.read_text().endswith("}"):
        assert process.poll() is None, "JupyterLab has ended"
        time.sleep(0.1)
    return str(json.loads(announcement.read_text())["url"])


@pytest.fixture
def page() -> Iterator[Page]:
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1400})
        page.set_default_timeout(PATIENCE_MS)
        yield page
        browser.close()


def choose(page: Page, menu: str, command: str) -> None:
    page.locator(".lm-MenuBar-itemLabel").get_by_text(menu, exact=True).click()
    page.locator(f'.lm-Menu-item[data-command="{command}"]').click()


def test_a_notebook(server: Server, lab: str, page: Page) -> None:
    def kernels() -> list[dict[str, object]]:
        return list(httpx.get(f"{server.url}/api/kernels", params={"token": server.key}).json())

    page.goto(f"{lab}lab/tree/test.ipynb?token={TOKEN}")
    idle = page.get_by_text("Python 3 (mayfly) | Idle")
    expect(idle).to_be_visible()
    cells = page.locator(".jp-CodeCell")
    outputs = [cells.nth(i).locator(".jp-OutputArea-output") for i in range(len(CELLS))]
    last_prompt = cells.last.locator(".jp-InputPrompt")

    choose(page, "Run", "runmenu:run-all")
    expect(outputs[0]).to_have_text(["one", "two", "three", "42"])
    expect(outputs[0].locator("strong")).to_have_text("two")
    expect(outputs[1].locator("img")).to_have_js_property("naturalWidth", 3)
    expect(outputs[2]).to_have_text("begun")

    choose(page, "Kernel", "kernelmenu:interrupt")
    expect(outputs[2].last).to_contain_text("KeyboardInterrupt")
    expect(last_prompt).to_have_text("[ ]:")
    cells.nth(3).locator(".cm-content").press("Control+Enter")
    expect(outputs[3]).to_have_text("x is 6")
    expect(last_prompt).to_have_text("[4]:")

    choose(page, "Kernel", "kernelmenu:restart")
    with page.expect_websocket():
        page.locator(".jp-Dialog .jp-mod-accept").click()
    expect(idle).to_be_visible()
    cells.nth(3).locator(".cm-content").press("Control+Enter")
    expect(outputs[3]).to_contain_text("NameError")
    expect(last_prompt).to_have_text("[1]:")

    assert len(kernels()) == 1
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        choose(page, "Kernel", "kernelmenu:shutdown")
    assert kernels() == []
