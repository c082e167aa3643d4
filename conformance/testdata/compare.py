"""Runs the programs that stdin lists, and says in full what each did, for comparing two engines.

stdin is JSON: the modules to hide, whether the programs share their variables, as a notebook's
cells do, and the programs.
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

# Variables of these types are part of a program's report.
REPORTED_TYPES = (pd.DataFrame, pd.Series, pd.Index, np.ndarray, np.generic, int, float)
# Addresses and the times in a fit's summary differ from run to run, and WASI numbers errors in its
# own way.
UNCOMPARABLE = re.compile(r"0x[0-9a-fA-F]+|Errno \d+|Time: +\d\d:\d\d:\d\d")


class HidingFinder:
    """Refuses on both engines what wasm does not have, which keeps later cells comparable."""

    def __init__(self, hidden: list[str]) -> None:
        self.hidden = hidden

    def find_spec(self, name: str, *_: object) -> None:
        if name in self.hidden:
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
    text = UNCOMPARABLE.sub("", "\0".join(texts))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def describe_array(values: Any) -> str:
    array = np.asarray(values)
    flat = array.ravel()
    if flat.size <= 60:
        return f"{array.dtype}{array.shape}{describe(flat.tolist())}"
    return f"{array.dtype}{array.shape}{describe(flat[:10].tolist())}{summarize(flat)}"


def is_model(value: object) -> bool:
    """Says whether a value is a scikit-learn estimator, or what statsmodels has fitted."""
    library = type(value).__module__.partition(".")[0]
    if library == "sklearn":
        return hasattr(value, "get_params")
    return library == "statsmodels" and hasattr(value, "params")


def is_sparse(value: object) -> bool:
    return type(value).__module__.startswith("scipy.sparse") and hasattr(value, "tocoo")


def describe_model(model: Any) -> str:
    """Gives what a model has learnt, which its repr leaves out."""
    if not hasattr(model, "get_params"):
        return f"{type(model).__name__}({describe(model.params)})"
    learnt = {
        name: value
        for name, value in sorted(vars(model).items())
        if name.endswith("_") and not name.endswith("_time_") and is_reported(value)
    }
    return f"{model!r}{describe(learnt)}"


def is_reported(value: object) -> bool:
    return isinstance(value, REPORTED_TYPES) or is_model(value) or is_sparse(value)


def describe(value: Any) -> str:
    if is_model(value):
        return describe_model(value)
    if is_sparse(value):
        entries = value.tocoo()
        return f"{type(value).__name__}{value.shape}{describe([*entries.coords, entries.data])}"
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
            if new is not before.get(name) and is_reported(new)
        }
        return describe([value, assigned])
    except ImportError as error:
        return f"lacks a module: {error}"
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
    hidden, shared, programs = json.load(sys.stdin)
    sys.meta_path.insert(0, HidingFinder(hidden))
    scope = {"pd": pd, "np": np}
    return [report(program, scope if shared else dict(scope)) for program in programs]


main()
