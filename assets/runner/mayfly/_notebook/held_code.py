"""Makes definitions of the code that data holds: closures, and the members of modules.

Data cannot name code by itself. So each piece becomes a source of its own, named by its hash, which
the host screens and keeps as it does a function or a class. The source gives its value the name in
VALUE. It is either an import, or a function whose only purpose is to contain another.
"""

import ast
import builtins
import copy
import hashlib
import pickle
import sys
import types
from collections.abc import Iterator
from typing import Any

from mayfly._notebook.codec import NotDataError, describe
from mayfly._notebook.definitions import FUTURE_IMPORT, compile_source, filename_of
from mayfly._notebook.statements import lines_of
from mayfly._paths import DATA, FILENAME

PREFIX = "code:"
HASH_LENGTH = 20
VALUE = "__carried__"
FUTURE_ANNOTATIONS = 0x1000000  # This is the flag of code that was compiled with that import.
STREAMS = ("stdin", "stdout", "stderr")

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def is_name(name: str) -> bool:
    return name.startswith(PREFIX)


def run(name: str, source: str) -> Any:
    scope: dict[str, Any] = {}
    exec(compile_source(name, source, skip_defaults=False), scope)
    return scope[VALUE]


def nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from nested_code(constant)


class HeldCode:
    """The sources that one step's data needs. plan is the host's."""

    def __init__(self, source: str, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.step_source = source
        self.new_sources: dict[str, str] = {}  # These are by name.

        self.members: dict[int, tuple[object, str, str]] = {}  # These are by id.
        self.functions: dict[tuple[str, types.CodeType], str] = {}
        self.syntax: dict[str, dict[int, list[Function]]] = {}  # These are by file, and then line.
        self.globals: dict[str, dict[int, str]] = {}  # These are by module, and then id.

    def add(self, source: str) -> str:
        name = PREFIX + hashlib.sha256(source.encode()).hexdigest()[:HASH_LENGTH]
        if name not in self.plan["definitions"]:
            self.new_sources[name] = source
        return name

    def for_member(self, member: object) -> tuple[str, str]:
        """Returns the name of the source that imports it, and its library."""
        if id(member) not in self.members:
            place = self.place_of(member)
            if place is None:
                raise NotDataError(why_not_importable(member))
            module, path = place
            self.check_not_written(module)
            name = self.add(import_source(module, path))
            self.members[id(member)] = member, name, module.partition(".")[0]
        return self.members[id(member)][1:]

    def check_not_written(self, module: str) -> None:
        file = str(getattr(sys.modules[module], "__file__", ""))
        is_input = file.removeprefix(DATA + "/") in self.plan["files"]
        is_new = file.startswith(DATA + "/") and not is_input
        if is_new or module.partition(".")[0] in self.plan["written"]:
            raise NotDataError(f"it holds code of {module}, which is a file that a run wrote")

    def place_of(self, value: Any) -> tuple[str, str] | None:
        """Returns a module, and the dotted path at which every step finds the value in it."""
        if isinstance(value, types.ModuleType):
            is_importable = sys.modules.get(value.__name__) is value and value.__spec__ is not None
            return (value.__name__, "") if is_importable else None
        for stream in STREAMS:
            if getattr(sys, stream) is value:
                return "sys", stream
        if callable(value) and (place := named_place(value)):
            return place

        # A module may have an instance of one of its classes, or a lambda, as a constant.
        holder = value if isinstance(value, (type, types.FunctionType)) else type(value)
        module = (
            "types" if holder is value and holder.__module__ == "builtins" else holder.__module__
        )
        name = self.globals_of(module).get(id(value))
        return None if name is None else (module, name)

    def globals_of(self, module: str) -> dict[int, str]:
        if module not in self.globals:
            is_library = module != "__main__" and module in sys.modules
            members = vars(sys.modules[module]) if is_library else {}
            self.globals[module] = {id(member): name for name, member in members.items()}
        return self.globals[module]

    def for_function(self, code: types.CodeType) -> str:
        """Returns the name of the source that contains a function of the notebook's code."""
        key = code.co_filename, code
        if key not in self.functions:
            source = containing_source(self.syntax_of(code), code)
            again = next(nested_code(next(nested_code(compile(source, "", "exec")))))
            if (again.co_names, again.co_freevars) != (code.co_names, code.co_freevars):
                raise NotDataError(f"the function {code.co_qualname} cannot do without its class")
            self.functions[key] = self.add(source)
        return self.functions[key]

    def syntax_of(self, code: types.CodeType) -> Function:
        """Finds the def or the lambda that was compiled to the code."""
        on_line = self.functions_in(code.co_filename).get(code.co_firstlineno, [])
        candidates = [node for node in on_line if is_source_of(node, code)]
        if not candidates:
            raise NotDataError(f"the function {code.co_qualname} has no source")
        return candidates[-1]  # This is the innermost.

    def functions_in(self, filename: str) -> dict[int, list[Function]]:
        if filename not in self.syntax:
            sources = {filename_of(name): text for name, text in self.plan["definitions"].items()}
            sources[FILENAME] = self.step_source
            by_line: dict[int, list[Function]] = {}
            for node in ast.walk(ast.parse(sources.get(filename, ""))):
                if isinstance(node, ast.Lambda):
                    by_line.setdefault(node.lineno, []).append(node)
                elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                    by_line.setdefault(lines_of(node).start, []).append(node)
            self.syntax[filename] = by_line
        return self.syntax[filename]


def named_place(value: Any) -> tuple[str, str] | None:
    """Finds a function or a class by the name that it gives itself."""
    path = getattr(value, "__qualname__", None) or getattr(value, "__name__", None)
    if not isinstance(path, str) or "<" in path:
        return None
    owner = getattr(value, "__objclass__", None) or getattr(value, "__self__", None)
    if isinstance(owner, type):
        defining = owner.__module__
    elif owner is None or isinstance(owner, types.ModuleType):
        defining = pickle.whichmodule(value, path)  # type: ignore[attr-defined]
    else:  # A module may offer the methods of an object of its own, as random does.
        defining = type(owner).__module__
        path = path.rpartition(".")[2]

    # The public name is the one that an operator's list of modules has.
    for module in (defining.removeprefix("_").replace("posix", "os"), defining):
        found: Any = sys.modules.get(module) if module != "__main__" else None
        for name in path.split("."):
            found = getattr(found, name, None)
        if found is value or (isinstance(owner, type) and found == value):
            return module, path
    return None


def why_not_importable(value: object) -> str:
    if isinstance(value, type) and value.__module__ == "__main__":
        return f"the class {value.__name__} is not carried"
    if isinstance(value, type):
        return f"the class {describe(value)} cannot be imported"
    return f"a {describe(value)} is not data"


def import_source(module: str, path: str) -> str:
    if not path:
        return f"import {module} as {VALUE}\n"
    first, _, rest = path.partition(".")
    if module == builtins.__name__:
        return f"{VALUE} = {path}\n"
    source = f"from {module} import {first} as {VALUE}\n"
    return f"{source}{VALUE} = {VALUE}.{rest}\n" if rest else source


def is_source_of(node: Function, code: types.CodeType) -> bool:
    """Tells apart the functions that start on one line."""
    if not isinstance(node, ast.Lambda):
        return node.name == code.co_name
    body = node.body
    start = body.lineno, body.col_offset
    end = body.end_lineno, body.end_col_offset
    return code.co_name == "<lambda>" and all(
        start <= (line, column) and (end_line, end_column) <= end
        for line, end_line, column, end_column in code.co_positions()
        if end_column  # What the compiler adds has no columns.
    )


def containing_source(node: Function, code: types.CodeType) -> str:
    """Wraps a function in another that has its free variables. Nothing in it is ever evaluated."""
    bare = copy.copy(node)
    bare.args = copy.deepcopy(node.args)
    bare.args.defaults = []
    bare.args.kw_defaults = [None] * len(bare.args.kwonlyargs)
    for part in ast.walk(bare.args):
        if isinstance(part, ast.arg):
            part.annotation = None

    body: list[ast.stmt] = []
    if isinstance(bare, ast.Lambda):
        body.append(ast.Return(bare))
    else:
        bare.decorator_list = []
        bare.type_params = []
        bare.returns = None
        if bare.name not in code.co_freevars:
            body.append(ast.Global([bare.name]))
        body.append(bare)

    parameters = ast.arguments(args=[ast.arg(name) for name in code.co_freevars])
    outer = ast.FunctionDef(VALUE, parameters, body, lineno=1)
    prefix = FUTURE_IMPORT if code.co_flags & FUTURE_ANNOTATIONS else ""
    return prefix + ast.unparse(outer) + "\n"
