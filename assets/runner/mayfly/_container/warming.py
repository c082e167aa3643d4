"""Warms up what the image offers before there is a job, and renews what must differ for each job.

A warm container may be saved as a checkpoint, of which many containers are then copies.
"""

import gc
import importlib
import importlib.util
import os
import sys
import time
from typing import Any

from mayfly import _host

# Each module of mayfly._warm, with the libraries that it needs. An image need not have them.
WARM_UPS = {
    "numeric": "pandas",
    "science": "pandas scipy",
    "learning": "pandas sklearn",
    "regression": "pandas statsmodels",
    "charts": "pandas matplotlib seaborn",
    "reports": "pandas docx openpyxl plotly pptx pypdf xlsxwriter",
}

# These are only imported. Using pyarrow would start threads, which the code would find running.
IMPORTED = """
    asyncio concurrent.futures.process concurrent.futures.thread logging multiprocessing.pool
    sqlite3 tempfile
    pyarrow.csv pyarrow.dataset pyarrow.parquet pyarrow.pandas_compat
    mayfly._tables.sql mayfly._run.wheels mayfly._notebook.step mayfly._notebook.codec_pandas
    mayfly._display.data_forms mayfly._tools.functions mayfly._tools.gathering
""".split()

# These are the random generators that exist once the warm-up is over.
python_generators: list[Any] = []
numpy_generators: list[Any] = []


def import_if_present(name: str) -> None:
    try:
        importlib.import_module(name)
    except ImportError:  # An operator's own image need not have it.
        return


def warm_up() -> None:
    """Leaves the host's transport changed."""
    _host.transport = lambda kind, payload: b""
    for name in IMPORTED:
        import_if_present(name)
    for name, libraries in WARM_UPS.items():
        if all(importlib.util.find_spec(library) for library in libraries.split()):
            importlib.import_module(f"mayfly._warm.{name}").prepare()

    # This comes last, since seaborn imports statsmodels.
    if regression := sys.modules.get("mayfly._warm.regression"):
        regression.hide()
    vars(sys.modules["tempfile"])["tempdir"] = None  # The code may yet set TMPDIR.
    gc.collect()
    find_generators()


def find_generators() -> None:
    """Finds those that libraries keep to themselves too, such as joblib's for names of files."""
    import random

    numpy_random = sys.modules.get("numpy.random")
    objects = gc.get_objects()
    # There are many objects and few types, and isinstance would wake objects that load lazily.
    for kind in set(map(type, objects)):
        if issubclass(kind, random.Random):
            python_generators.extend(each for each in objects if type(each) is kind)
        elif numpy_random and issubclass(kind, numpy_random.BitGenerator):
            numpy_generators.extend(each for each in objects if type(each) is kind)


def renew() -> None:
    """Draws anew all that the warm-up took from the system's randomness or its clock."""
    for generator in python_generators:
        generator.seed()
    for generator in numpy_generators:
        generator.state = type(generator)().state
    # scipy, scikit-learn and pandas draw from numpy's global state, which may hold a spare number.
    if numpy_generators:
        sys.modules["numpy.random"].seed()
    if multiprocessing := sys.modules.get("multiprocessing"):
        multiprocessing.current_process().authkey = os.urandom(32)
    if logging := sys.modules.get("logging"):
        vars(logging)["_startTime"] = time.time_ns()
