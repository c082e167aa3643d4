"""Copies Python and its data to the guest, with bytecode: install.py FOLDER ROOT DESTINATION.

ROOT stands for the guest's root, and DESTINATION is where under it the folder's files go.
"""

import importlib.util
import marshal
import sys
from pathlib import Path

# What only a compiler or a type checker reads, and native code. Any other file in a
# package is its data, such as a template, and is kept.
NOT_DATA = {".a", ".c", ".cpp", ".h", ".hpp", ".in", ".pxd", ".pxi", ".pyi", ".pyx", ".so"}


def is_wanted(path: Path) -> bool:
    if "__pycache__" in path.parts or path.suffix in NOT_DATA:
        return False
    # Of the folders that describe a wheel, importlib.metadata needs only these files.
    describes_wheel = path.parts[0].endswith((".dist-info", ".data"))
    return not describes_wheel or path.name in ("METADATA", "entry_points.txt")


def bytecode(path: Path, source: bytes) -> bytes:
    """Returns a .pyc file that the guest loads without checking the source."""
    code = compile(source, f"/{path}", "exec", dont_inherit=True)
    unchecked_hash = (1).to_bytes(4, "little") + importlib.util.source_hash(source)
    return importlib.util.MAGIC_NUMBER + unchecked_hash + marshal.dumps(code)


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def main(folder: Path, root: Path, destination: Path) -> None:
    for file in sorted(folder.rglob("*")):
        relative = file.relative_to(folder)
        if not file.is_file() or not is_wanted(relative):
            continue
        path = destination / relative
        content = file.read_bytes()
        write(root / path, content)
        if path.suffix == ".py":
            write(root / importlib.util.cache_from_source(path), bytecode(path, content))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]))
