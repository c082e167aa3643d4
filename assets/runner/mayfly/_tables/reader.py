"""Asks the host to read a file. internal/pipeline/tables_questions.go is the other end."""

import json
import os
from typing import IO, Any, NamedTuple

from mayfly import _host
from mayfly._paths import DATA, INPUTS

PIECE_SIZE = 1 << 20  # how much of a file or a column passes in one message

# The parts of a column, by their numbers.
VALUES, MISSING, OFFSETS, TEXT = range(4)

UNREAD = ""  # the type of a column that the host was not asked for

Source = str | os.PathLike[str] | IO[Any]


class ColumnInfo(NamedTuple):
    name: str
    type: str
    entries: int  # in its dictionary
    part_sizes: list[int]  # in bytes


class TableInfo:
    """What the host says of a table that it has read. The values stay with the host."""

    def __init__(self, answer: dict[str, Any]) -> None:
        self.handle: int = answer["handle"]
        self.rows: int = answer["rows"]
        self.notes: list[str] = answer["notes"]
        self.sheets: list[str] = answer.get("sheets", [])
        self.schema: dict[str, Any] = answer.get("schema", {})  # of raw Parquet columns
        self.columns = [
            ColumnInfo(name, kind, entries, part_sizes)
            for name, kind, entries, *part_sizes in answer["columns"]
        ]


def ask(name: str, request: bytes) -> bytes:
    """Asks the host, and raises a MemoryError if the run's tables have used up its memory."""
    try:
        return _host.ask(name, request)
    except _host.HostError as error:
        if error.code == "out_of_memory":
            raise _host.ExhaustedError from None
        raise


def input_name(path: str) -> str:
    """Returns the name by which the host knows a file, or "" unless it is an unchanged input."""
    real_path = os.path.realpath(path)
    if real_path.startswith(INPUTS + "/"):
        return real_path.removeprefix(INPUTS + "/")
    # In wasm there is no such folder, and an input shows a second link until it is changed.
    if os.stat(real_path).st_nlink == 2 and not os.path.isdir(INPUTS):
        return real_path.removeprefix(DATA + "/")
    return ""


def upload(file: IO[Any]) -> None:
    try:
        while piece := file.read(PIECE_SIZE):
            if isinstance(piece, str):
                piece = piece.encode()
            ask("upload", piece)
    except Exception:
        ask("upload", b"")  # Otherwise the next file would start with what was sent of this one.
        raise


def send(source: Source) -> str:
    """Returns the name of an input. Any other file is uploaded, and its name is ""."""
    if not isinstance(source, (str, os.PathLike)):
        upload(source)
        return ""
    name = input_name(os.fspath(source))
    if not name:
        with open(source, "rb") as file:
            upload(file)
    return name


def label_of(source: Source) -> str:
    """Returns what messages call a file."""
    if isinstance(source, (str, os.PathLike)):
        return os.path.basename(source)
    return "the file"


def read(source: Source, question: str, *arguments: object) -> TableInfo:
    """Has the host parse a file. Raises ValueError if the file or the options are at fault."""
    encoded = [json.dumps(each) for each in arguments]  # This may fail, so it precedes any upload.
    name = send(source)
    answer = json.loads(ask(question, _host.pack(name, *encoded)))
    if "error" in answer:
        raise ValueError(f"{label_of(source)}: {answer['error']}")
    return TableInfo(answer)
