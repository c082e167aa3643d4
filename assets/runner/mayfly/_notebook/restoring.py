"""Puts the variables of earlier steps in the scope, as the host's plan lists them."""

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any

from mayfly._notebook import attributes, codec_python, held_code, side_effects  # noqa: F401
from mayfly._notebook.codec import NotDataError, Reader, Store, reason_for
from mayfly._notebook.definitions import Definition, compile_source

# After "show = display", a notebook names the module in which display is defined. These are
# the names that notebooks stored by earlier versions have for the modules of the public API.
MOVED_MODULES = {
    "mayfly._columns": "mayfly._tables.columns",
    "mayfly._display": "mayfly._display.rich",
    "mayfly._sql": "mayfly._tables.sql",
    "mayfly._table": "mayfly._tables.table",
}


def defaults_entry(name: str) -> str:
    """Names the entry by which a group says that it has all of a function's defaults."""
    return f"{name} has its defaults here"


class Group:
    """The stored data of variables that share objects."""

    def __init__(self, planned: dict[str, Any], parts: Store) -> None:
        self.names: list[str] = planned["names"]
        self.states: list[str] = planned.get("states", [])  # It has these definitions' snapshots.
        self.uses: list[str] = planned["uses"]
        self.text: str = planned["data"]
        self.parts = parts
        self.entries: dict[str, Any] | None = None

    def parse(self) -> dict[str, Any]:
        """Returns the encoded values, by name."""
        if self.entries is None:
            self.entries = dict(self.parts.load_document(self.text))
        return self.entries

    def read(self, reader: Reader) -> dict[str, Any]:
        return {name: reader.read(node) for name, node in self.parse().items()}


