"""A matplotlib backend that shows a figure by adding it to the result's displays."""

import io
from typing import Any

from matplotlib._pylab_helpers import Gcf
from matplotlib.backends.backend_agg import FigureCanvasAgg

from mayfly import _host

FigureCanvas = FigureCanvasAgg


def send(figure: Any) -> None:
    """Shows a figure, unless it is blank or has been shown just as it is."""
    if not (figure.axes or figure.texts or figure.images or figure.artists):
        return
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", bbox_inches="tight")
    png = buffer.getvalue()
    if png == getattr(figure, "_mayfly_shown", None):
        return
    figure._mayfly_shown = png
    _host.send(_host.DISPLAY, "image/png", png)


def show(*_: object, **__: object) -> None:
    """Shows every open figure and closes it. pyplot.show calls this."""
    try:
        for manager in Gcf.get_all_fig_managers():
            send(manager.canvas.figure)
    finally:
        Gcf.destroy_all()
