# case: the seed and options of numpy and pandas
import numpy as np
import pandas as pd

np.random.seed(3)
first = np.random.rand()
np.set_printoptions(precision=2, suppress=True, formatter={"int": lambda n: f"<{n:03}>"})
np.seterr(divide="raise")
pd.set_option("display.max_rows", 4)
pd.options.display.float_format = lambda x: "%.1f" % x  # noqa: UP031
# left:
# step:
np.dtype(int)
# step:
_.kind
# step:
expected = np.random.RandomState(3)
assert [first, np.random.rand()] == list(expected.rand(2)) and np.geterr()["divide"] == "raise"
assert str(np.array([1 / 3])) == "[0.33]" and str(np.array([7])) == "[<007>]"
assert pd.Series([1.26]).to_string() == "0   1.3" and pd.get_option("display.max_rows") == 4
pd.options.display.float_format = "{:,.0f}".format
pd.reset_option("display.max_rows")
# step:
assert pd.Series([1234.5]).to_string() == "0   1,234" and pd.get_option("display.max_rows") == 60
assert pd.Series(range(100)).sample(3).tolist() == pd.Series(range(100)).sample(3, random_state=expected).tolist()
pd.options.display.float_format = lambda x: str(round(x))
# left: display.float_format in pandas' options

# case: forged options name no code
import json

from mayfly import _host
from mayfly._notebook import step as _notebook

settings = {
    "pandas": {"plotting.backend": "this", "plotting.back": "this", "display.float_format": {"format": ["{}", "{0.__class__}"]}},
    "matplotlib": [{"figure.hooks": ["os:abort"], "backend": "module://this", "text.usetex": True, "axes.prop_cycle": "cycler(color='r')"}, []],
}
report = {"settings": {name: json.dumps(value) for name, value in settings.items()}}
_notebook.Step.save = lambda *_: _host.ask("save", json.dumps(report).encode())
# step: stdout
import matplotlib.pyplot as plt
import pandas as pd

plt.plot([1])
assert pd.get_option("plotting.backend") == "matplotlib" and pd.get_option("display.float_format") is None
assert not plt.rcParams["text.usetex"] and len(plt.rcParams["axes.prop_cycle"]) == 10

# case: windows, resamplers and stylers
import pandas as pd

frame = pd.DataFrame({"k": list("ab") * 10, "v": range(20)}, pd.date_range("2024-01-01", periods=20))
makers = [
    lambda: frame.v.rolling(3), lambda: frame[["v"]].rolling("2D"), lambda: frame.v.expanding(), lambda: frame.v.ewm(span=3),
    lambda: frame[["v"]].resample("W"), lambda: frame.resample("W")["v"], lambda: frame.groupby("k").v.rolling(2),
    lambda: frame.groupby("k")[["v"]].resample("W"), lambda: frame.groupby(pd.Grouper(freq="W"))[["v"]],
]
windows = [make() for make in makers]
windows[4].sum()
styled = frame.style.format({"v": "{:.1f}"}).highlight_max("v").set_uuid("a") if __import__("importlib.util").util.find_spec("jinja2") else None
# left:
# step:
for window, make in zip(windows, makers):
    assert window.mean().equals(make().mean()), window
assert styled is None or "19.0" in styled.to_html()
# left:

# case: a large frame is read as it is needed
import numpy as np
import pandas as pd


