"""The `health` message, in which a device describes itself, its camera, its outbox and its updates."""

from itertools import islice
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta
from msgspec.structs import asdict, force_setattr

from edge.cameras.camera import CameraHealth
from edge.mqtt.commands import MAX_SPOTS, Spot
from edge.mqtt.fields import (
    MAX_NAME_CHARACTERS,
    MAX_TEXT_CHARACTERS,
    Count,
    Fraction,
    Id,
    Name,
    Time,
    clip_labels,
    clip_name,
    clip_text,
    encode_fields,
)
from edge.mqtt.topics import HEARTBEAT_SECONDS
from edge.system.board import ClockState
from edge.vision.diagnosis import SCHEMA

MAX_FAULTS = 32
MAX_INTERVAL_SECONDS = 365 * 86400
"""Well above the longest `interval` in a config, since a hot board stretches that."""

Slot = Literal["model", "settings", "advice"]
"""What an update replaces."""
Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Version = Annotated[int, Meta(ge=0, lt=1 << 53)]
UpdateStatus = Literal["downloading", "trying", "postponed", "installed", "rolled_back", "skipped", "refused"]


class UpdateOutcome(msgspec.Struct, frozen=True, kw_only=True):
    """How far one update has got on a device, or how it ended."""

    id: str
    target: str
    slot: Slot
    version: Version = 0
    """0 if its signature was not accepted."""
    status: Name
    """An `UpdateStatus`. Any name is accepted, because a newer device may know more of them."""
    detail: str = ""


class Withdrawal(msgspec.Struct, frozen=True, kw_only=True):
    """A shipped value that the device has stopped using, though the operator did not undo it."""

    key: str
    """A key of the device's config, such as `interval` or `model`, or else `trial`."""
    model: str | None = None
    """The id of the model, if one was withdrawn."""
    reason: str

    def __str__(self) -> str:
        subject = f"{self.key} {self.model}" if self.model else self.key
        return f"the shipped {subject} was withdrawn, because {self.reason}"


class UpdateReport(msgspec.Struct, frozen=True, kw_only=True):
    """What a device says about updates. Release 0.2.0 sends none of the last four fields, whose defaults fit it."""

    key: str | None = None
    """The fingerprint of the key that the device trusts. Without one it takes no updates."""
    model: Digest | None = None
    """The newest shipped model that it holds, which a rollback would undo."""
    shipped: tuple[str, ...] = ()
    """The keys of its config that shipped values override."""
    interrupted: bool = False
    """Whether the daemon last ended in the middle of an update."""
    outcomes: tuple[UpdateOutcome, ...] = ()
    manifest_format: int = 1
    """The newest format of manifest that the device reads."""
    model_format: int = 1
    """The newest format of model file that the device reads."""
    trial: str | None = None
    """The id of the model that is on trial."""
    withdrawn: tuple[Withdrawal, ...] = ()


class Disagreement(msgspec.Struct, frozen=True, kw_only=True):
    """The pictures on which the model in use gave one answer, and the model on trial another.

    An answer is `healthy`, `declined`, or the diseases in alphabetical order with `+` between them.
    """

    current: str
    trial: str
    pictures: Count
    diagnosis: Id
    """The newest of them."""


class TrialReport(msgspec.Struct, frozen=True, kw_only=True):
    """How the model on trial has compared with the one in use, since either of them last changed."""

    model: str
    against: str
    pictures: Count = 0
    """The daylight pictures that both have judged."""
    disagreed: Count = 0
    declined: Count = 0
    """How many of the pictures the model on trial has declined."""
    disagreements: tuple[Disagreement, ...] = ()
    """The commonest kinds, most frequent first."""


class NewestIds(msgspec.Struct, frozen=True):
    """The last id in each of a device's two sequences, by which a reader finds the messages that it has missed."""

    diagnosis: Id | None = None
    alert: Id | None = None


class DeviceFault(NamedTuple):
    """What is wrong with one part of a device."""

    code: str
    """What a reader translates. docs/mqtt.md lists the codes."""
    text: str
    """The same in English, with any details."""


class DiseaseReport(msgspec.Struct, frozen=True, kw_only=True):
    """The evidence for one confirmed or suspected disease."""

    label: str
    confirmed: bool = False
    progress: Fraction = 0.0
    """How far it is on the way to being cleared if it is confirmed, and otherwise to being confirmed."""
    pictures: tuple[Id, ...] = ()
    """The diagnoses behind it, newest first. One picture stands for all its repeats."""


