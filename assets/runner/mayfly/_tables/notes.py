"""Brings the reader's notes to whoever gets the answer.

Code often takes one number out of a table, and the table's own notes go no further. So they are
written to stderr too, which every way of running code returns.
"""

import re
import sys
from collections.abc import Iterable

# A note about one column starts so. A name that had to be escaped or cut short does not match.
ABOUT_COLUMN = re.compile(r'column "([^"\\…]*)" ')
SELECTS_ALL = re.compile(r"(select|distinct|all|[.,])\s*\*|\bnatural\b", re.IGNORECASE)

told: set[tuple[str, str]] = set()  # each label and note that this run has written


def tell(label: str, notes: Iterable[str]) -> None:
    """Writes each note once, so that a loop of queries does not flood stderr."""
    for note in notes:
        if (label, note) not in told:
            told.add((label, note))
            print(f"{label}: {note}", file=sys.stderr)


def is_told(note: str) -> bool:
    """Is true of a note that has been written, even if queries have since put names before it."""
    return any(note.endswith(earlier) for _, earlier in told)


def for_query(notes: Iterable[str], query: str) -> list[str]:
    """Returns the notes that are about a whole table, or about a column that the query may use."""
    return [note for note in notes if may_matter(note, query)]


def may_matter(note: str, query: str) -> bool:
    about = ABOUT_COLUMN.match(note)
    return not about or about[1].lower() in query.lower() or bool(SELECTS_ALL.search(query))


def for_column(notes: Iterable[str], column: str) -> list[str]:
    return [note for note in notes if f'column "{column}" ' in note]
