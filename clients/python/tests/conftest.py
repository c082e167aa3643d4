"""A real server for real clients. scripts/clients.sh runs these tests."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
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
        return subprocess.check_output(
            [MAYFLY, *arguments], env=self.environment, text=True
        ).strip()


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    server = Server(
        {name: value for name, value in os.environ.items() if name in ("HOME", "XDG_CACHE_HOME")}
        | {
            "MAYFLY_STORE_DIR": str(tmp_path_factory.mktemp("store")),
            "MAYFLY_GVISOR_HOST": "unix:///nonexistent/docker.sock",
            "MAYFLY_SERVE_SANDBOXFUSION_USER": "trainer",
            "MAYFLY_UPLOADS_QUOTA_BYTES": "32MiB",
        }
    )
    server.key = server.command("keys", "create", "app", "--end-users", "--metrics")
    command = [MAYFLY, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(
        command, env=server.environment, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr
        try:
            server.url = next(line for line in process.stderr if "listening on" in line).split()[-1]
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
