"""The two things that a wasm guest does: boot before the snapshot, and enter after it."""

import asyncio
import gc
import importlib
import logging
import os
import random
import selectors
import sys
import tempfile
import time
from types import ModuleType

import _mayfly

from mayfly import _host
from mayfly._paths import DATA
from mayfly._run import job, libraries
from mayfly._wasm import outline, pictures, unsupported

# A module in the snapshot costs a run only the pages that the run touches.
PRELOADED = """
    argparse array ast base64 bisect calendar cmath codecs collections copy csv dataclasses
    datetime decimal difflib encodings.ascii encodings.cp1252 encodings.latin_1
    encodings.utf_8_sig enum fnmatch fractions functools glob gzip hashlib heapq html inspect
    itertools json math numbers operator pathlib pickle pprint queue re shutil sqlite3
    statistics string struct textwrap typing unicodedata unittest urllib.parse uuid warnings
    zipfile zoneinfo _strptime _mayfly_sql
    mayfly._tables.sql mayfly._run.wheels mayfly._notebook.step mayfly._display.data_forms
    mayfly._tools.functions mayfly._tools.gathering
    mayfly._ipython.functions mayfly._ipython.objects mayfly._ipython.package mayfly._ipython.shell
""".split()

WITH_DATA = "pandas._libs.lib" in sys.builtin_module_names
if WITH_DATA:
    from mayfly._display import plotting
    from mayfly._warm import numeric
WITH_SCIENCE = "scipy.stats._stats" in sys.builtin_module_names

# The modules that have prepared their libraries in this snapshot. See engines/wasm/preload.go.
preloads: list[ModuleType] = []


class SleepingSelector(selectors.SelectSelector):
    """With no sockets and no threads, only time can wake an event loop."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        time.sleep(3600 if timeout is None else max(timeout, 0))
        return []


def adapt_asyncio() -> None:
    """Takes away the socket pair with which an event loop wakes itself."""
    loop = asyncio.selector_events.BaseSelectorEventLoop
    for method in ("_make_self_pipe", "_close_self_pipe", "_write_to_self"):
        setattr(loop, method, lambda self: None)
    vars(selectors)["DefaultSelector"] = SleepingSelector


def warm_up() -> None:
    """Runs a few small jobs, so that CPython has specialized the runner's code in the snapshot."""
    importlib.import_module("mayfly._notebook.warm_up").warm_up()
    replies = {_host.ASK: _host.pack("", "")}
    _host.transport = lambda kind, payload: replies.get(kind, b"")
    for code in ("[1, 'a']", "print(1.5, 'a')") * 20:
        replies[_host.JOB] = _host.pack(code, 100, "screen", "")
        enter()
    for _ in range(20):
        replies[_host.JOB] = _host.pack("[1, 'a']", 100, "screen", "", "bundles", "")
        enter()
    _host.options = {}


def boot() -> None:
    """Does all the work that every run would otherwise repeat."""
    os.chdir(DATA)
    os.environ["HOME"] = "/tmp"
    tempfile.gettempdir()
    for name in PRELOADED:
        importlib.import_module(name)
    adapt_asyncio()
    unsupported.install()
    libraries.install()
    pictures.install()
    if WITH_DATA:
        _host.transport = lambda kind, payload: b""
        importlib.import_module("mayfly._tables.pandas_read_csv").install()
        importlib.import_module("mayfly._tables.pandas_read_parquet").install()
        importlib.import_module("mayfly._tables.pandas_repeats").install()
        numeric.prepare()
        plotting.install()
        importlib.import_module("mayfly._notebook.codec_pandas")
    if WITH_SCIENCE:
        importlib.import_module("mayfly._warm.science").prepare()
    job.prepare()
    gc.freeze()
    warm_up()
    settle()


def preload(libraries: str) -> None:
    """Boots further, for a second snapshot."""
    _host.transport = lambda kind, payload: b""
    try:
        module = importlib.import_module(f"mayfly._warm.{libraries}")
        module.prepare()
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        raise
    preloads.append(module)
    settle()


def settle() -> None:
    """Is the last thing before a snapshot is taken."""
    _host.transport = _mayfly.send

    # tempfile has a random generator of its own, whose state every run would otherwise share.
    vars(tempfile)["_name_sequence"] = None

    # The collector writes to each object that it looks at. Unless all are frozen, each run's
    # first collection would copy every page of the snapshot.
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def enter() -> None:
    """Renews what must differ between copies of the snapshot, and runs the job."""
    random.seed(int.from_bytes(os.urandom(32)))
    if WITH_DATA:
        numeric.reseed()
    vars(logging)["_startTime"] = time.time_ns()
    for module in preloads:
        module.renew()

    source, limit = job.receive()
    if "preload" in _host.options:
        preload(_host.options["preload"])
        return
    job.run(source, limit, outline.compile_cell)
