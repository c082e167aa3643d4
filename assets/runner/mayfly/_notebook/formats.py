"""Turns a function that only formats a number into a template, which is not code.

Options such as pandas' float_format take functions, and an option must not carry code.
"""

import ast
import string
import types
from typing import Any

from mayfly._notebook.codec import NotDataError
from mayfly._notebook.definitions import is_notebook_code
from mayfly._notebook.held_code import HeldCode

PERCENT = "%"
BRACES = "{}"
STYLES = {"__mod__": PERCENT, "format": BRACES}

NOT_A_FORMAT = (
    "a function carries here only if it just formats its argument, as '{:.2f}'.format does"
)


class Format:
    def __init__(self, style: str, template: str) -> None:
        self.style = style
        self.template = str(template)
        # A field could otherwise name the attributes of the value.
        fields = [] if style == PERCENT else string.Formatter().parse(self.template)
        if any(name not in (None, "", "0") or "{" in (spec or "") for _, name, spec, _ in fields):
            raise NotDataError(NOT_A_FORMAT)

    def __call__(self, value: object) -> str:
        return self.template % value if self.style == PERCENT else self.template.format(value)


def describe(function: Any, code: HeldCode) -> list[str]:
    """Returns the arguments of a Format that does what the function does."""
    found = function
    if isinstance(getattr(function, "__self__", None), str) and function.__name__ in STYLES:
        found = Format(STYLES[function.__name__], function.__self__)
    elif isinstance(function, types.FunctionType) and is_notebook_code(function.__code__):
        found = of_syntax(code.syntax_of(function.__code__))
    if not isinstance(found, Format):
        raise NotDataError(NOT_A_FORMAT)
    return [found.style, found.template]


def of_syntax(function: ast.AST) -> Format | None:
    match function:
        case (
            ast.Lambda(args=ast.arguments(args=[parameter]), body=body)
            | ast.FunctionDef(args=ast.arguments(args=[parameter]), body=[ast.Return(value=body)])
        ):
            return of_expression(body, parameter.arg)
    return None


def of_expression(body: ast.expr | None, parameter: str) -> Format | None:
    match body:
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), ast.Name(name)) if name == parameter:
            return Format(PERCENT, template)
        case ast.Call(ast.Attribute(ast.Constant(str(template)), "format"), [ast.Name(name)], []):
            return Format(BRACES, template) if name == parameter else None
        case ast.Call(ast.Name("format"), [ast.Name(name), ast.Constant(str(spec))], []):
            return Format(BRACES, f"{{0:{spec}}}") if name == parameter else None
        case ast.JoinedStr(values):
            return Format(BRACES, "".join(field_of(value, parameter) for value in values))
    return None


def field_of(part: ast.expr, parameter: str) -> str:
    """Writes one part of an f-string as str.format has it."""
    match part:
        case ast.Constant(str(text)):
            return text.replace("{", "{{").replace("}", "}}")
        case ast.FormattedValue(ast.Name(name), -1, None) if name == parameter:
            return "{0}"
        case ast.FormattedValue(ast.Name(name), -1, ast.JoinedStr([ast.Constant(str(spec))])):
            if name == parameter:
                return f"{{0:{spec}}}"
    raise NotDataError(NOT_A_FORMAT)
