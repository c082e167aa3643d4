"""Imports from the operator's wheels, which the host has. See internal/guest/wheels."""

import importlib
import importlib.machinery
import io
import os
import sys
import zipfile

from mayfly import _host

FOLDER = "/tmp/.packages"


class WheelFinder:
    """Unpacks a module's wheels on its first import. The ordinary finder then imports it."""

    def __init__(self, modules: list[str]) -> None:
        self.packed = set(modules)

    def find_spec(self, name: str, *_: object) -> None:
        if name not in self.packed:
            return
        self.packed.remove(name)
        answer = _host.ask("wheel", name.encode())
        for wheel in _host.unpack(answer):
            extract(wheel)
        if FOLDER not in sys.path:
            sys.path.insert(len(sys.path) - 1, FOLDER)  # The inputs' folder stays last.
        importlib.invalidate_caches()


def extract(wheel: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        for member in archive.namelist():
            if not os.path.exists(f"{FOLDER}/{member}"):
                archive.extract(member, FOLDER)


def install(modules: str) -> None:
    """Makes the modules importable. Their names are separated by spaces."""
    sys.meta_path.insert(0, WheelFinder(modules.split()))
