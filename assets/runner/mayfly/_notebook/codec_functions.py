"""Closures, lambdas and methods, and the members of modules, as values. See held_code."""

import functools
import sys
import types
from typing import Any

from mayfly._notebook import namespaces
from mayfly._notebook.codec import (
    FALLBACKS,
    Codec,
    Node,
    NotDataError,
    Reader,
    Writer,
    register_code,
)
from mayfly._notebook.definitions import is_notebook_code
from mayfly._notebook.held_code import HeldCode, nested_code

METHOD_TYPES = (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)
CACHE_TYPE = type(functools.cache(len))
LABELS = ("__name__", "__qualname__", "__doc__", "__module__")


def write_member(writer: Writer, member: object) -> list[Node]:
    return [writer.refer_to(member)]


def read_member(reader: Reader, name: str) -> Any:
    return reader.definition(name)


@functools.cache
def code_in_module(name: str, qualified_name: str) -> list[types.CodeType]:
    """Returns a library's functions of one name. No attribute leads to the code of a closure."""
    loader: Any = getattr(sys.modules[name].__spec__, "loader", None)
    compiled = loader.get_code(name) if hasattr(loader, "get_code") else None
    functions = nested_code(compiled) if compiled else ()
    return [code for code in functions if code.co_qualname == qualified_name]


def write_code(writer: Writer, function: types.FunctionType) -> list[Node]:
    """Writes a definition's name. For a library's function it adds where that is in the module."""
    assert writer.code is not None
    code = function.__code__
    module = function.__globals__.get("__name__")
    if module == "__main__" and is_notebook_code(code):
        name = writer.code.for_function(code)
        writer.uses.add(name)
        return [name]

    is_in_library = module != "__main__" and module in sys.modules
    candidates = code_in_module(module, code.co_qualname) if is_in_library else []
    if code not in candidates:
        raise NotDataError(f"the function {code.co_qualname} has no source")
    return [writer.refer_to(sys.modules[str(module)]), code.co_qualname, candidates.index(code)]


def read_code(reader: Reader, name: str, *place: Any) -> tuple[types.CodeType, dict[str, Any]]:
    """Returns the code and its globals."""
    holder = reader.definition(name)
    if not place:
        assert reader.scope is not None
        return next(nested_code(holder.__code__)), reader.scope
    qualified_name, index = place
    return code_in_module(holder.__name__, qualified_name)[index], vars(holder)


def write_function(writer: Writer, function: types.FunctionType) -> list[Node]:
    """Writes the cells empty, and fills them once the function exists, since they may hold it."""
    code = write_code(writer, function)
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    unfilled = {name: cell for name, cell in cells.items() if id(cell) not in writer.seen}
    empty_cells = [writer.write(cell) for cell in cells.values()]
    writer.made(function)

    contents = namespaces.contents_of(unfilled)
    names = list(contents)
    filling = writer.many(contents.values(), lambda index: f"'s variable {names[index]}")
    fields = {name: getattr(function, name) for name in (*LABELS, "__defaults__", "__kwdefaults__")}
    fields["__annotations__"] = dict(function.__annotations__)
    fields |= vars(function)
    return [code, empty_cells, names, filling, list(fields), writer.many(fields.values())]


def read_function(
    reader: Reader,
    code_node: list[Node],
    empty_cells: list[Node],
    names: list[str],
    filling: list[Node],
    field_names: list[str],
    fields: list[Node],
) -> types.FunctionType:
    code, scope = read_code(reader, *code_node)
    cells = dict(zip(code.co_freevars, reader.many(empty_cells), strict=True))
    function = reader.made(types.FunctionType(code, scope, closure=tuple(cells.values())))
    for name, value in zip(names, reader.many(filling), strict=True):
        cells[name].cell_contents = value
    for name, value in zip(field_names, reader.many(fields), strict=True):
        setattr(function, name, value)
    return function


def write_method(writer: Writer, method: Any) -> list[Node]:
    """Writes the object, and the method's name or else its function."""
    owner = method.__self__
    name = getattr(method, "__name__", "")
    if isinstance(method, types.MethodType):
        holder = owner if isinstance(owner, type) else type(owner)
        found = getattr(holder, name, None)
        if getattr(found, "__func__", found) is not method.__func__:
            return [writer.write(owner), writer.write(method.__func__)]
    return [writer.write(owner), name]


def read_method(reader: Reader, owner_node: Node, function: Node) -> Any:
    owner = reader.read(owner_node)
    if not isinstance(function, str):
        return types.MethodType(reader.read(function), owner)
    if isinstance(owner, type):
        return getattr(owner, function)

    # The object may still be empty, so nothing but its class is asked.
    found = next(vars(base)[function] for base in type(owner).__mro__ if function in vars(base))
    return found.__get__(owner, type(owner))


def write_cache(writer: Writer, cached: Any) -> list[Node]:
    return [writer.write(cached.__wrapped__), writer.write(cached.cache_parameters())]


def read_cache(reader: Reader, function: Node, parameters: Node) -> Any:
    wrapped = reader.read(function)
    return functools.lru_cache(**reader.read(parameters))(wrapped)


MEMBER = register_code("importable", None, write_member, read_member, mutable=False)
FUNCTION = register_code("function", None, write_function, read_function)
METHOD = register_code("method", None, write_method, read_method, mutable=False)
CACHE = register_code("cached", None, write_cache, read_cache, mutable=False)
register_code("cell", types.CellType, lambda writer, cell: [], lambda reader: types.CellType())


def find_codec(code: HeldCode, value: object) -> Codec | None:
    if isinstance(value, (type, types.ModuleType)) or code.place_of(value):
        return MEMBER
    if isinstance(value, types.FunctionType):
        return FUNCTION
    if isinstance(value, METHOD_TYPES):
        return METHOD
    return CACHE if type(value) is CACHE_TYPE else None


FALLBACKS.append(find_codec)
