"""Adapts matplotlib's tests to the sandbox, as the conftest.py above them.

PNG files are compared here, by matplotlib's own code and with each test's own tolerance. A vector
file can be compared only once another program has rendered it, and without that program matplotlib
would skip the test. So it is drawn here, and handed to the host for drawings.py.
"""

import base64
import json
import os
import pathlib

import matplotlib.testing
import pytest
from matplotlib import ft2font
from matplotlib.figure import Figure
from matplotlib.testing import decorators
from matplotlib.text import Text

# The baselines were drawn with this version. The recipe falls back on another if a mirror lacks it.
BASELINE_FREETYPE = "2.14.3"

compare_here = decorators._raise_on_image_difference
compare_with_baseline = decorators._ImageComparisonBase.compare
running_test = ""


def pytest_runtest_logstart(nodeid: str) -> None:
    global running_test
    running_test = nodeid


def encoded(path: str) -> str:
    return base64.b64encode(pathlib.Path(path).read_bytes()).decode()


def compare_or_hand_over(expected: str, actual: str, tol: float) -> None:
    if pathlib.Path(actual).suffix == ".png":
        compare_here(expected, actual, tol)
        return
    event = {
        "Test": running_test,
        "State": "drew",
        "Tolerance": tol,
        "Expected": [os.path.basename(expected), encoded(expected)],
        "Actual": [os.path.basename(actual), encoded(actual)],
    }
    os.write(1, b"\n" + json.dumps(event).encode() + b"\n")


def compare_unless_text(comparison, figure: Figure, *arguments: object, **options: object) -> None:
    """Draws a figure that has text without comparing it, since its glyphs would differ."""
    if comparison.remove_text:
        decorators.remove_ticks_and_titles(figure)
    figure.canvas.draw()
    # A layout engine measures the labels of ticks, which may have been removed since.
    has_text = any(text.get_visible() and text.get_text() for text in figure.findobj(Text))
    if has_text or figure.get_layout_engine():
        pytest.skip(f"The baseline's text needs FreeType {BASELINE_FREETYPE}")
    compare_with_baseline(comparison, figure, *arguments, **options)


def skip_subprocess(*_: object, **__: object) -> None:
    pytest.skip("WASI has no processes")


# The runtimes leave out every conftest.py, and the tests' fixtures are in one.
matplotlib.testing.__path__.append(os.path.dirname(__file__) + "/matplotlib/testing")

decorators.comparable_formats = lambda: ["png", "svg", "pdf", "eps"]
decorators._raise_on_image_difference = compare_or_hand_over
if ft2font.__freetype_version__ != BASELINE_FREETYPE:
    decorators._ImageComparisonBase.compare = compare_unless_text

# matplotlib does the same for Emscripten.
matplotlib.testing.subprocess_run_for_testing = skip_subprocess
