"""The functions of IPython.display."""

from collections.abc import Callable
from typing import Any

from mayfly._display import bundles
from mayfly._display.bundles import DisplayHandle, clear_output
from mayfly._display.rich import display

__all__ = [
    "DisplayHandle",
    "clear_output",
    "display",
    "display_html",
    "display_javascript",
    "display_jpeg",
    "display_json",
    "display_latex",
    "display_markdown",
    "display_pdf",
    "display_png",
    "display_pretty",
    "display_svg",
    "publish_display_data",
    "set_matplotlib_formats",
    "update_display",
]


def update_display(obj: object, *, display_id: str, **options: Any) -> None:
    display(obj, display_id=display_id, update=True, **options)


def publish_display_data(data: bundles.Forms, metadata: Any = None, **options: Any) -> None:
    display(data, raw=True, metadata=metadata, **options)


def set_matplotlib_formats(*formats: str, **options: object) -> None:
    """Does nothing, because a figure is always a PNG."""


def displayer(media_type: str) -> Callable[..., None]:
    def display_form(*values: object, raw: bool = False, metadata: Any = None) -> None:
        """Shows one form of each value. With raw, the values are that form already."""
        about = {media_type: metadata} if metadata else None
        if raw:
            display(*({media_type: value} for value in values), raw=True, metadata=about)
        else:
            display(*values, include=[media_type], metadata=about)

    return display_form


display_html = displayer("text/html")
display_javascript = displayer("application/javascript")
display_jpeg = displayer("image/jpeg")
display_json = displayer("application/json")
display_latex = displayer("text/latex")
display_markdown = displayer("text/markdown")
display_pdf = displayer("application/pdf")
display_png = displayer("image/png")
display_pretty = displayer("text/plain")
display_svg = displayer("image/svg+xml")
