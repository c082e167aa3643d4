"""The magics that list, describe and delete variables."""

import inspect
import json
from typing import Any

from mayfly import _host
from mayfly._cells.caller import Caller
from mayfly._cells.usage import UsageError, options_of
from mayfly._display.rich import is_instance
from mayfly._run.forgotten import forgotten

MAX_INFO = 50  # This many characters of a value fit in a row of %whos.


def not_restored() -> dict[str, str]:
    """Returns the type of each variable that the notebook has and that this step was not given."""
    if "notebook" not in _host.options:
        return {}
    types: dict[str, str] = json.loads(_host.ask("variables"))
    return {name: kind for name, kind in types.items() if name not in forgotten}


def types_by_name(line: str, caller: Caller) -> dict[str, str]:
    """The line may name the types that are wanted."""
    types = not_restored() | {name: type(value).__name__ for name, value in caller.scope.items()}
    wanted = line.split()
    return {
        name: types[name]
        for name in sorted(types)
        if not name.startswith("_") and (not wanted or types[name] in wanted)
    }


def say_none(line: str) -> None:
    print("No variables match your requested type." if line else "Interactive namespace is empty.")


def who_ls(line: str, caller: Caller) -> list[str]:
    return list(types_by_name(line, caller))


def who(line: str, caller: Caller) -> None:
    names = who_ls(line, caller)
    if not names:
        say_none(line)
        return
    print("".join(name + "\t " for name in names))


def whos(line: str, caller: Caller) -> None:
    types = types_by_name(line, caller)
    if not types:
        say_none(line)
        return
    name_width = max(map(len, ["Variable", *types])) + 3
    type_width = max(map(len, ["Type", *types.values()])) + 3
    heading = f"{'Variable':{name_width}}{'Type':{type_width}}Data/Info"
    print(heading, "-" * (len(heading) + 1), sep="\n")
    for name, kind in types.items():
        info = summary(caller.scope[name]) if name in caller.scope else ""
        print(f"{name:{name_width}}{kind:{type_width}}{info}".rstrip())


def summary(value: Any) -> str:
    if isinstance(value, (list, tuple, dict, set)):
        return f"n={len(value)}"
    if is_instance(value, "numpy", "ndarray"):
        shape = "x".join(map(str, value.shape))
        return f"{shape}: {value.size} elems, type `{value.dtype}`, {value.nbytes} bytes"
    if type(value).__name__ in ("DataFrame", "Series"):
        return f"Shape: {value.shape}"
    text = str(value).replace("\n", "\\n")
    if len(text) < MAX_INFO:
        return text
    return f"{text[: MAX_INFO // 2]}<...>{text[-MAX_INFO // 2 :]}"


def reset(line: str, caller: Caller) -> None:
    """Asks for no confirmation, with or without -f, since there is nobody to give one."""
    _, parts = options_of("%reset", line, "fs", "aggressive")
    if set(parts) - {"in", "out", "dhist"}:
        raise UsageError("%reset deletes every variable, and takes only -f: use del for some")
    if parts:  # They are IPython's histories, which are not kept.
        return
    forgotten.update(not_restored())
    for name in list(caller.scope):
        if not (name.startswith("__") and name.endswith("__")):
            del caller.scope[name]


def delete(line: str, caller: Caller) -> None:
    _, names = options_of("%xdel", line, "n")
    for name in names:
        if name not in caller.scope and name not in not_restored():
            raise NameError(f"name {name!r} is not defined", name=name)
        caller.scope.pop(name, None)
        forgotten.add(name)


def describe(line: str, caller: Caller) -> None:
    """Prints the help that `name?` asks for."""
    value: Any = caller.evaluate(line)
    try:
        print(f"Signature: {line}{inspect.signature(value)}")
    except (TypeError, ValueError):
        print(f"Value: {summary(value)}")
    print(f"Type: {type(value).__name__}")
    if documentation := inspect.getdoc(value):
        print(f"Docstring:\n{documentation}")
