"""The text that a Jupyter kernel shows for a value. It is also IPython.lib.pretty.

It differs from a repr in that a long container has an item on each line, sets are sorted, and
a value may lay itself out with a _repr_pretty_ method.
"""

import collections
import contextlib
import inspect
import types
from collections.abc import Iterable, Iterator
from typing import Any

from mayfly._display import rich

__all__ = ["PrettyPrinter", "pprint", "pretty"]

WIDTH = 79
MAX_ITEMS = 1000

# Once it has written this much, a printer leaves out the rest.
MAX_CHARACTERS = 1 << 20


class Break:
    """A place where a line may end. Unless it does, the separator is written."""

    def __init__(self, separator: str, indentation: int, forced: bool = False) -> None:
        self.separator = separator
        self.indentation = indentation
        self.forced = forced


class Group:
    """Pieces that stay on one line if they fit. If not, a line ends at each of their breaks."""

    def __init__(self) -> None:
        self.pieces: list[str | Break | Group] = []
        self.width = 0  # This is for one line.
        self.has_newline = False

    def add(self, piece: "str | Break | Group") -> None:
        self.pieces.append(piece)
        if isinstance(piece, str):
            self.width += len(piece)
        elif isinstance(piece, Break):
            self.width += len(piece.separator)
            self.has_newline |= piece.forced
        else:
            self.width += piece.width
            self.has_newline |= piece.has_newline


