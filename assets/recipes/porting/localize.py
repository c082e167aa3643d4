"""Hides all that an object defines but one symbol: localize.py OBJECT RESULT SYMBOL NEW_NAME.

Natively each extension module is a shared library with symbols of its own. Here all are linked
together, and two may use one name for different things, even for their PyInit functions.

llvm-objcopy cannot do this for WebAssembly. The format is that of Linking.md in
WebAssembly's tool conventions.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

HEADER_SIZE = 8  # the magic number and the version
CUSTOM_SECTION = 0

# Subsections of the custom section "linking".
COMDAT_INFO = 7  # lists what the linker may replace with another object's copy
SYMBOL_TABLE = 8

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

    def __init__(self, content: bytes, position: int = 0) -> None:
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

    def vector(self) -> bytes:
        """Reads a size, and that many bytes."""
        size = self.number()
        start = self.position
        self.position += size
        return self.content[start : self.position]

    def sections(self) -> Iterator[tuple[int, bytes]]:
        """Yields the kind and the content of each section or subsection that is left."""
        while self.position < len(self.content):
            yield self.number(), self.vector()


def number(value: int) -> bytes:
    """Encodes an unsigned LEB128 integer."""
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def vector(content: bytes) -> bytes:
    return number(len(content)) + content


def localize_symbol(reader: Reader, shown: bytes, new_name: bytes) -> bytes:
    """Reads one entry of the symbol table, and returns what takes its place."""
    kind = reader.number()
    flags = reader.number()
    defined = not flags & UNDEFINED

    index = b""
    name = None
    place = b""
    if kind != DATA:
        index = number(reader.number())
    if kind == DATA or (kind != SECTION and (defined or flags & NAMED)):
        name = reader.vector()
    if kind == DATA and defined:
        place = b"".join(number(reader.number()) for _ in ("segment", "offset", "size"))

    if defined and name == shown:
        name = new_name
    elif defined:
        flags = flags & ~(WEAK | HIDDEN | EXPORTED) | LOCAL
    named = b"" if name is None else vector(name)
    return number(kind) + number(flags) + index + named + place


def localize_symbols(table: bytes, shown: bytes, new_name: bytes) -> bytes:
    reader = Reader(table)
    count = reader.number()
    symbols = [localize_symbol(reader, shown, new_name) for _ in range(count)]
    return number(count) + b"".join(symbols)


def localize_linking_section(section: bytes, shown: bytes, new_name: bytes) -> bytes:
    reader = Reader(section)
    result = vector(reader.vector())  # its name
    result += number(reader.number())  # its version
    for kind, content in reader.sections():
        if kind == SYMBOL_TABLE:
            result += number(kind) + vector(localize_symbols(content, shown, new_name))
        elif kind != COMDAT_INFO:
            result += number(kind) + vector(content)
    return result


def localize(module: bytes, shown: bytes, new_name: bytes) -> bytes:
    parts = [module[:HEADER_SIZE]]
    for kind, content in Reader(module, HEADER_SIZE).sections():
        if kind == CUSTOM_SECTION and Reader(content).vector() == b"linking":
            parts += [number(kind), vector(localize_linking_section(content, shown, new_name))]
        else:
            parts += [number(kind), vector(content)]
    return b"".join(parts)


if __name__ == "__main__":
    source, result, symbol, new_name = sys.argv[1:]
    localized = localize(Path(source).read_bytes(), symbol.encode(), new_name.encode())
    Path(result).write_bytes(localized)
