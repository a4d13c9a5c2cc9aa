"""The `diagnosis` and `alert` messages. docs/mqtt.md describes their fields."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import asdict, force_setattr

from edge.mqtt.fields import Fraction, Id, Name, Time, clip_labels, clip_name, clip_text, encode_fields
from edge.system.board import ClockState
from edge.vision.diagnosis import SCHEMA, Status, Tiles

MAX_FOUND_LABELS = 100
MIN_HEATMAP_EDGE = -2
MAX_HEATMAP_EDGE = 3

AlertType = Literal["confirmed", "spreading", "cleared", "ended", "check", "blind"]
AlertReason = Literal["model_changed", "withdrawn", "reset", "restored", "changed", "possible_disease"]
"""Why a disease has `ended`, why it is `confirmed` again, or why the farmer should `check` the crop."""
_HeatmapRow = Annotated[tuple[Fraction, ...], Meta(min_length=1, max_length=64)]
_Edge = Annotated[float, Meta(ge=MIN_HEATMAP_EDGE, le=MAX_HEATMAP_EDGE)]
"""An edge of a heat map, as a fraction of the photo. The outer cells may reach past the photo."""


class DiagnosisMessage(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The `diagnosis` message: `Diagnosis.to_dict`, with an id, a time and a coarse heat map.

    Over-long texts and lists are cut whenever one is made or decoded. `encode` gives the published form.
    `msgspec.json.encode` gives a shorter one for storage, without the fields that have their default values.
    """

    schema: int = SCHEMA
    source: str | None = None
    model: str | None = None
    crop: str | None = None
    status: Status
    labels: tuple[str, ...] = ()
    confidence: Fraction | None = None
    scores: dict[str, float] = {}
    hotspot: tuple[Fraction, Fraction] | None = None
    reason: Name | None = None
    affected: Fraction | None = None
    tiles: Tiles | None = None
    closer: float | None = None
    id: Id
    previous: Id | None = None
    """In the first diagnosis of an epoch, the id of the device's last one before it."""
    device: Name | None = None
    clock: ClockState = "unverified"
    simulated: bool = False
    time: Time
    taken: Time | None = None
    """When a folder's photo was taken."""
    recent: bool = True
    """False for a folder's old photo, which says nothing about the crop as it is now."""
    heatmap: Annotated[tuple[_HeatmapRow, ...], Meta(min_length=1, max_length=64)] | None = None
    heatmap_extent: tuple[_Edge, _Edge, _Edge, _Edge] | None = None

    def __post_init__(self) -> None:
        if self.heatmap and len(set(map(len, self.heatmap))) > 1:
            raise ValueError("the heat map's rows differ in length")
        force_setattr(self, "source", clip_text(self.source))
        force_setattr(self, "model", clip_name(self.model))
        force_setattr(self, "crop", clip_name(self.crop))
        force_setattr(self, "labels", clip_labels(self.labels, MAX_FOUND_LABELS))

    def encode(self) -> bytes:
        """Return the payload that a device publishes."""
        fields = asdict(self) | {"time": self.time.isoformat()}
        fields["taken"] = self.taken and self.taken.isoformat()
        for optional in ("reason", "affected", "tiles", "closer", "previous", "taken"):
            if fields[optional] is None:
                del fields[optional]
        if not self.taken:
            del fields["recent"]
        return encode_fields(fields)


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    """The `alert` message: a change in the crop's state that the farmer should hear of."""

    schema: int = SCHEMA
    id: Id
    """Alerts have a sequence of their own."""
    previous: Id | None = None
    """In the first alert of an epoch, the id of the device's last one before it."""
    device: str
    time: Time
    clock: ClockState
    event_type: Name
    """An `AlertType`. Any name is accepted, because a newer device may know more of them."""
    reason: Name | None = None
    """An `AlertReason`, or a newer one."""
    labels: tuple[str, ...] = ()
    affected: Fraction | None = None
    diagnosis: Id | None = None
    """The picture that raised it."""
    message: str
    """One sentence in the device's language."""
    simulated: bool = False

    def encode(self) -> bytes:
        """Return the payload that a device publishes."""
        return encode_fields(asdict(self))
