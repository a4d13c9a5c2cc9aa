"""The device's side of updates: verifying manifests from the broker, installing them, and reporting the outcome."""

import logging
from pathlib import Path

from edge.config.device import DeviceConfig
from edge.errors import ConfigError, LeafedgeError
from edge.mqtt.health import UpdateOutcome, UpdateReport, Withdrawal
from edge.mqtt.topics import EVERY_DEVICE
from edge.system.retry import Backoff
from edge.updates.active_config import ActiveConfig
from edge.updates.crops import ModelInfo
from edge.updates.download import PendingUpdate
from edge.updates.keys import compute_fingerprint, read_public_key
from edge.updates.ledger import InstalledUpdate, Ledger
from edge.updates.protocol import (
    MANIFEST_FORMAT,
    MAX_CROP_SLOTS,
    MODEL_SLOTS,
    REPORTED_SLOTS,
    SLOTS,
    Update,
    UpdateError,
    UpdateSlot,
    compute_update_id,
    parse_manifest_topic,
    update_topic,
)
from edge.updates.store import UpdateStore
from edge.updates.waiting import WaitingUpdates
from edge.vision.card import CARD_FORMAT
from edge.vision.model_file import ModelFile

log = logging.getLogger(__name__)

RETRY_SECONDS = 120.0
"""The wait before a write that failed is tried again."""
MAX_REPORTED_REFUSALS = MAX_CROP_SLOTS
"""Unsigned manifests on more topics than this are dropped unreported, so that they cannot fill the memory."""


