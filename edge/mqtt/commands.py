"""The commands that a device takes, and their replies. docs/mqtt.md describes their fields.

A command goes to `command/<its name>`, and its reply comes back on `reply/<request>`. JSON holds bytes as base64.
"""

from typing import Annotated, ClassVar, Generic, Literal, TypeVar

import msgspec
from msgspec import Meta

from edge.mqtt.fields import Fraction, Id, Name, Time, decode_message
from edge.mqtt.messages import MAX_FOUND_LABELS
from edge.mqtt.topics import MAX_PAYLOAD_BYTES
from edge.system.board import EARLIEST_TRUE_TIME
from edge.vision.diagnosis import Status

MAX_LEAVES = 6
MAX_FEATURES = 8192
MAX_SPOTS = 8
MAX_RESEND = 200
MAX_WITHDRAWN_IDS = 32

ErrorCode = Literal[
    "unknown_command",
    "invalid_command",
    "expired",
    "too_often",
    "busy",
    "no_model",
    "outbox_full",
    "camera_failed",
    "camera_timeout",
    "no_new_picture",
    "no_live_view",
    "bad_photo",
    "picture_failed",
    "photo_gone",
    "clock_is_set",
    "collect_is_set",
    "disk_unwritable",
    "too_many_withdrawals",
    "reply_too_large",
]
_Ids = Annotated[tuple[Id, ...], Meta(max_length=MAX_WITHDRAWN_IDS)]
_Labels = Annotated[tuple[Name, ...], Meta(max_length=MAX_FOUND_LABELS)]


class Spot(msgspec.Struct, frozen=True):
    """A disc of the picture. Its radius is a share of the shorter side."""

    x: Fraction
    y: Fraction
    radius: Annotated[float, Meta(ge=0.01, le=0.2)] = 0.08


class LeafVerdict(msgspec.Struct, frozen=True, kw_only=True):
    """What was found in one picture that is not stored."""

    status: Status
    labels: tuple[str, ...] = ()
    confidence: Fraction
    reason: Name | None = None
    """A `Reason`. Any name is accepted, because a newer device may know more of them."""
    image: bytes = b""
    """A small JPEG, with the heat map if it is diseased."""


class PictureGuess(msgspec.Struct, frozen=True, kw_only=True):
    """What the model makes of one picture that is to be labelled."""

    status: Status
    likeliest: Status
    """The status that it would have if no check declined it."""
    labels: _Labels = ()
    """The diseases that it would have then."""
    confidence: Fraction
    features: Annotated[bytes, Meta(max_length=2 * MAX_FEATURES)]
    """The network's pooled features, as little-endian float16 values."""


