"""Tells the host when the code needs what wasm lacks: a module, a thread or the network.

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

MONITORING_ID = 4  # No well-known tool uses this id of sys.monitoring.
MAX_DETAIL_BYTES = 256  # The host refuses a longer request.
MAX_CAUSES = 10  # A chain of exceptions may be a cycle, so it is followed only this far.


def tell(question: str, detail: str) -> None:
    clipped = detail.encode(errors="replace")[:MAX_DETAIL_BYTES]
    whole_characters = clipped.decode(errors="ignore")
    try:
        _host.ask(question, whole_characters.encode())
    except _host.HostError:
        pass


def want_native() -> None:
    """Reports that the code uses a part of a library that its port leaves out.

    The patches in assets/recipes call this by name, and raise their own error if it returns.
    """
    tell("native", "")


def is_own(code: CodeType) -> bool:
    """Is true of the job's code and its inputs, and of what they pass to exec."""
    return code.co_filename.startswith((FILENAME, "<string>", "<definition", DATA + "/"))


class MissingModules:
    """The last finder on sys.meta_path, which sees only the imports that are about to fail.

    An import in the job's own code is reported at once. A library may only be probing for an
    optional module, so its import is reported only if the error reaches the job's code.
    """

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
        self.watch_exceptions()

    def watch_exceptions(self) -> None:
        monitoring = sys.monitoring
        if monitoring.get_tool(MONITORING_ID):
            return
        monitoring.use_tool_id(MONITORING_ID, "mayfly")
        monitoring.register_callback(MONITORING_ID, monitoring.events.RAISE, self.on_raise)
        monitoring.set_events(MONITORING_ID, monitoring.events.RAISE)

    def on_raise(self, code: CodeType, offset: int, error: BaseException) -> None:
        """Is called in each frame that an exception passes through."""
        if not isinstance(error, ImportError) or not is_own(code):
            return

        # pandas raises a plain ImportError, which names the module only in its message.
        if not isinstance(error, ModuleNotFoundError):
            words = re.findall(r"\w+", str(error))
            for name in sorted(self.probed.intersection(words)):
                tell("module", name)

        cause: BaseException | None = error
        for _ in range(MAX_CAUSES):
            if cause is None:
                return
            if isinstance(cause, ModuleNotFoundError) and cause.name:
                tell("module", cause.name)
            cause = cause.__cause__ or cause.__context__


def reporting_threads(start: Callable[..., Any]) -> Callable[..., Any]:
    def report(*arguments: object, **options: object) -> Any:
        tell("threads", "")
        return start(*arguments, **options)

    return report


def refuse_network(destination: object) -> NoReturn:
    tell("network", str(destination))
    raise OSError(errno.ENETUNREACH, "the sandbox has no network: pass the data in as a file")


def refuse_url(handler: object, request: urllib.request.Request) -> NoReturn:
    host = request.host.rpartition("@")[2]  # A user name and password must not be reported.
    refuse_network(f"{request.type}://{host}")


def refuse_lookup(host: object, port: object, *_: object, **__: object) -> NoReturn:
    refuse_network(f"{host}:{port}")


def install() -> None:
    sys.meta_path.append(MissingModules())

    for module, name in ((_thread, "start_new_thread"), (threading, "_start_joinable_thread")):
        start = getattr(module, name)
        setattr(module, name, reporting_threads(start))

    # Every opener has an UnknownHandler. With the lowest order, it is the first to be asked.
    for scheme in ("http", "https", "ftp"):
        setattr(urllib.request.UnknownHandler, scheme + "_open", refuse_url)
    urllib.request.UnknownHandler.handler_order = 0
    vars(socket)["getaddrinfo"] = refuse_lookup
