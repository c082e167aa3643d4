"""A real server for real clients. scripts/clients.sh runs these tests."""

import contextlib
import os
import subprocess
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from mayfly_client import Client

MAYFLY = os.environ["TESTED_MAYFLY"]
SALES = Path(__file__).parents[3] / "examples" / "sales.csv"


@dataclass
class Server:
    environment: dict[str, str]
    url: str = ""
    key: str = ""

    def command(self, *arguments: str) -> str:
        """Run mayfly on the server's store, and return what it printed."""
        output = subprocess.check_output([MAYFLY, *arguments], env=self.environment, text=True)
        return output.strip()


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with running(tmp_path_factory.mktemp("store")) as server:
        yield server


@contextlib.contextmanager
def running(store: Path, **settings: str) -> Iterator[Server]:
    environment = settings | {
        "MAYFLY_STORE_DIR": str(store),
        "MAYFLY_GVISOR_HOST": "unix:///nonexistent/docker.sock",
        "MAYFLY_SERVE_SANDBOXFUSION_USER": "trainer",
        "MAYFLY_UPLOADS_QUOTA_BYTES": "32MiB",
    }
    for name in ("HOME", "XDG_CACHE_HOME"):  # these say where the runtime is
        if name in os.environ:
            environment[name] = os.environ[name]

    server = Server(environment)
    server.key = server.command("keys", "create", "app", "--end-users", "--metrics")
    command = [MAYFLY, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(
        command, env=server.environment, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr
        try:
            announcement = next(line for line in process.stderr if "listening on" in line)
            server.url = announcement.split()[-1]
            yield server
        finally:
            process.terminate()
        log = process.stderr.read()
    assert process.returncode == 0, log
    assert "ERROR" not in log and "panic" not in log, log


@pytest.fixture
def client(server: Server) -> Iterator[Client]:
    with Client(server.url, server.key) as client:
        yield client


@contextlib.contextmanager
def serving(handler: type[BaseHTTPRequestHandler]) -> Iterator[str]:
    """Run a stand-in for some server, and yield its URL."""
    with HTTPServer(("127.0.0.1", 0), handler) as mock:
        threading.Thread(target=mock.serve_forever, kwargs={"poll_interval": 0.01}).start()
        try:
            yield f"http://127.0.0.1:{mock.server_port}"
        finally:
            mock.shutdown()
