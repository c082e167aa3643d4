"""Large buffers, which the host keeps by their hash."""

from mayfly import _host
from mayfly._notebook.codec import NotDataError, Store

PIECE = 1 << 20  # The host sends and takes this many bytes at once.


class Parts(Store):
    def __init__(self, sizes: dict[str, int]) -> None:
        super().__init__()
        self.sizes = sizes

        # These are copies of what was fetched, by size and hash. A buffer that the code has not
        # changed is found among them, and need not be sent back.
        self.originals: dict[int, dict[str, bytes]] = {}

    def get(self, name: str) -> bytearray:
        data = bytearray(self.sizes[name])
        for offset in range(0, len(data), PIECE):
            piece = _host.ask("part", f"{name} {offset}".encode())
            memoryview(data)[offset : offset + PIECE] = piece
        self.fetched.append(name)
        self.originals.setdefault(len(data), {})[name] = bytes(data)
        return data

    def put(self, data: bytes | memoryview) -> str:
        for name, original in self.originals.get(len(data), {}).items():
            if original.startswith(data):  # Unlike ==, this is quick for a view.
                return name
        try:
            for offset in range(0, len(data), PIECE):
                _host.ask("keep", bytes(data[offset : offset + PIECE]))
            return _host.ask("kept").decode()
        except _host.HostError as error:
            raise NotDataError(error.reason) from None
