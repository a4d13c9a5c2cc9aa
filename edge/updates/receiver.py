"""The device's side of updates: verifying manifests from the broker, installing them, and reporting the outcome."""

import logging

from edge.config.device import DeviceConfig
from edge.errors import ConfigError, LeafedgeError
from edge.mqtt.health import Slot, UpdateOutcome, UpdateReport
from edge.mqtt.topics import EVERY_DEVICE
from edge.system.retry import Backoff
from edge.updates.active_config import ActiveConfig
from edge.updates.download import PendingUpdate
from edge.updates.keys import compute_fingerprint, read_public_key
from edge.updates.protocol import SLOTS, Update, UpdateError, compute_update_id, update_topic
from edge.updates.store import Ledger, UpdateStore
from edge.vision.model_file import ModelFile

log = logging.getLogger(__name__)

RETRY_SECONDS = 120.0
"""The wait before a write that failed is tried again."""


class UpdateReceiver:
    """Installs signed updates, and holds the `config` and `model` that result.

    The daemon subscribes to `subscriptions`, passes their messages to `receive`, and calls `poll` on every turn of its
    loop, all from one thread. Nothing is written before the first `poll`, so a second process may safely make one.
    """

    def __init__(self, config: DeviceConfig) -> None:
        self._store = UpdateStore(config.state_dir / "updates")
        self._active = ActiveConfig(config, self._store)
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
        # The next four are keyed by a manifest's topic.
        self._manifest_topics = {update_topic(target, slot): (target, slot) for target in targets for slot in SLOTS}
        self._unread: dict[str, bytes] = {}
        self._accepted: dict[str, Update] = {}
        self._unsaved_outcomes: dict[str, UpdateOutcome] = {}
        """Postponements and refused manifests. A stranger's message must not wear the card or raise the version."""
        self._pending: dict[Slot, PendingUpdate] = {}
        self._postponed: dict[Slot, Backoff] = {}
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
    def subscriptions(self) -> frozenset[str]:
        return self._manifest_filters.union(*(pending.topics for pending in self._pending.values()))

    @property
    def faults(self) -> dict[str, str]:
        """A sentence for each of `model`, `settings` and `update` that has something wrong."""
        faults = dict(self._active.faults)
        if self._fault:
            faults["update"] = self._fault
        return faults

    @property
    def health(self) -> UpdateReport:
        """The `update` field of the device's health."""
        ledger = self._store.ledger
        in_progress = [pending.progress for pending in self._pending.values()]
        return UpdateReport(
            key=compute_fingerprint(self._public_key) if self._public_key else None,
            model=ledger.newest_model.sha256 if ledger.newest_model else None,
            shipped=tuple(sorted({key for update in ledger.installed for key in update.keys})),
            interrupted=self._store.interrupted,
            outcomes=(*ledger.outcomes, *self._unsaved_outcomes.values(), *in_progress),
        )

    def receive(self, topic: str, payload: bytes) -> None:
        if topic in self._manifest_topics:
            self._unread[topic] = payload
        for pending in self._pending.values():
            pending.receive(topic, payload)

    def poll(self) -> bool:
        """Take each update a step further, and return whether `model` or `config` has changed."""
        model_before = self.model
        config_before = self.config
        while self._unread:
            self._handle_manifest(*self._unread.popitem())
        for slot in SLOTS:
            self._advance_slot(slot)
        if self._active.has_failed_model_changed():
            self._active.select_model()
            self._request_maintenance()
        if self._needs_maintenance and self._maintenance_backoff.due:
            self._run_maintenance()
        return self.model is not model_before or self.config is not config_before

    def close(self) -> None:
        for slot in list(self._pending):
            self._close_pending(slot)

    def _handle_manifest(self, topic: str, payload: bytes) -> None:
        target, slot = self._manifest_topics[topic]
        if not payload:  # The manifest was cleared from the broker.
            self._accepted.pop(topic, None)
            if self._unsaved_outcomes.pop(topic, None):
                self._fault = None
            return
        try:
            update = Update.decode(payload)
            last_outcome = self._store.ledger.find_outcome(target, slot)
            if self._is_already_handled(topic, update, last_outcome):
                return
            self._verify(topic, update, last_outcome)
        except UpdateError as error:
            refusal = UpdateOutcome(
                id=compute_update_id(payload), target=target, slot=slot, status="refused", detail=str(error)
            )
            self._report_unsaved(topic, refusal)
        else:
            self._accepted[topic] = update
            self._unsaved_outcomes.pop(topic, None)
            self._postponed.pop(slot, None)

    def _is_already_handled(self, topic: str, update: Update, last_outcome: UpdateOutcome | None) -> bool:
        """Return whether the broker is only repeating a manifest, as it does after every reconnection."""
        if update == self._accepted.get(topic):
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
        if accepted := self._accepted.get(topic):
            newest_version = max(newest_version, accepted.manifest.version)
        if update.manifest.version <= newest_version:
            raise UpdateError("it is older than one that this device has seen; ship it again if it is wanted")

    def _choose_next_update(self, slot: Slot) -> Update | None:
        """Return the newest accepted update for a slot. A rollback goes first, since it may undo the other one."""
        accepted = [update for update in self._accepted.values() if update.manifest.slot == slot]
        return max(accepted, key=lambda update: (update.manifest.is_rollback, update.manifest.version), default=None)

    def _advance_slot(self, slot: Slot) -> None:
        update = self._choose_next_update(slot)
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
            self._store.ledger = self._store.ledger.with_outcome(outcome)
            del self._accepted[update.topic]
            self._close_pending(slot)
            self._report(outcome)

    def _advance_update(self, update: Update) -> UpdateOutcome | None:
        """Take one step, and return the outcome once there is one."""
        manifest = update.manifest
        if reason := self._store.ledger.find_skip_reason(manifest):
            return update.make_outcome("skipped", reason)
        if manifest.is_rollback:
            return self._roll_back(update)
        if manifest.slot not in self._pending:
            self._pending[manifest.slot] = PendingUpdate(update, self._store)
        keys = self._pending[manifest.slot].advance()
        if keys is None:
            return None
        outcome = update.make_outcome("installed")
        self._commit(update, self._store.ledger.with_installed(manifest, keys, self._active.damaged), outcome)
        return outcome

    def _roll_back(self, update: Update) -> UpdateOutcome:
        ledger = self._store.ledger.with_rollback(update.manifest)
        if ledger.newest_model == self._store.ledger.newest_model:
            outcome = update.make_outcome("skipped", "it does not use the model that was rolled back")
        else:
            outcome = update.make_outcome("rolled_back")
        self._commit(update, ledger, outcome)
        return outcome

    def _commit(self, update: Update, ledger: Ledger, outcome: UpdateOutcome) -> None:
        """Save the new ledger, which is the atomic swap, and only then run with what it names."""
        self._store.save_ledger(ledger.with_outcome(outcome))
        if update.manifest.slot == "model":
            self._active.select_model(tested_sha256=update.manifest.sha256)
        else:
            self._active.apply_settings()

    def _postpone(self, update: Update, error: OSError) -> None:
        slot = update.manifest.slot
        self._close_pending(slot)
        self._postponed[slot] = Backoff(RETRY_SECONDS, RETRY_SECONDS)
        self._postponed[slot].fail()
        self._report_unsaved(update.topic, update.make_outcome("postponed", f"{error.strerror}; it is tried again"))

    def _close_pending(self, slot: Slot) -> None:
        if pending := self._pending.pop(slot, None):
            pending.close()
        self._request_maintenance()

    def _report_unsaved(self, topic: str, outcome: UpdateOutcome) -> None:
        if self._unsaved_outcomes.get(topic) != outcome:
            self._unsaved_outcomes[topic] = outcome
            self._report(outcome)

    def _report(self, outcome: UpdateOutcome) -> None:
        """Log an outcome. A failure becomes the `update` fault, and a success clears it."""
        message = f"The {outcome.slot} update was {outcome.status.replace('_', ' ')}"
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
