# case: to_excel with no engine is styled in openpyxl's manner
# files: sales.xlsx
# content: Sales!A1 'region' bold
# content: Sales!B3 2.5
# value: ('openpyxl', [['北', 1.0], ['South', 2.5]])
import pandas as pd
from openpyxl.styles import Font

pd.reset_option("^io.excel.xlsx")
sales = pd.DataFrame({"region": ["北", "South"], "units": [1, 2.5]})
with pd.ExcelWriter("sales.xlsx") as writer:
    sales.to_excel(writer, sheet_name="Sales", index=False)
    writer.sheets["Sales"].column_dimensions["A"].width = 30
    writer.sheets["Sales"]["A1"].font = Font(bold=True)
    writer.book.create_sheet("Notes")["A1"] = "draft"
with pd.ExcelWriter("sales.xlsx", mode="a") as writer:
    sales.describe().to_excel(writer, sheet_name="Summary")
writer.engine, pd.read_excel("sales.xlsx").to_numpy().tolist()

# case: pandas' option still picks xlsxwriter
# value: 'xlsxwriter'
import io
import pandas as pd

pd.options.io.excel.xlsx.writer = "xlsxwriter"
pd.ExcelWriter(io.BytesIO()).engine

# case: openpyxl writes as it does with no lxml
# value: (False, True)
import io, zipfile
import lxml.etree, openpyxl

book, file = openpyxl.Workbook(), io.BytesIO()
book.active["A1"] = "é"
book.save(file)
parts = zipfile.ZipFile(file)
openpyxl.LXML, any("é".encode() in parts.read(name) for name in parts.namelist())

# case: xlsxwriter through pandas, with formats and a chart
# files: chart.xlsx
# content: Sheet1!A2 datetime.datetime(2024, 2, 29, 0, 0)
# content: Sheet1!B3 5000000000 #,##0
# content: Sheet1!B4 '=SUM(B2:B3)'
# content: Sheet1 chart BarChart
# value: [7, 5000000000, 5000000007]
import pandas as pd

days = pd.DataFrame({"day": pd.to_datetime(["2024-02-29", "2040-01-01"]), "n": [7, 5 * 10**9]})
with pd.ExcelWriter("chart.xlsx", engine="xlsxwriter") as writer:
    days.to_excel(writer, index=False)
    sheet = writer.sheets["Sheet1"]
    sheet.set_column("B:B", 18, writer.book.add_format({"num_format": "#,##0"}))
    sheet.write_formula("B4", "=SUM(B2:B3)", None, days["n"].sum())
    chart = writer.book.add_chart({"type": "column"})
    chart.add_series({"values": "=Sheet1!$B$2:$B$3"})
    sheet.insert_chart("D2", chart)
pd.read_excel("chart.xlsx", engine="openpyxl")["n"].tolist()

# case: xlsxwriter in constant memory
# files: long.xlsx
# content: Sheet1!B500 'row 499'
import xlsxwriter

with xlsxwriter.Workbook("long.xlsx", {"constant_memory": True}) as book:
    sheet = book.add_worksheet()
    for row in range(500):
        sheet.write_row(row, 0, [row / 7, f"row {row}"])

# case: a styled frame, by each engine
# files: openpyxl.xlsx xlsxwriter.xlsx
# content: Sheet1!B3 9 FFFF00
import pandas as pd

style = pd.DataFrame({"n": [1, 9]}).style.highlight_max(color="yellow")
for engine in ("openpyxl", "xlsxwriter"):
    style.to_excel(f"{engine}.xlsx", engine=engine)

# case: an old xls file
# value: {'name': ['café'], 'price': [2.5]}
import io, struct
import pandas as pd


def record(kind, body):
    return struct.pack("<HH", kind, len(body)) + body


def cell(row, column):
    return struct.pack("<HH3x", row, column)


def label(row, column, text):
    return record(0x04, cell(row, column) + bytes([len(text)]) + text.encode("cp1252"))


start = record(0x09, struct.pack("<HH", 7, 0x10)) + record(0x42, struct.pack("<H", 1252))
header = label(0, 0, "name") + label(0, 1, "price")
row = label(1, 0, "café") + record(0x03, cell(1, 1) + struct.pack("<d", 2.5))
pd.read_excel(io.BytesIO(start + header + row + record(0x0A, b""))).to_dict("list")

# case: a picture survives loading and saving
# files: logo.xlsx
# content: Sheet picture PNG RGB (8, 6)
import io
import openpyxl
from PIL import Image

logo = io.BytesIO()
Image.new("RGB", (8, 6), "teal").save(logo, "PNG")
book = openpyxl.Workbook()
book.active.add_image(openpyxl.drawing.image.Image(logo), "C3")
book.save("logo.xlsx")
openpyxl.load_workbook("logo.xlsx").save("logo.xlsx")

# case: to_markdown
# stdout: "| k   |   n |\n|:----|----:|\n| a   | 1.5 |\n"
import pandas as pd

print(pd.DataFrame({"k": ["a"], "n": [1.5]}).to_markdown(index=False))

# case: a workbook has the time of its run, and not that of the snapshot
import datetime, io
import openpyxl
import pandas as pd

start = datetime.datetime.now(datetime.UTC).replace(tzinfo=None, microsecond=0)
for engine in ("openpyxl", "xlsxwriter"):
    file = io.BytesIO()
    pd.Series([1]).to_excel(file, engine=engine)
    assert openpyxl.load_workbook(file).properties.created >= start, engine
