"""Packs a finished build into the data runtime's archive: pack_data.py WORK_DIR ARCHIVE RECIPE_ID.

It is the archive of ../base/pack.py, with numpy and pandas in site-packages.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "base"))

import pack

HERE = Path(__file__).parent

# Test suites, and tools for compiling against numpy.
LEFT_OUT = {"tests", "conftest.py", "f2py", "distutils", "_pyinstaller", "_examples"}
LEFT_OUT_FOLDERS = ("numpy/_core/include", "numpy/_core/lib")

LICENCES = {
    "numpy": "src/numpy/LICENSE.txt",
    "Software incorporated in numpy": "src/numpy/LICENSES_bundled.txt",
    "LAPACK, in numpy": "src/numpy/numpy/linalg/lapack_lite/LICENSE.txt",
    "numpy.random": "src/numpy/numpy/random/LICENSE.md",
    "pocketfft, in numpy": "src/numpy/numpy/fft/pocketfft/LICENSE.md",
    "pandas, and software incorporated in it": "src/pandas/PKG-INFO",
    "LLVM's libc++": "root/usr/share/doc/libc++-19-dev-wasm32/copyright",
}


def notices(work: Path) -> bytes:
    sections = []
    for title, path in LICENCES.items():
        # pandas' licence is the part of its PKG-INFO before the classifiers.
        text = (work / path).read_text().partition("\nClassifier:")[0]
        sections.append(pack.notice(title, text))
    return b"".join(sections)


def libraries(work: Path) -> Iterator[pack.Entry]:
    """Yields the Python and the data of numpy and pandas. Their C is in python.wasm."""
    top = work / "site"
    for relative in pack.files_under(top):
        if not LEFT_OUT.isdisjoint(relative.parts):
            continue
        if any(relative.is_relative_to(folder) for folder in LEFT_OUT_FOLDERS):
            continue
        content = (top / relative).read_bytes()
        if relative.name == "__config__.py":  # it lists the compiler's arguments, paths included
            content = content.replace(bytes(HERE), b"/recipe").replace(bytes(work), b"/build")
        yield from pack.module_or_data(f"{pack.SITE_PACKAGES}/{relative}", content)


def metadata(work: Path, name: str) -> pack.Entry:
    """Returns the file in which importlib.metadata finds a library's name and version."""
    lines = (work / f"src/{name}/PKG-INFO").read_text().splitlines()[:3]
    version = lines[2].removeprefix("Version: ")
    path = f"{pack.SITE_PACKAGES}/{name}-{version}.dist-info/METADATA"
    return path, "\n".join(lines).encode()


def entries(work: Path, recipe_id: str) -> Iterator[pack.Entry]:
    yield from pack.entries(work, recipe_id, more_notices=notices(work))
    yield from libraries(work)
    yield metadata(work, "numpy")
    yield metadata(work, "pandas")


def main(work: Path, destination: Path, recipe_id: str) -> None:
    pack.write_archive(work, destination, f"mayfly data {recipe_id}", entries(work, recipe_id))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