class Layout:
    """Turns groups into lines."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.texts: list[str] = []
        self.column = 0

    def write(self, group: Group, trailing: int = 0) -> None:
        """Trailing is the width of what must follow the group on its last line."""
        broken = group.has_newline or self.column + group.width + trailing > self.width
        for i, piece in enumerate(group.pieces):
            if isinstance(piece, Group):
                self.write(piece, width_to_break(group, i + 1, trailing))
            elif isinstance(piece, Break) and broken:
                self.texts.append("\n" + " " * piece.indentation)
                self.column = piece.indentation
            else:
                text = piece if isinstance(piece, str) else piece.separator
                self.texts.append(text)
                self.column += len(text)


def width_to_break(group: Group, start: int, trailing: int) -> int:
    width = 0
    for i in range(start, len(group.pieces)):
        piece = group.pieces[i]
        if not isinstance(piece, str):
            return width
        width += len(piece)
    return width + trailing


class PrettyPrinter:
    """Is what a _repr_pretty_ method is given."""

    def __init__(self, max_seq_length: int = MAX_ITEMS) -> None:
        self.max_seq_length = max_seq_length
        self.characters_left = MAX_CHARACTERS
        self.indentation = 0
        self.groups = [Group()]
        self.stack: list[int] = []  # These are the ids of the values being written.

    def text(self, text: str) -> None:
        self.characters_left -= len(text)
        self.groups[-1].add(text)

    def breakable(self, sep: str = " ") -> None:
        self.groups[-1].add(Break(sep, self.indentation))

    def break_(self) -> None:
        self.groups[-1].add(Break("", self.indentation, forced=True))

    def begin_group(self, indent: int = 0, open: str = "") -> None:
        self.groups.append(Group())
        self.text(open)
        self.indentation += indent

    def end_group(self, dedent: int = 0, close: str = "") -> None:
        self.indentation -= dedent
        self.text(close)
        group = self.groups.pop()
        self.groups[-1].add(group)

    @contextlib.contextmanager
    def group(self, indent: int = 0, open: str = "", close: str = "") -> Iterator[None]:
        self.begin_group(indent, open)
        try:
            yield
        finally:
            self.end_group(indent, close)

    @contextlib.contextmanager
    def indent(self, indent: int) -> Iterator[None]:
        self.indentation += indent
        try:
            yield
        finally:
            self.indentation -= indent

    def pretty(self, value: Any) -> None:
        cycle = id(value) in self.stack
        self.stack.append(id(value))
        try:
            self.write(value, cycle)
        finally:
            self.stack.pop()

    def write(self, value: Any, cycle: bool) -> None:
        """The nearest class that says how its values look has its way."""
        for kind in type(value).__mro__:
            if kind in CONTAINERS and cycle:
                self.text(CONTAINERS[kind])
                return
            if kind in CONTAINERS:
                self.container(kind, value)
                return
            if callable(vars(kind).get("_repr_pretty_")):
                value._repr_pretty_(self, cycle)
                return
            if "__repr__" in vars(kind):
                break
        text = plain_text(value)
        if len(text) > MAX_CHARACTERS:
            text = text[:MAX_CHARACTERS] + "..."
        first, *others = text.splitlines() or [""]
        self.text(first)
        for line in others:
            self.break_()
            self.text(line)

    def container(self, kind: type, value: Any) -> None:
        name = type(value).__name__
        if kind is list:
            self.items("[", value, "]")
        elif kind is tuple:
            self.items("(", value, ",)" if len(value) == 1 else ")")
        elif kind is dict:
            self.items("{", value.items(), "}", pairs=True)
        elif kind is collections.defaultdict:
            self.items(name + "(", [value.default_factory, dict(value)], ")")
        elif kind is collections.deque and value.maxlen is None:
            self.items(name + "(", [list(value)], ")")
        elif kind is collections.deque:
            self.items(name + "(", [list(value), Verbatim(f"maxlen={value.maxlen}")], ")")
        elif not value:
            self.text(name + "()")
        elif kind is collections.Counter:
            self.items(name + "(", [dict(value.most_common())], ")")
        elif kind is collections.OrderedDict:
            self.items(name + "(", [list(value.items())], ")")
        elif kind is set:
            self.items("{", in_order(value), "}")
        else:
            self.items("frozenset({", in_order(value), "})")

    def items(self, opening: str, items: Iterable[Any], closing: str, pairs: bool = False) -> None:
        with self.group(len(opening), opening, closing):
            for i, item in enumerate(items):
                if i:
                    self.text(",")
                    self.breakable()
                if i == self.max_seq_length > 0 or self.characters_left < 0:
                    self.text("...")
                    return
                if pairs:
                    self.pretty(item[0])
                    self.text(": ")
                self.pretty(item[1] if pairs else item)


class Verbatim(str):
    """Is shown with no quotes."""

    def __repr__(self) -> str:
        return str(self)


# Each has what is shown for one that contains itself.
CONTAINERS: dict[type, str] = {
    list: "[...]",
    tuple: "(...)",
    dict: "{...}",
    set: "{...}",
    frozenset: "frozenset({...})",
    collections.Counter: "Counter(...)",
    collections.OrderedDict: "OrderedDict(...)",
    collections.defaultdict: "defaultdict(...)",
    collections.deque: "deque(...)",
}


def in_order(items: Iterable[Any]) -> list[Any]:
    try:
        return sorted(items)
    except Exception:
        return sorted(items, key=str)


def plain_text(value: Any) -> str:
    kind: Any = type(value)
    if kind in (str, bytes):
        return repr(value[:MAX_CHARACTERS])
    if rich.settings and isinstance(value, float):
        return str(rich.settings["float_format"] % value)
    if kind.__repr__ is type.__repr__:
        return full_name(value)
    if kind in (types.FunctionType, types.BuiltinFunctionType):
        return f"<function {full_name(value)}{signature(value)}>"
    if kind.__repr__ is object.__repr__:
        return f"<{full_name(kind)} at {id(value):#x}>"
    return repr(value)


def full_name(named: Any) -> str:
    if named.__module__ in (None, "builtins"):
        return str(named.__qualname__)
    return f"{named.__module__}.{named.__qualname__}"


def signature(function: Any) -> str:
    try:
        return str(inspect.signature(function))
    except ValueError:
        return ""


def pretty(
    obj: object,
    verbose: bool = False,
    max_width: int = WIDTH,
    newline: str = "\n",
    max_seq_length: int = MAX_ITEMS,
) -> str:
    printer = PrettyPrinter(max_seq_length)
    printer.pretty(obj)
    layout = Layout(max_width)
    layout.write(printer.groups[0])
    return "".join(layout.texts).replace("\n", newline)


def pprint(obj: object, *arguments: Any, **options: Any) -> None:
    print(pretty(obj, *arguments, **options))
