"""Runs the programs that stdin lists, and says in full what each did, for comparing two engines.

stdin is JSON: whether the programs share their variables, as a notebook's cells do, and the programs.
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

import numpy as np
import pandas as pd


class Unoffered:
    """Code that wants one of these leaves wasm. Refusing them on both engines keeps later cells comparable."""

    def find_spec(self, name, *_):
        if name in "scipy sklearn matplotlib seaborn statsmodels joblib torch tensorflow xgboost".split():
            raise ModuleNotFoundError(f"No module named {name!r}")


def describe_array(array):
    array = np.asarray(array)
    flat = array.ravel()
    if flat.size <= 60:
        return f"{array.dtype}{array.shape}{describe(flat.tolist())}"
    if array.dtype.kind == "f":  # which may differ in their last digits
        finite = np.where(np.isfinite(flat), flat, 0).astype(float)
        rest = float(abs(finite) @ np.linspace(1, 2, flat.size)), int((finite < 0).sum()), int(np.isnan(flat).sum())
    elif array.dtype.kind in "iubmM":
        rest = hashlib.sha256(flat.tobytes()).hexdigest()
    else:
        texts = (f"{item:.6g}" if isinstance(item, float) else str(item) for item in flat.tolist())
        rest = hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()
    return f"{array.dtype}{array.shape}{describe(flat[:10].tolist())}{rest}"


def describe(value):
    if isinstance(value, pd.DataFrame):
        columns = [describe(value.iloc[:, i].array) for i in range(min(value.shape[1], 100))]
        return f"DataFrame({describe(value.index)}, {describe(value.columns)}, {columns})"
    if isinstance(value, pd.Series):
        return f"Series({value.name!r}, {describe(value.index)}, {describe(value.array)})"
    if isinstance(value, pd.MultiIndex):
        return f"MultiIndex({[describe(value.get_level_values(i)) for i in range(value.nlevels)]})"
    if isinstance(value, (pd.Index, pd.api.extensions.ExtensionArray)):
        return f"{type(value).__name__}({getattr(value, 'name', '')}, {value.dtype}, {describe_array(value)})"
    if type(value) is np.ndarray:
        return describe_array(value)
    if isinstance(value, (list, tuple)):
        return f"{type(value).__name__}({', '.join(map(describe, value[:200]))})"
    if isinstance(value, dict):
        return f"dict{describe(list(value.items()))}"
    if isinstance(value, (set, frozenset)):
        return f"set{sorted(map(describe, value))}"
    return repr(value)


def run(code, scope):
    tree = ast.parse(code)
    last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    before = dict(scope)
    exec(compile(tree, "<program>", "exec"), scope)
    value = last and eval(compile(ast.Expression(last), "<program>", "eval"), scope)
    kinds = (pd.DataFrame, pd.Series, pd.Index, np.ndarray, np.generic, int, float)
    assigned = {name: new for name, new in scope.items() if new is not before.get(name) and isinstance(new, kinds)}
    return describe([value, assigned])


sys.meta_path.insert(0, Unoffered())
shared, programs = json.load(sys.stdin)
scope, accounts = {"pd": pd, "np": np}, []
for program in programs:
    random.seed(0)
    np.random.seed(0)
    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", RuntimeWarning)
        try:
            account = run(program, scope if shared else {"pd": pd, "np": np})
        except Exception as error:
            account = "needs a container" if isinstance(error, ImportError) else f"raised {type(error).__name__}: {error}"
    account += f" {printed.getvalue()} {sorted({str(w.message) for w in warned})}"
    accounts.append(re.sub(r"0x[0-9a-f]+|Errno \d+", "", account))  # WASI numbers errors in its own way
accounts
