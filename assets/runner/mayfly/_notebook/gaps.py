"""What takes the place of an item that could not be carried, in a container that could."""

from typing import NoReturn

from mayfly._notebook.codec import register_fields


class Gap:
    """Explains itself on any use, as a variable that was left behind does."""

    __slots__ = ("_path", "_reason")

    def __init__(self, path: str, reason: str) -> None:
        self._path = str(path)
        self._reason = str(reason)

    def __repr__(self) -> str:
        return f"<left behind: {self._reason}>"

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # Libraries probe any object for their protocols.
            raise AttributeError(name)
        self._refuse()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise NameError(
            f"{self._path} is from an earlier step, and was left behind: {self._reason}"
        )

    __bool__ = __len__ = __iter__ = __next__ = __contains__ = __call__ = __await__ = _refuse
    __getitem__ = __setitem__ = __enter__ = __exit__ = __fspath__ = _refuse


register_fields("gap", Gap, lambda gap: [gap._path, gap._reason], Gap)
