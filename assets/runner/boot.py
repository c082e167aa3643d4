"""The command of a container. It takes the runner from stdin, so that no image holds it."""

import importlib.machinery
import json
import os
import sys
import types


def read_exactly(size: int) -> bytes:
    """Reads from stdin without a buffer, because the bytes that follow are for the runner."""
    data = b""
    while len(data) < size:
        chunk = os.read(0, size - len(data))
        if not chunk:  # The host has gone.
            sys.exit()
        data += chunk
    return data


class Importer:
    """Imports the runner's modules from their sources, which are kept by path."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        for ending in ("/__init__.py", ".py"):
            origin = "/opt/runner/" + name.replace(".", "/") + ending
            if origin in self.sources:
                spec = importlib.machinery.ModuleSpec(
                    name,
                    self,  # type: ignore[arg-type]  # importing importlib.abc would slow the start
                    origin=origin,
                    is_package=ending != ".py",
                )
                spec.has_location = True
                return spec
        return None

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        origin = str(module.__file__)
        code = compile(self.sources[origin], origin, "exec")
        exec(code, vars(module))


def main() -> None:
    size = int.from_bytes(read_exactly(4), "little")
    sources = json.loads(read_exactly(size))
    sys.meta_path.insert(0, Importer(sources))
    from mayfly._container import supervisor

    supervisor.main(sys.argv[1:])


main()
