"""Rich output."""

import sys

from mayfly import _host
from mayfly._display import dataframes as _frames

# IPython's protocol, best form first.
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
            _host.send(_host.DISPLAY, *richest_form(value))


def show_figure(value: object) -> bool:
    """Shows the value if it is a matplotlib figure, or is drawn on one, and says if it was."""
    if "matplotlib.figure" not in sys.modules or _frames.is_frame(value):
        return False
    kind = sys.modules["matplotlib.figure"].Figure
    figure = value if isinstance(value, kind) else getattr(value, "figure", None)
    if isinstance(figure, kind):
        from mayfly._display import figures as _figures

        _figures.send(figure)
    return isinstance(figure, kind)


def show_open_figures() -> None:
    if "matplotlib.pyplot" in sys.modules:
        from mayfly._display import figures as _figures

        _figures.show()


def richest_form(value: object) -> tuple[str, str | bytes]:
    if _frames.is_frame(value):  # a model reads text better than HTML
        return "text/plain", _frames.text_of(value)
    for method, media_type in FORMS.items():
        data = getattr(value, method)() if hasattr(type(value), method) else None
        if isinstance(data, tuple):  # data and metadata
            data = data[0]
        if isinstance(data, (str, bytes)):
            return media_type, data
    return "text/plain", value if isinstance(value, str) else repr(value)
