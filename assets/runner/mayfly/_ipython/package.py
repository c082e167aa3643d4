"""What the package IPython itself has."""

import sys
from typing import Any

from mayfly._ipython import shell_for

__all__ = ["__version__", "get_ipython", "version_info"]

# Libraries choose what to call by the version, so this is that of the interface that is offered.
__version__ = "9.0.0"
version_info = (9, 0, 0, "")


def get_ipython() -> Any:
    """Returns the shell, or None to a library and in a script."""
    return shell_for(sys._getframe(1).f_globals)
