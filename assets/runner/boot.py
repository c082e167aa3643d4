"""The command of a container. It takes the runner from stdin, so that no image holds it."""

import importlib.machinery
import json
import os
import sys
import types


def read(size: int) -> bytes:
    """Reads no further than asked: what follows is for the runner."""
    data = b""
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit()
    return data


class Importer:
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
        exec(compile(self.sources[origin], origin, "exec"), vars(module))


def main() -> None:
    sys.meta_path.insert(0, Importer(json.loads(read(int.from_bytes(read(4), "little")))))
    from mayfly._container import supervisor

    supervisor.main(sys.argv[1:])


main()
