"""Tells the host when code in wasm reaches for what wasm does not have.

The host may end the instance there and run the code again in a container. If it
answers instead, the code gets the error that it would have got anyway.
"""

import _thread
import errno
import re
import socket
import sys
import threading
import urllib.request
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, NoReturn

from mayfly import _host
from mayfly._paths import DATA, FILENAME

TOOL = 4  # an id for sys.monitoring that no well-known tool has
MAX_DETAIL_BYTES = 256  # the host refuses a longer request


def tell(question: str, detail: str) -> None:
    clipped = detail.encode(errors="replace")[:MAX_DETAIL_BYTES]
    whole_characters = clipped.decode(errors="ignore")
    try:
        _host.ask(question, whole_characters.encode())
    except _host.HostError:
        pass


def is_own(code: CodeType) -> bool:
    """Is true of the job's code and its inputs, and of what they pass to exec."""
    return code.co_filename.startswith((FILENAME, "<string>", "<definition", DATA + "/"))


class MissingModules:
    """The last finder. A library that probes for an extra and does without is left alone."""

    def __init__(self) -> None:
        self.probed: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame and "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        if path is not None or frame is None:
            return
        if is_own(frame.f_code):
            tell("module", name)
            return
        self.probed.add(name)
        if not sys.monitoring.get_tool(TOOL):
            sys.monitoring.use_tool_id(TOOL, "mayfly")
            sys.monitoring.register_callback(TOOL, sys.monitoring.events.RAISE, self.raised)
            sys.monitoring.set_events(TOOL, sys.monitoring.events.RAISE)

    def raised(self, code: CodeType, offset: int, error: BaseException | None) -> None:
        """Is called in each frame that an exception passes through."""
        if isinstance(error, ImportError) and is_own(code):
            if not isinstance(error, ModuleNotFoundError):  # pandas may name it only in words
                for name in sorted(self.probed.intersection(re.findall(r"\w+", str(error)))):
                    tell("module", name)
            for _ in range(10):
                if isinstance(error, ModuleNotFoundError) and error.name:
                    tell("module", error.name)
                error = error and (error.__cause__ or error.__context__)


def reporting_threads(start: Callable[..., Any]) -> Callable[..., Any]:
    def report(*arguments: object, **options: object) -> Any:
        tell("threads", "")
        return start(*arguments, **options)

    return report


def refuse_network(destination: object) -> NoReturn:
    tell("network", str(destination))
    raise OSError(errno.ENETUNREACH, "the sandbox has no network: pass the data in as a file")


def install() -> None:
    sys.meta_path.append(MissingModules())
    for module, name in ((_thread, "start_new_thread"), (threading, "_start_joinable_thread")):
        setattr(module, name, reporting_threads(getattr(module, name)))

    def open_url(handler: object, request: urllib.request.Request) -> NoReturn:
        refuse_network(f"{request.type}://{request.host.rpartition('@')[2]}")

    for scheme in ("http", "https", "ftp"):
        setattr(urllib.request.UnknownHandler, scheme + "_open", open_url)
    urllib.request.UnknownHandler.handler_order = 0
    vars(socket)["getaddrinfo"] = lambda host, port, *_, **__: refuse_network(f"{host}:{port}")
