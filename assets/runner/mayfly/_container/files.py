"""The supervisor's side of /mnt/data: it puts the inputs there, and collects the outputs.

In a container /mnt/data is a tmpfs, with a link to each input in the read-only /inputs.
"""

import os
from collections.abc import Iterator

from mayfly._paths import DATA, INPUTS, walk

CHUNK = 1 << 20


class InputWriter:
    """Stores the inputs that the host streams when it cannot share a folder with the container."""

    def __init__(self) -> None:
        self.descriptor = -1

    def begin(self, name: str) -> None:
        """Ends the last input, and starts the next."""
        if self.descriptor >= 0:
            os.close(self.descriptor)
        path = f"{INPUTS}/{name}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o444)

    def write(self, data: bytes) -> None:
        while data:
            written = os.write(self.descriptor, data)
            data = data[written:]


def link_inputs(names: list[str]) -> None:
    for name in names:
        link = f"{DATA}/{name}"
        if "/" in name:
            os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(f"{INPUTS}/{name}", link)


def linked_input(entry: os.DirEntry[str]) -> str | None:
    """Returns the name of the input that the entry links to, if it is such a link."""
    if not entry.is_symlink():
        return None
    target = os.readlink(entry)
    if not target.startswith(INPUTS + "/"):
        return None
    return target.removeprefix(INPUTS + "/")


def is_output(entry: os.DirEntry[str], name: str) -> bool:
    """Is true of a regular file, and of an input that the code has given another name."""
    if entry.is_symlink() and linked_input(entry) in (None, name):
        return False
    return entry.is_file()


class Outputs:
    """Yields the name and the chunks of each file that the code made or changed.

    A file that is over the quota or cannot be read is left out, and complete becomes false.
    """

    def __init__(self, max_bytes: int, max_files: int) -> None:
        self.bytes_left = max_bytes
        self.files_left = max_files
        self.complete = True

    def __iter__(self) -> Iterator[tuple[bytes, Iterator[bytes]]]:
        try:
            for entry in walk(DATA):
                name = entry.path.removeprefix(DATA + "/")
                if not is_output(entry, name):
                    continue
                size = entry.stat().st_size
                if size > self.bytes_left or self.files_left <= 0:
                    self.complete = False
                    continue
                self.bytes_left -= size
                self.files_left -= 1
                yield os.fsencode(name), self.chunks(entry.path)
        except OSError:
            self.complete = False

    def chunks(self, path: str) -> Iterator[bytes]:
        try:
            if not os.access(path, os.R_OK):
                os.chmod(path, 0o600)
            with open(path, "rb", buffering=0) as file:
                while chunk := file.read(CHUNK):
                    yield chunk
        except OSError:
            self.complete = False
