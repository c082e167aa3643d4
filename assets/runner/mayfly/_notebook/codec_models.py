"""Fitted models and results that are inert, as the plain fields of classes on an allow-list.

The list leaves out classes that hand their fields to C unchecked, as support vector machines do.
Those are left to codec_objects, as is a field that would be evaluated, such as a model's formula.
"""

import importlib
import types
from typing import Any, NoReturn

import numpy

from mayfly._notebook import codec_numpy  # noqa: F401  # The fields are numpy's values.
from mayfly._notebook.codec import (
    Node,
    NotDataError,
    Reader,
    Writer,
    register,
    register_code,
    register_fields,
)
from mayfly._notebook.codec_instances import is_importable, own_fields, read_fields, write_fields
from mayfly._notebook.codec_objects import has_plain_fields, read_reduced, write_reduction

# These are the modules of each library whose classes can be carried, with their submodules.
ALLOWED_MODULES = {
    "sklearn": """
        linear_model._base linear_model._ridge linear_model._coordinate_descent
        linear_model._logistic preprocessing decomposition._pca decomposition._truncated_svd
        cluster._kmeans cluster._dbscan cluster._agglomerative tree._classes ensemble._forest
        ensemble._iforest naive_bayes neighbors._classification neighbors._regression pipeline
        compose impute feature_extraction.text feature_selection model_selection._split
        model_selection._search discriminant_analysis dummy utils._bunch metrics._scorer
    """.split(),
    "scipy": """
        stats._stats_py stats._morestats stats._mannwhitneyu stats._common stats._hypotests
        stats.contingency stats._stats_mstats_common stats._binomtest optimize._optimize
    """.split(),
    "statsmodels": """
        regression.linear_model discrete.discrete_model base.data tools.decorators
        iolib.table iolib.summary tsa.seasonal sandbox.stats.multicomp stats.contrast
    """.split(),
}
FORMULA_FIELDS = {"design_info", "model_spec"}
SPARSE_CLASSES = ("csr_matrix", "csc_matrix", "csr_array", "csc_array")
SCORE_FUNCTIONS = (
    "f_classif",
    "f_regression",
    "chi2",
    "mutual_info_classif",
    "mutual_info_regression",
)
LEAF = -1  # A tree's node has this for its children if it has none.


class NoFormula:
    """Takes the place of a model's formula where code is not carried, and explains itself."""

    def __getattr__(self, name: object = None) -> NoReturn:
        raise NotDataError(
            "a formula is code, and was not carried: fit the model again in this step"
        )

    __contains__ = __iter__ = __getattr__


def is_allowed(module: str, library: str) -> bool:
    prefixes = tuple(f"{library}.{allowed}." for allowed in ALLOWED_MODULES[library])
    return f"{module}.".startswith(prefixes)


def write_model(writer: Writer, model: Any) -> list[Node]:
    fields = own_fields(model)
    for name in FORMULA_FIELDS & fields.keys():
        if writer.code is None or isinstance(fields[name], NoFormula):
            fields[name] = None
    if writer.code is None and "_fit_method" in fields:
        # A search for neighbours can do without its tree.
        fields |= {"_fit_method": "brute", "_tree": None}
    kind = type(model)
    nodes = writer.within(model, lambda: write_fields(writer, model, fields))
    return [kind.__module__, kind.__qualname__, *nodes]


def find_class(library: str, module: str, name: str) -> type:
    if is_allowed(module, library):
        kind = getattr(importlib.import_module(module), name)
        # The module must define the class, and not merely import it.
        if isinstance(kind, type) and kind.__module__ == module and not issubclass(kind, type):
            return kind
    raise NotDataError(f"{module}.{name} is not on the allow-list")


def register_library(library: str) -> None:
    def belongs(value: object) -> bool:
        kind = type(value)
        return (
            is_allowed(kind.__module__, library) and is_importable(kind) and has_plain_fields(kind)
        )

    def read(reader: Reader, module: str, name: str, *nodes: Node) -> Any:
        model = read_fields(reader, find_class(library, module, name), *nodes)
        for field in FORMULA_FIELDS & own_fields(model).keys():
            if vars(model)[field] is None or reader.scope is None:
                vars(model)[field] = NoFormula()
        return model

    register(f"{library}.model", belongs, write_model, read)


