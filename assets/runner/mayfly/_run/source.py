"""Source code, line by line."""

import linecache


def lines(source: str) -> list[str]:
    """Splits where the parser does: splitlines would also break at form feeds and the like."""
    text = source.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
    return [line + "\n" for line in text.split("\n")]


def remember(source: str, filename: str) -> None:
    """Lets tracebacks and inspect find the code."""
    linecache.cache[filename] = (len(source), None, lines(source), filename)
