"""What goes into the outbox."""

import secrets
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from edge.daemon.alerts import CropState
from edge.mqtt.messages import Spot

Queued = Literal["alert", "diagnosis", "photo"]


def new_epoch() -> str:
    return secrets.token_hex(4)


class DeviceState(msgspec.Struct, frozen=True, kw_only=True):
    """All that a device remembers across a restart, beside its messages and receipts."""

    epoch: str = msgspec.field(default_factory=new_epoch)
    diagnoses: int = 0
    alerts: int = 0
    """How far the two sequences have got in this epoch."""
    standing: CropState = CropState()
    ignored: tuple[Spot, ...] = ()
    requests: tuple[str, ...] = ()
    """The latest commands that changed something."""
    dropped_photos: int = 0
    dropped_diagnoses: int = 0

    def id(self, sequence: int) -> str:
        return f"{self.epoch}-{sequence}"

    def in_new_epoch(self) -> "DeviceState":
        """For when the record of which ids are spent may have been lost."""
        return msgspec.structs.replace(self, epoch=new_epoch(), diagnoses=0, alerts=0)


class QueuedMessage(NamedTuple):
    kind: Queued
    id: str
    payload: bytes


@dataclass(frozen=True)
class NewestDiagnosis:
    id: str
    diagnosis: bytes
    image: bytes = field(repr=False)


@dataclass(frozen=True)
class OutboxEntry:
    """It is stored whole or not at all."""

    notes: DeviceState
    messages: tuple[QueuedMessage, ...] = ()
    newest: NewestDiagnosis | None = None
    receipt: int | None = None
