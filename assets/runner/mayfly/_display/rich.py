"""display(), and the choice of the form in which a value is shown."""

import importlib
import sys
from typing import Any

from mayfly import _host
from mayfly._display import dataframes

# The methods of IPython's display protocol, with the richest form first.
FORMS = {
    "_repr_png_": "image/png",
    "_repr_jpeg_": "image/jpeg",
    "_repr_svg_": "image/svg+xml",
    "_repr_markdown_": "text/markdown",
    "_repr_html_": "text/html",
}


def display(*values: object) -> None:
    """Adds each value to the result's displays, in the richest form that it offers."""
    for value in values:
        if not show_figure(value):
            media_type, data = richest_form(value)
            _host.send(_host.DISPLAY, media_type, data)


def show_figure(value: object) -> bool:
    """Shows the value if it is a chart or an image, and says if it was."""
    if is_instance(value, "plotly.basedatatypes", "BaseFigure"):
        show_plotly(value)
        return True
    if is_instance(value, "PIL.Image", "Image"):
        _host.send(_host.DISPLAY, *richest_form(value))
        return True
    return show_matplotlib(value)


def is_instance(value: object, module: str, class_name: str) -> bool:
    """Is like isinstance, for a class whose module the code may not have imported."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def show_plotly(
    fig: object, renderer: object = None, validate: bool = True, **options: Any
) -> None:
    """Takes the place of plotly.io.show, whose renderers all need a browser or IPython.

    The HTML links to plotly's JavaScript, which would add 5 MB to every display.
    """
    html = importlib.import_module("plotly.io").to_html(
        fig,
        config=options.get("config"),
        default_width=options.get("width", "100%"),
        default_height=options.get("height", "100%"),
        validate=validate,
        full_html=False,
        include_plotlyjs="cdn",
    )
    _host.send(_host.DISPLAY, "text/html", html)


def show_matplotlib(value: object) -> bool:
    """Shows the value if it is a matplotlib figure, or is drawn on one, and says if it was."""
    module = sys.modules.get("matplotlib.figure")
    if module is None or dataframes.is_frame(value):  # A frame may have a column named "figure".
        return False
    figure = value if isinstance(value, module.Figure) else getattr(value, "figure", None)
    if not isinstance(figure, module.Figure):
        return False

    from mayfly._display import figures

    figures.send(figure)
    return True


def show_open_figures() -> None:
    if "matplotlib.pyplot" in sys.modules:
        from mayfly._display import figures

        figures.show()


def richest_form(value: object) -> tuple[str, str | bytes]:
    """Returns a media type and the value in that form."""
    if dataframes.is_frame(value):  # A model reads text better than HTML.
        return "text/plain", dataframes.text_of(value)
    for method, media_type in FORMS.items():
        if not hasattr(type(value), method):
            continue
        data = getattr(value, method)()
        if isinstance(data, tuple):  # The protocol allows a pair of data and metadata.
            data = data[0]
        if isinstance(data, (str, bytes)):
            return media_type, data
    if isinstance(value, str):
        return "text/plain", value
    return "text/plain", repr(value)
