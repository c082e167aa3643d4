"""Downloads a Python package's source from pip's index: sdist.py REQUIREMENT FILE.

"pip download" would go on to run the package's build backend, which may compile the whole
library for this machine just to tell its version. So pip is stopped where it would unpack the
source. That relies on pip's insides, which Debian 13 holds still.
"""

import importlib
import os
import shutil
import sys
import tempfile
from typing import NoReturn


def main(requirement: str, destination: str) -> NoReturn:
    def keep(downloaded: str, *_: object) -> NoReturn:
        shutil.copyfile(downloaded, destination)
        os._exit(0)  # pip would catch SystemExit

    # What pip has no chance to remove goes when the build's work folder does.
    tempfile.tempdir = os.path.dirname(destination)
    pip = importlib.import_module("pip._internal.cli.main")
    vars(importlib.import_module("pip._internal.operations.prepare"))["unpack_file"] = keep
    options = ["--no-deps", "--no-binary=:all:", "--no-cache-dir", "--disable-pip-version-check"]
    pip.main(["download", *options, "--dest", tempfile.tempdir, requirement])
    sys.exit(f"pip did not download {requirement}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
