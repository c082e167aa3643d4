"""Writes the files beside it with the libraries that people use. All of the data is made up.

It needs pandas, pyarrow, openpyxl, xlsxwriter, xlwt, odfpy and msoffcrypto-tool.
"""

import datetime
import decimal
import os
import uuid
from typing import Any

import msoffcrypto.format.ooxml
import numpy
import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import xlsxwriter
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904

SALES = [["region", "units", "price"], ["North", 3, 1.5], ["South", 4, 2.25], ["East", 5, 3]]


def add_sheet(book: Any, name: str, rows: list[Any], *merged: str) -> Any:
    sheet = book.create_sheet(name)
    for row in rows:
        sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    return sheet


def write_layouts() -> None:
    book = openpyxl.Workbook()
    book.active.title = "empty"
    add_sheet(book, "lookup", [["code"], ["x"]]).sheet_state = "hidden"
    add_sheet(book, "cover", [["Exported on Monday"], ["See the next sheet"]])
    add_sheet(book, "title", [["Sales report"], ["Date:", "1 May"], [], *SALES], "A1:C1")
    add_sheet(book, "offset", [["Sales"], [], *[[None, None, *row] for row in SALES]])
    add_sheet(book, "footnotes", [*SALES, [], ["Source: made up"], ["Prices in euros"]])
    add_sheet(book, "totals", [*SALES, ["Total", 12, 6.75]])
    add_sheet(book, "no header", SALES[1:])
    add_sheet(book, "beside", [[*row, None, *row[:2]] for row in SALES])
    months = [datetime.date(2024, 1, 1), datetime.date(2024, 2, 1)]
    add_sheet(book, "months", [[None, *months], ["North", 1, 2], ["South", 3, 4]])

    quarters = [["North", 1, 2, 3, 4], ["South", 5, 6, 7, 8]]
    two_rows = [["region", 2023, None, 2024], [None, "H1", "H2", "H1", "H2"], *quarters]
    add_sheet(book, "two rows", [["Sales"], *two_rows], "A1:E1", "A2:A3", "B2:C2", "D2:E2")
    unmerged = [[None, "Plan", None, "Actual"], ["region", "H1", "H2", "H1", "H2"], *quarters]
    add_sheet(book, "unmerged", [["region", "Plan", None, "Actual"], two_rows[1], *quarters])
    add_sheet(book, "groups", unmerged, "B1:C1", "D1:E1")
    orders = [["who", "item", "paid"], ["Ann", "tea", 10], [None, "cake"], ["Bo", "tea", 5]]
    add_sheet(book, "merged", orders, "A2:A3", "C2:C3")

    hiding = add_sheet(book, "hiding", SALES)
    hiding.row_dimensions[3].hidden = True
    hiding.column_dimensions["C"].hidden = True
    add_sheet(book, "formulas", [["n", "double"], [1, "=A2*2"], [2, "=A3*2"]])
    book.save("layouts.xlsx")


def write_early_mac() -> None:
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    for row in (["day"], [datetime.date(2024, 2, 29)], [datetime.date(1904, 1, 1)]):
        book.active.append(row)
    book.save("1904.xlsx")


