"""Hides what a WebAssembly object defines, but for PyInit functions: localize.py OBJECT.

llvm-objcopy cannot do this for WebAssembly. The format is that of Linking.md in
WebAssembly's tool conventions.
"""

import sys
from pathlib import Path

SYMBOL_TABLE = 8
DATA, SECTION = 1, 3
WEAK, LOCAL, HIDDEN, UNDEFINED, EXPORTED, NAMED = 0x1, 0x2, 0x4, 0x10, 0x20, 0x40


class Reader:
    def __init__(self, content: bytearray, at: int) -> None:
        self.content, self.at = content, at

    def number(self) -> int:
        value = shift = 0
        while True:
            byte = self.content[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def name(self) -> bytes:
        size = self.number()
        self.at += size
        return bytes(self.content[self.at - size : self.at])


def find_symbols(content: bytearray) -> Reader:
    reader = Reader(content, 8)
    while True:
        kind, size = reader.number(), reader.number()
        end = reader.at + size
        if kind == 0 and reader.name() == b"linking":
            break
        reader.at = end
    reader.number()  # the version
    while True:
        kind, size = reader.number(), reader.number()
        if kind == SYMBOL_TABLE:
            return reader
        reader.at += size


def localize(content: bytearray) -> None:
    reader = find_symbols(content)
    for _ in range(reader.number()):
        kind = reader.number()
        flags_at, flags = reader.at, reader.number()
        name = b""
        if kind == DATA:
            name = reader.name()
            for _ in range(0 if flags & UNDEFINED else 3):
                reader.number()  # segment, offset and size
        else:
            reader.number()  # the index
            if kind != SECTION and (flags & NAMED or not flags & UNDEFINED):
                name = reader.name()
        # Weak symbols are C++'s inline functions, which are meant to be shared.
        if not flags & (WEAK | LOCAL | UNDEFINED) and not name.startswith(b"PyInit_"):
            content[flags_at] = content[flags_at] & ~(HIDDEN | EXPORTED) | LOCAL


if __name__ == "__main__":
    path = Path(sys.argv[1])
    module = bytearray(path.read_bytes())
    localize(module)
    path.write_bytes(module)
