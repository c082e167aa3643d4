"""The reasons for which there can be no result."""

REQUEST_ID = "X-Request-Id"


class MayflyError(Exception):
    """The base of this package's exceptions."""


class TransportError(MayflyError):
    """The server could not be reached, or its answer was cut off."""


class ServerError(MayflyError):
    """A private server did not start, or has ended."""


class APIError(MayflyError):
    """The server refused the request, or failed. `request_id` finds it in the server's log."""

    def __init__(
        self,
        status: int,
        type: str,
        message: str,
        retry_after: float | None,
        request_id: str | None = None,
    ) -> None:
        super().__init__(status, type, message, retry_after)
        self.status = status
        self.type = type
        self.message = message
        self.retry_after = retry_after
        self.request_id = request_id

    def __str__(self) -> str:
        return f"{self.status} {self.type}: {self.message}"
