"""Compares the vector files that matplotlib's tests drew in wasm with those that they expect.

This runs natively. stdin has the lines that matplotlib_plugin.py printed. The output is JSON, with
the reason for each test that fails. As in matplotlib's own CI, both files are rendered and their
pixels compared, though SVG is rendered by resvg and not by Inkscape.
"""

import base64
import json
import pathlib
import sys
import tempfile

import matplotlib
import resvg_py
from matplotlib.testing import compare
from matplotlib.testing.exceptions import ImageComparisonFailure

FONTS = matplotlib.get_data_path() + "/fonts/ttf"


def render(path: pathlib.Path, name: str, content: str) -> str:
    source = path.with_suffix(pathlib.Path(name).suffix)
    source.write_bytes(base64.b64decode(content))
    if source.suffix != ".svg":
        return compare.convert(source, cache=False)
    picture = resvg_py.svg_to_bytes(
        svg_path=str(source), dpi=96, skip_system_fonts=True, font_dirs=[FONTS]
    )
    path.with_suffix(".png").write_bytes(bytes(picture))
    return str(path.with_suffix(".png"))


def difference(drawing: dict, folder: pathlib.Path) -> str | None:
    expected = render(folder / "expected", *drawing["Expected"])
    actual = render(folder / "actual", *drawing["Actual"])
    try:
        found = compare.compare_images(expected, actual, drawing["Tolerance"], in_decorator=True)
    except ImageComparisonFailure as error:
        return str(error)
    return found and f"images not close (RMS {found['rms']:.3f}, tolerance {found['tol']})"


def main() -> None:
    if "pdf" not in compare.comparable_formats():
        sys.exit("Ghostscript is not installed")
    failures = {}
    for line in sys.stdin:
        drawing = json.loads(line)
        with tempfile.TemporaryDirectory() as folder:
            if reason := difference(drawing, pathlib.Path(folder)):
                failures[drawing["Test"]] = reason
    print(json.dumps(failures))


main()
