"""The built-in module of the wasm guest. It is defined in assets/recipes/base/embed.c."""

from collections.abc import Callable
from types import CodeType

def send(kind: int, payload: bytes, /) -> bytes: ...
def compile_cell(
    source: str, filename: str, review: Callable[[bytes], None] | None = None, /
) -> tuple[CodeType, CodeType | None]: ...
def outline(source: str | bytes, filename: str, /) -> bytes: ...
