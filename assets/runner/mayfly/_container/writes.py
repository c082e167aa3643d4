"""The worker's side of /mnt/data: an audit hook that does for Python what a tmpfs cannot.

It copies an input before the first write to it, and limits the number of files.

The hook is a convenience, and guards nothing. Without it a write to an input fails, the memory
limit bounds the number of files, and the host takes no more than its quota of them.
"""

import errno
import os
import sys
from typing import Any

from mayfly._container.files import linked_input
from mayfly._paths import DATA, INPUTS, SCRATCH, walk

EVENTS = frozenset({"open", "os.mkdir", "os.symlink", "os.truncate", "sqlite3.connect"})


class WriteHook:
    def __init__(self, max_files: int) -> None:
        self.max_files = max_files
        self.files_left = max_files
        self.running = False  # The hook opens files itself, and must not act on those events.

    def install(self) -> None:
        # Python calls the hook for every audited event, and a plain function is the cheapest.
        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event not in EVENTS or self.running:
                return
            self.running = True
            try:
                self.before(event, arguments)
            finally:
                self.running = False

        sys.addaudithook(hook)

    def before(self, event: str, arguments: tuple[Any, ...]) -> None:
        path = arguments[1] if event == "os.symlink" else arguments[0]
        flags = arguments[2] if event == "open" else os.O_RDWR | os.O_CREAT
        if not flags & (os.O_WRONLY | os.O_RDWR):
            return
        if not isinstance(path, (str, bytes, os.PathLike)):  # It is a descriptor.
            return
        path = os.fsdecode(path)

        if not is_input(path):
            if flags & os.O_CREAT and not os.path.lexists(path):
                self.count_new_file(path)
            return
        if event in ("open", "os.truncate"):
            replace_with_copy(path, keep_content=not flags & os.O_TRUNC)
        elif event == "sqlite3.connect" and can_copy(path):
            # A database that is too big to copy stays a link, and can still be read.
            replace_with_copy(path, keep_content=True)

    def count_new_file(self, path: str) -> None:
        if self.files_left <= 0:  # The code may have removed some since they were counted.
            self.files_left = self.max_files - count_own_files()
        if self.files_left <= 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
        self.files_left -= 1


def is_input(path: str) -> bool:
    return os.path.islink(path) and os.readlink(path).startswith(INPUTS + "/")


def can_copy(path: str) -> bool:
    """Is true if a copy would take at most half of the free space."""
    disk = os.statvfs(DATA)
    free_bytes = disk.f_bavail * disk.f_frsize
    return os.path.getsize(path) <= free_bytes // 2


def replace_with_copy(link: str, keep_content: bool) -> None:
    """Puts a file that can be written in the place of a link to an input."""
    import shutil

    original = os.readlink(link)
    content = original if keep_content else os.devnull
    os.unlink(link)
    try:
        with open(link, "wb") as copy, open(content, "rb") as source:
            shutil.copyfileobj(source, copy)
    except OSError:
        os.unlink(link)
        os.symlink(original, link)
        raise


def count_own_files() -> int:
    count = 0
    for folder in (DATA, SCRATCH):
        count += sum(1 for entry in walk(folder) if not linked_input(entry))
    return count
