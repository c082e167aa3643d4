"""The one way by which a display leaves the code."""

from mayfly import _host

# While %%capture is at work, displays go to the last of these lists instead of the host.
captures: list[list[tuple[str, str | bytes]]] = []


def wants_bundles() -> bool:
    """Is true if the request asks for every form of a value, and not just the richest."""
    return "bundles" in _host.options


def send(media_type: str, data: str | bytes) -> None:
    if captures:
        captures[-1].append((media_type, data))
        return
    _host.send(_host.DISPLAY, media_type, data)
