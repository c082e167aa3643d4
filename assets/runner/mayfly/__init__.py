"""What code in a mayfly sandbox can use besides Python itself."""

from ._display import display

__all__ = ["display"]
