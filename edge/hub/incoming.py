"""The parts of devices' messages that the hub uses. None is trusted: what is malformed raises ValueError."""

import io
import re
from typing import TypeVar

import msgspec
from PIL import JpegImagePlugin

from edge.mqtt.fields import decode_message
from edge.mqtt.topics import ID, MAX_PACKET

MAX_PICTURE_SIDE = 4096

Message = TypeVar("Message")


def salvage(payload: bytes | msgspec.Raw, kind: type[Message]) -> Message | None:
    """For one of many, such as a stored row: SQLite does not notice damage inside it, and it must not hide the rest."""
    try:
        return decode_message(payload, kind, max_bytes=MAX_PACKET)
    except (ValueError, TypeError):
        return None


def one_of(payload: bytes, words: tuple[str, ...]) -> str:
    if payload.decode() not in words:
        raise ValueError(f"not one of {', '.join(words)}")
    return payload.decode()


def jpeg_comment(jpeg: bytes) -> str:
    """Reads the header alone, and checks that the picture is safe to decode."""
    try:
        header = JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg))
    except Exception:  # Pillow reports damage with many types.
        raise ValueError("not a JPEG") from None
    if max(header.size) > MAX_PICTURE_SIDE:
        raise ValueError(f"over {MAX_PICTURE_SIDE} pixels a side")
    return str(header.info.get("comment", b"").decode(errors="replace"))


def picture_id(jpeg: bytes) -> str:
    if not re.match(ID, identifier := jpeg_comment(jpeg)):
        raise ValueError("a JPEG with no id in its comment")
    return identifier
