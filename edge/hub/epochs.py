"""Follows a device from one epoch to the next, to order its messages with no clock and to notice a name clash.

An epoch's number rises along one card. It falls back when the card is restored, reflashed or cloned, and the hub then
starts a new generation. Messages are ordered by generation, then by epoch number, and then by sequence.
"""

import msgspec
from msgspec.structs import replace

from edge.mqtt.health import Health
from edge.mqtt.messages import DiagnosisMessage
from edge.mqtt.topics import read_epoch_number, split_id

CLASH_SECONDS = 86400
"""Two falls of the epoch's number within this time are a name clash, which lasts until this time passes without one."""
_NUMBER_BITS = 32
"""Release 0.2.0 stored times as places. They fit in these bits, so they count as generation 0."""


class EpochOrder(msgspec.Struct, frozen=True):
    """What a device's live health messages have shown of its epochs. Times are on the monotonic clock."""

    generation: int = 1
    present: str | None = None
    former: str | None = None
    """The epoch before the present one. No card goes back to an epoch, so if this one returns there are two boards."""
    abandoned: str | None = None
    """The epoch from which the number last fell."""
    fell_at: float | None = None
    clashed_at: float | None = None

    def place(self, epoch: str) -> int:
        """Return the sort key of an epoch that is first seen now."""
        return (self.generation << _NUMBER_BITS) + min(read_epoch_number(epoch), (1 << _NUMBER_BITS) - 1)

    def after(self, place: int) -> "EpochOrder":
        """Start a generation that sorts after `place`."""
        return replace(self, generation=max(self.generation, place >> _NUMBER_BITS) + 1)

    def shift_times(self, seconds: float) -> "EpochOrder":
        """Add to its times. They are stored relative to the moment of saving, since the hub's clock may jump too."""
        fell_at, clashed_at = (None if at is None else at + seconds for at in (self.fell_at, self.clashed_at))
        return replace(self, fell_at=fell_at, clashed_at=clashed_at)

    def has_fallen_lately(self, now: float) -> bool:
        return _is_lately(self.fell_at, now)

    def has_clash(self, now: float) -> bool:
        return _is_lately(self.clashed_at, now)

    def follow(self, health: Health, now: float) -> "EpochOrder":
        """Return the order after a live health message."""
        epoch = find_epoch(health)
        if epoch is None or epoch == self.present:
            return self
        order = replace(self, present=epoch, former=self.present)
        has_returned = epoch == self.former
        if self.present is None or (read_epoch_number(epoch) > read_epoch_number(self.present) and not has_returned):
            return order
        order = replace(order, generation=self.generation + 1)
        if not health.epoch or "outbox" in health.faults:  # Without its outbox, one board starts again from 1.
            return order
        is_clash = has_returned or self.has_fallen_lately(now)
        return replace(order, abandoned=self.present, fell_at=now, clashed_at=now if is_clash else None)

    def follow_diagnosis(self, diagnosis: DiagnosisMessage, now: float) -> "EpochOrder":
        """Return the order after a diagnosis. If the present epoch continues the abandoned one, its board is back."""
        if not diagnosis.previous or not self.has_fallen_lately(now):
            return self
        is_back = (split_id(diagnosis.previous)[0], split_id(diagnosis.id)[0]) == (self.abandoned, self.present)
        return replace(self, clashed_at=now) if is_back else self

    def is_stale(self, retained: Health, known: Health) -> bool:
        """Return whether a retained health is older than the known one, as it can be after a broker's crash."""
        epoch, known_epoch = find_epoch(retained), find_epoch(known)
        if epoch == known_epoch:
            return _measure_progress(retained) < _measure_progress(known)
        if epoch and epoch == self.former:
            return True
        if retained.clock == known.clock == "synchronized" and retained.time > known.time:
            return False
        return read_epoch_number(epoch or "") < read_epoch_number(known_epoch or "")


def find_epoch(health: Health) -> str | None:
    """Return the epoch that a health message is from. Release 0.2.0 shows it only in its newest ids."""
    newest_id = health.newest.diagnosis or health.newest.alert
    return health.epoch or (split_id(newest_id)[0] if newest_id else None)


def _measure_progress(health: Health) -> tuple[int, int]:
    return health.uptime or 0, split_id(health.newest.diagnosis)[1] if health.newest.diagnosis else 0


def _is_lately(moment: float | None, now: float) -> bool:
    return moment is not None and now - moment < CLASH_SECONDS
