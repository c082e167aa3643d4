"""Makes matplotlib's font cache for the image, from outside it: fonts.py ROOT SITE_PACKAGES.

The cache names a font by a relative path only if it is among matplotlib's own, so
the font for Chinese, Japanese and Korean is moved there, and this machine's are left out.
"""

import importlib
import os
import shutil
import sys
from pathlib import Path


def main(root: Path, site: Path) -> None:
    own_fonts = site / "matplotlib/mpl-data/fonts"
    for font in root.glob("usr/share/fonts/**/*.ttc"):
        shutil.move(font, own_fonts / "ttf")

    # Importing the font manager makes the cache, with every font that it can find.
    os.environ["MPLCONFIGDIR"] = str(root / "opt/matplotlib")
    sys.path.append(str(site))
    font_manager = importlib.import_module("matplotlib.font_manager")

    manager = font_manager.fontManager
    for found in (manager.ttflist, manager.afmlist):
        found[:] = [font for font in found if Path(font.fname).is_relative_to(own_fonts)]
    (cache,) = root.glob("opt/matplotlib/fontlist-*.json")
    font_manager.json_dump(manager, cache)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
