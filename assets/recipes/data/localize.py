"""Hides what a WebAssembly object defines, but for PyInit functions: localize.py OBJECT.

llvm-objcopy cannot do this for WebAssembly. The format is that of Linking.md in
WebAssembly's tool conventions.
"""

import sys
from pathlib import Path

HEADER_SIZE = 8  # the magic number and the version
CUSTOM_SECTION = 0
SYMBOL_TABLE = 8  # a subsection of the custom section "linking"

# Kinds of symbol.
DATA = 1
SECTION = 3

# A symbol's flags.
WEAK = 0x1
LOCAL = 0x2
HIDDEN = 0x4
UNDEFINED = 0x10
EXPORTED = 0x20
NAMED = 0x40


class Reader:
    """Reads the values of a WebAssembly file, one after another."""

    def __init__(self, content: bytearray, position: int) -> None:
        self.content = content
        self.position = position

    def number(self) -> int:
        """Reads an unsigned LEB128 integer."""
        value = 0
        shift = 0
        while True:
            byte = self.content[self.position]
            self.position += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def name(self) -> bytes:
        size = self.number()
        start = self.position
        self.position += size
        return bytes(self.content[start : self.position])


def skip_to_linking_section(reader: Reader) -> None:
    while True:
        kind = reader.number()
        size = reader.number()
        end = reader.position + size
        if kind == CUSTOM_SECTION and reader.name() == b"linking":
            return
        reader.position = end


def skip_to_symbol_table(reader: Reader) -> None:
    skip_to_linking_section(reader)
    reader.number()  # the section's version
    while True:
        kind = reader.number()
        size = reader.number()
        if kind == SYMBOL_TABLE:
            return
        reader.position += size


def read_symbol_name(reader: Reader, kind: int, flags: int) -> bytes:
    """Reads what follows a symbol's flags, and returns its name if it has one."""
    defined = not flags & UNDEFINED
    if kind == DATA:
        name = reader.name()
        if defined:
            reader.number()  # its segment
            reader.number()  # its offset
            reader.number()  # its size
        return name

    reader.number()  # its index
    if kind != SECTION and (defined or flags & NAMED):
        return reader.name()
    return b""


def localize(content: bytearray) -> None:
    reader = Reader(content, HEADER_SIZE)
    skip_to_symbol_table(reader)
    count = reader.number()
    for _ in range(count):
        kind = reader.number()
        flags_position = reader.position
        flags = reader.number()
        name = read_symbol_name(reader, kind, flags)

        # Weak symbols are C++'s inline functions, which are meant to be shared.
        if flags & (WEAK | LOCAL | UNDEFINED) or name.startswith(b"PyInit_"):
            continue
        # All three flags are in the number's first byte, so nothing moves.
        content[flags_position] &= ~(HIDDEN | EXPORTED)
        content[flags_position] |= LOCAL


if __name__ == "__main__":
    path = Path(sys.argv[1])
    module = bytearray(path.read_bytes())
    localize(module)
    path.write_bytes(module)
