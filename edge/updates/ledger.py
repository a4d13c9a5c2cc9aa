"""A device's record of updates, and the rules by which it changes. Nothing here touches a file."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import asdict, replace

from edge.mqtt.health import Digest, UpdateOutcome, Version, Withdrawal
from edge.system.versioned import decode_versioned
from edge.updates.crops import ModelInfo
from edge.updates.protocol import Manifest, UpdateSlot, update_topic

LEDGER_FORMAT = 2
MAX_REMEMBERED_ROLLBACKS = 64
MAX_OUTCOMES = 48


class InstalledUpdate(msgspec.Struct, frozen=True, kw_only=True):
    """A model, trial model, settings file or advice file that was shipped and installed."""

    slot: UpdateSlot
    target: str
    version: Version
    sha256: Digest
    keys: tuple[str, ...]
    """The keys of the device's config that it overrides. For a trial it is `model`, which it is compared with."""
    model: ModelInfo | None = None
    """None for a model that release 0.2.0 installed."""


class OwnerValues(msgspec.Struct, frozen=True, kw_only=True):
    """What the owner has set of the keys that updates can override. A default is never among the values."""

    source: Literal["file", "code", "format 1"]
    values: dict[str, str]
    """The text of each value, by a key such as `alerts.confirm`."""

    def list_edited_keys(self, before: "OwnerValues | None") -> set[str]:
        """Return the top-level keys that the owner has added, changed or removed."""
        if before is None:
            return set()
        if before.source == self.source:
            return {key.partition(".")[0] for key, _ in self.values.items() ^ before.values.items()}
        # Values from two sources are spelt differently, so only a model file of another name is surely an edit.
        names = {Path(one.values["model"]).name.lower() for one in (before, self) if "model" in one.values}
        return {"model"} if len(names) > 1 else set()


class _CommonFields(msgspec.Struct, frozen=True, kw_only=True):
    """The fields that both formats of the ledger have."""

    installed: tuple[InstalledUpdate, ...] = msgspec.field(default=(), name="kept")
    """Oldest first: up to two models, a trial, an advice file, and the settings for this device and for the fleet."""
    rolled_back: tuple[tuple[Digest, Version], ...] = msgspec.field(default=(), name="undone")
    """Each undone model, with its rollback's version. The broker may still hold the model under the other target."""
    last_good: Digest | None = None
    """The backup copy of the configured model."""
    unfinished_tests: tuple[str, ...] = msgspec.field(default=(), name="trials")
    """The update's id for each smoke test that began and never ended."""


class _LedgerFormat1(_CommonFields, frozen=True, kw_only=True):
    format: Literal[1]
    outcomes: tuple[UpdateOutcome, ...] = ()
    configured: dict[str, str] = {}
    """The config's values as JSON, with the defaults filled in and the paths made absolute."""


