"""Runs the module of CPython's test suite that stdin names."""

import importlib
import os
import sys
import unittest

from test import support


def id_of(test: unittest.TestCase) -> str:
    """Gives a subtest the ID of the test that it is part of."""
    return getattr(test, "test_case", test).id()


def last_line(traceback: str) -> str:
    return traceback.strip().splitlines()[-1][:300]


support.use_resources = []
support.verbose = 0
os.chdir("/tmp")
module = importlib.import_module("test.test_" + input())
result = unittest.TestResult()
unittest.defaultTestLoader.loadTestsFromModule(module).run(result)
sys.setrecursionlimit(1000)  # A test may have left it changed.

failures = {
    id_of(test).removeprefix("test."): last_line(traceback)
    for test, traceback in result.errors + result.failures
}
skipped = {id_of(test) for test, _ in result.skipped}
passed = result.testsRun - len(failures) - len(skipped)
{"Passed": passed, "Skipped": len(skipped), "Failures": failures}