class Restorer:
    """Restores in four stages, so that each name comes back as it was.

    The imports come first. Then the source of each definition is run. If that needs data, it gets
    a copy, since a decorator or a class's body may change what it is given. Then all the data is
    loaded afresh. Last, each definition gets back its defaults and attributes.
    """

    def __init__(self, scope: dict[str, Any], plan: dict[str, Any], parts: Store) -> None:
        self.scope = scope
        self.initial_names = set(scope)
        self.plan = plan
        self.parts = parts

        self.groups = [Group(planned, parts) for planned in plan["groups"]]
        self.group_of = {name: group for group in self.groups for name in group.names}
        self.state_group_of = {name: group for group in self.groups for name in group.states}
        self.undefined = {name for name in plan["definitions"] if not held_code.is_name(name)}
        self.held_values: dict[str, Any] = {}  # These are what the held code has given.
        self.defining: set[str] = set()
        self.copying: set[Group] = set()
        self.copied: set[Group] = set()

        # These say what came of it.
        self.imports: dict[str, Any] = {}
        self.definitions: dict[str, Definition] = {}
        self.snapshots: dict[str, attributes.Snapshot] = {}
        self.data: set[str] = set()
        self.implicit: dict[str, Any] = {}  # These are the values that no variable has.
        self.failed: dict[str, str] = {}

    def restore(self) -> None:
        for name, (module, attribute) in self.plan["imports"].items():
            with self.attempt([name]):
                self.imports[name] = self.import_again(module, attribute)
        self.scope |= self.imports
        if self.undefined:
            self.define_all()
        for group in self.groups:
            with self.attempt(group.names + group.states):
                self.load(group)
        if self.snapshots:
            self.apply_snapshots()
        if self.failed:
            self.remove_failed()

    @contextlib.contextmanager
    def attempt(self, names: list[str]) -> Iterator[None]:
        """Notes a failure to restore the names. The step goes on without them."""
        try:
            yield
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            for name in names:
                self.failed.setdefault(name, "it could not be restored: " + reason_for(error))

    def import_again(self, module: str, attribute: str) -> Any:
        value = importlib.import_module(MOVED_MODULES.get(module, module))
        if attribute:
            return getattr(value, attribute)
        for submodule in self.plan["submodules"]:
            if submodule.startswith(module + "."):
                with contextlib.suppress(ImportError):
                    importlib.import_module(submodule)
        return value

    def define_all(self) -> None:
        before = dict(self.scope)
        with side_effects.suppressed():
            for name in self.plan["definitions"]:
                self.define(name)

        # This drops the copies of data, and any global that a definition has set on the way.
        self.scope.clear()
        self.scope |= before
        for name, definition in self.definitions.items():
            self.scope[name] = definition.value

    def define(self, name: str) -> None:
        if name not in self.undefined:
            return
        self.undefined.remove(name)
        self.defining.add(name)
        with self.attempt([name]):
            source = self.plan["definitions"][name]
            group = self.state_group_of.get(name)
            skip_defaults = group is not None and defaults_entry(name) in group.parse()
            self.execute(compile_source(name, source, skip_defaults))
            self.definitions[name] = Definition(
                name,
                self.scope[name],
                source,
                lines=[],
                revived=True,
                plain=group is None or skip_defaults,
                computes_defaults=skip_defaults,
            )
        self.defining.remove(name)

    def execute(self, code: Any) -> None:
        """Runs a definition, and supplies each name that a decorator, a base or a default lacks."""
        while True:
            try:
                exec(code, self.scope)
                return
            except NameError as error:
                missing = str(error.name)
                if missing in self.undefined:
                    self.define(missing)
                elif missing in self.group_of and self.group_of[missing] not in self.copied:
                    self.load_copy(self.group_of[missing])
                else:
                    raise

    def load_copy(self, group: Group) -> None:
        """Puts a group's data in the scope, for a definition that may spoil it."""
        reader = self.reader_of(group)
        if group in self.copying:
            # The group holds a definition that needs the group, as with a decorator's registry.
            # This copy does without what is not defined yet.
            reader.reference = self.defined_or_none
        self.copying.add(group)
        try:
            values = group.read(reader)
        finally:
            self.copying.discard(group)
        self.copied.add(group)
        self.scope |= {name: values[name] for name in group.names if name.isidentifier()}

    def defined_or_none(self, name: str) -> Any:
        return self.definitions[name].value if name in self.definitions else None

    def load(self, group: Group) -> None:
        values = group.read(self.reader_of(group))
        group.entries = None  # This frees the encoded form.
        for name in group.states:
            saved_values, shape = values[name]
            self.snapshots[name] = attributes.Snapshot(saved_values, shape)
        for name in group.names:
            if ":" in name:
                self.implicit[name] = values[name]
            else:
                self.scope[name] = values[name]
                self.data.add(name)

    def reader_of(self, group: Group) -> Reader:
        def definition(name: str) -> Any:
            # The host has screened only the definitions that the group is known to use.
            if name in group.uses and held_code.is_name(name):
                return self.held_value(name)
            if name in group.uses:
                self.define(name)
                if name in self.definitions or name in self.defining:
                    return self.defined_or_none(name)
            raise NotDataError(f"the definition of {name} is gone")

        reader = Reader(self.parts, definition)
        if any(name in self.plan["definitions"] for name in group.uses):
            reader.scope = self.scope
        return reader

    def held_value(self, name: str) -> Any:
        if name not in self.held_values:
            self.held_values[name] = held_code.run(name, self.plan["definitions"][name])
        return self.held_values[name]

    def apply_snapshots(self) -> None:
        names_by_id = {id(each.value): name for name, each in self.definitions.items()}
        for name, snapshot in self.snapshots.items():
            if name in self.definitions:
                with self.attempt([name]):
                    attributes.apply(snapshot, self.definitions[name].value, names_by_id)

    def remove_failed(self) -> None:
        """Takes out of the scope what has failed, and all that holds it."""
        holders: dict[str, list[str]] = {}
        for group in self.groups:
            for used in group.uses:
                holders.setdefault(used, []).extend(group.names + group.states)

        pending = list(self.failed)
        while pending:
            name = pending.pop()
            self.scope.pop(name, None)
            self.implicit.pop(name, None)
            self.definitions.pop(name, None)
            self.data.discard(name)
            for holder in holders.pop(name, []):
                self.failed.setdefault(holder, f"it holds {name}, which could not be restored")
                pending.append(holder)
