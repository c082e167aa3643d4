"""display(), and the choice of the form in which a value is shown."""

import importlib
import json
import sys
from typing import Any

from mayfly._display import dataframes, outlet

# The methods of IPython's display protocol, with the richest form first.
FORMS = {
    "_repr_png_": "image/png",
    "_repr_jpeg_": "image/jpeg",
    "_repr_svg_": "image/svg+xml",
    "_repr_markdown_": "text/markdown",
    "_repr_html_": "text/html",
}

# The rest of the protocol. Without bundles, these count only for a value that has no repr of its
# own, since a model reads sympy's text better than its LaTeX.
OTHER_METHODS = (
    "_repr_latex_",
    "_repr_json_",
    "_repr_pdf_",
    "_repr_pretty_",
    "_repr_mimebundle_",
    "_ipython_display_",
)

# What the magic %precision has set.
settings: dict[str, str] = {}


def display(*values: object, **options: Any) -> Any:
    """Adds each value to the result's displays, in the richest form that it offers.

    It takes the options of IPython's function: raw, metadata, include, exclude, clear and
    display_id. With the last, it returns a handle by which the display can be updated.
    """
    if options or outlet.wants_bundles():
        from mayfly._display import bundles

        return bundles.display(values, **options)
    for value in values:
        show(value)
    return None


def show(value: object) -> None:
    """Shows a value in one form."""
    if show_figure(value):
        return
    media_type, data = richest_form(value)
    if media_type == "text/plain" and shows_only_by(value, OTHER_METHODS):
        from mayfly._display import bundles

        bundles.show(value)
        return
    outlet.send(media_type, data)


def show_result(value: object, text: str | None) -> None:
    """Shows the code's last expression, if the text that the result has does not tell all."""
    if outlet.wants_bundles():
        from mayfly._display import bundles

        bundles.show_result(value, text)
        return
    if show_figure(value) or not shows_only_by(value, (*FORMS, *OTHER_METHODS)):
        return
    try:
        media_type, data = richest_form(value)
        if media_type != "text/plain":
            outlet.send(media_type, data)
        elif shows_only_by(value, OTHER_METHODS):
            show(value)
    except Exception as error:  # The code itself has worked.
        warn_of_failure(value, error)


def warn_of_failure(value: object, error: Exception) -> None:
    cause = f"{type(error).__name__}: {error}"
    print(f"mayfly: a {type(value).__name__} could not be displayed: {cause}", file=sys.stderr)


def shows_only_by(value: object, methods: tuple[str, ...]) -> bool:
    """Is true of a value that has one of the methods, and whose repr says nothing of it."""
    kind = type(value)
    has_repr = kind.__repr__ is not object.__repr__
    if has_repr and not is_instance(value, "mayfly._ipython.objects", "DisplayObject"):
        return False
    return any(hasattr(kind, method) for method in methods)


def show_figure(value: object) -> bool:
    """Shows the value if it is a chart or an image, and says if it was."""
    if is_instance(value, "plotly.basedatatypes", "BaseFigure"):
        show_plotly(value)
        return True
    if is_instance(value, "PIL.Image", "Image"):
        outlet.send(*richest_form(value))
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
    if not outlet.wants_bundles():
        outlet.send("text/html", html)
        return

    from mayfly._display import bundles

    # A client that has plotly's extension draws the figure from its JSON.
    text = importlib.import_module("plotly.io").to_json(fig, validate=validate)
    chart = json.loads(text) | {"config": options.get("config") or {}}
    forms = {"text/plain": "<plotly figure>", "text/html": html}
    bundles.send(forms | {"application/vnd.plotly.v1+json": chart})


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
