"""Runs files of numpy's or pandas' test suite, and prints a line of JSON as each test starts and ends.

stdin has the number of tests to pass over, and then the files. The host uses that to
carry on after a test that ended the guest.
"""

import gc
import importlib
import json
import os
import sys
import types

SUITES = "/mnt/data/"
done, *files = sys.stdin.read().split()
os.chdir("/tmp")
gc.set_threshold(100_000)  # pytest keeps a great many objects
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"

# The inputs have the tests, and the runtime the packages that they belong in.
for name in ("numpy", "numpy._core", "numpy.fft", "numpy.lib", "numpy.linalg", "numpy.random", "pandas"):
    importlib.import_module(name).__path__.append(SUITES + name.replace(".", "/"))


class Absent(types.ModuleType):
    """Lets a file that imports a module be collected. Its tests that use the module fail."""

    def __getattr__(self, name):
        raise AttributeError(f"WASI has no {self.__name__}")


for name in ("ctypes", "mmap"):
    sys.modules[name] = Absent(name)

os.getuid = lambda: 0  # for pytest's temporary folders

import pytest


def say(**line):
    os.write(1, b"\n" + json.dumps(line).encode() + b"\n")


class Reporter:
    def pytest_collection_modifyitems(self, items):
        del items[: int(done)]
        for item in items:
            if "capfd" in item.fixturenames:  # its failure would fail every later test
                item.add_marker(pytest.mark.skip("WASI has no dup"))

    def pytest_collectreport(self, report):
        if report.failed and done == "0":
            say(Test=report.nodeid, State="failed", Why=str(report.longrepr)[-400:])

    def pytest_runtest_logstart(self, nodeid):
        self.state, self.why = "passed", ""
        say(Test=nodeid, State="started")

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.state, self.why = "failed", str(getattr(report.longrepr, "reprcrash", report.longrepr))[:400]
        elif report.skipped and self.state == "passed":
            self.state = "skipped"

    def pytest_runtest_logfinish(self, nodeid):
        say(Test=nodeid, State=self.state, Why=self.why)

    pytest_collection_modifyitems = pytest.hookimpl(trylast=True)(pytest_collection_modifyitems)


open("pytest.ini", "w").write("[pytest]\n")
options = "-c pytest.ini --assert=plain --capture=sys --tb=line --continue-on-collection-errors -qq --no-summary"
without = [f"-pno:{plugin}" for plugin in ("cacheprovider", "faulthandler", "logging")]
package = files[0].partition("/")[0]
if package == "pandas":
    options += " --no-strict-data-files"
chosen = ["-m", "not slow and not network and not single_cpu", "--basetemp", "/tmp/pytest", "--rootdir", SUITES, "--confcutdir", SUITES + package]
pytest.main([*options.split(), *without, *chosen, *(SUITES + file for file in files)], plugins=[Reporter()])
say(State="finished")