class UpdateReceiver:
    """Installs signed updates, and holds the `config` and `model` that result.

    The daemon subscribes to `subscriptions`, passes their messages to `receive`, and calls `poll` on every turn of its
    loop, all from one thread. Nothing is written before the first `poll`, so a second process may safely make one.

    `config_path` is the file that the config came from, in which the owner's edits are looked for. Raises
    `ConfigError` if the owner has just edited `model` to one that cannot be used.
    """

    def __init__(self, config: DeviceConfig, config_path: Path | None = None) -> None:
        self._store = UpdateStore(config.state_dir / "updates")
        self._logged_withdrawals = self._store.ledger.withdrawals
        self._active = ActiveConfig(config, self._store, config_path)
        self._log_withdrawals()
        self._fault = self._store.fault
        if self._store.interrupted:
            self._fault = "An update was cut short and changed nothing; ship it again if it does not resume."
        self._public_key = b""
        if config.update_key and not self._store.has_newer_format:
            try:
                self._public_key = read_public_key(config.update_key)
            except ConfigError as error:
                self._fault = f"No updates are taken ({error})."
        if self._fault:
            log.warning("%s", self._fault)

        targets = (config.device, EVERY_DEVICE) if self._public_key else ()
        self._manifest_filters = frozenset(update_topic(target, "+") for target in targets)
        self._targets = targets
        self._waiting = WaitingUpdates(self._store, self._active)
        # The next two are keyed by a manifest's topic.
        self._unread: dict[str, tuple[str, UpdateSlot, bytes]] = {}
        self._unsaved_outcomes: dict[str, UpdateOutcome] = {}
        """Postponements and refused manifests. A stranger's message must not wear the card or raise the version."""
        self._pending: dict[UpdateSlot, PendingUpdate] = {}
        self._postponed: dict[UpdateSlot, Backoff] = {}
        self._finished_reset: Update | None = None
        self._needs_maintenance = True
        self._maintenance_backoff = Backoff(RETRY_SECONDS, RETRY_SECONDS)

    @property
    def config(self) -> DeviceConfig:
        return self._active.config

    @property
    def model(self) -> ModelFile | None:
        """The model to diagnose with, or None if no model runs."""
        return self._active.model

    @property
    def trial_model(self) -> ModelFile | None:
        """The model to run beside `model` without alerts, if one is on trial."""
        return self._active.trial_model

    @property
    def pending_reset(self) -> bool:
        """Whether the operator has asked for the crop's state to be reset. Do that, and then call `finish_reset`.

        It waits for a model that is being installed, so that the old model cannot raise its alerts again.
        """
        reset = self._waiting.choose_next("reset")
        return reset not in (None, self._finished_reset) and self._waiting.choose_next("model") is None

    @property
    def withdrawals(self) -> tuple[Withdrawal, ...]:
        return self._store.ledger.withdrawals

    @property
    def subscriptions(self) -> frozenset[str]:
        return self._manifest_filters.union(*(pending.topics for pending in self._pending.values()))

    @property
    def faults(self) -> dict[str, str]:
        """A sentence for each of `model`, `trial`, `settings`, `advice` and `update` that has something wrong."""
        faults = dict(self._active.faults)
        if fault := self._fault or self._waiting.fault:
            faults["update"] = fault
        return faults

    @property
    def health(self) -> UpdateReport:
        """The `update` field of the device's health."""
        ledger = self._store.ledger
        in_progress = [pending.progress for pending in self._pending.values()]
        model = ledger.find_newest("model")
        return UpdateReport(
            key=compute_fingerprint(self._public_key) if self._public_key else None,
            model=model.sha256 if model else None,
            shipped=tuple(
                sorted({key for update in ledger.installed if update.slot != "trial" for key in update.keys})
            ),
            interrupted=self._store.interrupted,
            outcomes=(
                *ledger.outcomes.values(),
                *self._waiting.refusals,
                *self._unsaved_outcomes.values(),
                *in_progress,
            ),
            manifest_format=MANIFEST_FORMAT,
            model_format=CARD_FORMAT,
            trial=self.trial_model.card.name if self.trial_model else None,
            withdrawn=ledger.withdrawals,
        )

    def receive(self, topic: str, payload: bytes) -> None:
        address = parse_manifest_topic(topic)
        if address and address[0] in self._targets:
            self._unread[topic] = (*address, payload)
        for pending in self._pending.values():
            pending.receive(topic, payload)

    def poll(self) -> bool:
        """Take each update a step further, and return whether `model`, `trial_model` or `config` has changed."""
        trial_before = self.trial_model
        model_before = self.model
        config_before = self.config
        while self._unread:
            topic, (target, slot, payload) = self._unread.popitem()
            self._handle_manifest(topic, target, slot, payload)
        for slot in SLOTS:
            self._advance_slot(slot)
        if self._active.has_failed_model_changed():
            self._active.select_model()
            self._request_maintenance()
        self._waiting.update_refusals()
        if self._needs_maintenance and self._maintenance_backoff.due:
            self._run_maintenance()
        return (
            self.model is not model_before or self.trial_model is not trial_before or self.config is not config_before
        )

    def finish_reset(self) -> None:
        """Note that the crop's state has been reset and stored. The next `poll` records and reports that."""
        self._finished_reset = self._waiting.choose_next("reset")

    def check_advice(self) -> None:
        """Look again for misspelt labels in the advice, after its file has been edited."""
        self._active.check_advice()

    def close(self) -> None:
        for slot in list(self._pending):
            self._close_pending(slot)

    def _handle_manifest(self, topic: str, target: str, slot: UpdateSlot, payload: bytes) -> None:
        if not payload:  # The manifest was cleared from the broker.
            self._waiting.by_topic.pop(topic, None)
            if self._unsaved_outcomes.pop(topic, None):
                self._fault = None
            return
        try:
            update = Update.decode(payload)
            last_outcome = self._store.ledger.outcomes.get(topic)
            if self._is_already_handled(topic, update, last_outcome):
                # A broker that crashed may have shown an older manifest for a while, which was refused.
                if topic in self._unsaved_outcomes and self._unsaved_outcomes[topic].status == "refused":
                    del self._unsaved_outcomes[topic]
                    self._fault = None
                return
            self._verify(topic, update, last_outcome)
        except UpdateError as error:
            refusal = UpdateOutcome(
                id=compute_update_id(payload),
                target=target,
                slot=REPORTED_SLOTS[slot],
                status="refused",
                detail=str(error),
            )
            if topic in self._unsaved_outcomes or len(self._unsaved_outcomes) < MAX_REPORTED_REFUSALS:
                self._report_unsaved(topic, slot, refusal)
        else:
            self._waiting.by_topic[topic] = update
            self._unsaved_outcomes.pop(topic, None)
            self._postponed.pop(slot, None)

    def _is_already_handled(self, topic: str, update: Update, last_outcome: UpdateOutcome | None) -> bool:
        """Return whether the broker is only repeating a manifest, as it does after every reconnection."""
        if update == self._waiting.by_topic.get(topic):
            return True
        if last_outcome is None or last_outcome.id != update.id:
            return False
        needs_repair = last_outcome.status == "installed" and update.manifest.sha256 in self._active.damaged
        return not needs_repair

    def _verify(self, topic: str, update: Update, last_outcome: UpdateOutcome | None) -> None:
        """Raise `UpdateError` unless the update has the trusted signature, is for this topic, and is no replay."""
        if not update.is_signed_by(self._public_key):
            raise UpdateError("it is not signed with the key that this device trusts")
        if update.topic != topic:
            raise UpdateError(f"it was signed for {update.topic}")
        if last_outcome and last_outcome.id == update.id:  # It is being fetched again to repair its file.
            return
        newest_version = last_outcome.version if last_outcome else 0
        if accepted := self._waiting.by_topic.get(topic):
            newest_version = max(newest_version, accepted.manifest.version)
        if update.manifest.version <= newest_version:
            raise UpdateError("it is older than one that this device has seen; ship it again if it is wanted")

    def _advance_slot(self, slot: UpdateSlot) -> None:
        update = self._waiting.choose_next(slot)
        if slot in self._pending and self._pending[slot].update != update:
            self._close_pending(slot)
        if update is None:
            return
        if slot in self._postponed:
            if not self._postponed[slot].due:
                return
            del self._postponed[slot]
            self._unsaved_outcomes.pop(update.topic, None)
        try:
            outcome = self._advance_update(update)
        except LeafedgeError as error:
            outcome = update.make_outcome("refused", str(error))
        except OSError as error:
            self._postpone(update, error)
            return
        if outcome:
            # Held in memory even if it cannot be saved, or a full disk would have a bad model fetched for ever.
            self._store.ledger = self._store.ledger.with_outcome(update.topic, outcome)
            del self._waiting.by_topic[update.topic]
            self._close_pending(slot)
            self._report(slot, outcome)

    def _advance_update(self, update: Update) -> UpdateOutcome | None:
        """Take one step, and return the outcome once there is one."""
        manifest = update.manifest
        if reason := self._store.ledger.find_skip_reason(manifest):
            return update.make_outcome("skipped", reason)
        if manifest.is_rollback:
            ledger = self._store.ledger.with_rollback(manifest)
            return self._undo(update, ledger, "it does not use the model that was rolled back")
        if manifest.ends_trial:
            return self._undo(update, self._store.ledger.with_trial_ended(manifest.version), "it has no model on trial")
        if manifest.slot == "reset":
            if update != self._finished_reset:
                return None
            # It is not saved here, because a disk that postponed it would have the state reset a second time.
            return update.make_outcome("installed", "the state was reset")
        if manifest.slot not in self._pending:
            self._pending[manifest.slot] = PendingUpdate(update, self._store)
        keys = self._pending[manifest.slot].advance()
        return None if keys is None else self._install(update, keys)

    def _install(self, update: Update, keys: tuple[str, ...]) -> UpdateOutcome:
        manifest = update.manifest
        model = None
        if manifest.has_model:
            # A manifest from release 0.2.0 does not describe its model, so the crop is known only now.
            model = ModelInfo.from_card(ModelFile.from_bytes(self._store.read("model", manifest.sha256)).card)
            if reason := self._waiting.find_crop_refusal(manifest, model):
                raise UpdateError(reason)
        new = InstalledUpdate(
            slot=manifest.slot,
            target=manifest.target,
            version=manifest.version,
            sha256=manifest.sha256,
            keys=keys,
            model=model,
        )
        outcome = update.make_outcome("installed", "on trial" if manifest.slot == "trial" else "")
        self._commit(update, self._store.ledger.with_installed(new, self._active.damaged), outcome)
        return outcome

    def _undo(self, update: Update, ledger: Ledger, skip_reason: str) -> UpdateOutcome:
        """Commit the ledger of a rollback or a trial's end. It counts as skipped if the slot keeps its model."""
        slot = update.manifest.slot
        if ledger.find_newest(slot) == self._store.ledger.find_newest(slot):
            outcome = update.make_outcome("skipped", skip_reason)
        else:
            outcome = update.make_outcome("rolled_back")
        self._commit(update, ledger, outcome)
        return outcome

    def _commit(self, update: Update, ledger: Ledger, outcome: UpdateOutcome) -> None:
        """Save the new ledger, which is the atomic swap, and only then run with what it names."""
        self._store.save_ledger(ledger.with_outcome(update.topic, outcome))
        self._log_withdrawals()
        if update.manifest.slot in MODEL_SLOTS:
            self._active.select_model(tested_sha256=update.manifest.sha256)
        else:
            self._active.apply_settings()

    def _postpone(self, update: Update, error: OSError) -> None:
        slot = update.manifest.slot
        self._close_pending(slot)
        self._postponed[slot] = Backoff(RETRY_SECONDS, RETRY_SECONDS)
        self._postponed[slot].fail()
        self._report_unsaved(
            update.topic, slot, update.make_outcome("postponed", f"{error.strerror}; it is tried again")
        )

    def _close_pending(self, slot: UpdateSlot) -> None:
        if pending := self._pending.pop(slot, None):
            pending.close()
        self._request_maintenance()

    def _report_unsaved(self, topic: str, slot: UpdateSlot, outcome: UpdateOutcome) -> None:
        if self._unsaved_outcomes.get(topic) != outcome:
            self._unsaved_outcomes[topic] = outcome
            self._report(slot, outcome)

    def _log_withdrawals(self) -> None:
        for withdrawal in self.withdrawals:
            if withdrawal not in self._logged_withdrawals:
                log.warning("%s; ship it again if it is still wanted", withdrawal)
        self._logged_withdrawals = self.withdrawals

    def _report(self, slot: UpdateSlot, outcome: UpdateOutcome) -> None:
        """Log an outcome. A failure becomes the `update` fault, and a success clears it."""
        message = f"The {slot} update was {outcome.status.replace('_', ' ')}"
        message += f": {outcome.detail}." if outcome.detail else "."
        if outcome.status in ("refused", "postponed"):
            self._fault = message
            log.warning("%s", message)
            return
        if outcome.status != "skipped":
            self._fault = None
        log.info("%s", message)

    def _request_maintenance(self) -> None:
        self._needs_maintenance = True
        self._maintenance_backoff.reset()

    def _run_maintenance(self) -> None:
        """Save the ledger, delete unused files, and back the configured model up."""
        try:
            self._store.save_ledger(self._store.ledger)
            self._store.delete_unused(keep=[pending.path for pending in self._pending.values()])
            self._active.back_up_configured_model()
        except OSError:  # Not reported here: whatever needs the disk now will report it.
            self._maintenance_backoff.fail()
        else:
            self._needs_maintenance = False
