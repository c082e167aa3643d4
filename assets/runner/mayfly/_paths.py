"""Where things are in the guest's file system."""

import os
from collections.abc import Iterator

DATA = "/mnt/data"  # the working directory, with the inputs and the outputs
HOME = "/home/user"  # a link to DATA, in a container or if the request asks for it
INPUTS = "/inputs"  # in a container, the read-only inputs that DATA links to
SCRATCH = "/tmp"

# The folder of this package. Tracebacks leave out the frames of all files below it.
RUNNER = __file__.rpartition("/")[0] + "/"

# The name of the job's code in tracebacks.
FILENAME = "<code>"


def walk(folder: str) -> Iterator[os.DirEntry[str]]:
    """Yields everything below a folder, without following links.

    The code may have taken away its own permission to read a folder, so that is given back.
    """
    pending = [folder]
    while pending:
        folder = pending.pop()
        if not os.access(folder, os.R_OK | os.X_OK):
            os.chmod(folder, 0o700)
        for entry in list(os.scandir(folder)):
            yield entry
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
