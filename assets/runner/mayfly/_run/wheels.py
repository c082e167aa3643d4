"""Imports from the operator's wheels, which the host has. See internal/guest/wheels."""

import importlib
import importlib.machinery
import io
import os
import sys
import zipfile

from mayfly import _host

FOLDER = "/tmp/.packages"


class Wheels:
    def __init__(self, modules: list[str]) -> None:
        self.modules = set(modules)

    def find_spec(self, name: str, *_: object) -> None:
        """Only unpacks, ahead of the ordinary finder."""
        if name not in self.modules:
            return
        self.modules.remove(name)
        for wheel in _host.unpack(_host.ask("wheel", name.encode())):
            with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
                for member in archive.namelist():
                    if not os.path.exists(f"{FOLDER}/{member}"):
                        archive.extract(member, FOLDER)
        if FOLDER not in sys.path:
            sys.path.insert(len(sys.path) - 1, FOLDER)  # before the inputs
        importlib.invalidate_caches()


def install(modules: str) -> None:
    sys.meta_path.insert(0, Wheels(modules.split()))
