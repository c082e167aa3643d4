"""A matplotlib backend that shows a figure by adding it to the result's displays."""

import io
from typing import Any

from matplotlib._pylab_helpers import Gcf
from matplotlib.backends.backend_agg import FigureCanvasAgg

from mayfly._display import outlet

FigureCanvas = FigureCanvasAgg


def draw(figure: Any) -> bytes | None:
    """Returns a PNG, or None if the figure is blank."""
    if not (figure.axes or figure.texts or figure.images or figure.artists):
        return None
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", bbox_inches="tight")
    return buffer.getvalue()


def forms_of(figure: Any) -> dict[str, object]:
    """Returns the forms for a bundle. The figure then counts as shown."""
    png = draw(figure)
    if png is None:
        return {"text/plain": repr(figure)}
    figure._mayfly_shown = png
    return {"text/plain": repr(figure), "image/png": png}


def send(figure: Any) -> None:
    """Shows a figure, unless it is blank or has been shown just as it is."""
    png = draw(figure)
    if png is None or png == getattr(figure, "_mayfly_shown", None):
        return
    figure._mayfly_shown = png
    if not outlet.wants_bundles():
        outlet.send("image/png", png)
        return

    from mayfly._display import bundles

    forms = {"text/plain": repr(figure), "image/png": png} | bundles.extra_forms(figure)
    bundles.send(forms)


def show(*_: object, **__: object) -> None:
    """Shows every open figure and closes it. pyplot.show calls this."""
    try:
        for manager in Gcf.get_all_fig_managers():
            send(manager.canvas.figure)
    finally:
        Gcf.destroy_all()
