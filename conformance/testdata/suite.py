"""Runs files of a library's test suite, and prints JSON as each test starts and ends.

stdin has the number of tests to pass over, and then the files. The host uses that to
carry on after a test that ended the guest.
"""

import gc
import importlib
import json
import os
import sys
import threading
import types
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, NoReturn

SUITES = "/mnt/data/"
WHEELS = ["numpy", "pandas", "lxml", "scipy", "sklearn", "statsmodels"]

# Each of these plugins costs time in every test, and no suite uses it.
UNUSED_PLUGINS = """
    cacheprovider faulthandler junitxml logging pastebin setuponly setupplan stepwise threadexception
""".split()


class AbsentModule(types.ModuleType):
    """Lets a file that imports a module be collected. Its tests that use the module fail."""

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"WASI has no {self.__name__}")


class TestFinder:
    """Finds tests among the inputs. The runtime has the packages that they belong in."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, module = name.rpartition(".")
        if not package or module not in ("tests", "conftest"):
            return None
        return PathFinder.find_spec(name, [SUITES + package.replace(".", "/")])


def prepare_scipy() -> None:
    sys.modules["threadpoolctl"] = None  # Its conftest.py would look for this before each test.

    # test_quadpack.py imports these for the few of its tests that use ctypes.
    for name in ("ctypes.util", "scipy.integrate._test_multivariate"):
        sys.modules[name] = AbsentModule(name)
    vars(importlib.import_module("scipy._lib._ccallback_c"))["sine_ctypes"] = None


def prepare_interpreter(library: str) -> None:
    os.chdir("/tmp")
    gc.set_threshold(100_000)  # pytest keeps a great many objects.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.getuid = lambda: 0  # pytest asks for it to name its temporary folders.
    threading.get_native_id = threading.get_ident  # scipy's tests name files after it.

    # Nothing here can start again in a container, and watching for that slows every exception.
    finders = [finder for finder in sys.meta_path if type(finder).__name__ != "MissingModules"]
    sys.meta_path[:] = [*finders, TestFinder()]

    if library in WHEELS:
        importlib.import_module(library)  # Later, pytest puts the inputs first on the path.
    for name in ("ctypes", "mmap"):
        sys.modules[name] = AbsentModule(name)
    if library == "scipy":
        prepare_scipy()
    if library == "statsmodels":  # It would skip tests of errors that Pyodide cannot raise.
        vars(importlib.import_module("statsmodels.compat.python"))["PYTHON_IMPL_WASM"] = False


already_run, *files = sys.stdin.read().split()
prepare_interpreter(files[0].partition("/")[0])
import pytest


def say(**event: str) -> None:
    os.write(1, b"\n" + json.dumps(event).encode() + b"\n")


def describe_failure(failure: Any) -> str:
    crash = getattr(failure, "reprcrash", None)
    if crash is None:
        return str(failure)
    return f"{os.path.basename(crash.path)}:{crash.lineno}: {crash.message}"


class Reporter:
    """A plugin of pytest."""

    def __init__(self, already_run: int) -> None:
        self.already_run = already_run
        self.state = ""
        self.why = ""

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        del items[: self.already_run]
        for item in items:
            if "capfd" in item.fixturenames:  # Its failure would fail every later test.
                item.add_marker(pytest.mark.skip("WASI has no dup"))
        gc.freeze()  # Tests that collect garbage need not look through all that pytest has made.

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed and self.already_run == 0:
            say(Test=report.nodeid, State="failed", Why=str(report.longrepr)[-400:])

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.state = "passed"
        self.why = ""
        say(Test=nodeid, State="started")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self.state = "failed"
            self.why = describe_failure(report.longrepr)[:400]
        elif report.skipped and self.state == "passed":
            self.state = "skipped"

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        say(Test=nodeid, State=self.state, Why=self.why)


def pytest_arguments(files: list[str]) -> list[str]:
    package = files[0].partition("/")[0]
    arguments = [
        "-c", "/tmp/pytest.ini",
        "--assert=plain", "--capture=sys", "--tb=line", "-qq", "--no-summary",
        "--continue-on-collection-errors",
        *(f"-pno:{plugin}" for plugin in UNUSED_PLUGINS),
        "-m", "not slow and not network and not single_cpu",
        "--basetemp", "/tmp/pytest",
        "--rootdir", SUITES,
        "--confcutdir", SUITES + package,
    ]
    if package == "pandas":
        arguments.append("--no-strict-data-files")
    if package == "lib":  # That is matplotlib's folder. Its tests read what is logged.
        arguments.remove("-pno:logging")
        arguments.append("--log-file=/tmp/pytest.log")
    return arguments + [SUITES + file for file in files]


with open("pytest.ini", "w") as settings:
    settings.write("[pytest]\n")
if files[0].startswith("Tests/"):  # Pillow's tests name their images from the top of its source.
    os.chdir(SUITES)
pytest.main(pytest_arguments(files), plugins=[Reporter(int(already_run))])
say(State="finished")
