"""Prints what Meson must build in order to install all but the tests: targets.py BUILD_FOLDER."""

import json
import sys
from pathlib import Path

folder = Path(sys.argv[1])
plan = json.loads((folder / "meson-info/intro-install_plan.json").read_text())
for path, target in plan["targets"].items():
    if target["tag"] != "tests":
        print(Path(path).relative_to(folder))
