"""Runs the module of CPython's test suite that stdin names."""

import importlib
import os
import sys
import unittest

from test import support

support.use_resources = []
support.verbose = 0
os.chdir("/tmp")
name = "test.test_" + input()
result = unittest.TestResult()
unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(name)).run(result)
failures = {
    getattr(test, "test_case", test).id().removeprefix("test."): trace.strip().splitlines()[-1][:300]
    for test, trace in result.errors + result.failures
}
skipped = {getattr(test, "test_case", test).id() for test, _ in result.skipped}
sys.setrecursionlimit(1000)
{"Passed": result.testsRun - len(failures) - len(skipped), "Skipped": len(skipped), "Failures": failures}
