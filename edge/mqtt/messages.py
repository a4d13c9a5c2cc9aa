"""The JSON that passes between a device and those who command it or read its alerts.

A command goes to `command/<its name>`, and its answer comes back on `reply/<request>`. JSON holds bytes as base64.
"""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.mqtt.topics import ID
from edge.system.board import ClockState
from edge.vision.diagnosis import SCHEMA, Reason, Status

MAX_LEAVES = 6
MAX_SPOTS = 8
MAX_RESEND = 200

Time = Annotated[datetime, Meta(tz=True)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Id = Annotated[str, Meta(pattern=ID)]
Event = Literal["confirmed", "spreading", "cleared", "blind"]


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    id: Id
    """Alerts have a sequence of their own."""
    device: str
    time: Time
    clock: ClockState
    event_type: Event
    labels: tuple[str, ...] = ()
    affected: Fraction | None = None
    diagnosis: Id | None = None
    """The picture that raised it."""
    message: str
    """One sentence in the device's language."""
    simulated: bool = False


class Spot(msgspec.Struct, frozen=True):
    """A disc of the picture. Its radius is a share of the shorter side."""

    x: Fraction
    y: Fraction
    radius: Annotated[float, Meta(ge=0.01, le=0.2)] = 0.08


class Command(msgspec.Struct, frozen=True, kw_only=True):
    request: Annotated[str, Meta(pattern=r"\A[0-9A-Za-z_-]{1,64}\Z")] | None = None
    """Names the reply's topic. A request that has been seen is not run again."""
    expires: Time | None = None


class Capture(Command, frozen=True, kw_only=True):
    """Take a picture now. It counts like any other."""


class Diagnose(Command, frozen=True, kw_only=True):
    """Diagnose photos of one plant's leaves. Nothing is stored."""

    photos: Annotated[tuple[bytes, ...], Meta(min_length=1, max_length=MAX_LEAVES)]


class Aim(Command, frozen=True, kw_only=True):
    """Show what the camera sees now. Nothing is stored."""


class Resend(Command, frozen=True, kw_only=True):
    """The messages that the outbox still holds from a stretch of one sequence, up to MAX_RESEND of them."""

    kind: Literal["diagnosis", "alert"] = "diagnosis"
    epoch: Annotated[str, Meta(max_length=32)]
    first: Annotated[int, Meta(ge=1, le=10**18)]
    last: Annotated[int, Meta(ge=1, le=10**18)]


class Photo(Command, frozen=True, kw_only=True):
    """A diagnosis's clean photo, if the outbox still holds it."""

    id: Id


class Ignore(Command, frozen=True, kw_only=True):
    """Replace the spots that are painted out before each picture is diagnosed."""

    spots: Annotated[tuple[Spot, ...], Meta(max_length=MAX_SPOTS)]


class Collected(Command, frozen=True, kw_only=True):
    """The collected frame or tile whose name follows `after`."""

    after: Annotated[str, Meta(max_length=200)] = ""


COMMANDS: dict[str, type[Command]] = {
    kind.__name__.lower(): kind for kind in (Capture, Diagnose, Aim, Resend, Photo, Ignore, Collected)
}


class Leaf(msgspec.Struct, frozen=True, kw_only=True):
    """What was found in one picture that is not stored."""

    status: Status
    labels: tuple[str, ...] = ()
    confidence: Fraction
    reason: Reason | None = None
    image: bytes = b""
    """A small JPEG, with the heat map if it is diseased."""


class Reply(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Each command fills only its own fields."""

    ok: bool
    error: str | None = None
    id: Id | None = None
    """`capture`: the new diagnosis."""
    verdict: Leaf | None = None
    """`diagnose`: the leaves together, with no image. `aim`: the frame."""
    leaves: tuple[Leaf, ...] = ()
    sharpness: float | None = None
    """`aim`: as a multiple of the least that the model accepts."""
    leaf_size: float | None = None
    """`aim`: about how much of the frame's shorter side one leaf takes."""
    messages: tuple[msgspec.Raw, ...] = ()
    """`resend`: as they were first published, in order."""
    through: int | None = None
    """`resend`: up to this place in the sequence, what is not in `messages` is gone for good."""
    photo: bytes | None = None
    """`photo` and `collected`: a clean JPEG. `collected` leaves it out after the last."""
    name: str | None = None
    remaining: int = 0
