"""Prints the licences of what is in a runtime and in the command: notices.py RUNTIME_ARCHIVE

The command is the one that Go would build for GOOS and GOARCH.
"""

import re
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

LICENCE_NAME = re.compile(r"(licen[cs]e|copying|notice|patents)(?!.*\.go$)", re.IGNORECASE)
RULE = "=" * 78


def of_runtime(archive: Path) -> bytes:
    with zipfile.ZipFile(archive) as runtime:
        return runtime.read("NOTICES")


def section(title: str, text: bytes) -> bytes:
    return f"\n{RULE}\n{title}\n{RULE}\n\n".encode() + text


def go(*arguments: str) -> str:
    return subprocess.check_output(["go", *arguments], text=True).strip()


def folders_by_module() -> dict[str, set[Path]]:
    """A package may have a licence of its own, in any folder between it and its module's top."""
    template = (
        "{{if and .Module (not .Module.Main)}}{{.Module.Path}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
    )
    folders: dict[str, set[Path]] = defaultdict(set)
    folders["Go"].add(Path(go("env", "GOROOT")))
    for line in go("list", "-deps", "-f", template, "./cmd/mayfly").splitlines():
        module, top, package = line.split("\t")
        above = [Path(package), *Path(package).parents]
        folders[module].update(folder for folder in above if folder.is_relative_to(top))
    return folders


def of_module(module: str, folders: set[Path]) -> bytes:
    files = [file for folder in sorted(folders) for file in sorted(folder.iterdir())]
    licences = [file for file in files if file.is_file() and LICENCE_NAME.match(file.name)]
    if not licences:
        sys.exit(f"{module} has no licence file, so the command may not be shipped with it")
    return section(module, b"\n".join(file.read_bytes() for file in licences))


def main(archive: Path) -> None:
    sys.stdout.buffer.write(of_runtime(archive))
    for module, folders in sorted(folders_by_module().items()):
        sys.stdout.buffer.write(of_module(module, folders))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
