"""A client for `mayfly serve`.

What the code did, including being denied or killed, is in the `Result`. An exception
means that there is no result.
"""

from ._async import AsyncClient
from ._errors import APIError, MayflyError, ServerError, TransportError
from ._functions import Function
from ._private import PrivateOptions
from ._records import RunFilter, RunPage, RunRecord
from ._sync import Client
from ._tool import Tool
from ._types import (
    Display,
    Engine,
    Engines,
    Error,
    Event,
    Explanation,
    File,
    NotebookStep,
    Result,
    ResultFile,
    Route,
    RunOptions,
    ToolCall,
    Upload,
    Usage,
    Value,
    Waiting,
)

__all__ = [
    "APIError",
    "AsyncClient",
    "Client",
    "Display",
    "Engine",
    "Engines",
    "Error",
    "Event",
    "Explanation",
    "File",
    "Function",
    "MayflyError",
    "NotebookStep",
    "PrivateOptions",
    "Result",
    "ResultFile",
    "Route",
    "RunFilter",
    "RunOptions",
    "RunPage",
    "RunRecord",
    "ServerError",
    "Tool",
    "ToolCall",
    "TransportError",
    "Upload",
    "Usage",
    "Value",
    "Waiting",
]
