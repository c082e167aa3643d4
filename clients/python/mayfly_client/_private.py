"""A `mayfly serve` that belongs to this process. cmd/mayfly/private.go is its other half."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import TypedDict

from ._errors import ServerError

# The server is reached through its socket, so nothing is ever sent to this address.
PRIVATE_URL = "http://localhost"
DISTRIBUTION = "mayfly-sandbox"
READY = "ready"
# This is what macOS allows, which is a little less than Linux does.
SOCKET_PATH_BYTES = 103
# The server gives itself half as long.
STOP_SECONDS = 10
# An error quotes this many of the server's last lines.
LINES_KEPT = 20

Setting = str | int | float | bool | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class PrivateOptions(TypedDict, total=False):
    """How to start a private server."""

    # Settings by their names in config.toml, such as {"limits.timeout": "5s"}.
    settings: Mapping[str, Setting]
    # A TOML file of settings.
    config: os.PathLike[str] | str
    # The mayfly command. By default it is the one that pip installed, or else the PATH's.
    command: os.PathLike[str] | str
    # This is given each line of progress and each warning. By default they go to sys.stderr.
    log: Callable[[str], object]


class PrivateServer:
    """A running server. It ends with this process, however that ends."""

    def __init__(self, options: PrivateOptions) -> None:
        unknown = options.keys() - PrivateOptions.__annotations__.keys()
        if unknown:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self._owner = os.getpid()
        self._folder = _name_folder()
        self.socket = str(self._folder / "socket")
        self._log = options.get("log", _print_to_stderr)
        self._last_lines: deque[str] = deque(maxlen=LINES_KEPT)
        self._was_ready = False
        self._ended = False
        self._settled = threading.Event()  # it is ready, or has ended
        self._process = _start(self._folder, options)
        threading.Thread(target=self._follow, name="mayfly server", daemon=True).start()

    @property
    def starting(self) -> bool:
        """Whether `wait` would block."""
        if self._settled.is_set():
            return False
        if os.getpid() != self._owner:
            raise ServerError("this process was forked before its private server was ready")
        return True

    def wait(self) -> None:
        """Return once the server takes requests. Raise ServerError if it never will."""
        if self.starting:
            self._settled.wait()
        if not self._ended:
            return
        what = "has ended" if self._was_ready else "did not start"
        summary = f"the private server {what} ({_describe_exit(self._process.returncode)})"
        raise ServerError("\n".join([summary, *self._last_lines]))

    def stop(self) -> None:
        """End the server and its runs. In a fork of the process that started it, do nothing."""
        if os.getpid() != self._owner:
            return
        self._process.terminate()
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        assert self._process.stdin
        self._process.stdin.close()
        if self._was_ready:  # the folder is then the server's, and is left only if that was killed
            shutil.rmtree(self._folder, ignore_errors=True)

    def _follow(self) -> None:
        """Read all that the server says, until it ends."""
        assert self._process.stdout
        with self._process.stdout as output:
            for raw in output:
                self._hear(raw.decode(errors="replace").rstrip("\n"))
        self._process.wait()
        self._ended = True
        self._settled.set()

    def _hear(self, line: str) -> None:
        if line == READY:
            self._was_ready = True
            self._settled.set()
            return
        self._last_lines.append(line)
        with suppress(Exception):  # the server would stall if its output were no longer read
            self._log(line)


def _start(folder: Path, options: PrivateOptions) -> "subprocess.Popen[bytes]":
    command = os.fspath(options.get("command") or _find_command())
    arguments = [command, "serve", "--private", str(folder)]
    if "config" in options:
        arguments += ["--config", os.fspath(options["config"])]
    try:
        return subprocess.Popen(
            arguments,
            env=os.environ | _environment(options.get("settings", {})),
            stdin=subprocess.PIPE,  # the server ends when this closes
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,  # a buffer has a lock, which a fork would inherit while it is held
            start_new_session=True,  # Ctrl-C is for this process to deal with
        )
    except OSError as error:
        raise ServerError(f"the mayfly command cannot be started: {error}") from error


def _find_command() -> str:
    command = _installed_command() or shutil.which("mayfly")
    if command is None:
        raise ServerError(
            "a private server needs the mayfly command, and there is none: install this platform's"
            ' mayfly_sandbox wheel from "make dist", put mayfly on the PATH, or pass command='
        )
    return command


def _installed_command() -> str | None:
    """Find the wheel's command, which is not on the PATH unless its environment is activated."""
    try:
        distribution = metadata.distribution(DISTRIBUTION)
    except metadata.PackageNotFoundError:
        return None
    # "pip install --target" puts it here, and records another place.
    places = ["bin/mayfly"]
    places += [str(file) for file in distribution.files or [] if file.name == "mayfly"]
    paths = [str(distribution.locate_file(place)) for place in places]
    return next((path for path in paths if os.path.isfile(path)), None)


def _name_folder() -> Path:
    """Choose the folder that the server makes for its socket and its store."""
    name = f"mayfly-{secrets.token_hex(8)}"
    folder = Path(tempfile.gettempdir(), name)
    if len(bytes(folder / "socket")) > SOCKET_PATH_BYTES:
        return Path("/tmp", name)
    return folder


def _environment(settings: Mapping[str, Setting]) -> dict[str, str]:
    return {
        "MAYFLY_" + name.replace(".", "_").upper(): _spell(name, value)
        for name, value in settings.items()
    }


def _spell(name: str, value: Setting) -> str:
    """Write a setting's value as the server reads it from the environment."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, int | float):
        return str(value)
    if not isinstance(value, list | tuple):
        raise TypeError(f"the setting {name} cannot be a {type(value).__name__}")
    items = [os.fspath(item) for item in value]
    if any("," in item or item != item.strip() for item in items):
        raise ValueError(f"an item of {name} has a comma or outer spaces: put it in a config= file")
    return ",".join(items)


def _describe_exit(code: int) -> str:
    return f"signal {-code}" if code < 0 else f"exit status {code}"


def _print_to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
