"""Imports libraries and uses them ahead of any job, for a wasm snapshot or a warm container.

Nothing of a warm-up may show: the code must find what it would after importing them itself.
"""
