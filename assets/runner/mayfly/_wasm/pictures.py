"""Asks for Pillow when a workbook has pictures, in a runtime that has openpyxl without it.

openpyxl would drop them from a workbook that it loads, and say nothing.
"""

import warnings
import zipfile
from typing import Any

from mayfly._run.imports import after_import
from mayfly._wasm.unsupported import tell


def report_added(image: Any) -> None:
    open_picture = image._import_image

    def open_or_report(picture: object) -> object:
        if not image.PILImage:
            tell("module", "PIL")
        return open_picture(picture)

    image._import_image = open_or_report


def report_loaded(drawings: Any) -> None:
    find = drawings.find_images

    def find_or_report(archive: zipfile.ZipFile, path: str) -> object:
        has_pictures = any("/media/" in name for name in archive.namelist())
        if has_pictures and not drawings.PILImage:
            tell("module", "PIL")
            warnings.warn("without Pillow, saving the workbook loses its pictures", stacklevel=1)
        return find(archive, path)

    drawings.find_images = find_or_report


def install() -> None:
    after_import("openpyxl.drawing.image", report_added)
    after_import("openpyxl.reader.drawings", report_loaded)
