"""Reading stored JSON that carries a `format` number."""

from typing import TypeVar

import msgspec

from edge.errors import LeafedgeError

_Document = TypeVar("_Document")


class NewerFormatError(LeafedgeError):
    """A later release wrote the document. The message is meant to follow the document's name."""

    def __init__(self, found: int, newest: int) -> None:
        super().__init__(f"has format {found}, and this leafedge reads up to {newest}; upgrade leafedge")
        self.found = found


class _Header(msgspec.Struct):
    format: int


def decode_versioned(content: bytes | str, kind: type[_Document], *, newest: int) -> _Document:
    """Decode JSON as `kind`. Raises `NewerFormatError` above format `newest`, and ValueError if it is damaged.

    The format is read first, because a later release may have changed every other field.
    """
    try:
        found = msgspec.json.decode(content, type=_Header).format
        if found > newest:
            raise NewerFormatError(found, newest)
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
