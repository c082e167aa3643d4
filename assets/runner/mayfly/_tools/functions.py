"""Makes a function of each tool that the request has."""

import importlib.machinery
import json
import sys
import types
from collections.abc import Callable
from typing import Any

from mayfly._tools import calls
from mayfly._tools.arguments import encode

# The tools are members of this module too. That is how a notebook finds them again for a variable
# that holds one.
MODULE = "mayfly.tools"


class Binder:
    """Turns a call into the line that the host reads."""

    def __init__(self, name: str, parameters: list[list[str]]) -> None:
        self.name = name
        self.prefix = name.encode() + b" "
        self.in_order = [in_json for _, in_json in parameters]
        self.renamed = {in_code: in_json for in_code, in_json in parameters if in_code != in_json}

    def line(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> bytes:
        if positional or self.renamed:
            keywords = self.bind(positional, keywords)
        return self.prefix + encode(self.name, keywords)

    def bind(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        if len(positional) > len(self.in_order):
            raise TypeError(
                f"{self.name}() takes at most {len(self.in_order)} positional arguments "
                f"({', '.join(self.in_order)}) but {len(positional)} were given"
            )
        arguments = {}
        for index, value in enumerate(positional):
            arguments[self.in_order[index]] = value
        for keyword, value in keywords.items():
            name = self.renamed.get(keyword, keyword)
            if name in arguments:
                raise TypeError(f"{self.name}() got multiple values for argument '{keyword}'")
            arguments[name] = value
        return arguments


def make_function(declaration: dict[str, Any]) -> Callable[..., Any]:
    line_of = Binder(declaration["name"], declaration["parameters"]).line

    def call(*positional: Any, **keywords: Any) -> Any:
        return calls.value_of(calls.send(line_of(positional, keywords)))

    async def call_later(*positional: Any, **keywords: Any) -> Any:
        from mayfly._tools import gathering

        return calls.value_of(await gathering.answer_to(line_of(positional, keywords)))

    function = call_later if declaration["async"] else call
    function.__name__ = function.__qualname__ = declaration["name"]
    function.__module__ = MODULE
    function.__doc__ = declaration["doc"]
    function.__annotations__ = {}
    vars(function)["__text_signature__"] = declaration["signature"]
    return function


def install(declarations: str, scope: dict[str, object]) -> None:
    functions = {each["name"]: make_function(each) for each in json.loads(declarations)}
    module = types.ModuleType(MODULE, "The application's functions that this run may call.")
    module.__spec__ = importlib.machinery.ModuleSpec(MODULE, None)
    vars(module).update(functions)
    sys.modules[MODULE] = module
    vars(sys.modules["mayfly"])["tools"] = module
    scope.update(functions)


def is_installed(name: str, value: object) -> bool:
    """Is true of a global that is only there because the request has a tool of that name."""
    module = sys.modules.get(MODULE)
    return module is not None and name in vars(module) and vars(module)[name] is value
