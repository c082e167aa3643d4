"""The exceptions that the mayfly module offers."""


class ToolError(RuntimeError):
    """A tool failed, did not answer in time, or was called past a limit."""

    __module__ = "mayfly"
