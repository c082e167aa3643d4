"""What a step leaves outside its variables and regular files.

Empty folders are carried. The rest cannot be, so each function here returns its names, with the
reason that the result gives for each.
"""

import contextlib
import os
import re
from typing import NamedTuple

from mayfly._paths import DATA, INPUTS, SCRATCH, walk

# These could change what a later step's code runs, so they are not among the settings that carry.
# Libraries change them too, so one is named only if the step's own code spells a way to change it.
SETTINGS = {
    "os.environ": (
        r"\benviron(\[[^\]\n]*\]\s*=(?!=)|\.(update|setdefault|pop)\()"
        r"|_magic\('(set_)?env', .\w+[ =]"
    ),
    "sys.path": r"\bsys\.path(\.(append|insert|extend|remove)\(|\s*\+?=(?!=))",
}
SETTING_PATTERNS = {name: re.compile(pattern) for name, pattern in SETTINGS.items()}
ANY_SETTING = re.compile("|".join(SETTINGS.values()))
SETTING_REASON = "each step has a new interpreter: set it again in any step that needs it"


class FileSurvey(NamedTuple):
    removed: list[str]
    empty_folders: list[str]
    lost: dict[str, str]


def make_folders(names: list[str]) -> None:
    for name in names:
        with contextlib.suppress(OSError):  # An input may have been given the name since.
            os.makedirs(f"{DATA}/{name}")


def survey_files(given: list[str]) -> FileSurvey:
    """Looks through /mnt/data, which had the given files when the step began."""
    removed = [name for name in given if not os.path.isfile(f"{DATA}/{name}")]
    folders = set()
    parents = set()
    lost = {}
    with contextlib.suppress(OSError):  # The engine reports a tree that cannot be read.
        for entry in walk(DATA):
            name = entry.path.removeprefix(DATA + "/")
            parents.add(name.rpartition("/")[0])
            if entry.is_dir(follow_symlinks=False):
                folders.add(name)
            elif not is_regular(entry):
                lost[name] = "only regular files and folders are kept"
    return FileSurvey(removed, sorted(folders - parents), lost)


def is_regular(entry: os.DirEntry[str]) -> bool:
    """Is also true of the link that stands for an input in a container."""
    if entry.is_symlink():
        return os.readlink(entry).startswith(INPUTS + "/")
    return entry.is_file()


def scratch_files(source: str) -> dict[str, str]:
    """Names what is in /tmp. Libraries have their caches there, under hidden names."""
    try:
        names = os.listdir(SCRATCH)
    except OSError:
        return {}
    reason = "temporary files are not kept: write it in the working folder"
    lost = {}
    for name in names:
        path = f"{SCRATCH}/{name}"
        is_cache = name.startswith(".") or path == os.environ.get("MPLCONFIGDIR")
        if not is_cache or path in source:
            lost[path] = reason
    return lost


def changed_settings(source: str) -> dict[str, str]:
    lost = {}
    if ANY_SETTING.search(source):  # Most steps need only this one search.
        for name, pattern in SETTING_PATTERNS.items():
            if pattern.search(source):
                lost[name] = SETTING_REASON
    if not is_in_data_folder():
        lost["the working folder"] = "each step starts in the same one"
    return lost


def is_in_data_folder() -> bool:
    try:
        return os.getcwd() == DATA
    except OSError:  # The code has removed the folder that it is in.
        return False
