"""The values that the outbox stores: messages, and the state that a device keeps across a restart."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from edge.config.device import PhotoSetting
from edge.mqtt.commands import MAX_SPOTS, Spot
from edge.mqtt.crop_state import CropState
from edge.mqtt.health import NewestIds, TrialReport
from edge.mqtt.topics import make_epoch, read_epoch_number
from edge.system.offset_clock import ClockOffset

QueuedKind = Literal["alert", "diagnosis", "photo"]
"""The kinds of message that are stored before they are sent."""


class FormerState(msgspec.Struct, frozen=True):
    """What a device knew of its crop under its last name. It comes back if the device takes that name again."""

    device: str
    crop: CropState
    ignored: tuple[Spot, ...]


class DeviceState(msgspec.Struct, frozen=True, kw_only=True):
    """All that a device remembers across a restart, beside its messages and receipts."""

    device: str | None = None
    """The name that all this belongs to."""
    epoch: str = msgspec.field(default_factory=make_epoch)
    """The first part of every id."""
    diagnoses: int = 0
    """The sequence number of the last diagnosis in this epoch."""
    alerts: int = 0
    """The sequence number of the last alert in this epoch."""
    earlier: NewestIds = NewestIds()
    """The last ids from before this epoch."""
    crop: CropState = CropState()
    ignored: tuple[Spot, ...] = ()
    trial: TrialReport | None = None
    clock_offset: ClockOffset | None = None
    photos: PhotoSetting = "all"
    """The setting under which the unsent photos were queued."""
    last_photo: float | None = None
    """When a photo was last found important enough to send."""
    requests: tuple[str, ...] = ()
    """The request names of the latest commands that changed something, so that none runs again after a restart."""
    dropped_photos: int = 0
    dropped_diagnoses: int = 0
    former: FormerState | None = None
    former_names: dict[str, str] = {}
    """For each epoch with unsent messages from under another name, that name."""

    def id(self, sequence: int) -> str:
        return f"{self.epoch}-{sequence}"

    @property
    def next_diagnosis_id(self) -> str:
        return self.id(self.diagnoses + 1)

    @property
    def newest(self) -> NewestIds:
        return NewestIds(
            diagnosis=self.id(self.diagnoses) if self.diagnoses else self.earlier.diagnosis,
            alert=self.id(self.alerts) if self.alerts else self.earlier.alert,
        )

    def in_new_epoch(self, *, after: str | None = None) -> "DeviceState":
        """Start both sequences afresh, in an epoch that is numbered after this one and after the epoch `after`."""
        number = max(read_epoch_number(self.epoch), read_epoch_number(after or "")) + 1
        return replace(self, epoch=make_epoch(number), diagnoses=0, alerts=0, earlier=self.newest)

    def under_name(self, device: str, unsent_epochs: Iterable[str]) -> "DeviceState":
        """Return the state of the device called `device`. Another name's crop and messages do not become its own."""
        old_name = self.device or device
        names = {epoch: self.former_names.get(epoch, old_name) for epoch in unsent_epochs}
        state = replace(self, device=device, former_names={e: name for e, name in names.items() if name != device})
        if old_name == device:
            return state
        own = self.former if self.former and self.former.device == device else FormerState(device, CropState(), ())
        former = FormerState(old_name, self.crop, self.ignored)
        return replace(state, crop=own.crop, ignored=own.ignored, former=former, earlier=NewestIds(), trial=None)

    def with_history(self, earlier: "DeviceState") -> "DeviceState":
        """Add what an earlier state remembers, which could not be read when this one began."""
        own, old = self.newest, earlier.newest
        return replace(
            self.in_new_epoch(after=earlier.epoch),
            earlier=NewestIds(own.diagnosis or old.diagnosis, own.alert or old.alert),
            crop=self.crop.with_history(earlier.crop),
            ignored=tuple(dict.fromkeys((*self.ignored, *earlier.ignored)))[:MAX_SPOTS],
            requests=(*earlier.requests, *self.requests),
            dropped_photos=earlier.dropped_photos + self.dropped_photos,
            dropped_diagnoses=earlier.dropped_diagnoses + self.dropped_diagnoses,
            former=earlier.former,
            former_names=earlier.former_names,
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
    """Empty if there is none to publish."""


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
    held: tuple[QueuedMessage, ...] = ()
    """Messages that are not published, and wait for a reader to ask for them."""

    def with_picture(
        self, payloads: PicturePayloads, receipt: int | None = None, *, send_photo: bool = True, recent: bool = True
    ) -> "OutboxEntry":
        """Add a picture's messages, under `state.next_diagnosis_id`. Only a `recent` one becomes the newest."""
        identifier = self.state.next_diagnosis_id
        messages = (*self.messages, QueuedMessage("diagnosis", identifier, payloads.diagnosis))
        photo = QueuedMessage("photo", identifier, payloads.photo)
        return OutboxEntry(
            state=replace(self.state, diagnoses=self.state.diagnoses + 1),
            messages=(*messages, photo) if send_photo else messages,
            newest=NewestDiagnosis(identifier, payloads.diagnosis, payloads.image) if recent else None,
            receipt=receipt,
            held=() if send_photo else (photo,),
        )
