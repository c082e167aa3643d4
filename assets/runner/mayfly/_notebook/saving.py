"""Sorts a step's variables into imports, definitions and data, and makes the report of them."""

import types
from typing import Any

from mayfly._notebook import attributes, groups, imports, side_effects
from mayfly._notebook.codec import SCALARS, WRITERS, NotDataError, reason_for
from mayfly._notebook.codec_instances import is_bare_namedtuple
from mayfly._notebook.definitions import Definition, Finder, Owners, compile_source
from mayfly._notebook.held_code import HeldCode
from mayfly._notebook.restoring import Restorer, defaults_entry
from mayfly._notebook.statements import Statements
from mayfly._tools import functions

# Python adds these to the globals by itself.
INTERPRETER_NAMES = {"__annotations__", "__builtins__", "__warningregistry__"}


class Saver:
    def __init__(self, restorer: Restorer, statements: Statements, code: HeldCode) -> None:
        self.restorer = restorer
        self.scope = restorer.scope
        self.statements = statements
        self.imported: list[str] = restorer.plan["modules"]
        self.finder = Finder(self.statements, restorer.definitions, "__future__" in self.imported)
        self.code = code if restorer.plan.get("code") else None

        self.imported_values: dict[str, Any] = {}
        self.definitions: dict[str, Definition] = {}
        self.names_by_id: dict[int, str] = {}  # This has the same definitions.
        self.snapshots: dict[str, attributes.Snapshot] = {}
        self.data: dict[str, Any] = {}

        # These are for the report. Data is in neither.
        self.variables: dict[str, dict[str, str]] = {}
        self.lost: dict[str, str] = {}

    def report(self, implicit: list[groups.Member]) -> dict[str, Any]:
        """Takes the values that are to be kept though no variable has them."""
        values = self.named_values()
        self.data = {
            name: value for name, value in values.items() if not self.classify(name, value)
        }
        self.lost |= imports.changed_attributes(self.statements.source, self.imported_values)
        self.capture_definitions()
        members = [groups.Member(name, {name: value}) for name, value in self.data.items()]
        written = self.write(members + self.definition_members() + implicit)

        # This comes last, because it may change the variables.
        self.rehearse_definitions()

        restorer = self.restorer
        restored = [*restorer.imports, *restorer.definitions, *restorer.data]
        for name, why in restorer.failed.items():
            if name not in values and ":" not in name:
                self.lost[name] = why
        return {
            "variables": self.variables,
            "groups": written,
            "gone": [name for name in restored if name not in values],
            "failed": restorer.failed,
            "lost": self.lost,
        }

    def write(self, members: list[groups.Member]) -> list[dict[str, Any]]:
        """Returns the groups for the report, and adds to it the new code that they hold."""
        writer = groups.GroupWriter(self.restorer.parts, self.names_by_id, self.code)
        writer.leaves_gaps = "format" in self.restorer.plan
        for member in members:
            try:
                writer.add(member)
            except Exception as error:
                self.leave(member.name, error)
        written, unwritten = writer.finish()
        for name, failure in unwritten.items():
            self.leave(name, failure)

        for group in written:
            self.lost |= group.pop("lost", {})
            for name in group.get("uses", ()):
                if self.code and name in self.code.new_sources:
                    self.variables[name] = {
                        "kind": "definition",
                        "source": self.code.new_sources[name],
                    }
        return written

    def named_values(self) -> dict[str, Any]:
        """Returns the code's variables, and notes the globals that cannot be any."""
        values = {}
        items: list[tuple[Any, Any]] = list(self.scope.items())
        for name, value in items:
            if type(name) is str and functions.is_installed(name, value):
                continue
            if type(name) is not str:
                self.lost[describe_key(name)] = "its name is not that of a variable"
            elif ":" in name:
                self.lost[name] = "its name is not that of a variable"
            elif not (name.startswith("__") and name.endswith("__") and name.strip("_")):
                values[name] = value
            elif name not in self.restorer.initial_names and name not in INTERPRETER_NAMES:
                self.lost[name] = "a name with two underscores at each end is not carried"
        return values

    def leave(self, name: str, error: BaseException) -> None:
        self.variables[name] = {"kind": "left", "reason": reason_for(error)}
        self.snapshots.pop(name, None)

    def classify(self, name: str, value: Any) -> bool:
        """Deals with a variable that is an import or a definition. Returns false for data."""
        if name in self.restorer.imports and self.restorer.imports[name] is value:
            self.imported_values[name] = value
            return True
        try:
            return self.classify_changed(name, value)
        except NotDataError as error:
            if self.code:  # No statement gives it its name, but it may still carry as a value.
                return False
            self.leave(name, error)
            return True
        except Exception:  # The value's own methods are at fault, and writing it will say so.
            return False

    def classify_changed(self, name: str, value: Any) -> bool:
        if type(value) in SCALARS or type(value) in WRITERS or is_bare_namedtuple(value):
            return False
        if isinstance(value, types.ModuleType):
            self.variables[name] = imports.of_module(value)
            self.imported_values[name] = value
            return True

        definition = self.finder.find(name, value)
        if definition is None:
            member = imports.of_member(name, value, self.imported, self.statements)
            if member is not None:
                self.variables[name] = member
                self.imported_values[name] = value
                return True
            definition = self.finder.find_decorated(name, value)
        if definition is None:
            return False

        self.definitions[name] = definition
        self.names_by_id[id(value)] = name
        kind = "class" if isinstance(value, type) else "function"
        self.variables[name] = {"kind": "definition", "source": definition.source, "type": kind}
        return True

    def capture_definitions(self) -> None:
        owners = Owners(self.definitions)
        for name, definition in self.definitions.items():
            try:
                self.snapshots[name] = self.capture(definition, owners)
            except Exception as error:
                self.names_by_id.pop(id(definition.value), None)
                if self.code and isinstance(definition.value, types.FunctionType):
                    del self.variables[name]
                    self.data[name] = definition.value
                else:
                    self.leave(name, error)

    def capture(self, definition: Definition, owners: Owners) -> attributes.Snapshot:
        """Leaves to the definition's source as much as that can make again."""

        def attempt(foreign: attributes.Foreign | None) -> attributes.Snapshot:
            snapshot = attributes.capture(definition.value, self.names_by_id, foreign)
            snapshot.definitions |= borrowed_code(definition.name, snapshot, owners)
            snapshot.definitions.discard(definition.name)
            return snapshot

        try:
            return attempt(None)
        except NotDataError:
            if self.code is None:
                raise
        return attempt(attributes.Foreign(self.code, owners.of))

    def definition_members(self) -> list[groups.Member]:
        """Returns the snapshots that are worth storing."""
        members = []
        for name, snapshot in self.snapshots.items():
            only_data = self.holds_only_data(name)
            if only_data and not snapshot.values:
                continue
            entries: dict[str, Any] = {name: [snapshot.values, snapshot.shape]}
            if only_data and self.definitions[name].computes_defaults:
                entries[defaults_entry(name)] = True
            members.append(groups.Member(name, entries, is_state=True, uses=snapshot.definitions))
        return members

    def holds_only_data(self, name: str) -> bool:
        """Is true of a function that is just as its def statement makes it, apart from data."""
        definition = self.definitions[name]
        snapshot = self.snapshots[name]
        is_function = isinstance(definition.value, types.FunctionType)
        own_code = is_function and not snapshot.definitions
        return definition.plain and own_code and len(snapshot.shape) == 1

    def is_proven(self, name: str) -> bool:
        """Is true if the definition's source is known to give its shape."""
        definition = self.definitions[name]
        earlier = self.restorer.snapshots.get(name)
        if earlier is not None and definition.revived and not definition.lines:
            return earlier.shape == self.snapshots[name].shape
        return self.holds_only_data(name)

    def rehearse_definitions(self) -> None:
        """Restores each doubtful definition now, so that the step that spoils one reports it."""
        doubtful = [name for name in self.snapshots if not self.is_proven(name)]
        if not doubtful:
            return
        for name, variable in self.variables.items():
            if variable["kind"] == "left":  # A later step will not have it either.
                self.scope.pop(name, None)
        with side_effects.suppressed():
            for name in doubtful:
                try:
                    self.rehearse(self.definitions[name])
                except (Exception, SystemExit) as error:
                    self.leave(name, error)
                    self.scope.pop(name, None)

    def rehearse(self, definition: Definition) -> None:
        name = definition.name
        try:
            exec(compile_source(name, definition.source, skip_defaults=False), self.scope)
            again = self.scope[name]
        except NotDataError:
            raise
        except (Exception, SystemExit) as error:
            raise NotDataError(f"defining it again fails: {reason_for(error)}") from None
        finally:
            self.scope[name] = definition.value

        if again is definition.value:
            return
        self.names_by_id[id(again)] = name
        try:
            attributes.apply(self.snapshots[name], again, self.names_by_id)
        finally:
            del self.names_by_id[id(again)]


def borrowed_code(name: str, snapshot: attributes.Snapshot, owners: Owners) -> set[str]:
    """Returns the other definitions whose code a definition holds, such as its decorators."""
    borrowed = set()
    for code in snapshot.code:
        names = owners.of(code)
        if not names:
            raise NotDataError(f"it holds the function {code.co_qualname}, which is not carried")
        if name not in names:
            borrowed.update(names)
    return borrowed


def describe_key(key: object) -> str:
    if type(key) in SCALARS:
        return f"globals()[{key!r}]"
    return f"globals()[a {type(key).__name__}]"
