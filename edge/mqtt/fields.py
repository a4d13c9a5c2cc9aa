"""The field types and size limits that the JSON messages share, and the encoder and decoder that keep to them.

A reader trusts no message, yet must accept whatever a working device sends. So a value that no device can write, such
as a confidence of 7, is rejected. A text or list that a device takes from elsewhere, such as a fault or a model's
labels, is cut to its limit instead.
"""

from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from edge.mqtt.topics import ID_PATTERN

MAX_JSON_BYTES = 1 << 16
"""The largest `diagnosis`, `alert` or `health` message."""
MAX_NAME_CHARACTERS = 300
MAX_TEXT_CHARACTERS = 4096
MAX_LABELS = 1000
MAX_TIMESTAMP = 2**33
"""A date in 2242. Later ones come from nothing but a fault, and overflow date libraries."""
_MIN_CUT_CHARACTERS = 64
"""Ids, times, device names and digests are no longer than this, so they are never cut."""

Time = Annotated[datetime, Meta(tz=True)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Id = Annotated[str, Meta(pattern=ID_PATTERN)]
Name = Annotated[str, Meta(max_length=MAX_NAME_CHARACTERS)]

_Message = TypeVar("_Message")


def to_message_time(timestamp: float) -> datetime:
    """Convert seconds since 1970 to the time that a message carries: UTC, in whole seconds."""
    return datetime.fromtimestamp(int(timestamp), timezone.utc)


def clip_name(name: str | None) -> str | None:
    return name and name[:MAX_NAME_CHARACTERS]


def clip_text(text: str | None) -> str | None:
    return text and text[:MAX_TEXT_CHARACTERS]


def clip_labels(labels: Sequence[str], count: int = MAX_LABELS) -> tuple[str, ...]:
    return tuple(label[:MAX_NAME_CHARACTERS] for label in labels[:count])


def encode_fields(fields: dict[str, Any]) -> bytes:
    """Encode a message's fields as JSON, cutting its longest texts and lists until it fits MAX_JSON_BYTES."""
    payload = msgspec.json.encode(fields)
    characters = MAX_TEXT_CHARACTERS
    while len(payload) > MAX_JSON_BYTES and characters >= _MIN_CUT_CHARACTERS:
        shortened = {name: _shorten(msgspec.to_builtins(value), characters) for name, value in fields.items()}
        payload = msgspec.json.encode(shortened)
        characters //= 2
    return payload


def _shorten(value: Any, characters: int) -> Any:
    """Cut each text in `value` to `characters`, and each list or mapping to a quarter as many items."""
    items = characters // 4
    if isinstance(value, str):
        return value[:characters]
    if isinstance(value, list | tuple):
        return [_shorten(item, characters) for item in value[:items]]
    if isinstance(value, dict):
        return {key[:characters]: _shorten(item, characters) for key, item in list(value.items())[:items]}
    return value


def decode_message(payload: bytes | msgspec.Raw, kind: type[_Message], *, max_bytes: int = MAX_JSON_BYTES) -> _Message:
    """Decode JSON that is not trusted. Raises ValueError if it is too large, malformed or dated out of range."""
    if len(payload) > max_bytes:
        raise ValueError(f"too large, at {len(payload)} bytes")
    try:
        message = msgspec.json.decode(payload, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    time = getattr(message, "time", None)
    if time and not 0 <= time.timestamp() < MAX_TIMESTAMP:
        raise ValueError("its time is out of range")
    return message
