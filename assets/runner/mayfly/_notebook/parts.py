"""Large buffers, which the host keeps by their hash."""

from mayfly import _host
from mayfly._notebook.codec import NotDataError, Store

PIECE = 1 << 20  # The host sends and takes this many bytes at once.


class Parts(Store):
    def __init__(self, sizes: dict[str, int]) -> None:
        super().__init__()
        self.sizes = sizes

        # These are the pieces of what was fetched, by size and hash. A buffer that the code has
        # not changed is found among them, and need not be sent back.
        self.originals: dict[int, dict[str, list[bytes]]] = {}

    def get(self, name: str) -> bytearray:
        size = self.sizes[name]
        known = self.originals.setdefault(size, {})
        if name not in known:
            offsets = range(0, size, PIECE)
            known[name] = [_host.ask("part", f"{name} {offset}".encode()) for offset in offsets]
        self.fetched.append(name)
        return bytearray().join(known[name])

    def put(self, data: bytes | memoryview) -> str:
        view = memoryview(data)
        for name, pieces in self.originals.get(len(data), {}).items():
            # Unlike ==, startswith is quick for a view.
            if all(piece.startswith(view[i * PIECE :][:PIECE]) for i, piece in enumerate(pieces)):
                return name
        try:
            for offset in range(0, len(data), PIECE):
                _host.ask("keep", bytes(data[offset : offset + PIECE]))
            return _host.ask("kept").decode()
        except _host.HostError as error:
            raise NotDataError(error.reason) from None
