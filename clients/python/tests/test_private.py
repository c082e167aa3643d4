"""The server that a client starts for itself."""

import asyncio
import contextlib
import gc
import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from conftest import MAYFLY

from mayfly_client import AsyncClient, Client, MayflyError, ServerError, TransportError

NOBODY = 65534


@pytest.fixture(autouse=True)
def temporary(
    monkeypatch: pytest.MonkeyPatch, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Path]:
    """Put mayfly on the PATH, and its servers' folders in one that all users may enter."""
    tmp_path_factory.getbasetemp()  # or pytest would make its own folder in this one
    for name in list(os.environ):
        if name.startswith("MAYFLY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("MAYFLY_GVISOR_HOST", "unix:///nonexistent/docker.sock")
    monkeypatch.setenv("PATH", f"{Path(MAYFLY).parent}:{os.environ['PATH']}")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", None)
        yield Path(folder)


def server_id(client: Client | AsyncClient) -> int:
    assert client._server
    return client._server._process.pid


def status_of(process_id: int) -> list[str]:
    """Return the process's state and its parent's id, or nothing if there is no such process."""
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[:2]
    except (FileNotFoundError, ProcessLookupError):
        return []


def is_running(process_id: int) -> bool:
    """An orphan that has ended stays a zombie where nothing reaps it, as in some containers."""
    return status_of(process_id)[:1] not in ([], ["Z"])


def children_of(parent: int) -> list[int]:
    everyone = [int(name) for name in os.listdir("/proc") if name.isdecimal()]
    return [child for child in everyone if status_of(child)[1:] == [str(parent)]]


def link_base_runtime(folder: Path) -> None:
    """Make the folder one that has the base runtime, and has never compiled it."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "mayfly")
    for archive in cache.glob("runtime-*.zip"):
        (folder / archive.name).symlink_to(archive)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_it_serves_until_it_is_closed(temporary: Path) -> None:
    said: list[str] = []
    with Client.private(log=said.append) as sandbox:
        upload = sandbox.upload(b"six", "a.txt")
        sandbox.run("word = open('a.txt').read()", files=[upload], notebook="n")
        assert sandbox.run("word", notebook="n").for_model() == "'six'"
        assert sandbox.run("double(21)", tools={"double": lambda n: 2 * n}).for_model() == "42"
        assert "".join(event.text for event in sandbox.stream("print(7)")) == "7\n"
    assert not is_running(server_id(sandbox))
    assert list(temporary.iterdir()) == []
    assert said == []


def test_async(temporary: Path) -> None:
    async def main() -> None:
        async with AsyncClient.private() as sandbox:
            results = await asyncio.gather(*(sandbox.run(f"{n} * 2") for n in range(3)))
            assert [result.for_model() for result in results] == ["0", "2", "4"]
        assert not is_running(server_id(sandbox))

        unentered = AsyncClient.private()
        assert (await unentered.run("6 * 7")).for_model() == "42"
        await unentered.close()

        with pytest.raises(ServerError, match=r"limits\.timeout"):
            async with AsyncClient.private(settings={"limits.timeout": "soon"}):
                pass

    asyncio.run(main())
    assert list(temporary.iterdir()) == []


def test_closing_does_not_wait_for_runs() -> None:
    sandbox = Client.private(settings={"limits.timeout": "1h"})
    started = threading.Event()

    def spin() -> None:
        with contextlib.suppress(MayflyError):
            for _ in sandbox.stream("print(1, flush=True)\nwhile True: pass"):
                started.set()

    thread = threading.Thread(target=spin)
    thread.start()
    assert started.wait(30)
    assert sandbox._server
    sandbox._server.stop()
    thread.join()
    sandbox.close()
    assert sandbox._server._process.returncode == 0  # it stopped in good order


def test_a_client_that_is_dropped_takes_its_server(temporary: Path) -> None:
    process_id = server_id(Client.private())
    gc.collect()
    assert not is_running(process_id)
    assert list(temporary.iterdir()) == []


def test_settings(tmp_path: Path) -> None:
    config = tmp_path / "config.toml"
    config.write_text('[policy]\nsecrets = ["hunter2"]\n')
    settings = {
        "store.dir": tmp_path / "store",
        "policy.deny": ["json", "csv"],
        "notebooks.count": 5,
        "audit.enabled": False,
    }
    with Client.private(settings=settings, config=config) as sandbox:
        assert sandbox.run("import csv").status == "denied"
        assert sandbox.run("x = 6; print('hunter2')", notebook="n").stdout == "<redacted>\n"
    with Client.private(settings=settings) as sandbox:
        assert sandbox.run("x * 7", notebook="n").for_model() == "42"

    with pytest.raises(ValueError, match="has a comma"):
        Client.private(settings={"policy.secrets": ["hunter2,hunter3"]})
    with pytest.raises(TypeError, match="'setting'"):
        Client.private(setting={})


def test_it_needs_nothing_of_the_environment(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    too_long = tmp_path / ("x" * 100)
    too_long.mkdir()
    monkeypatch.setenv("TMPDIR", str(too_long))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        for name in ("http_proxy", "MAYFLYCLIENT_URL"):
            monkeypatch.setenv(name, address)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with Client.private() as sandbox:
            assert sandbox.run("6 * 7").for_model() == "42"
    assert not (tmp_path / "state").exists()


CONNECT_AS_NOBODY = f"""
import os, socket, sys
os.setgid({NOBODY})
os.setuid({NOBODY})
socket.socket(socket.AF_UNIX).connect(sys.argv[1])
"""


def test_no_other_user_can_connect(temporary: Path) -> None:
    before = os.umask(0)
    try:
        sandbox = Client.private()
    finally:
        os.umask(before)
    with sandbox:
        (path,) = temporary.glob("*/socket")
        assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
        if os.geteuid() == 0:
            command = [sys.executable, "-c", CONNECT_AS_NOBODY, path]
            other = subprocess.run(command, capture_output=True, text=True)
            assert "PermissionError" in other.stderr


# This prints its server's id, and then keeps it busy. Its fork lasts until standard input closes.
# The server logs the end of the run, when there is nobody left to read that.
OWNER = """
import os, sys
from mayfly_client import Client
sandbox = Client.private(settings={"limits.timeout": "1h", "log.runs": "always"})
if sys.argv[1] == "forks" and os.fork() == 0:
    sys.stdin.read()
    os._exit(0)
for event in sandbox.stream("print(1, flush=True)\\nwhile True: pass"):
    print(sandbox._server._process.pid, flush=True)
"""


@pytest.mark.parametrize("habit", ["alone", "forks"])
def test_it_ends_with_a_process_that_is_killed(habit: str, temporary: Path) -> None:
    command = [sys.executable, "-c", OWNER, habit]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        assert owner.stdout
        process_id = int(owner.stdout.readline())
        processes = [process_id, *children_of(process_id)]
        assert is_running(process_id)
        owner.kill()
        wait_until(lambda: not any(map(is_running, processes)))
    assert list(temporary.iterdir()) == []


def test_it_ends_with_a_process_that_is_killed_while_it_compiles(
    temporary: Path, tmp_path: Path
) -> None:
    link_base_runtime(tmp_path)
    code = "from mayfly_client import Client; Client.private()"
    environment = os.environ | {"MAYFLY_RUNTIME_DIR": str(tmp_path)}
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as owner:
        assert owner.stderr
        assert b"mayfly: [0:00] Compiling the runtime" in owner.stderr.readline()
        (process_id,) = children_of(owner.pid)
        owner.kill()
    wait_until(lambda: not is_running(process_id))
    assert list(temporary.glob("*/socket")) == []


SURVIVOR = """
import os, signal, sys, threading
from mayfly_client import Client

# A server that was tied to the thread that started it would end here.
made = []
thread = threading.Thread(target=lambda: made.append(Client.private()))
thread.start()
thread.join()
(sandbox,) = made

if os.fork() == 0:
    sandbox.close()
    sys.exit()
os.wait()

signal.signal(signal.SIGINT, lambda *_: None)
os.killpg(0, signal.SIGINT)
print(sandbox.run("import time; time.sleep(0.3); 6 * 7").for_model())
"""


def test_it_outlasts_a_thread_a_fork_and_an_interrupt(temporary: Path) -> None:
    output = subprocess.check_output([sys.executable, "-c", SURVIVOR], start_new_session=True)
    assert output == b"42\n"
    assert list(temporary.iterdir()) == []


def test_a_server_that_was_killed_is_named_as_the_cause(temporary: Path) -> None:
    with Client.private() as sandbox:
        os.kill(server_id(sandbox), signal.SIGKILL)

        def try_a_run() -> None:
            with contextlib.suppress(TransportError):  # the server may still be dying
                sandbox.run("1")

        with pytest.raises(ServerError, match=r"has ended \(signal 9\)"):
            wait_until(try_a_run)
    assert list(temporary.iterdir()) == []


def test_what_is_missing_is_named(
    temporary: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    with pytest.raises(ServerError, match=r'(?s)did not start.*not set up: run "mayfly setup"'):
        Client.private(settings={"runtime.dir": tmp_path})
    with pytest.raises(ServerError, match="unknown setting MAYFLY_LIMITS_TIMEUOT"):
        Client.private(settings={"limits.timeuot": "5s"})
    with pytest.raises(ServerError, match=r"cannot be started.*absent"):
        Client.private(command=tmp_path / "absent")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ServerError, match="needs the mayfly command"):
        Client.private()
    assert list(temporary.iterdir()) == []


def test_the_first_start_tells_of_its_progress(tmp_path: Path) -> None:
    link_base_runtime(tmp_path)
    said: list[str] = []
    settings = {"runtime.dir": tmp_path, "log.format": "json"}
    with Client.private(settings=settings, log=said.append) as sandbox:
        assert "Compiling the runtime for this processor" in json.loads(said[0])["msg"]
        assert "mayfly setup --data" in sandbox.run("import pandas").for_model()


def test_the_client_installs_from_a_git_url(tmp_path: Path) -> None:
    repository = tmp_path / "repository"
    shutil.copytree(Path(__file__).parents[1], repository / "clients" / "python")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "a"]):
        subprocess.run(["git", "-C", repository, *arguments], check=True, capture_output=True)

    site = tmp_path / "site"
    pip = Path(sys.executable).with_name("pip")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    url = f"git+{repository.as_uri()}#subdirectory=clients/python"
    subprocess.run([pip, "install", "--quiet", *offline, "--target", site, url], check=True)

    files = [path for path in (site / "mayfly_client").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".py", ".typed"}
    code = (
        "import mayfly_client as m; print(m.__file__, m.Client.private().run('6 * 7').for_model())"
    )
    environment = os.environ | {"PYTHONPATH": f"{site}:{os.environ['PYTHONPATH']}"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output == f"{site}/mayfly_client/__init__.py 42\n"
