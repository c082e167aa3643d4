# case: bars, lines and a legend
# figures: 1
import matplotlib.pyplot as plt

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4))
left.bar_label(left.bar(["North", "South", "East"], [3, -1, 2], hatch="//", yerr=0.2))
left.set_title("Sales by region", fontweight="bold")
left.tick_params(axis="x", rotation=45)
right.plot([1, 2, 3], [1, 40, 900], "o--", label="AVA office")
right.set_yscale("log")
right.annotate("peak", (3, 900), (1.5, 300), arrowprops={"arrowstyle": "->"})
right.legend()
plt.tight_layout()
plt.show()

# case: distributions, in a constrained layout
# figures: 1
import matplotlib.pyplot as plt
import numpy as np

x, y = np.random.default_rng(1).normal(size=(2, 500))
figure, axes = plt.subplot_mosaic("abc;def", layout="constrained", figsize=(9, 6))
axes["a"].hist(x, bins=20)
axes["b"].boxplot([x, y])
axes["c"].violinplot([x, y])
axes["d"].pie([1, 2, 3], labels=list("xyz"), autopct="%.0f%%")
figure.colorbar(axes["e"].scatter(x, y, c=x, alpha=0.5))
axes["f"].hexbin(x, y, gridsize=8)
plt.show()

# case: images, contours and fields
# figures: 1
import matplotlib.pyplot as plt
import numpy as np

y, x = np.mgrid[-2:2:31j, -3:3:43j]
z = x * np.exp(-x * x - y * y) + 0.013
figure, axes = plt.subplots(2, 3, figsize=(10, 6))
axes[0, 0].imshow(z, interpolation="bicubic")
lines = axes[0, 1].contour(x, y, z)
axes[0, 1].clabel(lines)
axes[0, 2].contourf(x, y, np.ma.masked_less(z, -0.3))
axes[1, 0].pcolormesh(x, y, z, shading="gouraud")
axes[1, 1].quiver(x[::4, ::4], y[::4, ::4], z[::4, ::4], y[::4, ::4])
axes[1, 2].imshow(z, extent=(1, 100, 1, 10), aspect="auto")
axes[1, 2].set_xscale("log")
print([(path.vertices.shape, path.vertices.sum().round(6) + 0) for path in lines.get_paths()])

# case: every algorithm of contourpy
# stdout: threaded (1, (13, 2)
import contourpy
import numpy as np

y, x = np.mgrid[-2:3, -2:3]
for name in ("mpl2005", "mpl2014", "serial", "threaded"):
    lines = contourpy.contour_generator(x, y, x * x + y * y, name=name, line_type="SeparateCode")
    points, codes = lines.lines(2.5)
    print(name, (len(points), points[0].shape, codes[0].dtype, abs(points[0]).sum().round(9)))

# case: triangles
# figures: 1
# stdout: int32
import matplotlib.pyplot as plt
import matplotlib.tri as tri
import numpy as np

x, y = np.random.default_rng(2).random((2, 60))
mesh = tri.Triangulation(x, y)
plt.tricontourf(mesh, x * y)
plt.triplot(mesh, color="k", linewidth=0.5)
print(mesh.triangles.dtype, mesh.triangles.tolist(), mesh.neighbors.shape, mesh.edges.shape)
print(tri.CubicTriInterpolator(mesh, x * y, "geom")([0.5, 9], [0.5, 9]).round(6))

# case: three dimensions, and polar axes
# figures: 1
import matplotlib.pyplot as plt
import numpy as np

y, x = np.mgrid[-2:2:12j, -2:2:12j]
figure = plt.figure(figsize=(9, 4))
figure.add_subplot(121, projection="3d").plot_surface(x, y, x * y + x, cmap="viridis")
figure.add_subplot(122, projection="polar").fill([0, 1, 2, 4], [1, 3, 2, 3], alpha=0.4)

# case: formulas, and text from right to left
# figures: 1
import matplotlib.pyplot as plt

plt.title(r"$\int_0^\infty e^{-x^2}\,dx = \frac{\sqrt{\pi}}{2}$")
plt.xlabel("مبيعات שלום Привет")
plt.text(0.2, 0.5, r"$\sum_i \alpha_i$", math_fontfamily="cm", size=20, rotation=30)
None

# case: each kind of file
# files: a.eps a.jpg a.pdf a.png a.ps a.svg a.tif b.pdf
# stdout: (480, 640, 4)
from pathlib import Path

import matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt
from matplotlib.backends.backend_pdf import PdfPages

plt.plot([1, 3, 2])
plt.imshow([[1, 2], [3, 4]])
plt.title("Sales $x^2$")
starts = {"eps": b"%!PS", "jpg": b"\xff\xd8", "pdf": b"%PDF", "png": b"\x89PNG", "ps": b"%!PS", "svg": b"<?xml", "tif": b"II"}
for kind, start in starts.items():
    plt.savefig(f"a.{kind}")
    assert Path(f"a.{kind}").read_bytes().startswith(start)
