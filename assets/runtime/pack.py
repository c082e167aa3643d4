"""Packs a finished build into the runtime archive: pack.py WORK_DIR ARCHIVE.

The archive is a zip file. Its format is read by internal/cpython:

    manifest.json   the format's version, the recipe's hash, the version of Python
    python.wasm     the interpreter
    usr/            what the guest sees as /usr
    NOTICES         the licences of all of the above
"""

import hashlib
import importlib.util
import json
import marshal
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

FORMAT = 1
LIBRARY = "usr/lib/python3.13"

# Tools for developers, and modules that need C code that WASI cannot have.
LEFT_OUT = {
    *("test", "idlelib", "turtledemo", "ensurepip", "venv", "site-packages", "__phello__"),
    *("antigravity.py", "__hello__.py"),
    *("ctypes", "curses", "tkinter", "turtle.py", "ssl.py", "pty.py", "tty.py"),
    *("_aix_support.py", "_android_support.py", "_ios_support.py"),
}

LICENCES = {
    "CPython": "src/cpython/LICENSE",
    "Software incorporated in CPython": "src/cpython/Doc/license.rst",
    "HACL*, in CPython": "src/cpython/Modules/_hacl/Hacl_Hash_SHA2.h",
    "SQLite": "src/sqlite/LICENSE.md",
    "zlib": "src/zlib/LICENSE",
    "bzip2": "src/bzip2/LICENSE",
    "liblzma": "src/xz/COPYING.0BSD",
    "wasi-libc": "wasi-libc/usr/share/doc/wasi-libc/copyright",
    "LLVM's compiler-rt": "root/usr/share/doc/libclang-rt-19-dev-wasm32/copyright",
    "tzdata": "src/tzdata/tzdata-*.dist-info/licenses/LICENSE",
}

Entry = tuple[str, bytes]


def recipe_hash() -> str:
    """Hashes this folder, as internal/cpython hashes its embedded copy."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.iterdir()):
        if path.is_file() and not path.name.startswith("."):
            content = path.read_bytes()
            digest.update(f"{path.name} {len(content)}\n".encode() + content)
    return digest.hexdigest()[:16]


def with_bytecode(name: str, source: bytes) -> Iterator[Entry]:
    """Yields a module, and bytecode that the guest loads without reading it."""
    code = compile(source, f"/{name}", "exec", dont_inherit=True)
    unchecked_hash = (1).to_bytes(4, "little") + importlib.util.source_hash(source)
    yield name, source
    yield (
        importlib.util.cache_from_source(name),
        importlib.util.MAGIC_NUMBER + unchecked_hash + marshal.dumps(code),
    )


def library(work: Path) -> Iterator[Entry]:
    lib = work / "src/cpython/Lib"
    for path in sorted(lib.rglob("*.py")):
        relative = path.relative_to(lib)
        if relative.parts[0] not in LEFT_OUT:
            yield from with_bytecode(f"{LIBRARY}/{relative}", path.read_bytes())
    (settings,) = work.glob("python/build/*/_sysconfigdata*.py")
    anonymous = settings.read_bytes().replace(bytes(work), b"/build")
    yield from with_bytecode(f"{LIBRARY}/{settings.name}", anonymous)


def packages(work: Path) -> Iterator[Entry]:
    """Yields the Python of each wheel, with its data and its version."""
    top = work / "src/packages"
    for path in sorted(top.rglob("*")):
        relative = path.relative_to(top)
        name = f"{LIBRARY}/site-packages/{relative}"
        if {"tests", "benchmarks", "_yaml"} & {*relative.parts} or not path.is_file():
            continue
        if relative.parts[0].endswith((".dist-info", ".data")):
            if path.name == "METADATA":
                yield name, path.read_bytes()
        elif path.suffix == ".py" and len(relative.parts) > 1:
            yield from with_bytecode(name, path.read_bytes())
        elif path.suffix not in (".py", ".pyi", ".c", ".so"):
            yield name, path.read_bytes()


def time_zones(work: Path) -> Iterator[Entry]:
    zones = work / "src/tzdata/tzdata/zoneinfo"
    for path in sorted(zones.rglob("*")):
        if path.is_file() and path.suffix != ".py":
            yield f"usr/share/zoneinfo/{path.relative_to(zones)}", path.read_bytes()


def notices(work: Path) -> bytes:
    sections = []
    found = [(title, next(work.glob(pattern))) for title, pattern in LICENCES.items()]
    for wheel in sorted(work.glob("src/packages/*.dist-info")):
        found += [(wheel.stem, path) for path in sorted(wheel.rglob("LICEN[CS]E*"))]
    for title, path in found:
        text = path.read_text()
        if path.suffix == ".h":
            text = text.partition("*/")[0]
        sections.append(f"{'=' * 78}\n{title}\n{'=' * 78}\n\n{text}\n")
    return "".join(sections).encode()


def manifest(work: Path) -> bytes:
    header = (work / "src/cpython/Include/patchlevel.h").read_text()
    (version,) = re.findall(r'#define PY_VERSION\s+"(.*)"', header)
    return json.dumps({"format": FORMAT, "recipe": recipe_hash(), "python": version}).encode()


def entries(work: Path) -> Iterator[Entry]:
    yield "manifest.json", manifest(work)
    yield "python.wasm", (work / "python/mayfly.wasm").read_bytes()
    yield "NOTICES", notices(work)
    yield from library(work)
    yield from packages(work)
    yield from time_zones(work)


def main(work: Path, destination: Path) -> None:
    with zipfile.ZipFile(destination, "w") as archive:
        # The comment ends the file, so the archive can be found inside a binary.
        archive.comment = f"mayfly runtime {recipe_hash()}".encode()
        for name, content in entries(work):
            if bytes(work) + b"/" in content:
                sys.exit(f"{name} would show the guest a path of this machine")
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
