"""The parts of devices' messages that the hub uses. None is trusted: what is malformed raises ValueError."""

import io
import re
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta
from PIL import JpegImagePlugin

from edge.mqtt.messages import MAX_SPOTS, Alert, Fraction, Id, Reply, Spot, Time
from edge.mqtt.topics import ID, MAX_PACKET
from edge.system.board import ClockState
from edge.vision.diagnosis import Status

MAX_TEXT_BYTES = 1 << 16
MAX_PICTURE_SIDE = 4096
_LAST_TIME = 2**33
"""In 2242. Later dates come from nothing but a fault, and overflow date libraries."""

Message = TypeVar("Message")
Word = Annotated[str, Meta(max_length=300)]
Sentence = Annotated[str, Meta(max_length=4096)]
Words = Annotated[tuple[Word, ...], Meta(max_length=1000)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
_Place = Annotated[float, Meta(ge=-2, le=3)]
_Row = Annotated[tuple[Fraction, ...], Meta(min_length=1, max_length=64)]


class Reading(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A `diagnosis` message."""

    id: Id
    time: Time
    clock: ClockState = "unverified"
    status: Status
    labels: Annotated[tuple[Word, ...], Meta(max_length=100)] = ()
    confidence: Fraction | None = None
    hotspot: tuple[Fraction, Fraction] | None = None
    reason: Word | None = None
    crop: Word | None = None
    model: Word | None = None
    affected: Fraction | None = None
    source: Sentence | None = None
    simulated: bool = False
    heatmap: Annotated[tuple[_Row, ...], Meta(min_length=1, max_length=64)] | None = None
    heatmap_extent: tuple[_Place, _Place, _Place, _Place] | None = None

    def __post_init__(self) -> None:
        if self.heatmap and len(set(map(len, self.heatmap))) > 1:
            raise ValueError("the heat map's rows differ in length")


class CameraHealth(msgspec.Struct, frozen=True):
    type: Word | None = None
    error: Sentence | None = None
    unreadable: Count = 0


class Newest(msgspec.Struct, frozen=True):
    diagnosis: Id | None = None
    alert: Id | None = None


class Health(msgspec.Struct, frozen=True, kw_only=True):
    time: Time
    clock: ClockState = "unverified"
    name: Word | None = None
    version: Word | None = None
    model: Word | None = None
    crop: Word | None = None
    labels: Words = ()
    healthy_labels: Words = ()
    multi_label: bool = False
    newest: Newest = Newest()
    diseases: Words = ()
    suspected: Words = ()
    blind: bool = False
    paused: Word | None = None
    ignored: Annotated[tuple[Spot, ...], Meta(max_length=MAX_SPOTS)] = ()
    collect: bool = False
    camera: CameraHealth = CameraHealth()
    faults: Annotated[dict[Word, Sentence], Meta(max_length=32)] = {}
    outbox_full: bool = False
    interval: Annotated[float, Meta(ge=0, le=86400)] | None = None
    temperature: float | None = None
    disk_free_mb: Count | None = None
    simulated: bool = False


def decode(payload: bytes | msgspec.Raw, kind: type[Message]) -> Message:
    if len(payload) > (MAX_PACKET if kind is Reply else MAX_TEXT_BYTES):
        raise ValueError(f"too large, at {len(payload)} bytes")
    try:
        message = msgspec.json.decode(payload, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    if isinstance(message, Reading | Health | Alert) and not 0 <= message.time.timestamp() < _LAST_TIME:
        raise ValueError("its time is out of range")
    return message


def salvage(payload: bytes | msgspec.Raw, kind: type[Message]) -> Message | None:
    """For one of many, such as a stored row: SQLite does not notice damage inside it, and it must not hide the rest."""
    try:
        return decode(payload, kind)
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
