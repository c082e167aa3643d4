"""Tests of what is in dist/, as a new user meets it. "make test-dist" runs them."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
DIST = ROOT / "dist"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mayfly")
ARCHITECTURE = "amd64" if platform.machine() == "x86_64" else "arm64"

sys.path.insert(0, str(Path(__file__).parents[1]))


def made(pattern: str) -> Path:
    (path,) = DIST.glob(pattern)
    return path


def run(*command: object, check: bool = True, **options: object) -> subprocess.CompletedProcess:
    finished = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if check:
        assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished


@dataclass
class Newcomer:
    """A folder outside the checkout, with an empty cache, and only a new venv on the PATH."""

    home: Path

    def run(self, *command: object, check: bool = True) -> subprocess.CompletedProcess:
        # What is left of the environment tells pip where to find httpx.
        ours = ("MAYFLY", "PYTHON", "DOCKER", "GO")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)} | {
            "PATH": str(self.home / "venv" / "bin"),
            "XDG_CACHE_HOME": str(self.home / "cache"),
            "XDG_STATE_HOME": str(self.home / "state"),
            "MAYFLY_GVISOR_HOST": "unix:///nonexistent/docker.sock",
        }
        return run(*command, check=check, cwd=self.home, env=environment)

    def borrow_compiled_runtimes(self) -> None:
        """Spare a test the minutes of compiling. It still has only the archives it installs."""
        cache = self.home / "cache" / "mayfly"
        cache.mkdir(parents=True)
        for folder in ("wasm-cache", "data-cache", "science-cache"):
            (cache / folder).symlink_to(CACHE / folder)


@pytest.fixture
def newcomer() -> Iterator[Newcomer]:
    with tempfile.TemporaryDirectory(prefix="new user ") as home:
        run("python3", "-m", "venv", Path(home, "venv"), env={"PATH": os.environ["PATH"]})
        shutil.copy(ROOT / "examples" / "sales.csv", home)
        yield Newcomer(Path(home))
