"""The magics for files, the working folder and the environment."""

import glob
import os
import re
import stat

from mayfly._cells.usage import UsageError, options_of
from mayfly._paths import DATA


def write_file(line: str, body: str) -> None:
    options, names = options_of("%%writefile", line, "a", "append")
    if len(names) != 1:
        raise UsageError("%%writefile takes the name of one file, as in: %%writefile notes.txt")
    path = os.path.expanduser(names[0])
    action = "Appending to" if options else "Overwriting"
    if not os.path.exists(path):
        action = "Writing"
    with open(path, "a" if options else "w", encoding="utf-8") as file:
        file.write(body)
    print(action, path)


def working_folder(line: str) -> str:
    return os.getcwd()


def change_folder(line: str) -> None:
    options, names = options_of("%cd", line, "q")
    os.chdir(os.path.expanduser(" ".join(names)) or DATA)
    if not options:
        print(os.getcwd())


def list_files(line: str) -> None:
    options, patterns = options_of("%ls", line, "1AFSahlrt", "color=")
    for pattern in patterns or ["."]:
        paths = [pattern] if os.path.lexists(pattern) else sorted(glob.glob(pattern))
        if not paths:
            raise FileNotFoundError(f"No such file or directory: {pattern!r}")
        if paths == [pattern] and os.path.isdir(pattern):
            list_folder(pattern, options, with_heading=len(patterns) > 1)
        else:
            print_entries("", paths, options)


def list_folder(folder: str, options: dict[str, str], with_heading: bool) -> None:
    shows_hidden = "-a" in options or "-A" in options
    names = [name for name in os.listdir(folder) if shows_hidden or not name.startswith(".")]
    if with_heading:
        print(f"{folder}:")
    print_entries(folder, sorted(names), options)


def print_entries(folder: str, names: list[str], options: dict[str, str]) -> None:
    """In a container the inputs are links, so this describes what a link leads to."""
    paths = {name: os.path.join(folder, name) for name in names}
    about = {name: (os.stat if os.path.exists(p) else os.lstat)(p) for name, p in paths.items()}
    if "-S" in options:
        names = sorted(names, key=lambda name: -about[name].st_size)
    if "-t" in options:
        names = sorted(names, key=lambda name: -about[name].st_mtime)
    for name in reversed(names) if "-r" in options else names:
        is_folder = stat.S_ISDIR(about[name].st_mode)
        size = "-" if is_folder else about[name].st_size
        prefix = f"{size:>12} " if "-l" in options else ""
        print(prefix + name + "/" * is_folder)


def environment(line: str) -> object:
    """Returns all the variables or one of them, or sets one."""
    if not line:
        return dict(os.environ)
    name, *value = re.split(r"\s*=\s*|\s+", line, maxsplit=1)
    if value:
        os.environ[name] = value[0]
        print(f"env: {name}={value[0]}")
        return None
    if name not in os.environ:
        raise UsageError(f"the environment has no variable {name}")
    return os.environ[name]
