"""Writes variables in groups, so that objects which they share stay shared.

A step loads and stores only the groups that it needs, so each group is as small as it can be.
"""

import math
from collections.abc import Set
from typing import Any, NamedTuple

from mayfly._notebook import held_code
from mayfly._notebook.codec import MAX_OBJECTS, Node, Store, Writer, describe

# The result names this many of the gaps in one variable, and counts the rest.
MAX_NAMED_GAPS = 5

# An optional member is given up on after this many objects.
MAX_OPTIONAL_COUNT = 20_000


class Member(NamedTuple):
    """A variable's value, or a definition's snapshot."""

    name: str
    entries: dict[str, Any]  # These are the values to write, by name.
    is_state: bool = False
    uses: Set[str] = frozenset()  # It depends on these definitions, besides those in its values.
    # Nobody may ever want it, so it must not make other members costlier to load.
    is_optional: bool = False


class Draft:
    """The document of one group, while members are added to it."""

    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.document: list[Node] = []
        self.types: dict[str, str] = {}
        self.states: list[str] = []
        self.lost: dict[str, str] = {}

    def add(self, member: Member) -> None:
        for name, value in member.entries.items():
            self.document.append([name, self.writer.write(value)])
        self.lost |= take_losses(self.writer, member)
        self.writer.uses |= member.uses
        if member.is_state:
            self.states.append(member.name)
        else:
            self.types[member.name] = describe(member.entries[member.name])

    def finish(self) -> dict[str, Any]:
        data = self.writer.finish(self.document)  # This may add a part.
        fields = {
            "types": self.types,
            "states": self.states,
            "data": data,
            "parts": list(self.writer.parts),
            "needs": list(self.writer.needs),
            "uses": list(self.writer.uses),
            "lost": self.lost,
        }
        return {key: value for key, value in fields.items() if value}


class GroupWriter:
    """Writes each member alone, and at the end writes together those that share something."""

    def __init__(
        self, store: Store, definitions: dict[int, str], code: held_code.HeldCode | None
    ) -> None:
        self.store = store
        self.definitions = definitions
        self.code = code
        self.leaves_gaps = False
        self.group_of: dict[str, list[Member]] = {}
        self.first_holder: dict[int, str] = {}  # This is by the id of each mutable object.

        # A draft leaves out what an earlier one has, and is whole only if that is nothing. The
        # drafts hold those objects, so that no id is used again.
        self.drafts: dict[str, Draft] = {}
        self.whole: set[str] = set()

    def add(self, member: Member) -> None:
        """Raises an exception if the member is not data."""
        draft = self.draft(member, self.first_holder)
        shared = draft.writer.shared
        holders = {self.first_holder[each] for each in shared if each in self.first_holder}
        if holders and member.is_optional and not self.adds_nothing(draft.writer, holders):
            draft = self.draft(member, {})
            shared = set()
            holders = set()

        self.drafts[member.name] = draft
        self.group_of[member.name] = [member]
        if not holders:
            self.whole.add(member.name)
        for each in shared:
            self.first_holder.setdefault(each, member.name)
        for holder in holders:
            self.merge(self.group_of[holder], self.group_of[member.name])

    def draft(self, member: Member, held: dict[int, str]) -> Draft:
        writer = Writer(self.store, self.definitions, self.code)
        writer.held = held
        writer.leaves_gaps = self.leaves_gaps
        writer.max_count = MAX_OPTIONAL_COUNT if member.is_optional else math.inf
        draft = Draft(writer)
        draft.add(member)
        writer.held = ()
        writer.max_count = math.inf
        return draft

    def adds_nothing(self, writer: Writer, holders: set[str]) -> bool:
        """Is true if the holders are one group, which needs all that the writer's value does."""
        group = self.group_of[min(holders)]
        if any(self.group_of[holder] is not group for holder in holders):
            return False
        others = [self.drafts[member.name].writer for member in group]
        needs = {library for other in others for library in other.needs}
        uses = {name for other in others for name in other.uses}
        new_uses = writer.uses - uses
        if uses:  # Held code never changes, so more of it does no harm to what is code already.
            new_uses = {name for name in new_uses if not held_code.is_name(name)}
        return writer.needs <= needs and not new_uses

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
            try:
                written.append(self.complete(members))
            except Exception as error:
                failures |= {member.name: error for member in members}
        return written, failures

    def complete(self, members: list[Member]) -> dict[str, Any]:
        """Adds the other members to the draft that has the most, so that is not written twice."""
        names = sorted(member.name for member in members if member.name in self.whole)
        first = max(names, key=lambda name: self.drafts[name].writer.count)
        draft = self.drafts[first]
        for member in sorted(members, key=lambda member: member.name):
            if member.name != first:
                draft.writer.objects_left = MAX_OBJECTS
                draft.add(member)
        return draft.finish()


def take_losses(writer: Writer, member: Member) -> dict[str, str]:
    """Names what the member that was just written is without."""
    name = "_" if member.is_optional else member.name
    for gap in writer.gaps:
        gap[1] = name + gap[1]
    lost = {path: reason for _, path, reason in writer.gaps[:MAX_NAMED_GAPS]}
    if len(writer.gaps) > MAX_NAMED_GAPS:
        lost[f"more of {name}"] = f"{len(writer.gaps) - MAX_NAMED_GAPS} more items are not data"
    lost |= {f"{what} of {name}": reason for what, reason in writer.caveats.items()}
    writer.gaps = []
    writer.caveats = {}
    return {} if member.is_optional else lost