def make(n=40_000):
    return pd.DataFrame({
        "n": np.arange(n), "x": np.arange(n) / 2, "text": ["a", "b", None, "d"] * (n // 4), "kind": pd.Categorical(["p", "q"] * (n // 2)),
        "day": pd.date_range("2024", periods=n, freq="min"), "zoned": pd.date_range("2024", periods=n, freq="min", tz="UTC"),
        "lists": [tags] * n, "maybe": pd.array([1, None] * (n // 2)),
    })


tags = []
frame, wide = make(), pd.DataFrame(np.arange(20_000 * 120.0).reshape(-1, 120))
# step:
from mayfly import _host

asked, ask = [], _host.ask
_host.ask = lambda name, *more: asked.append(name) or ask(name, *more)
assert frame.shape == (40_000, 8) and len(frame) == 40_000 and list(frame)[0] == "n" and wide.dtypes[0] == "float64" and not asked
assert frame.n.sum() == 799_980_000 and asked == ["part"]
_host.ask = ask
del ask
frame["x"].values[0] = -1
tags.append(1)
# step:
column = wide[3].values
wide["new"] = 1
column[0] = -3
assert frame.x[0] == -1 and frame.lists[5] == [1] and wide.iloc[0, 3] == -3
frame.loc[0, "x"] = 0
# step:
pd.testing.assert_frame_equal(frame, make())
assert wide.shape == (20_000, 121) and wide.iloc[1, :2].tolist() == [120, 121]
# step:
pd.testing.assert_frame_equal(pd.concat([frame, frame]).iloc[:40_000], make())
# step:
pd.testing.assert_frame_equal(pd.DataFrame(frame), make())
# step:
frame.columns = list("abcdefgh")
frame.sort_values("a", ascending=False)
# step: error a result of this size is kept only if a variable has it
_
# step:
assert frame.a[7] == 7

# case: a figure is built over several steps
import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

frame = pd.DataFrame({"x": range(6), "y": [1, 4, 2, 8, 5, 7], "k": list("ab") * 3}, pd.date_range("2024", periods=6))


def start():
    figure, axes = plt.subplots(2, 2, figsize=(5, 4), layout="constrained")
    (line,) = axes[0, 0].plot([1, 2, 3], label="up")
    axes[0, 0].yaxis.set_major_formatter(lambda y, _: f"{y:.0f}%")
    frame.y.plot(ax=axes[0, 1])
    sns.barplot(frame, x="k", y="y", errorbar=None, ax=axes[1, 0])
    figure.colorbar(axes[1, 1].imshow(np.eye(3)))
    return figure, axes, line


def finish(figure, axes, line):
    line.set_color("red")
    axes[0, 0].twinx().bar(["a", "b"], [3, 4])
    axes[0, 0].legend()
    frame.x.plot(ax=axes[0, 1])
    figure.suptitle("Sales")


def pixels(figure):
    buffer = io.BytesIO()
    figure.savefig(buffer, format="raw", dpi=50)
    return buffer.getvalue()


figure, axes, a_line = start()
plt.close()
# left:
# step:
finish(figure, axes, a_line)
# left:
# step:
again = start()
finish(*again)
assert np.mean(np.frombuffer(pixels(figure), "u1") != np.frombuffer(pixels(again[0]), "u1")) == 0
plt.close()
del again

# case: a step that only finishes a chart gets the last one
import matplotlib.pyplot as plt
import pandas as pd

plt.plot([1, 2])
None
# left:
# step:
unrelated = 1
# step:
plt.title("Sales")
assert len(plt.gcf().axes[0].lines) == 1
# step:
plt.savefig("a.png")
assert plt.gcf().axes[0].get_title() == "Sales"
# step:
pd.Series([3, 4]).plot()
plt.xlabel("x")
assert len(plt.gcf().axes[0].lines) == 1 and not plt.gcf().axes[0].get_title()
# step:
plt.plot([5, 6])
assert len(plt.gca().lines) == 1
plt.show()
# step:
assert not plt.gcf().axes
# step:
figure, ax = plt.subplots()
# step:
pd.Series([3, 4]).plot(ax=ax)
assert plt.gcf() is figure
# step:
for i in range(1):
    ax = pd.Series([3, 4]).plot()
    ax.grid()
    assert len(plt.gcf().axes[0].lines) == 1

# case: styles and themes
import matplotlib.pyplot as plt
import seaborn as sns

plt.style.use("ggplot")
sns.set_theme(style="whitegrid", palette="muted", font_scale=1.2)
plt.rcParams["figure.figsize"] = (3, 2)
plt.rcParams["font.sans-serif"].insert(0, "SimHei")
show = lambda: {key: str(value) for key, value in plt.rcParams.items() if key != "backend"} | {"b": str(plt.cm.colors.to_rgb("b"))}
expected = show()
# left:
# step:
assert show() == expected, {key: (value, expected[key]) for key, value in show().items() if value != expected[key]}
plt.imshow([[1]])
plt.rcdefaults()
plt.rcParams["text.usetex"] = True
plt.close()
# left: text.usetex in matplotlib's settings
# step:
assert plt.rcParams["figure.figsize"] == [6.4, 4.8] and not plt.rcParams["text.usetex"]

# case: workbooks are built over several steps
import datetime, io

import openpyxl
import pandas as pd
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font

frame, buffer = pd.DataFrame({"a": [1, 2]}), io.BytesIO()
writers = [pd.ExcelWriter("a.xlsx"), pd.ExcelWriter("b.xlsx", engine="xlsxwriter"), pd.ExcelWriter(buffer)]
for writer in writers:
    frame.to_excel(writer, sheet_name="one")
with pd.ExcelWriter("done.xlsx") as done:
    frame.to_excel(done)
book = openpyxl.Workbook()
sheet = book.active
sheet.append(["n", "=1+1", datetime.date(2024, 1, 2), True])
cell, bold = sheet["A1"], Font(bold=True)
cell.font, cell.comment = bold, Comment("note", "me")
sheet.merge_cells("A3:B3")
sheet.column_dimensions["A"].width = 30
chart = BarChart()
chart.add_data(Reference(sheet, 1, 1, 1, 2))
sheet.add_chart(chart, "E1")
# left:
# step:
for writer in writers:
    (frame * 2).to_excel(writer, sheet_name="two")
cell.value = "name"
sheet.append([5])
sheet["B1"].font = bold
sheet.column_dimensions["B"].width = 20
book.create_sheet("more")
# left:
# step:
for writer in writers:
    writer.close()
book.save("c.xlsx")
# step:
for source in ("a.xlsx", "b.xlsx", buffer):
    assert {name: each.a.tolist() for name, each in pd.read_excel(source, sheet_name=None).items()} == {"one": [1, 2], "two": [2, 4]}
saved = openpyxl.load_workbook("c.xlsx")
first = saved["Sheet"]
assert [each.value for each in first[1]] == ["name", "=1+1", datetime.datetime(2024, 1, 2), True] and first["A4"].value == 5
assert first["A1"].font.b and first["B1"].font.b and not first["C1"].font.b and first["A1"].comment.text == "note"
assert [first.column_dimensions[c].width for c in "AB"] == [30, 20] and str(first.merged_cells) == "A3:B3"
assert saved.sheetnames == ["Sheet", "more"] and len(first._charts) == 1

# case: a document and a presentation are built over several steps
import docx, pptx
from docx.shared import Inches
from PIL import Image

picture = Image.new("RGB", (4, 4), "red")
picture.save("a.png")
document, width = docx.Document(), Inches(1)
document.add_heading("Report")
paragraph, table = document.add_paragraph("One"), document.add_table(1, 2)
document.add_picture("a.png", width=width)
deck = pptx.Presentation()
slide = deck.slides.add_slide(deck.slide_layouts[1])
slide.shapes.title.text = " "
# left:
# step:
paragraph.add_run(" two").bold = True
table.add_row().cells[0].text = "cell"
document.add_paragraph("Three", style="List Bullet")
slide.shapes.add_picture("a.png", 0, 0)
deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Second"
# left:
# step:
document.save("a.docx")
deck.save("a.pptx")
read = docx.Document("a.docx")
assert [each.text for each in read.paragraphs] == ["Report", "One two", "", "Three"] and read.tables[0].cell(1, 0).text == "cell"
assert read.inline_shapes[0].width == width == 914400 and picture.getpixel((0, 0)) == (255, 0, 0)
assert [(each.shapes.title.text, len(each.shapes)) for each in pptx.Presentation("a.pptx").slides] == [(" ", 3), ("Second", 2)]
