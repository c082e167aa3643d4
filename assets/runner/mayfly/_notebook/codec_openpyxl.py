"""openpyxl's sheets, whose cells are too many to write as one object each."""

from typing import Any

from openpyxl.cell.cell import Cell, MergedCell
from openpyxl.styles.cell_style import StyleArray
from openpyxl.worksheet.worksheet import Worksheet

from mayfly._notebook.codec import Node, NotDataError, Reader, Writer, register_code
from mayfly._notebook.codec_instances import own_fields, set_fields
from mayfly._notebook.codec_objects import read_object, write_object

MERGED = "merged"  # This stands for the type of data of a cell that is covered by another.

# Writing more would take seconds of every step that names the workbook.
MAX_CELLS = 300_000


def style_of(cell: Any) -> str | None:
    return None if cell._style is None else str(cell._style.tobytes().hex())


def write_sheet(writer: Writer, sheet: Any) -> list[Node]:
    """Writes the cells as columns. They come first, since the rest of the sheet refers to them."""
    if len(sheet._cells) > MAX_CELLS:
        raise NotDataError(
            f"it has a sheet of over {MAX_CELLS:,} cells: save it, and load it again"
        )

    def write() -> list[Node]:
        writer.made(sheet)
        cells = list(sheet._cells.values())
        columns = [
            [row for row, _ in sheet._cells],
            [column for _, column in sheet._cells],
            [MERGED if type(cell) is MergedCell else cell.data_type for cell in cells],
            [style_of(cell) for cell in cells],
            writer.many([cell._value for cell in cells]),
        ]
        extras = [
            (place, cell._hyperlink, cell._comment)
            for place, cell in sheet._cells.items()
            if type(cell) is Cell and (cell._hyperlink or cell._comment)
        ]
        fields = own_fields(sheet)
        del fields["_cells"]
        return [columns, writer.write(extras), list(fields), writer.many(fields.values())]

    return [writer.refer_to(Worksheet), *writer.within(sheet, write)]


def read_sheet(
    reader: Reader, kind: str, columns: list[Node], extras: Node, names: list[str], fields: Node
) -> Any:
    sheet = reader.made(object.__new__(reader.definition(kind)))
    sheet._cells = {}
    *layout, values = columns
    for row, column, data_type, style, value in zip(*layout, reader.many(values), strict=True):
        if data_type == MERGED:
            cell = MergedCell(sheet, row, column)
        else:
            cell = Cell(sheet, row, column)
            cell._value = value
            cell.data_type = data_type
        if style is not None:
            cell._style = StyleArray(bytes.fromhex(style))
        sheet._cells[row, column] = cell
    for place, hyperlink, comment in reader.read(extras):
        sheet._cells[place]._hyperlink = hyperlink
        sheet._cells[place]._comment = comment
    return set_fields(sheet, names, reader.many(fields))


def write_cell(writer: Writer, cell: Any) -> list[Node]:
    """Writes its place, or its fields if it is not in a sheet, as after a row is deleted."""
    sheet = cell.parent
    if type(sheet) is Worksheet and sheet._cells.get((cell.row, cell.column)) is cell:
        return [writer.write(sheet), cell.row, cell.column]
    return write_object(writer, cell)


def read_cell(reader: Reader, sheet: Node, *fields: Node) -> Any:
    if isinstance(sheet, str):
        return read_object(reader, sheet, *fields)
    return reader.read(sheet)._cells[fields]


register_code("openpyxl.sheet", Worksheet, write_sheet, read_sheet)
register_code(
    "openpyxl.cell", lambda v: type(v) in (Cell, MergedCell), write_cell, read_cell, mutable=False
)
