"""The hub's errors."""

from edge.errors import LeafedgeError


class PortError(LeafedgeError):
    """The page's port cannot be opened."""


class StorageError(LeafedgeError):
    """One of the hub's databases cannot be read or written."""


class RequestError(Exception):
    """A request from the page, or a command to a device, was not carried out.

    `status` is the HTTP status. The page shows the phrase `error_<reason>` from its language file.
    `detail` is in English, for the log and for whoever inspects the response.
    """

    def __init__(self, reason: str, status: int, detail: str | None = None) -> None:
        super().__init__(detail or reason)
        self.reason = reason
        self.status = status
        self.detail = detail
