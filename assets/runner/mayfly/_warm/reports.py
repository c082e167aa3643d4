"""Readies plotly and the libraries for Office's files.

reportlab is left out, since code may change its settings before importing what reads them.
"""

import importlib
import io

import pandas

from mayfly._warm import numeric

PRELOADED = "docx pptx pptx.chart.data pypdf plotly.io._renderers plotly.subplots".split()


def prepare() -> None:
    """Imports the libraries and uses them, for all that they load on first use."""
    for name in PRELOADED:
        importlib.import_module(name)

    frame = pandas.read_csv(io.StringIO(numeric.SAMPLE), parse_dates=["day"])
    for engine in ("openpyxl", "xlsxwriter"):
        workbook = io.BytesIO()
        frame.to_excel(workbook, engine=engine)
        pandas.read_excel(workbook)

    express = importlib.import_module("plotly.express")
    for draw in (express.bar, express.line, express.scatter, express.histogram):
        draw(frame, x="day", y="price", color="region", title="Sales").to_json()


def renew() -> None:
    """Does nothing, since these libraries keep no time or random state."""