class Ledger(_CommonFields, frozen=True, kw_only=True):
    """A device's record of updates. The `with_` methods return a changed copy."""

    format: Literal[2] = 2
    outcomes: dict[str, UpdateOutcome] = {}
    """The last outcome for each manifest topic, oldest first. An update whose version is not higher is a replay."""
    owner_values: OwnerValues | None = None
    """The owner's config at the last start."""
    withdrawals: tuple[Withdrawal, ...] = ()
    """Each stays until its key is shipped again."""
    trials_ended: Version = 0
    """The version of the last update that ended a trial."""

    def find_newest(self, slot: UpdateSlot) -> InstalledUpdate | None:
        return next(reversed(self.list_installed(slot)), None)

    def list_installed(self, slot: UpdateSlot) -> list[InstalledUpdate]:
        return [update for update in self.installed if update.slot == slot]

    def find_skip_reason(self, manifest: Manifest) -> str | None:
        """Return why an update is not needed, if a later one on another topic supersedes it."""
        if not manifest.has_model and manifest.slot != "advice":
            return None
        if any(sha256 == manifest.sha256 and version > manifest.version for sha256, version in self.rolled_back):
            return "it has been rolled back"
        if any(update.version > manifest.version for update in self.list_installed(manifest.slot)):
            return "a newer one is in use"
        if manifest.slot == "trial":
            model = self.find_newest("model")
            if self.trials_ended > manifest.version:
                return "the trial has ended"
            if model and model.sha256 == manifest.sha256:
                return "the device already uses that model"
            if model and model.version > manifest.version:
                return "a newer model is in use"
        return None

    def with_outcome(self, topic: str, outcome: UpdateOutcome) -> "Ledger":
        others = [item for item in self.outcomes.items() if item[0] != topic]
        outcomes = dict([*others, (topic, outcome)][-MAX_OUTCOMES:])
        unfinished_tests = () if outcome.slot == "model" else self.unfinished_tests
        return replace(self, outcomes=outcomes, unfinished_tests=unfinished_tests)

    def with_installed(self, new: InstalledUpdate, damaged: set[str]) -> "Ledger":
        """Add an update, and drop those that it replaces.

        A model keeps the newest undamaged model before it, to fall back on, and ends an older trial. Settings keep
        those for the other target.
        """
        if any(replace(update, keys=new.keys, model=new.model) == new for update in self.installed):
            return self  # It was only fetched again to repair its file.
        remaining = [update for update in self.installed if update.slot != new.slot]
        shipped_again = ("trial",) if new.slot == "trial" else new.keys
        withdrawals = [withdrawal for withdrawal in self.withdrawals if withdrawal.key not in shipped_again]
        outcomes = self.outcomes
        if new.slot == "model":
            older = self.list_installed("model")
            remaining += [update for update in older if update.sha256 not in {new.sha256, *damaged}][-1:]
            trial = self.find_newest("trial")
            if trial and trial.sha256 == new.sha256:
                remaining.remove(trial)
            elif trial and trial.version < new.version:
                remaining.remove(trial)
                withdrawals += _make_withdrawals(trial, trial.keys, "a newer model was shipped")
                outcomes = _amend_outcome(outcomes, trial, "withdrawn, because a newer model was shipped", gone=True)
        elif new.slot == "settings":
            remaining += [update for update in self.list_installed("settings") if update.target != new.target]
        installed = tuple(sorted([*remaining, new], key=lambda update: update.version))
        return replace(self, installed=installed, withdrawals=tuple(withdrawals), outcomes=outcomes)

    def with_rollback(self, rollback: Manifest) -> "Ledger":
        """Drop the models that a rollback names, unless they were shipped again after it."""
        remaining = [
            update
            for update in self.installed
            if update.sha256 not in rollback.undoes or update.version > rollback.version
        ]
        rolled_back = self.rolled_back + tuple((sha256, rollback.version) for sha256 in rollback.undoes)
        return replace(self, installed=tuple(remaining), rolled_back=rolled_back[-MAX_REMEMBERED_ROLLBACKS:])

    def with_trial_ended(self, version: int) -> "Ledger":
        """Drop the trial, unless it began after the update of this version."""
        remaining = [update for update in self.installed if update.slot != "trial" or update.version > version]
        return replace(self, installed=tuple(remaining), trials_ended=max(version, self.trials_ended))

    def with_owner_values(self, owner_values: OwnerValues) -> "Ledger":
        """Record the owner's config. Updates stop overriding any key that the owner has edited since the last start."""
        edited = owner_values.list_edited_keys(self.owner_values)
        remaining = []
        withdrawals = {withdrawal.key: withdrawal for withdrawal in self.withdrawals}
        outcomes = self.outcomes
        for update in self.installed:
            kept_keys = tuple(key for key in update.keys if key not in edited)
            if kept_keys:
                remaining.append(replace(update, keys=kept_keys))
            if lost_keys := [key for key in update.keys if key in edited]:
                reason = "the device's config was edited"
                withdrawals |= {one.key: one for one in _make_withdrawals(update, tuple(lost_keys), reason)}
                detail = f"{', '.join(lost_keys)} withdrawn, because {reason}"
                outcomes = _amend_outcome(outcomes, update, detail, gone=not kept_keys)
        return replace(
            self,
            owner_values=owner_values,
            installed=tuple(remaining),
            withdrawals=tuple(withdrawals.values()),
            outcomes=outcomes,
        )


def decode_ledger(content: bytes) -> Ledger:
    """Read a ledger of either format. Raises `NewerFormatError`, or ValueError if it is damaged."""
    try:
        return decode_versioned(content, Ledger, newest=LEDGER_FORMAT)
    except ValueError:
        old = decode_versioned(content, _LedgerFormat1, newest=LEDGER_FORMAT)
    fields = asdict(old)
    return Ledger(
        **{name: fields[name] for name in _CommonFields.__struct_fields__},
        outcomes={update_topic(outcome.target, outcome.slot): outcome for outcome in old.outcomes},
        owner_values=OwnerValues(
            source="format 1", values={key: text.strip('"') for key, text in old.configured.items()}
        ),
    )


def _make_withdrawals(update: InstalledUpdate, keys: tuple[str, ...], reason: str) -> list[Withdrawal]:
    model = update.model.name if update.model else None
    return [Withdrawal(key=key, model=model, reason=reason) for key in (["trial"] if update.slot == "trial" else keys)]


def _amend_outcome(
    outcomes: dict[str, UpdateOutcome], update: InstalledUpdate, detail: str, *, gone: bool
) -> dict[str, UpdateOutcome]:
    """Give an update's outcome a new detail. If the whole update is `gone`, the outcome no longer says `installed`."""
    amended = dict(outcomes)
    for topic, outcome in outcomes.items():
        if topic.startswith(update_topic(update.target, update.slot)) and outcome.version == update.version:
            amended[topic] = replace(outcome, status="skipped" if gone else outcome.status, detail=detail)
    return amended
