"""Stands in for numpy's and pandas' build backend while pip downloads their sources.

pip asks the backend for the metadata of whatever it downloads, and the real one
would compile the whole library for this machine to answer.
"""

import shutil
from pathlib import Path


def prepare_metadata_for_build_wheel(directory: str, config_settings: object = None) -> str:
    folder = Path(directory, "source.dist-info")
    folder.mkdir()
    shutil.copy("PKG-INFO", folder / "METADATA")
    return folder.name
