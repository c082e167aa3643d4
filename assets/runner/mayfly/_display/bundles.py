"""All the forms of a value, by the whole of IPython's display protocol.

internal/pipeline/displays.go is the other end. If the request has not asked for bundles, only the
richest form of each is sent.
"""

import base64
import contextlib
import inspect
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from mayfly._display import dataframes, outlet, pretty, rich
from mayfly._run.values import any_digits

Forms = dict[str, Any]

BUNDLE_TYPE = "application/vnd.mayfly.bundle+json"
CLEAR_TYPE = "application/vnd.mayfly.clear"

METHODS = rich.FORMS | {
    "_repr_latex_": "text/latex",
    "_repr_json_": "application/json",
    "_repr_pdf_": "application/pdf",
    "_repr_javascript_": "application/javascript",
}

# The host takes only these for a display that is not a bundle. The richest is first.
SINGLE_FORMS = """
    image/png image/jpeg image/gif image/webp image/svg+xml application/pdf
    text/markdown text/html text/latex application/json text/plain
""".split()

# Each of these is given every value that is bundled, and returns any further forms of it.
EXTRA_FORMS: list[Callable[[Any], Forms]] = []

# pandas shows this many columns in a Jupyter kernel.
KERNEL_MAX_COLUMNS = 20

# pandas wraps a line that comes this near to its width.
WIDTH_MARGIN = 4


class DisplayHandle:
    """Names a display, so that the code can replace it."""

    def __init__(self, display_id: str | None = None) -> None:
        self.display_id = display_id or os.urandom(16).hex()

    def __repr__(self) -> str:
        return f"<DisplayHandle display_id={self.display_id}>"

    def display(self, obj: object, **options: Any) -> None:
        display([obj], display_id=self.display_id, **options)

    def update(self, obj: object, **options: Any) -> None:
        display([obj], display_id=self.display_id, update=True, **options)


def display(
    values: Iterable[Any],
    raw: bool = False,
    clear: bool = False,
    update: bool = False,
    display_id: str | bool | None = None,
    transient: Mapping[str, str] | None = None,
    metadata: Forms | None = None,
    include: Iterable[str] | None = None,
    exclude: Iterable[str] | None = None,
    **more_metadata: object,
) -> DisplayHandle | None:
    handle = None
    name = (transient or {}).get("display_id", "")
    if display_id:
        handle = DisplayHandle(None if display_id is True else str(display_id))
        name = handle.display_id
    if update and not name:
        raise TypeError("an update needs the display_id of an earlier display")
    if clear:
        clear_output(wait=True)

    for value in values:
        if not (raw or include or exclude or outlet.wants_bundles()):
            rich.show(value)
            continue
        if not raw and shows_itself(value):
            continue
        forms, own_metadata = (dict(value), {}) if raw else forms_of(value)
        forms = select(forms, include, exclude)
        if forms:
            all_metadata = own_metadata | (metadata or {}) | more_metadata
            send(forms, all_metadata, name, "update" if update else "")
    return None if update else handle


def select(forms: Forms, include: Iterable[str] | None, exclude: Iterable[str] | None) -> Forms:
    wanted = set(include or forms) - set(exclude or ())
    return {media_type: data for media_type, data in forms.items() if media_type in wanted}


def clear_output(wait: bool = False) -> None:
    """Asks a notebook's client to clear the output. A plain result keeps all of it."""
    if outlet.wants_bundles():
        outlet.send(CLEAR_TYPE, "later" if wait else "")


def show(value: object) -> None:
    if not shows_itself(value):
        send(*forms_of(value))


def show_result(value: object, text: str | None) -> None:
    """Sends the bundle of the code's last expression, which has no forms if it shows itself."""
    if shows_itself(value):
        send({}, action="result")
        return
    # A frame's text is slow to make, so it is not made twice.
    is_reusable = text is not None and is_narrow_frame(value, text)
    send(*forms_of(value, text if is_reusable else None), action="result")


def is_narrow_frame(value: Any, text: str) -> bool:
    """Is true of a frame that has the same text in a kernel, whose lines are shorter than ours."""
    if not dataframes.is_frame(value):
        return False
    if value.ndim == 2 and len(value.columns) > KERNEL_MAX_COLUMNS:
        return False
    width = sys.modules["pandas"].get_option("display.width") or 0
    return max(map(len, text.split("\n"))) + WIDTH_MARGIN < width


def shows_itself(value: object) -> bool:
    """Lets a value that has a method for it make its own displays, and says if it did."""
    if rich.is_instance(value, "plotly.basedatatypes", "BaseFigure"):
        rich.show_plotly(value)
        return True
    try:
        method = method_of(value, "_ipython_display_")
        if method is None:
            return False
        method()
    except NotImplementedError:
        return False
    except Exception as error:
        rich.warn_of_failure(value, error)
        return False
    return True


