"""Runs the programs that stdin lists, and says in full what each did, for comparing two engines.

stdin is JSON: whether the programs share their variables, as a notebook's cells do, and the
programs.
"""

import ast
import contextlib
import hashlib
import io
import json
import random
import re
import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd

CONTAINER_ONLY = {
    "joblib", "matplotlib", "scipy", "seaborn", "sklearn", "statsmodels", "tensorflow", "torch",
    "xgboost",
}
# Variables of these types are part of a program's report.
REPORTED_TYPES = (pd.DataFrame, pd.Series, pd.Index, np.ndarray, np.generic, int, float)
# Addresses differ from run to run, and WASI numbers errors in its own way.
UNCOMPARABLE = re.compile(r"0x[0-9a-f]+|Errno \d+")


class ContainerOnlyFinder:
    """Refuses on both engines what wasm does not have, which keeps later cells comparable."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in CONTAINER_ONLY:
            raise ModuleNotFoundError(f"No module named {name!r}")


def summarize(flat: Any) -> object:
    """Stands for a long array: a hash, or for floats, whose last digits may differ, some sums."""
    if flat.dtype.kind == "f":
        finite = np.where(np.isfinite(flat), flat, 0).astype(float)
        weighted_sum = float(abs(finite) @ np.linspace(1, 2, flat.size))
        return weighted_sum, int((finite < 0).sum()), int(np.isnan(flat).sum())
    if flat.dtype.kind in "iubmM":
        return hashlib.sha256(flat.tobytes()).hexdigest()
    texts = (f"{item:.6g}" if isinstance(item, float) else str(item) for item in flat.tolist())
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()


def describe_array(values: Any) -> str:
    array = np.asarray(values)
    flat = array.ravel()
    if flat.size <= 60:
        return f"{array.dtype}{array.shape}{describe(flat.tolist())}"
    return f"{array.dtype}{array.shape}{describe(flat[:10].tolist())}{summarize(flat)}"


def describe(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        columns = [describe(value.iloc[:, i].array) for i in range(min(value.shape[1], 100))]
        return f"DataFrame({describe(value.index)}, {describe(value.columns)}, {columns})"
    if isinstance(value, pd.Series):
        return f"Series({value.name!r}, {describe(value.index)}, {describe(value.array)})"
    if isinstance(value, pd.MultiIndex):
        levels = [describe(value.get_level_values(i)) for i in range(value.nlevels)]
        return f"MultiIndex({levels})"
    if isinstance(value, (pd.Index, pd.api.extensions.ExtensionArray)):
        name = getattr(value, "name", "")
        return f"{type(value).__name__}({name}, {value.dtype}, {describe_array(value)})"
    if type(value) is np.ndarray:
        return describe_array(value)
    if isinstance(value, (list, tuple)):
        return f"{type(value).__name__}({', '.join(map(describe, value[:200]))})"
    if isinstance(value, dict):
        return f"dict{describe(list(value.items()))}"
    if isinstance(value, (set, frozenset)):
        return f"set{sorted(map(describe, value))}"
    return repr(value)


def evaluate(code: str, scope: dict[str, Any]) -> object:
    """Runs the code, and returns the value of its last statement if that is an expression."""
    tree = ast.parse(code)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        exec(compile(tree, "<program>", "exec"), scope)
        return None
    tree.body.pop()
    exec(compile(tree, "<program>", "exec"), scope)
    return eval(compile(ast.Expression(last.value), "<program>", "eval"), scope)


def describe_outcome(code: str, scope: dict[str, Any]) -> str:
    before = dict(scope)
    try:
        value = evaluate(code, scope)
        assigned = {
            name: new
            for name, new in scope.items()
            if new is not before.get(name) and isinstance(new, REPORTED_TYPES)
        }
        return describe([value, assigned])
    except ImportError:
        return "needs a container"
    except Exception as error:
        return f"raised {type(error).__name__}: {error}"


def report(code: str, scope: dict[str, Any]) -> str:
    random.seed(0)
    np.random.seed(0)
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", RuntimeWarning)
        outcome = describe_outcome(code, scope)
    messages = sorted({str(warning.message) for warning in warned})
    return UNCOMPARABLE.sub("", f"{outcome} {printed.getvalue()} {messages}")


def main() -> list[str]:
    sys.meta_path.insert(0, ContainerOnlyFinder())
    shared, programs = json.load(sys.stdin)
    scope = {"pd": pd, "np": np}
    return [report(program, scope if shared else dict(scope)) for program in programs]


main()
