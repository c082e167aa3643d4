"""The application's functions, as tools that the code may call."""

import functools
import inspect
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _docstrings as docstrings
from ._annotations import ANYTHING, Reader, Shape, record
from ._results import to_plain
from ._types import JSON

EMPTY = inspect.Parameter.empty


class Function:
    """A function for `tools=`, with whatever should not be read from the function itself.

    `parameters` and `returns` are JSON Schemas. With `parameters`, the function gets its arguments
    by keyword, as plain JSON values. `awaited` says whether the code must await it, and by default
    that is so for an `async def`. For `Client.start`, the function itself can be left out.
    """

    def __init__(
        self,
        function: Callable[..., Any] | None = None,
        *,
        name: str | None = None,
        description: str | None = None,
        parameters: JSON | None = None,
        returns: JSON | None = None,
        awaited: bool | None = None,
    ) -> None:
        if function is not None and not callable(function):
            raise TypeError(f"a tool must be a function, not {type(function).__name__}")
        inner = _innermost(function)
        self.function = function
        self.name: str = name or getattr(inner, "__name__", "<none>")
        if self.name.startswith("<"):
            raise TypeError('a tool has no name: pass tools={"name": function}')
        self.is_coroutine = inspect.iscoroutinefunction(_body(function))
        self.awaited = self.is_coroutine if awaited is None else awaited

        docstring = (inspect.getdoc(inner) or "") if function else ""
        self._signature = None
        if function is not None and parameters is None:
            self._signature = _Signature(self.name, function, docstring)
            docstring = self._signature.description
            parameters = self._signature.parameters
            returns = returns or self._signature.returns
        self.description = docstring if description is None else description
        self.parameters = parameters
        self.returns = returns

    def bind(self, arguments: JSON) -> Callable[[], Any]:
        """Return the call, ready to be made. Raise ValueError if an argument does not fit."""
        if self.function is None:
            raise ValueError(f"{self.name} has no function")
        if self._signature is None:
            return functools.partial(self.function, **arguments)
        positional, keywords = self._signature.convert(arguments)
        return functools.partial(self.function, *positional, **keywords)


Tools = Sequence[Function | Callable[..., Any]] | Mapping[str, Function | Callable[..., Any]]


def by_name(tools: Tools | None) -> dict[str, Function]:
    if isinstance(tools, Mapping):
        return {name: _as_function(tool, name) for name, tool in tools.items()}
    if callable(tools) or isinstance(tools, Function):
        raise TypeError("tools must be a list of functions, or a dict of them by name")
    functions: dict[str, Function] = {}
    for tool in tools or ():
        function = _as_function(tool, None)
        if function.name in functions:
            raise ValueError(f"two tools are named {function.name!r}")
        functions[function.name] = function
    return functions


def definitions(tools: Tools | None) -> list[JSON]:
    """Return the tools as a request has them."""
    return [
        {
            "name": name,
            "description": function.description,
            "parameters": function.parameters,
            "returns": function.returns,
            "async": function.awaited,
        }
        for name, function in by_name(tools).items()
    ]


def _as_function(tool: Function | Callable[..., Any], name: str | None) -> Function:
    return tool if isinstance(tool, Function) else Function(tool, name=name)


class _Signature:
    """What a function's signature, annotations and docstring say."""

    def __init__(self, name: str, function: Callable[..., Any], docstring: str) -> None:
        signature = inspect.signature(function)
        self._name = name
        self._globals = getattr(inspect.unwrap(_body(function)), "__globals__", {})
        # What the application has fixed, such as whose data is meant, is not the code's to choose.
        self._fixed = _fixed_keywords(function)
        self._offered = [
            each for each in signature.parameters.values() if each.name not in self._fixed
        ]
        self.description, about = docstrings.split(docstring, signature.parameters)

        reader = Reader()
        self._shape = self._read_parameters(reader, about)
        self.parameters = reader.with_definitions(self._shape.schema)
        self.returns = self._read_result(signature.return_annotation)

    def convert(self, arguments: JSON) -> tuple[list[Any], JSON]:
        for name in self._fixed & arguments.keys():
            raise ValueError(f"{name} is not expected")
        keywords = self._shape.convert(arguments)
        by_position = [each for each in self._offered if each.kind is each.POSITIONAL_ONLY]
        return [keywords.pop(each.name, each.default) for each in by_position], keywords

    def _read_parameters(self, reader: Reader, about: dict[str, str]) -> Shape:
        fields = {}
        required = []
        others = None
        for parameter in self._offered:
            if parameter.kind is parameter.VAR_POSITIONAL:
                raise TypeError(
                    f"{self._name}() takes *{parameter.name}, but a tool's arguments need names: "
                    "take a list, or pass Function(..., parameters=SCHEMA)"
                )
            shape = self._read_parameter(reader, parameter, about.get(parameter.name))
            if parameter.kind is parameter.VAR_KEYWORD:
                others = shape
                continue
            fields[parameter.name] = shape
            if parameter.default is EMPTY:
                required.append(parameter.name)
        return record(fields, required, others)

    def _read_parameter(
        self, reader: Reader, parameter: inspect.Parameter, about: str | None
    ) -> Shape:
        try:
            shape = reader.read(self._resolve(parameter.annotation))
        except (TypeError, NameError) as error:
            raise TypeError(
                f"the parameter {parameter.name!r} of {self._name}() cannot be passed: {error}. "
                "Fix its value with functools.partial, or pass Function(..., parameters=SCHEMA)"
            ) from None
        if parameter.default is None and shape is not ANYTHING:
            shape = _or_none(shape)
        schema = dict(shape.schema)
        if about:
            schema.setdefault("description", about)
        if parameter.default is None or isinstance(parameter.default, (str, int, float)):
            default = to_plain(parameter.default)
            if default not in (float("inf"), float("-inf")):
                schema["default"] = default
        return Shape(schema, shape.convert)

    def _read_result(self, annotation: Any) -> JSON | None:
        reader = Reader(for_result=True)
        try:
            return reader.with_definitions(reader.read(self._resolve(annotation)).schema) or None
        except NameError:  # the result's type is only for the stubs
            return None

    def _resolve(self, annotation: Any) -> Any:
        """Evaluate one annotation, so that another whose name is unknown does no harm."""
        if annotation is EMPTY:
            return Any
        holder = types.SimpleNamespace(__annotations__={"only": annotation})
        return typing.get_type_hints(holder, self._globals, include_extras=True)["only"]


def _or_none(shape: Shape) -> Shape:
    """Let the code pass the default of `limit: int = None`, which the stub shows it."""
    null = {"type": "null"}
    if null in shape.schema.get("anyOf", ()):
        return shape
    about = {key: value for key, value in shape.schema.items() if key == "description"}
    schema = {"anyOf": [shape.schema, null]} | about
    return Shape(schema, lambda value: None if value is None else shape.convert(value))


def _innermost(function: Any) -> Any:
    while isinstance(function, functools.partial):
        function = function.func
    return function


def _body(function: Any) -> Any:
    """Return the function that a partial or an object with `__call__` runs."""
    inner = _innermost(function)
    if inner is None or inspect.isroutine(inner) or hasattr(inner, "__wrapped__"):
        return inner
    return inspect.getattr_static(inner, "__init__") if isinstance(inner, type) else inner.__call__


def _fixed_keywords(function: Any) -> set[str]:
    names: set[str] = set()
    while function is not None:
        if isinstance(function, functools.partial):
            names.update(function.keywords)
            function = function.func
        else:
            function = getattr(function, "__wrapped__", None)
    return names
