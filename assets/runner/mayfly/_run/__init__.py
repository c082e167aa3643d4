"""Runs one job: compiles the code, executes it, and reports its value or its error.

Every engine goes through job.run. The engine's own entry, in _wasm or _container, sets up
the transport to the host first.
"""