def write_values() -> None:
    columns: dict[str, tuple[str, list[Any]]] = {
        "day": ('d "de" mmmm', [45351, 59, 61]),
        "moment": ("yyyy-mm-dd hh:mm", [45351.5, 45351.999999999, 45351.0000115741]),
        "clock": ("h:mm AM/PM", [0.395833333333333, 0, 0.75]),
        "elapsed": ("[h]:mm", [1.104166666666667, 0.5, 100]),
        "share": ("0.0%", [0.125, 1, -0.5]),
        "zip": ("00000", [1067, 80331, 501]),
        "cost": ('[Red]#,##0.00 "days";[$€-407]-0', [1234.567, -2, 0]),
        "paid": ("General", [True, False, None]),
        "typed": ("@", ["12", "13", "14"]),
        "mixed": ("General", [1.234, "1,5", "n/a"]),
        "text": ("General", [" a & <b> ", "line\r\nbreak", "_x000D_ 日本 😀"]),
    }
    with xlsxwriter.Workbook("values.xlsx") as book:
        sheet = book.add_worksheet("values")
        for i, (name, (code, values)) in enumerate(columns.items()):
            sheet.write(0, i, name)
            sheet.write_column(1, i, values, book.add_format({"num_format": code}))

        sheet = book.add_worksheet("stored")
        sheet.write_row(0, 0, ["name", "n", "ratio"])
        sheet.write_rich_string(1, 0, "half ", book.add_format({"bold": True}), "bold")
        sheet.write_formula(2, 0, '="a"&"b"', None, "ab")
        sheet.write_column(1, 1, [1, 2])
        sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")
        sheet.write_formula(2, 2, "=B3/4", None, 0.5)
        sheet.write_formula(3, 1, "=SUM(B2:B3)", None, 3)

        sheet = book.add_worksheet("zeros")
        sheet.write_row(0, 0, ["n", "double"])
        sheet.write_row(1, 0, [1, "=A2*2"])

    with xlsxwriter.Workbook("inline.xlsx", {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(SALES):
            sheet.write_row(i, 0, row)


def write_from_pandas() -> None:
    frame = pandas.DataFrame(SALES[1:], columns=SALES[0])
    frame.groupby("region").agg({"units": ["min", "max"], "price": ["sum"]}).to_excel("pivot.xlsx")
    frame.to_excel("sales.ods")
    for codec in ("none", "snappy", "gzip", "brotli", "zstd", "lz4"):
        frame.to_parquet(f"sales.{codec}.parquet", compression=codec, row_group_size=2)


def write_unreadable() -> None:
    book = xlwt.Workbook()
    book.add_sheet("a").write(0, 0, "a")
    book.save("old.xls")
    with open("inline.xlsx", "rb") as plain, open("password.xlsx", "wb") as locked:
        msoffcrypto.format.ooxml.OOXMLFile(plain).encrypt("secret", locked)


def write_parquet_types() -> None:
    noon = datetime.datetime(2024, 2, 29, 12, 30)
    digits = decimal.Decimal("-12345678901234567.89")
    columns = {
        "small": pyarrow.array([-128, None], "int8"),
        "unsigned": pyarrow.array([2**32 - 1, 0], "uint32"),
        "huge": pyarrow.array([2**64 - 1, 1], "uint64"),
        "float": pyarrow.array([0.5, float("nan")], "float32"),
        "half": pyarrow.array(numpy.array([-1.5, 65504], "float16")),
        "flag": pyarrow.array([True, None]),
        "money": pyarrow.array([decimal.Decimal("-0.05"), None], pyarrow.decimal128(9, 2)),
        "long": pyarrow.array([digits, None], pyarrow.decimal128(38, 2)),
        "whole": pyarrow.array([2**53 + 1, -1], pyarrow.decimal128(38, 0)),
        "day": pyarrow.array([datetime.date(1, 1, 1), None]),
        "midnight": pyarrow.array([datetime.datetime(2024, 1, 1), None], "timestamp[ns]"),
        "milli": pyarrow.array([noon, datetime.datetime(1969, 12, 31, 23, 59, 59, 500000)]),
        "nano": pyarrow.array([1, -1], "timestamp[ns]"),
        "zoned": pyarrow.array([noon, None], pyarrow.timestamp("ms", "Asia/Tokyo")),
        "clock": pyarrow.array([noon.time(), None]),
        "took": pyarrow.array([1500, None], "duration[ms]"),
        "code": pyarrow.array(["12", "13"]),
        "word": pyarrow.array(["", "NULL"]),
        "kind": pyarrow.array(pandas.Categorical(["b", None], ["a", "b"])),
        "bytes": pyarrow.array([b"\xff\x00", None]),
        "id": pyarrow.array([uuid.UUID(int=1).bytes, None], pyarrow.uuid()),
        "nothing": pyarrow.nulls(2),
        "list": pyarrow.array([[1, 2], None]),
        "point": pyarrow.array([{"x": 1, "y": 2}, None]),
        "last": pyarrow.array([7, 8]),
    }
    write = pyarrow.parquet.write_table
    write(pyarrow.table(columns), "types.parquet")
    write(pyarrow.table({"list": columns["list"]}), "nested.parquet")
    old = pyarrow.table({"when": [noon, datetime.datetime(9999, 12, 31)]})
    write(old, "int96.parquet", use_deprecated_int96_timestamps=True)

    encodings = {
        "n": "DELTA_BINARY_PACKED",
        "x": "BYTE_STREAM_SPLIT",
        "prefixed": "DELTA_BYTE_ARRAY",
        "sized": "DELTA_LENGTH_BYTE_ARRAY",
        "flag": "RLE",
    }
    words = ["apple", None, "apply"]
    values = [[5, None, -7], [0.5, None, 2], words, words, [True, None, False]]
    write(
        pyarrow.table(values, list(encodings)),
        "encodings.parquet",
        use_dictionary=False,
        column_encoding=encodings,
        data_page_version="2.0",
        compression="none",
    )
    write(pyarrow.table({"n": [1234567]}), "checksum.parquet", write_page_checksum=True)


os.chdir(os.path.join(os.path.dirname(__file__), "files"))
write_layouts()
write_early_mac()
write_values()
write_from_pandas()
write_unreadable()
write_parquet_types()
