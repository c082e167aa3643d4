"""Packs a finished build into the runtime archive: pack.py WORK_DIR ARCHIVE RECIPE_ID.

The archive is a zip file. internal/wasm/cpython reads it:

    manifest.json   the format's version, the recipe's ID, the version of Python
    python.wasm     the interpreter
    usr/            what the guest sees as /usr
    NOTICES         the licences of all of the above
"""

import importlib.util
import json
import marshal
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

FORMAT = 1
LIBRARY = "usr/lib/python3.13"
SITE_PACKAGES = f"{LIBRARY}/site-packages"

# Tools for developers, and modules that need C code that WASI cannot have.
LEFT_OUT = {
    *("test", "idlelib", "turtledemo", "ensurepip", "venv", "site-packages", "__phello__"),
    *("antigravity.py", "__hello__.py"),
    *("ctypes", "curses", "tkinter", "turtle.py", "ssl.py", "pty.py", "tty.py"),
    *("_aix_support.py", "_android_support.py", "_ios_support.py"),
}

# Test suites, sympy's command, and the package that stands for PyYAML's C extension.
LEFT_OUT_OF_WHEELS = {"tests", "benchmarks", "isympy.py", "_yaml"}

# What only a compiler or a type checker reads, and native code. Any other file in a
# package is its data, such as a template, and is kept.
NOT_DATA = {".a", ".c", ".cpp", ".h", ".in", ".pxd", ".pxi", ".pyi", ".pyx", ".so"}

# The title of each section of NOTICES, and where its text is in the work folder.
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
}

# A file of the archive: its name and its content.
Entry = tuple[str, bytes]


def with_bytecode(name: str, source: bytes) -> Iterator[Entry]:
    """Yields a module, and its bytecode, which the guest loads without checking the source."""
    code = compile(source, f"/{name}", "exec", dont_inherit=True)
    unchecked_hash = (1).to_bytes(4, "little") + importlib.util.source_hash(source)
    yield name, source
    yield (
        importlib.util.cache_from_source(name),
        importlib.util.MAGIC_NUMBER + unchecked_hash + marshal.dumps(code),
    )


def module_or_data(name: str, content: bytes) -> Iterator[Entry]:
    """Yields what the guest needs of one file of a package, which may be nothing."""
    suffix = Path(name).suffix
    if suffix == ".py":
        yield from with_bytecode(name, content)
    elif suffix not in NOT_DATA:
        yield name, content


def files_under(top: Path) -> Iterator[Path]:
    """Yields each file's path relative to the folder, in the same order on every machine."""
    for path in sorted(top.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            yield path.relative_to(top)


def library(work: Path) -> Iterator[Entry]:
    """Yields the standard library."""
    top = work / "src/cpython/Lib"
    for relative in files_under(top):
        if relative.parts[0] not in LEFT_OUT:
            yield from module_or_data(f"{LIBRARY}/{relative}", (top / relative).read_bytes())

    # The build's settings mention the work folder, which the guest must not see.
    (settings,) = work.glob("python/build/*/_sysconfigdata*.py")
    source = settings.read_bytes().replace(bytes(work), b"/build")
    yield from with_bytecode(f"{LIBRARY}/{settings.name}", source)


def packages(work: Path) -> Iterator[Entry]:
    """Yields the Python of each wheel, with its data and its version."""
    top = work / "src/packages"
    for relative in files_under(top):
        if not LEFT_OUT_OF_WHEELS.isdisjoint(relative.parts):
            continue
        # Of the folders that describe a wheel, importlib.metadata needs only this one file.
        describes_wheel = relative.parts[0].endswith((".dist-info", ".data"))
        if describes_wheel and relative.name != "METADATA":
            continue
        yield from module_or_data(f"{SITE_PACKAGES}/{relative}", (top / relative).read_bytes())


def time_zones(work: Path) -> Iterator[Entry]:
    """Yields the system's time zones, which zoneinfo and dateutil read.

    They are pytz's files, because those have the table of 32-bit times. dateutil reads no
    other, and takes a file without it, such as those of the tzdata wheel, to mean UTC.
    """
    top = work / "src/packages/pytz/zoneinfo"
    for relative in files_under(top):
        yield f"usr/share/zoneinfo/{relative}", (top / relative).read_bytes()


def notice(title: str, text: str) -> bytes:
    """Returns one section of NOTICES."""
    rule = "=" * 78
    return f"{rule}\n{title}\n{rule}\n\n{text}\n".encode()


def notices(work: Path) -> bytes:
    licences = [(title, work / path) for title, path in LICENCES.items()]
    for wheel in sorted(work.glob("src/packages/*.dist-info")):
        licences += [(wheel.stem, path) for path in sorted(wheel.rglob("LICEN[CS]E*"))]

    sections = []
    for title, path in licences:
        text = path.read_text()
        if path.suffix == ".h":  # the licence is the header's first comment
            text = text.partition("*/")[0]
        sections.append(notice(title, text))
    return b"".join(sections)


def manifest(work: Path, recipe_id: str) -> bytes:
    header = (work / "src/cpython/Include/patchlevel.h").read_text()
    (version,) = re.findall(r'#define PY_VERSION\s+"(.*)"', header)
    return json.dumps({"format": FORMAT, "recipe": recipe_id, "python": version}).encode()


def entries(work: Path, recipe_id: str, more_notices: bytes = b"") -> Iterator[Entry]:
    """Yields what the archive of every runtime holds."""
    yield "manifest.json", manifest(work, recipe_id)
    yield "python.wasm", (work / "python/mayfly.wasm").read_bytes()
    yield "NOTICES", notices(work) + more_notices
    yield from library(work)
    yield from packages(work)
    yield from time_zones(work)


def write_archive(work: Path, destination: Path, comment: str, files: Iterable[Entry]) -> None:
    """Writes the zip file. Its comment comes last, and lets mayfly find it inside a binary."""
    with zipfile.ZipFile(destination, "w") as archive:
        archive.comment = comment.encode()
        for name, content in files:
            if bytes(work) + b"/" in content:
                sys.exit(f"{name} would show the guest a path of this machine")
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def main(work: Path, destination: Path, recipe_id: str) -> None:
    write_archive(work, destination, f"mayfly runtime {recipe_id}", entries(work, recipe_id))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
