"""Fitted models and results, as the plain fields of classes on an allow-list.

Left off it is whatever hands its fields to C unchecked, as support vector machines do,
and whatever would evaluate one, as a model's formula does.
"""

import importlib
from typing import Any, NoReturn

import numpy

from mayfly._notebook import codec_numpy as _codec_numpy  # noqa: F401  # their fields are numpy's
from mayfly._notebook.codec import Node, NotDataError, Reader, Writer, register, simple
from mayfly._notebook.codec_python import own_fields, read_fields, write_fields

ALLOWED = {
    "sklearn": """linear_model._base linear_model._ridge linear_model._coordinate_descent
        linear_model._logistic preprocessing decomposition._pca decomposition._truncated_svd
        cluster._kmeans cluster._dbscan cluster._agglomerative tree._classes ensemble._forest
        ensemble._iforest naive_bayes neighbors._classification neighbors._regression pipeline
        compose impute feature_extraction.text feature_selection model_selection._split
        model_selection._search discriminant_analysis dummy utils._bunch metrics._scorer""",
    "scipy": "stats._stats_py stats._morestats stats._mannwhitneyu stats._common stats._hypotests"
    " stats.contingency stats._stats_mstats_common stats._binomtest optimize._optimize",
    "statsmodels": """regression.linear_model discrete.discrete_model base.data tools.decorators
        iolib.table iolib.summary tsa.seasonal sandbox.stats.multicomp stats.contrast""",
}
FORMULA_FIELDS = ("design_info", "model_spec")
SPARSE = ("csr_matrix", "csc_matrix", "csr_array", "csc_array")
SCORES = ("f_classif", "f_regression", "chi2", "mutual_info_classif", "mutual_info_regression")


class NoFormula:
    def __getattr__(self, name: object = None) -> NoReturn:
        raise NotDataError(
            "a formula is code, and was not carried: fit the model again in this step"
        )

    __contains__ = __iter__ = __getattr__


def allowed(module: str, library: str) -> bool:
    return any(f"{module}.".startswith(f"{library}.{entry}.") for entry in ALLOWED[library].split())


def write_model(w: Writer, value: Any) -> list[Node]:
    kind, fields = type(value), own_fields(value)
    fields |= dict.fromkeys({*FORMULA_FIELDS} & {*fields})
    if "_fit_method" in fields:  # the neighbours are the same without a tree
        fields |= {"_fit_method": "brute", "_tree": None}
    return [kind.__module__, kind.__qualname__, *write_fields(w, value, fields)]


def model_reader(library: str) -> Any:
    def read(r: Reader, module: str, name: str, *nodes: Node) -> Any:
        kind = getattr(importlib.import_module(module), name) if allowed(module, library) else None
        if not isinstance(kind, type) or kind.__module__ != module or issubclass(kind, type):
            raise NotDataError(f"{module}.{name} is not on the allow-list")
        model = read_fields(r, kind, *nodes)
        for field in {*FORMULA_FIELDS} & {*own_fields(model)}:
            vars(model)[field] = NoFormula()
        return model

    return read


def make_tree(state: dict[str, Any], features: int, classes: Any, outputs: int, *more: Any) -> Any:
    nodes = state["nodes"]
    inner = numpy.flatnonzero(nodes["left_child"] != -1)
    sound = state["node_count"] == len(nodes) > 0 and len(classes) == outputs
    sound &= ((nodes["feature"][inner] >= 0) & (nodes["feature"][inner] < features)).all()
    sound &= all(len(levels) == features and (levels < 0).all() for levels in more)  # no categories
    for side in (nodes["left_child"][inner], nodes["right_child"][inner]):
        sound &= ((side > inner) & (side < len(nodes))).all()
    if not sound:
        raise NotDataError("its nodes do not make a tree")
    tree = importlib.import_module("sklearn.tree._tree").Tree(features, classes, outputs, *more)
    tree.__setstate__(state)
    return tree


def make_sparse(name: str, shape: Any, *arrays: Any) -> Any:
    matrix = getattr(importlib.import_module("scipy.sparse"), SPARSE[SPARSE.index(name)])(
        arrays, shape
    )
    matrix.check_format(full_check=True)
    return matrix


def is_from(value: Any, module: str, *names: str) -> bool:
    return type(value).__module__.startswith(module) and type(value).__name__ in names


def add_library(library: str) -> None:
    belongs = lambda v: allowed(type(v).__module__, library)  # noqa: E731
    register(f"{library}.model", belongs, write_model, model_reader(library))


for each in ALLOWED:
    add_library(each)
simple(
    "sklearn.Tree",
    lambda v: is_from(v, "sklearn.tree", "Tree"),
    lambda v: [v.__getstate__(), *v.__reduce__()[1]],
    make_tree,
)
simple(
    "sklearn.score",
    lambda v: getattr(v, "__name__", None) in SCORES and str(v.__module__).startswith("sklearn."),
    lambda v: [v.__name__],
    lambda name: getattr(
        importlib.import_module("sklearn.feature_selection"), SCORES[SCORES.index(name)]
    ),
)
simple(
    "scipy.sparse",
    lambda v: is_from(v, "scipy.sparse", *SPARSE),
    lambda v: [type(v).__name__, v.shape, v.data, v.indices, v.indptr],
    make_sparse,
    fixed=False,
)
simple(
    "scipy.arrays",  # the library of arrays, which the result of a test holds
    lambda v: type(v).__name__ == "module" and v.__name__.endswith("array_api_compat.numpy"),
    lambda v: [],
    lambda: numpy,
)
