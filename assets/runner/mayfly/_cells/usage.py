"""The error of a magic, and the reading of its options."""

import getopt
import re
import shlex

__all__ = ["UsageError"]


class UsageError(Exception):
    """A magic or a shell command cannot be done. The message says what to write instead."""

    __module__ = "builtins"  # A traceback then shows only its name.


def words_of(magic: str, line: str) -> list[str]:
    """Splits a line as a shell would."""
    try:
        return shlex.split(line, comments=True)
    except ValueError as error:
        raise UsageError(f"{magic}: {str(error).lower()}") from None


def options_of(magic: str, line: str, short: str, *long: str) -> tuple[dict[str, str], list[str]]:
    """Returns the options, which are described as for getopt, and the other words."""
    try:
        options, others = getopt.gnu_getopt(words_of(magic, line), short, list(long))
    except getopt.GetoptError as error:
        raise UsageError(f"{magic}: {error}") from None
    return dict(options), others


def options_before_code(line: str, flags: str, with_values: str) -> tuple[dict[str, str], str]:
    """Takes one-letter options off the start of a line, and leaves the rest as it is written."""
    option = re.compile(rf"\s*-(?=\w)([{flags}]*)(?:([{with_values}])\s*([\w,]+))?(?=\s|$)")
    options: dict[str, str] = {}
    while found := option.match(line):
        options.update(dict.fromkeys(found[1], ""))
        if found[2]:
            options[found[2]] = found[3]
        line = line[found.end() :]
    return options, line.strip()
