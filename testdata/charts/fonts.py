# case: Chinese, Japanese and Korean in each kind of file
# figures: 1
import io
import matplotlib.pyplot as plt

plt.bar(["北京", "とうきょう", "서울"], [1, -2, 3], label="销售额")
plt.title("売上 销售 매출", fontweight="bold")
plt.ylabel("面积（$m^2$）")
plt.legend(framealpha=1)
for kind in ("png", "svg", "pdf", "ps"):
    plt.savefig(io.BytesIO(), format=kind)
pdf = io.BytesIO()
with plt.rc_context({"pdf.fonttype": 42}):
    plt.savefig(pdf, format="pdf")
assert b"WenQuanYi" in pdf.getvalue()

# case: after a theme, a style or a font that is not there
# figures: 5
import io
import matplotlib.pyplot as plt
import seaborn as sns

for choose in (
    sns.set_theme,
    lambda: plt.style.use("ggplot"),
    lambda: plt.rcParams.update({"font.sans-serif": ["SimHei"], "axes.unicode_minus": False}),
    lambda: plt.rc("font", family=["Microsoft YaHei", "Malgun Gothic", "宋体"]),
    lambda: plt.rc("font", family="WenQuanYi Micro Hei"),
):
    plt.rcdefaults()
    choose()
    plt.figure(figsize=(3, 2))
    plt.plot([-1, 1])
    plt.title("売上 销售 매출")
    for kind in ("svg", "pdf"):
        plt.savefig(io.BytesIO(), format=kind)
    plt.show()

# case: with the code's own backend, and without pyplot
# files: a.png
import matplotlib

matplotlib.use("Agg")
from matplotlib.figure import Figure

figure = Figure()
figure.suptitle("売上 销售 매출")
figure.savefig("a.png")

# case: the list of fonts can be saved, and a new one has the fallback too
# stdout: True
# stdout: wqy-microhei.ttc
import os
import pickle
from matplotlib import font_manager

font_manager.json_dump(font_manager.fontManager, "/tmp/fonts.json")
loaded = font_manager.json_load("/tmp/fonts.json")
print(pickle.loads(pickle.dumps(font_manager.fontManager)).ttflist == loaded.ttflist)
print(os.path.basename(loaded._find_fonts_by_props(font_manager.FontProperties())[-1]))

# case: another missing font is still reported
# stderr: Font family 'Papyrus' not found
# figures: 1
import matplotlib.pyplot as plt

plt.figure().suptitle("Sales", family="Papyrus")
None

# case: a PDF with only its built-in fonts
# stderr: Failed to find font weight normal for Helvetica
import io
import matplotlib.pyplot as plt

plt.rcParams["pdf.use14corefonts"] = True
plt.figure().suptitle("Sales")
plt.savefig(io.BytesIO(), format="pdf")
plt.close()
