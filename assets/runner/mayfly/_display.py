"""Rich output."""

from . import _host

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
        _host.send(_host.DISPLAY, *richest_form(value))


def richest_form(value: object) -> tuple[str, str | bytes]:
    for method, media_type in FORMS.items():
        data = getattr(value, method)() if hasattr(type(value), method) else None
        if isinstance(data, tuple):  # data and metadata
            data = data[0]
        if isinstance(data, (str, bytes)):
            return media_type, data
    return "text/plain", value if isinstance(value, str) else repr(value)
