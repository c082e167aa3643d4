"""Says whether a column of text holds numbers, and what each of its cells is worth as one."""

import functools
import itertools
import re
from collections.abc import Iterator

from mayfly._tables import notes
from mayfly._tables.columns import Column
from mayfly._tables.table import Table, shown

SAMPLE_SIZE = 200  # distinct values
SCANNED_ROWS = 10_000  # for those, in a column that has no dictionary

PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
WHOLE_NUMBER = re.compile(r"[-+]?\d+")
MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
LARGEST_INTEGER = 2**63 - 1  # in SQLite

# A number as people write it: 1,200.50, ($5), CHF 3, <0.1, 12%, 5 kg or 1.2M, but not 1st or 18-24.
QUANTITY = re.compile(
    r"""
    \W{0,4} ( [A-Z]{3}\ | [A-Z]{1,2}\$\ ? )?
    \d+ ( [.,'\u2019\s]\d{2,3} )* ( [.,]\d+ )? ( [eE][-+]?\d+ )?
    (?! st$ | nd$ | rd$ | th$ ) \W{0,2} [^\W\d]{0,3} \W?
    """,
    re.VERBOSE,
)
# A date whose year is last, which does not sort as text either.
DATE = re.compile(r"\d\d?([./-])\d\d?\1(\d{4}|(?<=/)\d\d)\b.*")


class TextColumn:
    """A column that SQL has as text. Each fact about it is worked out when it is first needed."""

    def __init__(self, table_name: str, table: Table, name: str) -> None:
        self.table_name = table_name
        self.name = name
        self.cells = table[name]
        self.notes = notes.for_column(table.notes, name)

    @functools.cached_property
    def sample(self) -> list[str]:
        if isinstance(self.cells, Column):
            return list(self.cells._decode(range(min(self.cells._entries, SAMPLE_SIZE))))
        present: Iterator[object] = (cell for cell in self.cells if cell is not None)
        distinct = dict.fromkeys(map(str, itertools.islice(present, SCANNED_ROWS)))
        return list(distinct)[:SAMPLE_SIZE]

    @functools.cached_property
    def texts(self) -> set[str]:
        return {cell for cell in self.cells if isinstance(cell, str)}

    @functools.cached_property
    def holds_quantities(self) -> bool:
        """Is true if more than a third of the values are numbers or dates to a person."""
        quantities = sum(1 for text in self.sample if is_quantity(text))
        return quantities * 3 > len(self.sample)

    @functools.cached_property
    def sorts_wrongly(self) -> bool:
        """Is false of words, and of numbers that are all written alike, as postal codes are."""
        if not self.holds_quantities:
            return False
        if DATE.fullmatch(self.sample[0]) or re.match(r"\D*[-\u2212(]|.*-$", self.sample[0]):
            return True  # Negative numbers sort the other way round.
        shape = shape_of(self.sample[0])
        return any(shape_of(text) != shape for text in itertools.chain(self.sample, self.texts))

    @functools.cached_property
    def has_decimal_point(self) -> bool:
        """Is true if some value has a point that cannot stand between thousands."""
        numbers = [text for text in self.sample if PLAIN_NUMBER.fullmatch(text)]
        return any("." in text and not MAY_BE_THOUSANDS.fullmatch(text) for text in numbers)

    def number_of(self, text: str) -> int | float | None:
        """Returns None unless a text can mean only one number."""
        if MAY_BE_THOUSANDS.fullmatch(text) and not self.has_decimal_point and text in self.texts:
            return None
        return plain_number(text)

    def problem_with(self, text: str) -> str:
        cell = f'"{shown(text)}"'
        if text in self.texts:
            cell += f" in row {list(self.cells).index(text) + 1}"
        problem = (
            f'column "{self.name}" of {self.table_name} is text, and {cell} is not plainly a number'
        )
        remedy = (
            "Leave such rows out with WHERE, or pass the table as "
            "mayfly.read_csv reads it with other options. "
            "To compare or sort as text, put COLLATE BINARY after the column"
        )
        return ". ".join([problem, *(f"The reader noted: {note}" for note in self.notes), remedy])


def is_quantity(text: str) -> bool:
    text = text.strip()
    return bool(QUANTITY.fullmatch(text) or DATE.fullmatch(text))


def shape_of(text: str) -> str:
    return re.sub(r"[0-9]", "0", text)


def plain_number(text: str) -> int | float | None:
    text = text.strip()
    if WHOLE_NUMBER.fullmatch(text):
        fits = abs(float(text)) <= LARGEST_INTEGER and len(text) < 100
        return int(text) if fits else None
    return float(text) if PLAIN_NUMBER.fullmatch(text) else None
