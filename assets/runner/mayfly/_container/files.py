"""/mnt/data in a container: a tmpfs, with a link to each input in the read-only /inputs."""

import errno
import os
import sys
from collections.abc import Iterator
from typing import Any

from mayfly._paths import DATA, INPUTS, SCRATCH, walk

CHUNK = 1 << 20


class Inputs:
    """The supervisor's part."""

    descriptor = -1

    def begin(self, name: str) -> None:
        """Starts an input that the host streams, since it cannot share a folder."""
        if self.descriptor >= 0:
            os.close(self.descriptor)
        os.makedirs(os.path.dirname(f"{INPUTS}/{name}"), exist_ok=True)
        self.descriptor = os.open(f"{INPUTS}/{name}", os.O_WRONLY | os.O_CREAT, 0o444)

    def add(self, data: bytes) -> None:
        while data:
            data = data[os.write(self.descriptor, data) :]

    def link(self, names: list[str]) -> None:
        for name in names:
            if "/" in name:
                os.makedirs(os.path.dirname(f"{DATA}/{name}"), exist_ok=True)
            os.symlink(f"{INPUTS}/{name}", f"{DATA}/{name}")


def linked_input(entry: os.DirEntry[str]) -> str | None:
    target = os.readlink(entry) if entry.is_symlink() else ""
    return target.removeprefix(INPUTS + "/") if target.startswith(INPUTS + "/") else None


class Outputs:
    """The files that the code made or changed, for as long as they fit the quota."""

    def __init__(self, room: int, count: int) -> None:
        self.room, self.count, self.complete = room, count, True

    def __iter__(self) -> Iterator[tuple[bytes, Iterator[bytes]]]:
        try:
            for entry in walk(DATA):
                name = entry.path.removeprefix(DATA + "/")
                if linked_input(entry) not in (None, name) or not entry.is_symlink():
                    if entry.is_file() and self.fits(entry.stat().st_size):
                        yield os.fsencode(name), self.chunks(entry.path)
        except OSError:
            self.complete = False

    def fits(self, size: int) -> bool:
        if size > self.room or self.count <= 0:
            self.complete = False
            return False
        self.room, self.count = self.room - size, self.count - 1
        return True

    def chunks(self, path: str) -> Iterator[bytes]:
        try:
            if not os.access(path, os.R_OK):
                os.chmod(path, 0o600)
            with open(path, "rb", buffering=0) as file:
                while chunk := file.read(CHUNK):
                    yield chunk
        except OSError:
            self.complete = False


class Writes:
    """The worker's part: an audit hook that does for Python what a tmpfs cannot.

    It is a convenience. Without it a write to an input fails, the memory limit bounds
    the number of files, and the host takes no more than its quota of them.
    """

    def __init__(self, limit: int) -> None:
        self.limit, self.room, self.busy = limit, limit, False

    def install(self) -> None:
        events = {"open", "os.mkdir", "os.symlink", "os.truncate", "sqlite3.connect"}

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in events and not self.busy:
                self.busy = True
                try:
                    self.before(event, arguments)
                finally:
                    self.busy = False

        sys.addaudithook(hook)

    def before(self, event: str, arguments: tuple[Any, ...]) -> None:
        path = arguments[event == "os.symlink"]
        flags = arguments[2] if event == "open" else os.O_RDWR | os.O_CREAT
        if not flags & (os.O_WRONLY | os.O_RDWR) or not isinstance(path, (str, bytes, os.PathLike)):
            return
        path = os.fsdecode(path)
        if os.path.islink(path) and os.readlink(path).startswith(INPUTS + "/"):
            if event in ("open", "os.truncate") or (event == "sqlite3.connect" and self.fits(path)):
                self.adopt(path, keep=not flags & os.O_TRUNC)
        elif flags & os.O_CREAT and not os.path.lexists(path):
            self.count(path)

    def fits(self, path: str) -> bool:
        """A database that is too big to copy can still be read."""
        disk = os.statvfs(DATA)
        return os.path.getsize(path) <= disk.f_bavail * disk.f_frsize // 2

    def adopt(self, path: str, keep: bool) -> None:
        import shutil

        original = os.readlink(path)
        os.unlink(path)
        try:
            with open(path, "wb") as copy, open(original if keep else os.devnull, "rb") as source:
                shutil.copyfileobj(source, copy)
        except OSError:
            os.unlink(path)
            os.symlink(original, path)
            raise

    def count(self, path: str) -> None:
        if self.room <= 0:  # some may have gone since
            there = sum(not linked_input(entry) for top in (DATA, SCRATCH) for entry in walk(top))
            self.room = self.limit - there
        if self.room <= 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
        self.room -= 1
