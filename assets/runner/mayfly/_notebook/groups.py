"""Writes variables in groups, so that objects which they share stay shared.

A step loads and stores only the groups that it needs, so each group is as small as it can be.
"""

from collections.abc import Set
from typing import Any, NamedTuple

from mayfly._notebook.codec import Store, Writer, describe


class Member(NamedTuple):
    """A variable's value, or a definition's snapshot."""

    name: str
    entries: dict[str, Any]  # These are the values to write, by name.
    is_state: bool = False
    uses: Set[str] = frozenset()  # It depends on these definitions, besides those in its values.


class GroupWriter:
    """Writes each member alone, and at the end writes together those that share something."""

    def __init__(self, store: Store, definitions: dict[int, str]) -> None:
        self.store = store
        self.definitions = definitions
        self.alone: dict[str, dict[str, Any]] = {}
        self.group_of: dict[str, list[Member]] = {}
        self.first_holder: dict[int, str] = {}  # This is by the id of each mutable object.
        self.writers: list[Writer] = []  # They hold those objects, so that no id is used again.

    def add(self, member: Member) -> None:
        """Raises an exception if the member is not data."""
        writer, self.alone[member.name] = self.write([member])
        self.writers.append(writer)
        self.group_of[member.name] = [member]
        holders = {self.first_holder.setdefault(shared, member.name) for shared in writer.shared}
        for holder in holders:
            self.merge(self.group_of[holder], self.group_of[member.name])

    def merge(self, first: list[Member], second: list[Member]) -> None:
        if first is second:
            return
        # Moving the smaller group keeps the total work near linear.
        smaller, larger = sorted((first, second), key=len)
        larger += smaller
        for member in smaller:
            self.group_of[member.name] = larger

    def finish(self) -> tuple[list[dict[str, Any]], dict[str, Exception]]:
        """Returns the groups for the report, and the error of each member that is in none."""
        written = []
        failures: dict[str, Exception] = {}
        for name, members in self.group_of.items():
            if name != members[0].name:
                continue
            if len(members) == 1:
                written.append(self.alone[name])
                continue
            try:
                _, group = self.write(sorted(members, key=lambda member: member.name))
            except Exception as error:
                failures |= {member.name: error for member in members}
                continue
            written.append(group)
        return written, failures

    def write(self, members: list[Member]) -> tuple[Writer, dict[str, Any]]:
        writer = Writer(self.store, self.definitions)
        document = []
        types = {}
        states = []
        for member in members:
            for name, value in member.entries.items():
                document.append([name, writer.write(value)])
            writer.uses |= member.uses
            if member.is_state:
                states.append(member.name)
            else:
                types[member.name] = describe(member.entries[member.name])

        data = writer.finish(document)  # This may add a part.
        fields = {
            "types": types,
            "states": states,
            "data": data,
            "parts": list(writer.parts),
            "needs": list(writer.needs),
            "uses": list(writer.uses),
        }
        return writer, {key: value for key, value in fields.items() if value}
