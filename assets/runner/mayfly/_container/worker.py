"""The process of a container in which the code runs."""

import _thread
import ast
import gc
import os
import resource
import sys
import types
from typing import NoReturn

from mayfly import _host
from mayfly._container import confine, fonts, warming, writes
from mayfly._display import plotting
from mayfly._paths import DATA
from mayfly._run import job, libraries

# The pipes to the supervisor get high numbers, out of the way of the code's own descriptors.
REPLIES = 700
FRAMES = 701
DONE = 702

BIG_FRAME_WORDS = 1 << 18

FONT_CACHE = "/opt/matplotlib"
MATPLOTLIB_HOME = "/dev/shm/matplotlib"
VECTOR_EXTENSIONS = "AVX2 AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR"

# Libraries read the number of processors that they may use from these.
CPU_COUNT_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "ARROW_IO_THREADS",
    "PYTHON_CPU_COUNT",
    "LOKY_MAX_CPU_COUNT",
)


def compile_cell(source: str, filename: str) -> tuple[types.CodeType, types.CodeType | None]:
    """Compiles the statements, and the last one apart if it is an expression."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree = compile(source, filename, "exec", flags | ast.PyCF_ONLY_AST)
    if not tree.body or not isinstance(tree.body[-1], ast.Expr):
        return compile(tree, filename, "exec", flags), None

    last = tree.body.pop()
    statements = compile(tree, filename, "exec", flags)
    expression = compile(ast.Expression(last.value), filename, "eval", flags)
    return statements, expression


class Transport:
    """Carries frames to the host through the supervisor, for one thread at a time."""

    def __init__(self) -> None:
        self.lock = _thread.RLock()
        self.pid = os.getpid()
        self.replies = open(REPLIES, "rb", closefd=False)

    def __call__(self, kind: int, payload: bytes) -> bytes:
        if os.getpid() != self.pid:
            return reply_in_fork(kind, payload)
        with self.lock:
            header = bytes([kind]) + len(payload).to_bytes(4, "little")
            unsent = memoryview(header + payload)
            while unsent:
                written = os.write(FRAMES, unsent)
                unsent = unsent[written:]
            if kind not in (_host.JOB, _host.ASK):
                return b""
            size = int.from_bytes(self.replies.read(4), "little")
            return self.replies.read(size)


def reply_in_fork(kind: int, payload: bytes) -> bytes:
    """Stands in for the host in a fork, whose frames would get mixed up with its parent's."""
    if kind == _host.EXIT:
        exit_code = int(_host.unpack(payload)[0])
        os._exit(exit_code)
    return _host.pack("only the code's first process can ask the host", "")


def take_descriptors(ends: list[int]) -> None:
    """Moves the worker's ends of the pipes to their places, and closes the supervisor's."""
    for end, place in zip(ends, (0, 1, 2, REPLIES, FRAMES, DONE), strict=True):
        os.dup2(end, place, inheritable=place <= 2)
    os.closerange(3, max(ends) + 2)


def set_up_processors(cpus: int) -> None:
    available = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, available[:cpus])
    for variable in CPU_COUNT_VARIABLES:
        os.environ[variable] = str(cpus)
    # With these, numpy's sorts order ties in other ways, so results would vary by processor.
    if os.uname().machine == "x86_64":
        os.environ["NPY_DISABLE_CPU_FEATURES"] = VECTOR_EXTENSIONS


def set_up_matplotlib() -> None:
    plotting.install()
    fonts.install()

    # matplotlib takes its font cache only from a folder that it can write in.
    os.environ["MPLCONFIGDIR"] = MATPLOTLIB_HOME
    os.mkdir(MATPLOTLIB_HOME)
    if os.path.isdir(FONT_CACHE):
        for name in os.listdir(FONT_CACHE):
            os.symlink(f"{FONT_CACHE}/{name}", f"{MATPLOTLIB_HOME}/{name}")


def import_ahead(preload: str) -> None:
    """Takes one of the names in engines/gvisor/warm.go."""
    if preload == "all":
        warming.warm_up()
    elif preload == "pandas":
        warming.import_if_present("pandas")
    elif preload == "runner":
        warming.find_generators()  # An operator's own image may make some as Python starts.


def begin_job() -> None:
    """Does the setup that had to wait for the job."""
    # The inputs are new. importlib.invalidate_caches would import some thirty modules to say so.
    sys.path_importer_cache.pop(DATA, None)
    max_files = int(_host.options["files"])
    writes.WriteHook(max_files).install()
    if "decomposed" in _host.options:
        from mayfly._container import spellings

        spellings.install(_host.options["decomposed"].split("/"))


def main(ends: list[int], cpus: int, preload: str) -> NoReturn:
    try:
        take_descriptors(ends)
        set_up_processors(cpus)
        set_up_matplotlib()
        confine.confine_worker()
        libraries.install()
        import_ahead(preload)
        sys.modules["__main__"] = types.ModuleType("__main__")
        job.prepare()
        gc.freeze()
        _host.transport = Transport()
        source, limit = job.receive()
        if preload in ("all", "runner"):  # These may have been restored from a checkpoint.
            warming.renew()
        begin_job()
        job.run(source, limit, compile_cell)
        peak_memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        os.write(DONE, peak_memory.to_bytes(8, "little"))
        os.read(REPLIES, 1)  # This waits to be killed, so that the supervisor can measure it.
    except BaseException as error:
        if not _host.options:  # None of the code has run, so the fault is the image's.
            sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(os.EX_SOFTWARE)


# CPython keeps frames in chunks of 16 KiB, and unmaps each as soon as it is empty. So a loop whose
# calls cross the end of a chunk maps and unmaps one on every call, which is very slow under gVisor.
# A frame that is just over a power of two gets a chunk of twice that, and all the frames above it
# use the other half. None of it counts as memory until it is used.
main.__code__ = main.__code__.replace(co_stacksize=BIG_FRAME_WORDS)
