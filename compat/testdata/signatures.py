"""Prints facts about a module's public names, one to a line.

The facts are those that a caller can rely on, so a new optional parameter changes none of them.
"""

import dataclasses
import inspect
import typing
from types import ModuleType

PROTOCOL_METHODS = {
    "__len__", "__iter__", "__getitem__", "__contains__", "__eq__",
    "__enter__", "__exit__", "__aenter__", "__aexit__",
}


def describe_module(module: ModuleType) -> None:
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isclass(value):
            describe_class(f"{module.__name__}.{name}", value)
        else:
            describe_function(f"{module.__name__}.{name}", value)


def describe_class(path: str, cls: type) -> None:
    print(f"{path} is a class")
    for base in cls.__mro__[1:-1]:
        if not base.__name__.startswith("_"):
            print(f"{path} is a subclass of {base.__name__}")

    if typing.is_typeddict(cls):
        for key in cls.__annotations__:
            print(f"{path} has the key {key}")
        print(f"{path} requires only {sorted(cls.__required_keys__)}")
        return

    if dataclasses.is_dataclass(cls):
        for field in dataclasses.fields(cls):
            print(f"{path}.{field.name} is an attribute")

    for name, member in inspect.getmembers(cls):
        if name.startswith("_") and name != "__init__" and name not in PROTOCOL_METHODS:
            continue
        if isinstance(member, property):
            print(f"{path}.{name} is an attribute")
        elif name in PROTOCOL_METHODS and inspect.isfunction(member):
            print(f"{path}.{name} is defined")
        elif inspect.isfunction(member) or inspect.ismethod(member):
            describe_function(f"{path}.{name}", member)


def describe_function(path: str, function: typing.Callable[..., object]) -> None:
    if inspect.iscoroutinefunction(function):
        print(f"{path} is a coroutine function")
    elif inspect.isasyncgenfunction(function):
        print(f"{path} is an asynchronous generator")
    else:
        print(f"{path} is a function")

    required = []
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.VAR_POSITIONAL:
            print(f"{path} takes any arguments from position {position}")
            continue
        if parameter.kind is parameter.VAR_KEYWORD:
            print(f"{path} takes any keywords")
            continue

        if parameter.kind is not parameter.KEYWORD_ONLY:
            print(f"{path} takes {parameter.name} at position {position}")
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            print(f"{path} takes {parameter.name} by keyword")
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        else:
            print(f"{path} has the default {parameter.name}={parameter.default!r}")
    print(f"{path} requires only {required}")
