"""Adapts the libraries for documents and pictures to a sandbox, in the same way on every engine."""

import importlib.util
import os
from typing import Any

from mayfly import _ipython
from mayfly._display import rich
from mayfly._run.imports import after_import


def prefer_openpyxl(excel_util: Any) -> None:
    """Keeps pandas from choosing xlsxwriter just because it is installed.

    Code that names no engine and then styles writer.sheets is written for openpyxl.
    """
    choose = excel_util.get_default_engine

    def get_default_engine(*arguments: object, **options: object) -> object:
        engine = choose(*arguments, **options)
        if engine == "xlsxwriter" and importlib.util.find_spec("openpyxl"):
            return "openpyxl"
        return engine

    excel_util.get_default_engine = get_default_engine


def keep_lxml_out(openpyxl_xml: Any) -> None:
    """Has openpyxl write the same XML everywhere. The base runtime has no lxml for it to find."""
    if "OPENPYXL_LXML" not in os.environ:
        openpyxl_xml.LXML = False


def show_plotly_figures(renderers: Any) -> None:
    renderers.show = rich.show_plotly
    # init_notebook_mode would display all of plotly's JavaScript.
    type(renderers.renderers)._activate_pending_renderers = lambda *_, **__: None


def show_images(image_show: Any) -> None:
    def show(image: object, *_: object, **__: object) -> bool:
        rich.display(image)
        return True

    image_show.show = show


def font_home() -> str | None:
    """Returns the folder that has the sandbox's fonts in fonts/ttf. They come with matplotlib."""
    spec = importlib.util.find_spec("matplotlib")
    if spec is None or spec.origin is None:
        return None
    return os.path.dirname(spec.origin) + "/mpl-data"


def offer_fonts_to_pillow(_: object) -> None:
    if home := font_home():
        os.environ.setdefault("XDG_DATA_DIRS", f"/usr/local/share:/usr/share:{home}")


def offer_fonts_to_reportlab(config: Any) -> None:
    if home := font_home():
        config.TTFSearchPath = [*config.TTFSearchPath, home + "/fonts/ttf"]


def install() -> None:
    """Must come before any of the libraries is imported."""
    _ipython.install()
    after_import("pandas.io.excel._util", prefer_openpyxl)
    after_import("openpyxl.xml", keep_lxml_out)
    after_import("plotly.io._renderers", show_plotly_figures)
    after_import("PIL.ImageShow", show_images)
    after_import("PIL.ImageFont", offer_fonts_to_pillow)
    after_import("reportlab.rl_config", offer_fonts_to_reportlab)
