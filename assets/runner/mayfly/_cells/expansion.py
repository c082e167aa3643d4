"""Puts values in the place of {expression} and $name in a magic's line."""

import re

from mayfly._cells.caller import Caller

PLACE = re.compile(r"\{\{|\}\}|\$\$|\$?\{(?P<expression>[^{}\n]+)\}|\$(?P<name>[^\W\d]\w*)")

# It only ever stands for the command "python", whether or not the code has imported sys.
EXECUTABLE = re.compile(r"""(["']?)\{sys\.executable\}\1""")


def expressions(line: str) -> list[str]:
    places = PLACE.finditer(EXECUTABLE.sub("python", line))
    return [code.strip() for place in places if (code := place["expression"] or place["name"])]


def expand(line: str, caller: Caller) -> str:
    """Leaves a place as it is written if it has no value, since it may be meant for a shell."""

    def value_of(place: re.Match[str]) -> str:
        code = place["expression"] or place["name"]
        if code is None:
            return place[0][0]
        try:
            return str(caller.evaluate(code.strip()))
        except Exception:
            return place[0]

    return PLACE.sub(value_of, EXECUTABLE.sub("python", line))
