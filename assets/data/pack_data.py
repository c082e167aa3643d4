"""Packs a finished build into the data runtime's archive: pack_data.py WORK_DIR ARCHIVE.

It is the archive of ../runtime/pack.py, with numpy and pandas in site-packages.
"""

import hashlib
import json
import runpy
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).parent
base = runpy.run_path(str(HERE.parent / "runtime/pack.py"))
SITE = base["LIBRARY"] + "/site-packages"

# Test suites, and tools for compiling against numpy.
LEFT_OUT = {"tests", "conftest.py", "f2py", "distutils", "_pyinstaller", "_examples"}

LICENCES = {
    "numpy": "src/numpy/LICENSE.txt",
    "Software incorporated in numpy": "src/numpy/LICENSES_bundled.txt",
    "LAPACK, in numpy": "src/numpy/numpy/linalg/lapack_lite/LICENSE.txt",
    "numpy.random": "src/numpy/numpy/random/LICENSE.md",
    "pocketfft, in numpy": "src/numpy/numpy/fft/pocketfft/LICENSE.md",
    "pandas, and software incorporated in it": "src/pandas/PKG-INFO",
    "LLVM's libc++": "root/usr/share/doc/libc++-19-dev-wasm32/copyright",
}

Entry = tuple[str, bytes]


def recipe_hash() -> str:
    """Is the base's hash and this folder's, as internal/cpython has it."""
    digest = hashlib.sha256()
    for path in sorted(HERE.iterdir()):
        if path.is_file() and not path.name.startswith("."):
            content = path.read_bytes()
            digest.update(f"{path.name} {len(content)}\n".encode() + content)
    return f"{base['recipe_hash']()}-{digest.hexdigest()[:16]}"


def packages(work: Path) -> Iterator[Entry]:
    site = work / "site"
    for path in sorted(site.rglob("*")):
        relative = path.relative_to(site)
        if path.suffix == ".py" and LEFT_OUT.isdisjoint(relative.parts):
            source = path.read_bytes()
            if path.name == "__config__.py":  # it lists the compiler's arguments
                source = source.replace(bytes(HERE), b"/recipe").replace(bytes(work), b"/build")
            yield from base["with_bytecode"](f"{SITE}/{relative}", source)
    for name in ("numpy", "pandas"):  # for importlib.metadata
        head = (work / f"src/{name}/PKG-INFO").read_text().splitlines()[:3]
        version = head[2].removeprefix("Version: ")
        yield f"{SITE}/{name}-{version}.dist-info/METADATA", "\n".join(head).encode()


def entries(work: Path) -> Iterator[Entry]:
    for name, content in base["entries"](work):
        if name == "manifest.json":
            content = json.dumps(json.loads(content) | {"recipe": recipe_hash()}).encode()
        elif name == "NOTICES":
            for title, path in LICENCES.items():
                text = (work / path).read_text().partition("\nClassifier:")[0]
                content += f"{'=' * 78}\n{title}\n{'=' * 78}\n\n{text}\n".encode()
        yield name, content
    yield from packages(work)


def main(work: Path, destination: Path) -> None:
    with zipfile.ZipFile(destination, "w") as archive:
        archive.comment = f"mayfly data {recipe_hash()}".encode()
        for name, content in entries(work):
            if bytes(work) + b"/" in content:
                sys.exit(f"{name} would show the guest a path of this machine")
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