class CommandReply(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The base of every reply. `ok` is false in an `ErrorReply`, and true in all the others."""

    ok: bool


class ErrorReply(CommandReply, frozen=True, kw_only=True):
    """The reply to any command that failed or was refused."""

    error: str = ""
    """What went wrong, in English."""
    code: Name | None = None
    """An `ErrorCode`, or a newer one. Release 0.2.0 sends none."""
    photo: int | None = None
    """With `bad_photo`, which of the command's photos it is, counting from 1."""


class CaptureReply(CommandReply, frozen=True, kw_only=True):
    id: Id
    """The id of the new diagnosis."""


class DiagnoseReply(CommandReply, frozen=True, kw_only=True):
    verdict: LeafVerdict
    """The verdict on the whole plant. It has no image."""
    leaves: tuple[LeafVerdict, ...]


class AimReply(CommandReply, frozen=True, kw_only=True):
    verdict: LeafVerdict
    sharpness: float | None = None
    """The frame's sharpness, as a multiple of the least that the model accepts."""
    leaf_size: float | None = None
    """About how much of the frame's shorter side one leaf takes."""
    closer: float | None = None
    """If the leaves are too small to judge, about how many times closer the camera should be."""


class ResendReply(CommandReply, frozen=True, kw_only=True):
    messages: tuple[msgspec.Raw, ...] = ()
    """The messages as they were first published, in order."""
    through: int
    """Up to this place in the sequence, whatever is not in `messages` is gone for good."""
    epoch: Name | None = None
    """The present epoch of the device that answers, which tells apart two devices that have one name."""


class PhotoReply(CommandReply, frozen=True, kw_only=True):
    photo: bytes
    """A JPEG with no heat map on it."""


class IgnoreReply(CommandReply, frozen=True, kw_only=True):
    """Says only that the spots were stored."""


class PingReply(CommandReply, frozen=True, kw_only=True):
    """Says only that the device is there. A fresh `health` follows it."""


class SetTimeReply(CommandReply, frozen=True, kw_only=True):
    moved: float = 0.0
    """The seconds by which the device's time has moved forward."""


class WithdrawReply(CommandReply, frozen=True, kw_only=True):
    labels: tuple[str, ...] = ()
    """The diseases that are withdrawn."""
    skipped: tuple[str, ...] = ()
    """The ids that had nothing to withdraw: they are unknown or too old, or show no disease."""


class RestoreReply(CommandReply, frozen=True, kw_only=True):
    labels: tuple[str, ...] = ()
    """The diseases whose withdrawal was undone."""


class CollectedReply(CommandReply, frozen=True, kw_only=True):
    """One collected picture. After the last one, `photo` and `name` are None."""

    photo: bytes | None = None
    name: str | None = None
    remaining: int = 0


class CollectReply(CommandReply, frozen=True, kw_only=True):
    """Says only that the choice was stored."""


class GuessReply(CommandReply, frozen=True, kw_only=True):
    model: str
    guesses: tuple[PictureGuess, ...]


def make_error(code: ErrorCode, error: str) -> ErrorReply:
    return ErrorReply(ok=False, error=error, code=code)


ReplyT = TypeVar("ReplyT", bound=CommandReply)


class Command(msgspec.Struct, Generic[ReplyT], frozen=True, kw_only=True):
    """The base of every command. Its type parameter is the reply that the command gets if it succeeds."""

    reply_type: ClassVar[type]

    request: Annotated[str, Meta(pattern=r"\A[0-9A-Za-z_-]{1,64}\Z")] | None = None
    """Names the reply's topic. A request that has been seen is not run again."""
    expires: Time | None = None

    def decode_reply(self, payload: bytes) -> ReplyT | ErrorReply:
        """Decode a device's reply to this command. Raises ValueError if it is malformed."""
        succeeded = decode_message(payload, CommandReply, max_bytes=MAX_PAYLOAD_BYTES).ok
        return decode_message(payload, self.reply_type if succeeded else ErrorReply, max_bytes=MAX_PAYLOAD_BYTES)


class Capture(Command[CaptureReply], frozen=True, kw_only=True):
    """Take a picture now. It counts like any other."""

    reply_type = CaptureReply


class Diagnose(Command[DiagnoseReply], frozen=True, kw_only=True):
    """Diagnose photos of one plant's leaves. Nothing is stored."""

    reply_type = DiagnoseReply

    photos: Annotated[tuple[bytes, ...], Meta(min_length=1, max_length=MAX_LEAVES)]


class Aim(Command[AimReply], frozen=True, kw_only=True):
    """Show what the camera sees now. Nothing is stored."""

    reply_type = AimReply


class Resend(Command[ResendReply], frozen=True, kw_only=True):
    """Send again what the outbox still holds from a range of one sequence, up to MAX_RESEND messages."""

    reply_type = ResendReply

    kind: Literal["diagnosis", "alert"] = "diagnosis"
    epoch: Annotated[str, Meta(max_length=32)]
    first: Annotated[int, Meta(ge=1, le=10**18)]
    last: Annotated[int, Meta(ge=1, le=10**18)]


class Photo(Command[PhotoReply], frozen=True, kw_only=True):
    """Send a diagnosis's clean photo again, if the outbox still holds it."""

    reply_type = PhotoReply

    id: Id


class Ignore(Command[IgnoreReply], frozen=True, kw_only=True):
    """Replace the spots that are painted out before each picture is diagnosed."""

    reply_type = IgnoreReply

    spots: Annotated[tuple[Spot, ...], Meta(max_length=MAX_SPOTS)]


class Withdraw(Command[WithdrawReply], frozen=True, kw_only=True):
    """Take out the evidence of these diagnoses or this alert, which the farmer has called wrong."""

    reply_type = WithdrawReply

    diagnoses: _Ids = ()
    alert: Id | None = None
    labels: _Labels = ()
    """If any are given, the other diseases of those messages stay."""
    healthy: bool = True
    """False if the farmer says that it is something else, so that the pictures do not count as healthy either."""

    def __post_init__(self) -> None:
        if not (self.diagnoses or self.alert):
            raise ValueError("give diagnoses or an alert")


class Restore(Command[RestoreReply], frozen=True, kw_only=True):
    """Undo the withdrawal of these diagnoses or this alert. With `labels` alone, undo all of those diseases'."""

    reply_type = RestoreReply

    diagnoses: _Ids = ()
    alert: Id | None = None
    labels: _Labels = ()

    def __post_init__(self) -> None:
        if not (self.diagnoses or self.alert or self.labels):
            raise ValueError("give diagnoses, an alert or labels")


class Collected(Command[CollectedReply], frozen=True, kw_only=True):
    """Send the collected frame or tile whose name follows `after`."""

    reply_type = CollectedReply

    after: Annotated[str, Meta(max_length=200)] = ""


class Collect(Command[CollectReply], frozen=True, kw_only=True):
    """Start or stop collecting pictures. The choice outlasts a restart."""

    reply_type = CollectReply

    on: bool


class Guess(Command[GuessReply], frozen=True, kw_only=True):
    """Give the model's guess at each photo, and its features, for choosing what to label. Nothing is stored."""

    reply_type = GuessReply

    photos: Annotated[tuple[bytes, ...], Meta(min_length=1, max_length=MAX_LEAVES)]


class Ping(Command[PingReply], frozen=True, kw_only=True):
    """Publish `health` now. Unlike a retained message, an answer proves that the device is running."""

    reply_type = PingReply


class SetTime(Command[SetTimeReply], frozen=True, kw_only=True):
    """Tell a device that has no time server what the time is. It keeps an offset, and leaves its system clock alone."""

    reply_type = SetTimeReply

    time: Time

    def __post_init__(self) -> None:
        if self.time.timestamp() < EARLIEST_TRUE_TIME:
            raise ValueError("that time is before this release was made")


COMMANDS: dict[str, type[Command]] = {
    kind.__name__.lower(): kind
    for kind in (
        Capture,
        Diagnose,
        Aim,
        Resend,
        Photo,
        Ignore,
        Withdraw,
        Restore,
        Collected,
        Collect,
        Guess,
        Ping,
        SetTime,
    )
}
"""Each command by the last level of its topic."""
