"""Source code, line by line."""

import linecache


def lines(source: str) -> list[str]:
    """Splits where the parser does: splitlines would also break at form feeds and the like."""
    text = source.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
    return [line + "\n" for line in text.split("\n")]


def remember(source: str, filename: str) -> None:
    """Lets tracebacks and inspect find the code."""
    linecache.cache[filename] = (len(source), None, lines(source), filename)


def ends_in_semicolon(source: str) -> bool:
    """Is true if the last token is a semicolon, which in a cell hides the value."""
    if ";" not in source:
        return False
    for line in reversed(lines(source)):
        if any(after.lstrip()[:1] in ("", "#") for after in line.split(";")[1:]):
            return last_token(source) == ";"
        if line.lstrip()[:1] not in ("", "#"):
            break
    return False


def last_token(source: str) -> str:
    import tokenize
    import warnings

    last = ""
    with warnings.catch_warnings(action="ignore"):  # The compiler has given them.
        try:
            for token in tokenize.generate_tokens(iter([*lines(source), ""]).__next__):
                if token.string.strip() and token.type != tokenize.COMMENT:
                    last = token.string
        except (tokenize.TokenError, SyntaxError):
            return ""
    return last
