"""What a device says about updates, as `update` in its health."""

from typing import Literal

import msgspec

from edge.updates.protocol import Digest, Slot, Update, Version

Status = Literal["downloading", "trying", "postponed", "installed", "rolled_back", "skipped", "refused"]


class UpdateOutcome(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    target: str
    slot: Slot
    version: Version = 0
    """0 if its signature was not accepted."""
    status: Status
    detail: str = ""

    @classmethod
    def of(cls, update: Update, status: Status, detail: str = "") -> "UpdateOutcome":
        about = update.manifest
        return cls(
            id=update.id, target=about.target, slot=about.slot, version=about.version, status=status, detail=detail
        )


class UpdateReport(msgspec.Struct, frozen=True, kw_only=True):
    key: str | None = None
    """The fingerprint of the key that the device trusts. Without one it takes no updates."""
    model: Digest | None = None
    """The newest shipped model that it holds, which a rollback would undo."""
    shipped: tuple[str, ...] = ()
    """The keys of its config that shipped values stand in for."""
    interrupted: bool = False
    """The daemon last ended in the middle of an update."""
    outcomes: tuple[UpdateOutcome, ...] = ()
