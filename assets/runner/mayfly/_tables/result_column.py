"""A column of a result that the host has computed."""

from typing import Any

from mayfly._tables import reader
from mayfly._tables.columns import CODES, Column


class ResultColumn(Column):
    """Stays in its buffers until the code asks for it by name, and is then replaced by a list.

    A big result is often only shown, written out or made a DataFrame. None of those needs an object
    for each cell at once, and making them would take longer than the query.
    """

    def __init__(self, table: reader.TableInfo, number: int, parts: tuple[bytearray, ...]) -> None:
        super().__init__(table, number)
        self._parts = parts

    def to_list(self) -> list[Any]:
        values, missing, _, _ = self._parts
        if self._format == CODES or missing:
            return list(self)
        return memoryview(values).cast(self._format).tolist()

    def _decoded_dictionary(self) -> list[Any]:
        _, _, offsets, text = self._parts
        if not self._dictionary and text.isascii():  # Each byte is then a character.
            starts = memoryview(offsets).cast("I")
            entries = map(text.decode().__getitem__, map(slice, starts, starts[1:]))
            self._dictionary = [*entries, None]
        return super()._decoded_dictionary()
