"""The runner's entry on the wasm engine.

assets/recipes/base/embed.c imports this package and calls enter, both by name. The import boots
the interpreter, and the host takes its snapshot afterwards. It then calls enter once on each
copy of the snapshot.
"""

from mayfly._wasm.entry import boot, enter

__all__ = ["enter"]

boot()
