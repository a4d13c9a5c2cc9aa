"""A device's record of updates, and the rules by which it changes. Nothing here touches a file."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from edge.updates.protocol import Digest, Manifest, Slot, Version
from edge.updates.report import UpdateOutcome

FORMAT = 1
_UNDONE_KEPT = 16


class Kept(msgspec.Struct, frozen=True, kw_only=True):
    """Content that was shipped and taken."""

    slot: Slot
    target: str
    version: Version
    sha256: Digest
    keys: tuple[str, ...]
    """The keys of the config that it stands in for."""


class Ledger(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    kept: tuple[Kept, ...] = ()
    """Oldest first: up to two models, one advice file, and the settings for this device and for the fleet."""
    outcomes: tuple[UpdateOutcome, ...] = ()
    """The last for each target and slot. Whatever is not newer is a replay."""
    undone: tuple[tuple[Digest, Version], ...] = ()
    """Models that were rolled back, and when. One of them may still lie on the broker under the other target."""
    configured: dict[str, str] = {}
    """What the owner's config last said, by which their edits are noticed."""
    last_good: Digest | None = None
    """The copy of the configured model."""
    trials: tuple[str, ...] = ()
    """An update's id for each trial that began and never ended."""

    def in_slot(self, slot: Slot) -> list[Kept]:
        return [kept for kept in self.kept if kept.slot == slot]

    def last(self, target: str, slot: Slot) -> UpdateOutcome | None:
        return next((one for one in self.outcomes if (one.target, one.slot) == (target, slot)), None)

    def overtaken(self, manifest: Manifest) -> str | None:
        """Why an update for one target is not needed after what came for the other."""
        if manifest.undoes or manifest.slot == "settings":
            return None
        if any(sha256 == manifest.sha256 and version > manifest.version for sha256, version in self.undone):
            return "it has been rolled back"
        if any(kept.version > manifest.version for kept in self.in_slot(manifest.slot)):
            return "a newer one is in use"
        return None

    def with_outcome(self, outcome: UpdateOutcome) -> "Ledger":
        last = self.last(outcome.target, outcome.slot)
        outcomes = (*(one for one in self.outcomes if one is not last), outcome)
        return replace(self, outcomes=outcomes, trials=() if outcome.slot == "model" else self.trials)

    def with_content(self, manifest: Manifest, keys: tuple[str, ...], damaged: set[str]) -> "Ledger":
        slot, target = manifest.slot, manifest.target
        new = Kept(slot=slot, target=target, version=manifest.version, sha256=manifest.sha256, keys=keys)
        if any(replace(kept, keys=keys) == new for kept in self.kept):
            return self  # Fetched again to mend its file.
        older = self.in_slot(slot)
        if slot == "model":
            older = [kept for kept in older if kept.sha256 not in {new.sha256, *damaged}][-1:]
        else:
            older = [kept for kept in older if slot == "settings" and kept.target != target]
        others = [kept for kept in self.kept if kept.slot != slot]
        return replace(self, kept=tuple(sorted([*others, *older, new], key=lambda kept: kept.version)))

    def with_rollback(self, rollback: Manifest) -> "Ledger":
        return replace(
            self,
            kept=tuple(one for one in self.kept if one.sha256 not in rollback.undoes or one.version > rollback.version),
            undone=(*self.undone, *((sha256, rollback.version) for sha256 in rollback.undoes))[-_UNDONE_KEPT:],
        )

    def with_config(self, configured: dict[str, str]) -> "Ledger":
        """A key that the owner has edited since it was shipped goes back to being theirs."""
        edited = {key for key, value in self.configured.items() if configured.get(key) != value}
        kept = (replace(one, keys=tuple(key for key in one.keys if key not in edited)) for one in self.kept)
        return replace(self, configured=configured, kept=tuple(one for one in kept if one.keys))