with plt.rc_context({"pdf.fonttype": 42}), PdfPages("b.pdf") as pages:
    pages.savefig()
    pages.savefig()
print(plt.imread("a.png").shape, plt.imread("a.png").sum(dtype=float))
plt.close()

# case: an SVG is the same text
# stdout: <svg
import io
import matplotlib.pyplot as plt

plt.rcParams["svg.hashsalt"] = "a"
plt.figure(figsize=(2, 1)).text(0.1, 0.5, "Fit 1")
text = io.StringIO()
plt.savefig(text, format="svg", metadata={"Date": None})
plt.close()
print(text.getvalue())

# case: an animation
# files: a.gif
# stdout: 3
import matplotlib.pyplot as plt
from matplotlib.animation import FuncAnimation
from PIL import Image

(line,) = plt.plot([0, 2])
FuncAnimation(plt.gcf(), lambda i: line.set_ydata([0, i]), 3).save("a.gif", writer="pillow")
plt.close()
print(Image.open("a.gif").n_frames)

# case: an error raised in C++ is an ordinary exception
# stdout: RuntimeError Error in qhull Delaunay triangulation calculation: singular input data
# stdout: ValueError x and y arrays must consist of at least 3 unique points
# stdout: ValueError Image size of 10000000x100 pixels is too large
# stdout: TypeError Input z must be 2D, not 1D
# stdout: UnsatisfiableConstraint
# figures: 1
import io

import contourpy
import kiwisolver
import matplotlib.pyplot as plt
from matplotlib import _path, ft2font, tri


def contradict():
    solver, x = kiwisolver.Solver(), kiwisolver.Variable("x")
    solver.addConstraint(x == 1)
    solver.addConstraint(x == 2)


for mistake in (
    lambda: tri.Triangulation([0, 1, 2, 3], [0, 1, 2, 3]),
    lambda: tri.Triangulation([0, 0, 0], [1, 1, 1]),
    lambda: plt.Figure((100_000, 1)).savefig(io.BytesIO()),
    lambda: contourpy.contour_generator(z=[1, 2]),
    lambda: contourpy.contour_generator(z=[[1, 2], [3, 4]]).filled(2, 1),
    lambda: _path.affine_transform([[1, 2, 3]], None),
    contradict,
) * 2:
    try:
        mistake()
    except Exception as error:
        print(type(error).__name__, error)
try:
    ft2font.FT2Font(io.BytesIO(b"not a font"))
except RuntimeError as error:
    print(type(error).__name__)
plt.plot([1, 2])
None

# case: kiwisolver's methods and its garbage
# stdout: x 3.0
import gc
import kiwisolver as kiwi

solver, x = kiwi.Solver(), kiwi.Variable("x")
rule = 2 * x + 1 == 7
solver.addConstraint(rule)
solver.updateVariables()
(term,) = rule.expression().terms()
print(x.name(), x.value(), x.context(), rule.op(), rule.strength(), rule.violated(), "x" in solver.dumps())
print(term.variable(), term.coefficient(), term.value(), rule.expression().constant(), rule.expression().value())
print(kiwi.strength.weak, kiwi.strength.medium, kiwi.strength.strong, kiwi.strength.required)
solver.reset()
x.setContext((x, rule, term))
del x, rule, term
gc.collect()
None

# case: nothing of the warm-up shows
# stdout: [] False False
import os
import sys

import matplotlib as mpl
import matplotlib.dates
import matplotlib.pyplot as plt

print(plt.get_fignums(), "rocket" in mpl.colormaps, "seaborn" in sys.modules)
print(sorted(mpl.colormaps), mpl.colors.to_hex("r"), mpl.get_backend(), plt.isinteractive())
print([name for name in mpl.rcParams if mpl.rcParams[name] != mpl.rcParamsDefault[name] and name != "backend"])
print({kind.__name__: type(converter).__name__ for kind, converter in sorted(mpl.units.registry.items(), key=str)})
mpl.dates.set_epoch("2000-01-01")
print(plt.figure().number, os.path.isdir(mpl.get_cachedir()))

mpl.rcParams["font.size"] = 7
import seaborn.objects

seaborn.set_theme()
seaborn.reset_orig()
print(mpl.rcParams["font.size"], mpl.colormaps["rocket"](0.5), seaborn.utils.__name__)

# case: settings among the inputs
# input: matplotlibrc = "lines.linewidth: 7\nbackend: svg\n"
# stdout: 7.0 module://
import matplotlib.pyplot as plt

print(plt.rcParams["lines.linewidth"], plt.get_backend())

# case: code that does not look like drawing
# figures: 1
import pandas as pd

getattr(pd.Series([1, 3, 2]), "tolp"[::-1])(title="销售")

# case: the spectrum of a long signal
# stdout: 49.805 0.323842255
import numpy as np
from matplotlib import mlab

signal = np.sin(2 * np.pi * 50 * np.arange(3_000_000) / 1000)
power, frequencies = mlab.psd(signal, NFFT=1024, Fs=1000)
print(round(frequencies[power.argmax()], 3), round(power.max(), 9))
