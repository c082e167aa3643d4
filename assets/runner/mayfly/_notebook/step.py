"""Brings a notebook's variables in before a step, and sends them out after it.

The host decides what comes in and what is kept. internal/state/notebook is the other end.
"""

import contextlib
import importlib
import json
import os
from typing import Any

from mayfly import _host
from mayfly._notebook import codec as _codec
from mayfly._notebook import codec_python as _codec_python  # noqa: F401
from mayfly._notebook import import_guard as _local
from mayfly._notebook import kinds as _kinds
from mayfly._notebook.codec import NotDataError, Reader, Writer
from mayfly._paths import DATA
from mayfly._run import source as _source
from mayfly._run.values import any_digits

PIECE = 1 << 20

# After "show = display", a notebook names the module in which display is defined. These are
# the names that notebooks stored by earlier versions have for the modules of the public API.
MOVED_MODULES = {
    "mayfly._columns": "mayfly._tables.columns",
    "mayfly._display": "mayfly._display.rich",
    "mayfly._sql": "mayfly._tables.sql",
    "mayfly._table": "mayfly._tables.table",
}


class Parts(_codec.Store):
    """Big buffers, which the host keeps by their hash."""

    def __init__(self, sizes: dict[str, int]) -> None:
        self.sizes, self.known, self.fetched = sizes, {}, []
        self.sent: dict[int, list[tuple[str, bytes]]] = {}  # by size

    def get(self, name: str) -> bytearray:
        data = bytearray(self.sizes[name])
        for offset in range(0, len(data), PIECE):
            memoryview(data)[offset : offset + PIECE] = _host.ask(
                "part", f"{name} {offset}".encode()
            )
        self.fetched.append(name)
        self.sent.setdefault(len(data), []).append((name, bytes(data)))
        return data

    def put(self, data: bytes | memoryview) -> str:
        for name, content in self.sent.get(len(data), ()):
            if content.startswith(data):  # which, unlike ==, is quick for a view
                return name
        try:
            for offset in range(0, len(data), PIECE):
                _host.ask("keep", bytes(data[offset : offset + PIECE]))
            return _host.ask("kept").decode()
        except _host.HostError as error:
            raise NotDataError(error.reason) from None


def why(error: BaseException) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return str(error) if isinstance(error, NotDataError) else f"{type(error).__name__}: {error}"


class Step:
    def __init__(self, scope: dict[str, Any]) -> None:
        self.scope, self.plan = scope, json.loads(_host.ask("restore"))
        self.parts = Parts(self.plan["parts"])
        self.pending = {*self.plan["imports"], *self.plan["definitions"]}
        self.groups = {name: group for group in self.plan["groups"] for name in group["names"]}
        self.pending |= {*self.groups}
        self.restored: dict[str, Any] = {}
        self.failed: dict[str, str] = {}
        _local.install(self.plan["written"], self.plan["blocked"])

    def restore(self) -> None:
        if not self.pending:
            return
        with any_digits():
            for name in (*self.plan["imports"], *self.plan["definitions"], *self.groups):
                self.need(name)

    def need(self, name: str) -> None:
        if name not in self.pending:
            return
        names = self.groups[name]["names"] if name in self.groups else [name]
        self.pending -= {*names}
        try:
            if name in self.groups:
                self.load(self.groups[name])
            elif name in self.plan["imports"]:
                self.scope[name] = self.imported(*self.plan["imports"][name])
            else:
                self.define(name, self.plan["definitions"][name])
            self.restored |= {each: self.scope[each] for each in names}
        except MemoryError:
            raise
        except Exception as error:
            self.failed |= dict.fromkeys(names, "it could not be restored: " + why(error))

    def imported(self, module: str, attribute: str) -> Any:
        value = importlib.import_module(MOVED_MODULES.get(module, module))
        for submodule in self.plan["submodules"]:
            if submodule.startswith(module + ".") and not attribute:
                with contextlib.suppress(ImportError):
                    importlib.import_module(submodule)
        return getattr(value, attribute) if attribute else value

    def define(self, name: str, source: str) -> None:
        filename = f"<definition of {name}>"
        _source.remember(source, filename)
        code = compile(source, filename, "exec", dont_inherit=True)
        while True:
            try:
                return exec(code, self.scope)
            except NameError as error:  # a decorator, a base or a default
                if error.name not in self.pending:
                    raise
                self.need(str(error.name))

    def load(self, group: dict[str, Any]) -> None:
        def definition(name: str) -> Any:
            if name not in group["uses"] or name not in self.plan["definitions"]:
                raise NotDataError(f"the definition of {name} is gone")
            self.need(name)
            return self.scope[name]

        reader = Reader(self.parts, definition)
        values = {name: reader.read(node) for name, node in reader.start(group["data"])}
        self.scope |= {name: values[name] for name in group["names"]}

    def save(self, source: str) -> None:
        variables = {
            n: v for n, v in self.scope.items() if not (n.startswith("__") and n.endswith("__"))
        }
        gone = [name for name in self.restored if name not in variables]
        changed: dict[str, dict[str, str]] = {}
        definitions: dict[int, str] = {}
        kinds, data = _kinds.Kinds(source, self.plan["modules"]), []
        for name, value in variables.items():
            if name in self.restored and name not in self.groups and self.restored[name] is value:
                kind = {"kind": "definition" if name in self.plan["definitions"] else "import"}
            elif kind := kinds.of(name, value):
                changed[name] = kind
            else:
                data.append(name)
            if kind.get("kind") == "definition":
                definitions[id(value)] = name
        with any_digits():
            groups = self.write(data, definitions, changed)
        removed = [name for name in self.plan["files"] if not os.path.isfile(f"{DATA}/{name}")]
        report = {
            "variables": changed,
            "groups": groups,
            "gone": gone,
            "failed": self.failed,
            "removed": removed,
        }
        _host.ask("save", json.dumps(report).encode())

    def write(
        self, names: list[str], definitions: dict[int, str], changed: dict[str, Any]
    ) -> list[Any]:
        """Writes each variable alone, and then together those that share something."""

        def attempt(members: list[str]) -> tuple[Writer, dict[str, Any]]:
            writer = Writer(self.parts, definitions)
            data = writer.finish([[name, writer.write(self.scope[name])] for name in members])
            types = {name: _codec.describe(self.scope[name]) for name in members}
            lists = {"parts": [*writer.parts], "needs": [*writer.needs], "uses": [*writer.uses]}
            return writer, {"types": types, "data": data, **lists}

        alone: dict[str, tuple[Writer, dict[str, Any]]] = {}
        company: dict[str, list[str]] = {}
        owners: dict[int, str] = {}
        for name in names:
            try:
                writer, _ = alone[name] = attempt([name])
            except Exception as error:
                changed[name] = {"kind": "left", "reason": why(error)}
                continue
            company[name] = [name]
            for other in {owners.setdefault(shared, name) for shared in writer.shared}:
                if company[other] is not company[name]:
                    joined = company[other] + company[name]
                    company |= dict.fromkeys(joined, joined)
        groups = []
        for name, members in company.items():
            if name == members[0]:
                groups.append((alone[name] if len(members) == 1 else attempt(members))[1])
        return groups