def is_tree(nodes: Any, features: int) -> bool:
    """Checks what scikit-learn's C code does not: that each node refers to something."""
    inner = numpy.flatnonzero(nodes["left_child"] != LEAF)
    tested = nodes["feature"][inner]
    if not ((tested >= 0) & (tested < features)).all():
        return False
    for side in ("left_child", "right_child"):
        children = nodes[side][inner]
        if not ((children > inner) & (children < len(nodes))).all():
            return False
    return True


def write_tree(writer: Writer, tree: Any) -> list[Node]:
    _, arguments, state = tree.__reduce__()
    if any((levels >= 0).any() for levels in arguments[3:]):
        writer.refer_to(type(tree))  # The reader cannot check a split by category.
    return [writer.write(field) for field in (state, *arguments)]


def read_tree(reader: Reader, *nodes: Node) -> Any:
    state, *arguments = [reader.read(node) for node in nodes]
    if reader.scope is None:
        check_tree(state, *arguments)
    tree = importlib.import_module("sklearn.tree._tree").Tree(*arguments)
    tree.__setstate__(state)
    return tree


def check_tree(
    state: dict[str, Any], features: int, classes: Any, outputs: int, *more: Any
) -> None:
    nodes = state["nodes"]
    counts_agree = state["node_count"] == len(nodes) > 0 and len(classes) == outputs
    # Newer versions pass each feature's number of categories, which is negative for none.
    no_categories = all(len(levels) == features and (levels < 0).all() for levels in more)
    if not (counts_agree and no_categories and is_tree(nodes, features)):
        raise NotDataError("its nodes do not make a tree")


def is_spatial_tree(value: object) -> bool:
    return is_from(value, "scipy.spatial", "KDTree", "cKDTree")


def write_spatial_tree(writer: Writer, tree: Any) -> list[Node]:
    """Has the tree built again. Its state holds pointers, whose size differs between engines."""
    arguments = tree.data, tree.leafsize, True, False, True, tree.boxsize
    return writer.within(tree, lambda: write_reduction(writer, tree, type(tree), arguments))


def import_one_of(module: str, allowed: tuple[str, ...], name: str) -> Any:
    if name not in allowed:
        raise NotDataError(f"{module}.{name} is not on the allow-list")
    return getattr(importlib.import_module(module), name)


def make_sparse(name: str, shape: Any, *arrays: Any) -> Any:
    matrix = import_one_of("scipy.sparse", SPARSE_CLASSES, name)(arrays, shape)
    matrix.check_format(full_check=True)
    return matrix


def is_from(value: Any, module: str, *names: str) -> bool:
    return type(value).__module__.startswith(module) and type(value).__name__ in names


def is_score_function(value: Any) -> bool:
    is_listed = isinstance(value, types.FunctionType) and value.__name__ in SCORE_FUNCTIONS
    return is_listed and str(value.__module__).startswith("sklearn.")


def is_array_library(value: Any) -> bool:
    """Is true of scipy's stand-in for numpy, which the result of a statistical test holds."""
    return type(value).__name__ == "module" and value.__name__.endswith("array_api_compat.numpy")


for each in ALLOWED_MODULES:
    register_library(each)
register(
    "sklearn.Tree",
    lambda v: is_from(v, "sklearn.tree", "Tree"),
    write_tree,
    read_tree,
    mutable=False,
)
register_fields(
    "sklearn.score",
    is_score_function,
    lambda v: [v.__name__],
    lambda name: import_one_of("sklearn.feature_selection", SCORE_FUNCTIONS, name),
)
register_fields(
    "scipy.sparse",
    lambda v: is_from(v, "scipy.sparse", *SPARSE_CLASSES),
    lambda v: [type(v).__name__, v.shape, v.data, v.indices, v.indptr],
    make_sparse,
    mutable=True,
)
register_code("scipy.KDTree", is_spatial_tree, write_spatial_tree, read_reduced)
register_fields("scipy.arrays", is_array_library, lambda v: [], lambda: numpy)