def forms_of(value: Any, text: str | None = None) -> tuple[Forms, Forms]:
    """Returns the forms and their metadata. A method that fails costs only its own form."""
    if rich.is_instance(value, "matplotlib.figure", "Figure"):
        from mayfly._display import figures

        return figures.forms_of(value) | extra_forms(value), {}

    with like_a_kernel(value):
        bundle, metadata = call(value, "_repr_mimebundle_", include=None, exclude=None)
        forms = dict(bundle) if isinstance(bundle, Mapping) else {}
        for name, media_type in METHODS.items():
            if media_type in forms:
                continue
            data, about = call(value, name)
            if fits(media_type, data):
                forms[media_type] = data
            if about:
                metadata[media_type] = about
        if "text/plain" not in forms:
            forms["text/plain"] = text or text_of(value)
    return forms | extra_forms(value), metadata


def text_of(value: object) -> str:
    with any_digits():
        try:
            return pretty.pretty(value)
        except Exception:  # The value is too deep, or its own method for this is at fault.
            return repr(value)


def extra_forms(value: object) -> Forms:
    forms = {}
    for add in EXTRA_FORMS:
        forms.update(add(value))
    return forms


@contextlib.contextmanager
def like_a_kernel(value: object) -> Iterator[None]:
    """Keeps pandas from fitting a frame to a terminal, which is what it takes the sandbox for."""
    pandas: Any = sys.modules.get("pandas")
    if not dataframes.is_frame(value) or pandas.get_option("display.max_columns") != 0:
        yield
        return
    with pandas.option_context("display.max_columns", KERNEL_MAX_COLUMNS):
        yield


def method_of(value: object, name: str) -> Any:
    """Finds none in a class, nor in an object such as a mock that makes up every attribute."""
    if isinstance(value, type) or inspect.getattr_static(value, name, None) is None:
        return None
    method = getattr(value, name, None)
    return method if callable(method) else None


def call(value: object, name: str, **options: object) -> tuple[Any, Forms]:
    """Returns what one method of the protocol gives, and its metadata."""
    try:
        method = method_of(value, name)
        data = method(**options) if method else None
    except NotImplementedError:
        return None, {}
    except Exception as error:
        rich.warn_of_failure(value, error)
        return None, {}
    if isinstance(data, tuple) and len(data) == 2:
        return data[0], dict(data[1] or {})
    return data, {}


def fits(media_type: str, data: object) -> bool:
    return isinstance(data, (dict, list) if is_json(media_type) else (str, bytes))


def is_json(media_type: str) -> bool:
    return media_type == "application/json" or media_type.endswith("+json")


def is_binary(media_type: str) -> bool:
    is_media = media_type.startswith(("image/", "audio/", "video/"))
    return (is_media and not media_type.endswith("+xml")) or media_type == "application/pdf"


def send(forms: Forms, metadata: Forms | None = None, name: str = "", action: str = "") -> None:
    if not outlet.wants_bundles():
        send_richest(forms)
        return
    data = {media_type: for_json(media_type, form) for media_type, form in forms.items()}
    bundle = {"data": data, "metadata": metadata or {}, "id": name, "action": action}
    outlet.send(BUNDLE_TYPE, to_json(bundle))


def send_richest(forms: Forms) -> None:
    for media_type in SINGLE_FORMS:
        if media_type in forms:
            outlet.send(media_type, content_of(media_type, forms[media_type]))
            return


def content_of(media_type: str, form: Any) -> str | bytes:
    """Returns what a file of the type would hold. The protocol lets an image come in base64."""
    if is_json(media_type):
        return to_json(form)
    if is_binary(media_type):
        return base64.b64decode(form) if isinstance(form, str) else bytes(form)
    if isinstance(form, bytes):
        return form.decode(errors="replace")
    return "".join(form) if isinstance(form, list) else str(form)


def for_json(media_type: str, form: Any) -> object:
    if is_json(media_type):
        return form
    content = content_of(media_type, form)
    return base64.b64encode(content).decode() if isinstance(content, bytes) else content


def to_json(value: object) -> bytes:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=simpler)
    except ValueError:
        text = json.dumps(finite(value), ensure_ascii=False, allow_nan=False, default=simpler)
    return text.encode(errors="replace")


def simpler(value: Any) -> object:
    """Converts what json cannot write, such as a date or one of numpy's numbers."""
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return finite(value.tolist())
    if isinstance(value, (set, frozenset)):
        return finite(list(value))
    return str(value)


def finite(value: object) -> object:
    """Puts null in the place of each number that JSON does not have."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [finite(item) for item in value]
    return value