class WithdrawalReport(msgspec.Struct, frozen=True, kw_only=True):
    """A disease that the farmer has called wrong, and that does not count in `places` for now."""

    label: str
    until: Time
    diagnoses: tuple[Id, ...] = ()
    alerts: tuple[Id, ...] = ()
    places: tuple[tuple[Fraction, Fraction], ...] = ()


class Health(msgspec.Struct, frozen=True, kw_only=True):
    """The `health` message. docs/mqtt.md describes its fields.

    Over-long texts and lists are cut whenever one is made or decoded.
    """

    schema: int = SCHEMA
    version: Name | None = None
    epoch: Annotated[str, Meta(pattern=r"\A[0-9a-f]{1,32}\Z")] | None = None
    """The epoch of the ids that it makes now. Release 0.2.0 does not say."""
    uptime: Count | None = None
    """The seconds since the daemon started, which order one epoch's health messages whatever the clock does."""
    heartbeat: Annotated[float, Meta(gt=0, le=MAX_INTERVAL_SECONDS)] = HEARTBEAT_SECONDS
    """The most seconds until its next health message."""
    photos: Name = "all"
    """A `PhotoSetting`, or a newer one."""
    name: Name | None = None
    language: str | None = None
    interval: Annotated[float, Meta(ge=0, le=MAX_INTERVAL_SECONDS)] | None = None
    paused: Name | None = None
    """`night`, or `asleep` if the daemon has ended and means to run again after `heartbeat` seconds."""
    simulated: bool = False
    commands: tuple[Name, ...] | None = None
    """The commands that it can carry out now. Release 0.2.0 does not say."""
    state: Name | None = None
    summary: str | None = None
    unknown_reason: Name | None = None
    """An `UnknownReason`, or a newer one."""
    diseases: tuple[str, ...] = ()
    suspected: tuple[str, ...] = ()
    evidence: tuple[DiseaseReport, ...] = ()
    withdrawn: tuple[WithdrawalReport, ...] = ()
    declined: Fraction | None = None
    """The share of daylight pictures that were declined lately."""
    blind: bool = False
    camera: CameraHealth = CameraHealth("")
    ignored: Annotated[tuple[Spot, ...], Meta(max_length=MAX_SPOTS)] = ()
    collect: bool = False
    delegate: Name | None = None
    model: str | None = None
    strictness: Name | None = None
    crop: str | None = None
    labels: tuple[str, ...] = ()
    healthy_labels: tuple[str, ...] = ()
    multi_label: bool = False
    update: UpdateReport = UpdateReport()
    trial: TrialReport | None = None
    newest: NewestIds = NewestIds()
    queue: Count = 0
    backlog: Count = 0
    """The photos that wait in its folder."""
    dropped: Count = 0
    dropped_diagnoses: Count = 0
    outbox_full: bool = False
    faults: dict[str, str] = {}
    fault_codes: dict[str, str] = {}
    """The code of each of `faults`. A reader shows the English text if that is missing or unknown."""
    refused: dict[str, str] = {}
    temperature: float | None = None
    disk_free_mb: Count | None = None
    clock: ClockState = "unverified"
    clock_source: Name | None = None
    """A `ClockSource`, or a newer one."""
    time: Time

    def __post_init__(self) -> None:
        for field in ("language", "model", "crop", "summary"):
            force_setattr(self, field, clip_name(getattr(self, field)))
        for field in ("diseases", "suspected", "labels", "healthy_labels"):
            force_setattr(self, field, clip_labels(getattr(self, field)))
        for field in ("faults", "fault_codes", "refused"):
            force_setattr(self, field, _clip_faults(getattr(self, field)))
        force_setattr(self, "camera", _clip_camera(self.camera))

    def encode(self) -> bytes:
        """Return the payload that a device publishes."""
        return encode_fields(asdict(self) | {"time": self.time.isoformat()})


def _clip_faults(faults: dict[str, str]) -> dict[str, str]:
    return {part[:MAX_NAME_CHARACTERS]: text[:MAX_TEXT_CHARACTERS] for part, text in islice(faults.items(), MAX_FAULTS)}


def _clip_camera(camera: CameraHealth) -> CameraHealth:
    return CameraHealth(
        type=camera.type[:MAX_NAME_CHARACTERS],
        error=clip_text(camera.error),
        unreadable=msgspec.convert(camera.unreadable, Count),
        unreadable_photos=tuple(reason[:MAX_TEXT_CHARACTERS] for reason in camera.unreadable_photos[:MAX_FAULTS]),
    )
