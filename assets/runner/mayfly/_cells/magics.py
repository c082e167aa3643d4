"""Says what each magic does."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from mayfly._cells import capture, commands, files, timing, variables
from mayfly._cells.caller import Caller
from mayfly._cells.expansion import expand
from mayfly._cells.usage import UsageError
from mayfly._display import rich
from mayfly._ipython import objects
from mayfly._run.source import ends_in_semicolon

# These set up a terminal, a front end or the reloading of modules, and a sandbox has none.
IGNORED = """
    aimport autoawait automagic autoreload autosave clear colors config gui load_ext matplotlib pdb
    pprint reload_ext unload_ext xmode
""".split()

INSTALLERS = ("pip", "pip3", "uv", "conda", "mamba", "micromamba")
SHELLS = ("bash", "sh", "script", "system", "sx")

# These display their bodies.
DISPLAYED = {
    "html": objects.HTML,
    "HTML": objects.HTML,
    "markdown": objects.Markdown,
    "latex": objects.Latex,
    "svg": objects.SVG,
    "SVG": objects.SVG,
    "javascript": objects.Javascript,
    "js": objects.Javascript,
}

# What to write instead of each of these magics.
ADVICE = {
    "run load": "import the file as a module, or send its code",
    "pylab": "import numpy as np, and matplotlib.pyplot as plt",
    "prun lprun": "use cProfile, or %time",
    "memit mprun": "use tracemalloc, or sys.getsizeof",
    "debug tb": "use print() and traceback.print_exc()",
    "store save": "write the data to a file",
    "sql": "use sqlite3, or mayfly.sql(query)",
    "history hist": "no history of the code is kept",
    "reset_selective": "use del",
    "writefile file capture": "write it with %%, as the first line of the code",
}


def set_precision(line: str) -> str:
    """Sets how a float looks as the last expression. It takes digits, a format or nothing."""
    form = f"%.{line}f" if line.isdecimal() else line or "%r"
    try:
        form % 1.0
    except (TypeError, ValueError):
        raise UsageError(f"%precision takes a number or a format such as %e: {line!r}") from None
    rich.settings["float_format"] = form
    if "numpy" in sys.modules and (line.isdecimal() or not line):
        sys.modules["numpy"].set_printoptions(precision=int(line or 8))
    return form


def list_magics(line: str) -> None:
    for_lines = [*TAKE_TEXT, *TAKE_CALLER, *INSTALLERS, *IGNORED, "time", "timeit"]
    for_cells = ["capture", "time", "timeit", "writefile", *DISPLAYED]
    print(*(f"%{name}" for name in sorted(for_lines)))
    print(*(f"%%{name}" for name in sorted(for_cells)))


# These are given their line with its {expressions} and $names replaced.
TAKE_TEXT: dict[str, Callable[[str], object]] = {
    "cd": files.change_folder,
    "env": files.environment,
    "set_env": files.environment,
    "ls": files.list_files,
    "ll": lambda line: files.list_files(f"-l {line}"),
    "pwd": files.working_folder,
    "precision": set_precision,
    "lsmagic": list_magics,
}

TAKE_CALLER: dict[str, Callable[[str, Caller], object]] = {
    "who": variables.who,
    "who_ls": variables.who_ls,
    "whos": variables.whos,
    "reset": variables.reset,
    "xdel": variables.delete,
    "pinfo": variables.describe,
    "pinfo2": variables.describe,
}


def run_line(name: str, line: str, caller: Caller) -> object:
    if name == "time":
        return timing.time_once(prepare(timing.code_of_time(line), 0, caller))
    if name == "timeit":
        return timing.time_repeatedly(line, None, caller)
    if name in TAKE_TEXT:
        return TAKE_TEXT[name](expand(line, caller))
    if name in TAKE_CALLER:
        return TAKE_CALLER[name](line.partition("#")[0].strip(), caller)
    if name in INSTALLERS:
        commands.run(f"{name} {expand(line, caller)}")
    elif name.startswith("%"):
        raise UsageError(f"%{name} must be the first line of the code: move it, or leave it out")
    elif name not in IGNORED:
        raise unknown("%", name)
    return None


def run_cell(name: str, line: str, body: str, caller: Caller) -> object:
    if name in ("time", "capture", "python", "python3"):
        return wrap([(name, line)], prepare(body, 1, caller), caller.scope)
    if name == "timeit":
        return timing.time_repeatedly(line, body, caller)
    if name in ("writefile", "file"):
        files.write_file(expand(line, caller), body)
    elif name in DISPLAYED:
        rich.display(DISPLAYED[name](body))
    elif name in SHELLS:
        for command in body.replace("\\\n", " ").splitlines():
            commands.run(command)
    else:
        raise unknown("%%", name)
    return None


def unknown(prefix: str, name: str) -> UsageError:
    advice = next((text for names, text in ADVICE.items() if name in names.split()), None)
    advice = advice or commands.advice_for(name) or "write plain Python, or see %lsmagic"
    return UsageError(f"there is no magic {prefix}{name[:100]}: {advice}")


def prepare(code: str, offset: int, caller: Caller) -> Callable[[], object]:
    """Compiles a magic's code, and returns a function that runs it and gives its value."""
    tree, wrappers = caller.parse(code, offset)
    evaluate = caller.compile(tree)
    is_quiet = ends_in_semicolon(code)

    def run() -> object:
        value = evaluate()
        return None if is_quiet else value

    return lambda: wrap(wrappers, run, caller.scope)


def wrap(wrappers: list[tuple[str, str]], run: Callable[[], object], scope: dict[str, Any]) -> Any:
    """Runs code inside the magics that open its cell, with the first one outermost."""
    for name, line in reversed(wrappers):
        if name == "capture":
            run = functools.partial(capture.capture, line, run, scope)
        elif name == "time" and timing.code_of_time(line.partition("#")[0]):
            raise UsageError("%%time takes no code on its own line: put it on the next")
        elif name == "time":
            run = functools.partial(timing.time_once, run)
    return run()
