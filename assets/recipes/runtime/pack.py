"""Packs a runtime's archive: pack.py ARCHIVE NAME RECIPE_ID MODULE PACKAGE...

Each PACKAGE is a package's output. The archive is a zip file, which internal/wasm/cpython reads:

    manifest.json   the format's version, the recipe's ID, the version of Python
    python.wasm     the interpreter
    usr/            what the guest sees as /usr
    NOTICES         the licences of all of the above
"""

import json
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

FORMAT = 1

# A file of the archive: its name and its content.
Entry = tuple[str, bytes]


def manifest(recipe_id: str, packages: list[Path]) -> bytes:
    (cpython,) = [package for package in packages if package.name.startswith("cpython-")]
    header = cpython / "include/python/patchlevel.h"
    (version,) = re.findall(r'#define PY_VERSION\s+"(.*)"', header.read_text())
    return json.dumps({"format": FORMAT, "recipe": recipe_id, "python": version}).encode()


def notices(packages: list[Path]) -> bytes:
    return b"".join(path.read_bytes() for package in packages for path in package.glob("NOTICES"))


def guest_files(package: Path) -> Iterator[Entry]:
    """Yields a package's files, in the same order on every machine."""
    top = package / "files"
    for path in sorted(top.rglob("*")):
        if path.is_file():
            yield str(path.relative_to(top)), path.read_bytes()


def entries(recipe_id: str, module: Path, packages: list[Path]) -> Iterator[Entry]:
    yield "manifest.json", manifest(recipe_id, packages)
    yield "python.wasm", module.read_bytes()
    yield "NOTICES", notices(packages)
    for package in packages:
        yield from guest_files(package)


def main(destination: Path, name: str, recipe_id: str, module: Path, packages: list[Path]) -> None:
    store = bytes(packages[0].parent.parent) + b"/"
    with zipfile.ZipFile(destination, "w") as archive:
        # The comment comes last in the file, and lets mayfly find the archive inside a binary.
        archive.comment = f"mayfly {name} {recipe_id}".encode()
        for path, content in entries(recipe_id, module, packages):
            if store in content:
                sys.exit(f"{path} would show the guest a path of this machine")
            if path in archive.NameToInfo:
                sys.exit(f"two packages have the file {path}")
            archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    archive, name, recipe_id, module, *packages = sys.argv[1:]
    main(Path(archive), name, recipe_id, Path(module), [Path(package) for package in packages])
