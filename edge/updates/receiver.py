"""A device's side of updates: which model and settings to run with, and taking new ones from the broker."""

import logging
import math
import time
from contextlib import suppress

from edge.config.device import DeviceConfig
from edge.errors import ConfigError, LeafedgeError
from edge.mqtt.topics import EVERY_DEVICE
from edge.updates.arrival import Arrival
from edge.updates.in_use import InUse
from edge.updates.keys import fingerprint, read_public_key
from edge.updates.protocol import MAX_BYTES, Slot, Update, UpdateError, update_id, update_topic
from edge.updates.report import UpdateOutcome, UpdateReport
from edge.updates.store import Store
from edge.vision.model_file import ModelFile

log = logging.getLogger(__name__)

RETRY = 120.0
"""Seconds before a write that failed is tried again."""


class UpdateReceiver:
    """For one thread. Nothing is written before the first `poll`, so a second process may look at one."""

    def __init__(self, config: DeviceConfig) -> None:
        self._store = store = Store(config.state_dir / "updates")
        self._in_use = InUse(config, store)
        self._fault, self._key = store.fault, b""
        if store.interrupted:
            self._fault = "An update was cut short and changed nothing; ship it again if it does not resume."
        try:
            if config.update_key and not store.foreign:
                self._key = read_public_key(config.update_key)
        except ConfigError as error:
            self._fault = f"No updates are taken ({error})."
        if self._fault:
            log.warning("%s", self._fault)
        targets = (config.device, EVERY_DEVICE) if self._key else ()
        self._slots = {update_topic(target, slot): (target, slot) for target in targets for slot in MAX_BYTES}
        self._filters = frozenset(update_topic(target, "+") for target in targets)
        # These three go by a manifest's topic.
        self._unread: dict[str, bytes] = {}
        self._accepted: dict[str, Update] = {}
        self._setbacks: dict[str, UpdateOutcome] = {}
        """What is not for the ledger: a stranger's message must neither wear the card nor raise the version."""
        self._arrivals: dict[Slot, Arrival] = {}
        self._retry_at: dict[Slot, float] = {}
        self._tidy_at = -math.inf

    @property
    def config(self) -> DeviceConfig:
        return self._in_use.config

    @property
    def model(self) -> ModelFile | None:
        return self._in_use.model

    @property
    def subscriptions(self) -> frozenset[str]:
        return self._filters.union(*(arrival.topics for arrival in self._arrivals.values()))

    @property
    def faults(self) -> dict[str, str]:
        return self._in_use.faults | ({"update": self._fault} if self._fault else {})

    @property
    def health(self) -> UpdateReport:
        ledger = self._store.ledger
        models = ledger.in_slot("model")
        return UpdateReport(
            key=fingerprint(self._key) if self._key else None,
            model=models[-1].sha256 if models else None,
            shipped=tuple(sorted({key for kept in ledger.kept for key in kept.keys})),
            interrupted=self._store.interrupted,
            outcomes=(*ledger.outcomes, *self._setbacks.values(), *(one.progress for one in self._arrivals.values())),
        )

    def receive(self, topic: str, payload: bytes) -> None:
        if topic in self._slots:
            self._unread[topic] = payload
        for arrival in self._arrivals.values():
            arrival.receive(topic, payload)

    def poll(self) -> bool:
        """Take each update a step further. True if `model` or `config` is now another."""
        model, config = self.model, self.config
        while self._unread:
            self._consider(*self._unread.popitem())
        for slot in MAX_BYTES:
            self._advance(slot)
        if self._in_use.is_mended():
            self._in_use.choose_model()
            self._tidy_at = -math.inf
        if time.monotonic() >= self._tidy_at:
            self._tidy()
        return self.model is not model or self.config is not config

    def close(self) -> None:
        for slot in list(self._arrivals):
            self._abandon(slot)

    def _consider(self, topic: str, payload: bytes) -> None:
        target, slot = self._slots[topic]
        if not payload:
            self._accepted.pop(topic, None)
            if self._setbacks.pop(topic, None):
                self._fault = None
            return
        try:
            update, last = Update.read(payload), self._store.ledger.last(target, slot)
            repeated = last is not None and last.id == update.id
            mends = last is not None and last.status == "installed" and update.manifest.sha256 in self._in_use.damaged
            waiting = self._accepted.get(topic)
            if update == waiting or (repeated and not mends):
                return
            if not update.is_signed_by(self._key):
                raise UpdateError("it is not signed with the key that this device trusts")
            if update.topic != topic:
                raise UpdateError(f"it was signed for {update.topic}")
            newest = max(last.version if last else 0, waiting.manifest.version if waiting else 0)
            if update.manifest.version <= newest and not repeated:
                raise UpdateError("it is older than one that this device has seen; ship it again if it is wanted")
        except UpdateError as error:
            self._set_back(
                topic,
                UpdateOutcome(id=update_id(payload), target=target, slot=slot, status="refused", detail=str(error)),
            )
        else:
            self._accepted[topic] = update
            self._setbacks.pop(topic, None)
            self._retry_at.pop(slot, None)

    def _advance(self, slot: Slot) -> None:
        # A rollback goes first, since it may name the model that waits beside it.
        waiting = [update for update in self._accepted.values() if update.manifest.slot == slot]
        update = max(waiting, key=lambda one: (bool(one.manifest.undoes), one.manifest.version), default=None)
        if slot in self._arrivals and self._arrivals[slot].update != update:
            self._abandon(slot)
        if update is None or time.monotonic() < self._retry_at.get(slot, -math.inf):
            return
        if self._retry_at.pop(slot, None):
            self._setbacks.pop(update.topic, None)
        try:
            outcome = self._take(update)
        except LeafedgeError as error:
            outcome = UpdateOutcome.of(update, "refused", str(error))
        except OSError as error:
            self._abandon(slot)
            self._retry_at[slot] = time.monotonic() + RETRY
            self._set_back(update.topic, UpdateOutcome.of(update, "postponed", f"{error.strerror}; it is tried again"))
            return
        if outcome:
            # Held in memory even if it cannot be saved, or a full disk would have a bad model fetched for ever.
            self._store.ledger = self._store.ledger.with_outcome(outcome)
            del self._accepted[update.topic]
            self._abandon(slot)
            self._announce(outcome)

    def _take(self, update: Update) -> UpdateOutcome | None:
        manifest, store, in_use = update.manifest, self._store, self._in_use
        if reason := store.ledger.overtaken(manifest):
            return UpdateOutcome.of(update, "skipped", reason)
        if manifest.undoes:
            ledger = store.ledger.with_rollback(manifest)
            if ledger.in_slot("model")[-1:] == store.ledger.in_slot("model")[-1:]:
                outcome = UpdateOutcome.of(update, "skipped", "it does not use the model that was rolled back")
            else:
                outcome = UpdateOutcome.of(update, "rolled_back")
        else:
            if manifest.slot not in self._arrivals:
                self._arrivals[manifest.slot] = Arrival(update, store)
            if (keys := self._arrivals[manifest.slot].advance()) is None:
                return None
            ledger, outcome = (
                store.ledger.with_content(manifest, keys, in_use.damaged),
                UpdateOutcome.of(update, "installed"),
            )
        store.save(ledger.with_outcome(outcome))
        if manifest.slot == "model":
            in_use.choose_model(tried=manifest.sha256)
        else:
            in_use.choose_settings()
        return outcome

    def _abandon(self, slot: Slot) -> None:
        if arrival := self._arrivals.pop(slot, None):
            arrival.close()
        self._tidy_at = -math.inf

    def _set_back(self, topic: str, outcome: UpdateOutcome) -> None:
        if self._setbacks.get(topic) != outcome:
            self._setbacks[topic] = outcome
            self._announce(outcome)

    def _announce(self, outcome: UpdateOutcome) -> None:
        sentence = f"The {outcome.slot} update was {outcome.status.replace('_', ' ')}"
        sentence += f": {outcome.detail}." if outcome.detail else "."
        if outcome.status in ("refused", "postponed"):
            self._fault = sentence
            log.warning("%s", sentence)
        else:
            self._fault = None if outcome.status != "skipped" else self._fault
            log.info("%s", sentence)

    def _tidy(self) -> None:
        self._tidy_at = time.monotonic() + RETRY
        with suppress(OSError):  # The disk's trouble is reported by what needs it now.
            self._store.save(self._store.ledger)
            self._store.sweep(arrival.path for arrival in self._arrivals.values())
            self._in_use.keep_copy()
            self._tidy_at = math.inf
