"""The values that the outbox stores: messages, and the state that a device keeps across a restart."""

import secrets
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from edge.mqtt.crop_state import CropState
from edge.mqtt.messages import MAX_SPOTS, Spot

QueuedKind = Literal["alert", "diagnosis", "photo"]
"""The kinds of message that are stored before they are sent."""


def new_epoch() -> str:
    return secrets.token_hex(4)


class DeviceState(msgspec.Struct, frozen=True, kw_only=True):
    """All that a device remembers across a restart, beside its messages and receipts."""

    epoch: str = msgspec.field(default_factory=new_epoch)
    """The random first part of every id."""
    diagnoses: int = 0
    """The sequence number of the last diagnosis in this epoch."""
    alerts: int = 0
    """The sequence number of the last alert in this epoch."""
    crop: CropState = CropState()
    ignored: tuple[Spot, ...] = ()
    requests: tuple[str, ...] = ()
    """The request names of the latest commands that changed something, so that none runs again after a restart."""
    dropped_photos: int = 0
    dropped_diagnoses: int = 0

    def id(self, sequence: int) -> str:
        return f"{self.epoch}-{sequence}"

    @property
    def next_diagnosis_id(self) -> str:
        return self.id(self.diagnoses + 1)

    def in_new_epoch(self) -> "DeviceState":
        """Start both sequences afresh, for when the record of which ids have been used may be lost."""
        return replace(self, epoch=new_epoch(), diagnoses=0, alerts=0)

    def with_history(self, earlier: "DeviceState") -> "DeviceState":
        """Add what an earlier state remembers, which could not be read when this one began."""
        return replace(
            self,
            crop=self.crop.with_history(earlier.crop),
            ignored=tuple(dict.fromkeys((*self.ignored, *earlier.ignored)))[:MAX_SPOTS],
            requests=(*earlier.requests, *self.requests),
            dropped_photos=earlier.dropped_photos + self.dropped_photos,
            dropped_diagnoses=earlier.dropped_diagnoses + self.dropped_diagnoses,
        )


class QueuedMessage(NamedTuple):
    kind: QueuedKind
    id: str
    payload: bytes


@dataclass(frozen=True)
class PicturePayloads:
    """What a device publishes about one picture, by topic."""

    diagnosis: bytes
    photo: bytes = field(repr=False)
    image: bytes = field(repr=False)


@dataclass(frozen=True)
class NewestDiagnosis:
    """The payloads of the retained `diagnosis` and `image` topics."""

    id: str
    diagnosis: bytes
    image: bytes = field(repr=False)


@dataclass(frozen=True)
class OutboxEntry:
    """One write to the outbox, which is stored whole or not at all."""

    state: DeviceState
    messages: tuple[QueuedMessage, ...] = ()
    newest: NewestDiagnosis | None = None
    receipt: int | None = None
    """Marks a folder's photo as done: see `Frame.receipt`."""

    def with_picture(self, payloads: PicturePayloads, receipt: int | None = None) -> "OutboxEntry":
        """Add a picture's messages, under `state.next_diagnosis_id`."""
        identifier = self.state.next_diagnosis_id
        diagnosis = QueuedMessage("diagnosis", identifier, payloads.diagnosis)
        photo = QueuedMessage("photo", identifier, payloads.photo)
        return OutboxEntry(
            state=replace(self.state, diagnoses=self.state.diagnoses + 1),
            messages=(*self.messages, diagnosis, photo),
            newest=NewestDiagnosis(identifier, payloads.diagnosis, payloads.image),
            receipt=receipt,
        )
