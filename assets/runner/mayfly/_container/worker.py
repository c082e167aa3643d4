"""The runner's way in on the gvisor engine: the process in which the code runs."""

import _thread
import ast
import gc
import importlib
import os
import resource
import sys
import types
from typing import NoReturn

from mayfly import _host
from mayfly._container import confine as _confine
from mayfly._container import files as _data
from mayfly._run import job as _run

REPLIES, FRAMES, DONE = 700, 701, 702  # out of the way of the code's own descriptors
FONT_CACHE, MATPLOTLIB_HOME = "/opt/matplotlib", "/dev/shm/matplotlib"
VECTOR_EXTENSIONS = "AVX2 AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR"


def compile_cell(source: str, filename: str) -> tuple[types.CodeType, types.CodeType | None]:
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree = compile(source, filename, "exec", flags | ast.PyCF_ONLY_AST)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    statements = compile(tree, filename, "exec", flags)
    return statements, last and compile(ast.Expression(last.value), filename, "eval", flags)


class Transport:
    def __init__(self) -> None:
        self.lock, self.process = _thread.RLock(), os.getpid()
        self.replies = open(REPLIES, "rb", closefd=False)

    def __call__(self, kind: int, payload: bytes) -> bytes:
        if os.getpid() != self.process:  # a fork shares the pipes, and has no turn on them
            if kind == _host.EXIT:
                os._exit(int(_host.unpack(payload)[0]))
            return _host.pack("only the code's first process can ask the host", "")
        with self.lock:
            rest = memoryview(bytes([kind]) + len(payload).to_bytes(4, "little") + payload)
            while rest:
                rest = rest[os.write(FRAMES, rest) :]
            if kind not in (_host.JOB, _host.ASK):
                return b""
            reply = self.replies.read(int.from_bytes(self.replies.read(4), "little"))
        return reply


def take_descriptors(ends: list[int]) -> None:
    for end, place in zip(ends, (0, 1, 2, REPLIES, FRAMES, DONE), strict=True):
        os.dup2(end, place, inheritable=place <= 2)
    os.closerange(3, max(ends) + 2)


def set_environment(cpus: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cpus])
    for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "ARROW_IO"):
        os.environ[library + ("_THREADS" if "ARROW" in library else "_NUM_THREADS")] = str(cpus)
    os.environ["PYTHON_CPU_COUNT"] = os.environ["LOKY_MAX_CPU_COUNT"] = str(cpus)
    # With these, numpy's sorts order ties in other ways, so results would vary by processor.
    if os.uname().machine == "x86_64":
        os.environ["NPY_DISABLE_CPU_FEATURES"] = VECTOR_EXTENSIONS
    os.environ["MPLCONFIGDIR"], os.environ["MPLBACKEND"] = (
        MATPLOTLIB_HOME,
        "module://mayfly._display.figures",
    )
    os.mkdir(MATPLOTLIB_HOME)  # it takes its cache only from a folder that it can write in
    for name in os.listdir(FONT_CACHE) if os.path.isdir(FONT_CACHE) else ():
        os.symlink(f"{FONT_CACHE}/{name}", f"{MATPLOTLIB_HOME}/{name}")


def begin(source: str, filename: str) -> tuple[types.CodeType, types.CodeType | None]:
    """Does what had to wait for the job."""
    importlib.invalidate_caches()
    _data.Writes(int(_host.options["files"])).install()
    return compile_cell(source, filename)


def main(ends: list[int], cpus: int, preload: list[str]) -> NoReturn:
    try:
        take_descriptors(ends)
        set_environment(cpus)
        _confine.confine_worker()
        for name in preload:
            try:
                importlib.import_module(name)
            except ImportError:  # it is someone else's image
                continue
        sys.modules["__main__"] = types.ModuleType("__main__")
        _run.prepare()
        gc.freeze()
        _host.transport = Transport()
        _run.run(begin)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        os.write(DONE, peak.to_bytes(8, "little"))
    except BaseException as error:
        if not _host.options:  # none of the code has run, so the fault is the image's
            sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(70)
