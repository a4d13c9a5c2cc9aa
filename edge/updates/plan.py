"""Deciding which manifests to publish for a shipment, which devices get none, and what they supersede on the broker."""

from dataclasses import dataclass, field
from typing import Any

from edge.mqtt.topics import EVERY_DEVICE
from edge.updates.broker_state import BrokerState
from edge.updates.crops import ModelInfo, find_crop_refusal, find_format_refusal, is_same_crop
from edge.updates.keys import SigningKey, compute_fingerprint
from edge.updates.protocol import (
    MAX_CROP_SLOTS,
    MAX_MANIFEST_BYTES,
    Manifest,
    Update,
    UpdateError,
    UpdateSlot,
    compute_crop_key,
    compute_sha256,
    update_topic,
)
from edge.updates.shipment import ModelContent

_TOO_OLD = "its leafedge is too old for this; upgrade leafedge on the device"


@dataclass(frozen=True)
class Delivery:
    """What one device is to get of one part of a shipment."""

    device: str
    subject: str
    """What to call it in messages, such as `settings` or `model bean-2cf2c381`."""
    update: Update | None
    """None if it was not sent to this device."""
    refusal: str | None = None
    """Why the device cannot take it, going by its last health."""


@dataclass
class ShipPlan:
    """Collects a shipment's updates through the `add_` methods, which raise `UpdateError` and publish nothing."""

    state: BrokerState
    targets: list[str]
    key: SigningKey
    chunk_bytes: int
    version: int
    publications: list[tuple[Update, bytes]] = field(default_factory=list)
    """Each update with its content."""
    superseded: set[str] = field(default_factory=set)
    """The manifest topics to clear afterwards."""
    deliveries: list[Delivery] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_file(self, slot: UpdateSlot, content: bytes) -> None:
        """Add settings or advice. Advice for all supersedes each device's own, but settings combine."""
        for target in self._list_trusting_targets(slot):
            self._deliver(self._sign(target, slot, content), slot)
            if target == EVERY_DEVICE and slot == "advice":
                self.superseded.update(update.topic for update in self.state.list_updates(slot))

    def add_model(self, model: ModelContent, slot: UpdateSlot, *, change_crop: bool) -> None:
        """Add a model to install, or to put on trial."""
        subject = f"{'trial of' if slot == 'trial' else 'model'} {model.info.name}"
        fleet_update = None
        if EVERY_DEVICE in self.targets:
            fleet_update = self._add_fleet_model(model, slot, change_crop=change_crop)
        for name in self.state.list_devices(*self.targets):
            # A change of crop that still waits on the broker passes on to the model that takes its place.
            pending_crop = self.state.find_pending_crop(name)
            refusal = self._find_refusal(name, model.info, slot, pending_crop, change_crop=change_crop)
            checks_models = self.state.find_device(name).checks_models
            update = fleet_update if checks_models else None
            if not refusal and update is None:
                update = self._sign(
                    name,
                    slot,
                    model.content,
                    format=2 if checks_models else 1,
                    model=model.info,
                    change_crop=change_crop or pending_crop is not None,
                )
            elif not refusal and not pending_crop:
                self._supersede_own(name, slot, model.info)
            self.deliveries.append(Delivery(name, subject, update, refusal))
        if slot == "model":  # A model that is installed is on trial no longer.
            sha256 = compute_sha256(model.content)
            reached = {delivery.device for delivery in self.deliveries if not delivery.refusal}.union(self.targets)
            for trial in self.state.list_updates("trial"):
                if trial.manifest.sha256 == sha256 and trial.manifest.target in reached:
                    self.superseded.add(trial.topic)

    def add_rollback(self, model: ModelContent | None) -> None:
        """Undo `model`, or else the last one shipped to each target, and take that model's place on the broker."""
        nothing_to_undo = []
        for target in self._list_trusting_targets("rollback"):
            last = self._find_last_model(target, model)
            undoes, info = self._find_models_to_undo(target, last, model)
            if not undoes:
                nothing_to_undo.append(target)
                continue
            crop_key = last.crop_key if last and target == EVERY_DEVICE else ""
            update = self._sign(target, "model", undoes=undoes, model=info, crop_key=crop_key)
            subject = f"rollback of {info.name}" if info else "rollback"
            for name in self.state.list_devices(target):
                if not crop_key or self.state.find_device(name).checks_models:
                    self.deliveries.append(Delivery(name, subject, update))
                elif self._holds_model(name, undoes):
                    self._deliver(self._sign(name, "model", undoes=undoes), subject)
        if len(nothing_to_undo) == len(self.targets):
            raise UpdateError("there is no shipped model to roll back")
        self.deliveries += [Delivery(name, "rollback", None, "it has no shipped model") for name in nothing_to_undo]

    def add_trial_end(self) -> None:
        for target in self._list_trusting_targets("end of trial"):
            update = self._sign(target, "trial", format=2)
            names = [name for name in self.state.list_devices(target) if self.state.find_device(name).checks_models]
            self.deliveries += [Delivery(name, "end of trial", update) for name in names]
            if target == EVERY_DEVICE:
                self.superseded.update(trial.topic for trial in self.state.list_updates("trial"))

    def add_reset(self) -> None:
        """Add a reset for each device by name. One for all would also reset a device that joins months later."""
        names = self.state.list_devices(*self.targets)
        if not names:
            raise UpdateError("the broker knows no device to reset")
        for name in names:
            refusal = self._find_key_refusal(name) or (None if self.state.find_device(name).checks_models else _TOO_OLD)
            update = None if refusal else self._sign(name, "reset", format=2)
            self.deliveries.append(Delivery(name, "reset", update, refusal))

    def find_trial(self) -> Update:
        """Return the trial that the targets have, which must be of one model."""
        trials = {
            trial.manifest.sha256: trial
            for target in self.targets
            for trial in self._list_updates_for(target, "trial", any_device=True)
            if trial.manifest.has_model
        }
        if not trials:
            raise UpdateError("the broker holds no trial for these devices; ship the model's file instead")
        if len(trials) > 1:
            names = " and ".join(sorted(trial.manifest.model.name for trial in trials.values() if trial.manifest.model))
            raise UpdateError(f"{names} are on trial; name the devices of one of them, or ship its file")
        return trials.popitem()[1]

    def _sign(self, target: str, slot: UpdateSlot, content: bytes = b"", **fields: Any) -> Update:
        manifest = Manifest(
            target=target,
            slot=slot,
            version=self.version,
            sha256=compute_sha256(content),
            size=len(content),
            chunk=self.chunk_bytes,
            **fields,
        )
        update = Update.sign(manifest, self.key)
        if len(update.payload) > MAX_MANIFEST_BYTES:
            raise UpdateError(f"the model's labels take over {MAX_MANIFEST_BYTES >> 10} KB; shorten them")
        self.publications.append((update, content))
        return update

    def _deliver(self, update: Update, subject: str) -> None:
        self.deliveries += [Delivery(name, subject, update) for name in self.state.list_devices(update.manifest.target)]

    def _list_trusting_targets(self, subject: str) -> list[str]:
        """Return the targets without the devices that trust another key, and record why those get nothing."""
        refusals = {target: self._find_key_refusal(target) for target in self.targets}
        self.deliveries += [Delivery(name, subject, None, refusal) for name, refusal in refusals.items() if refusal]
        return [target for target, refusal in refusals.items() if not refusal]

    def _find_key_refusal(self, name: str) -> str | None:
        """An update with the wrong signature would only displace one that is rightly signed."""
        report = self.state.find_device(name).report
        if report and report.key and report.key != compute_fingerprint(self.key.public):
            return "the device trusts another key; give that one with --key"
        return None

    def _find_refusal(
        self, name: str, model: ModelInfo, slot: UpdateSlot, pending_crop: ModelInfo | None, *, change_crop: bool
    ) -> str | None:
        device = self.state.find_device(name)
        if device.report is None:  # It will make the checks itself.
            return None
        if slot == "trial" and not device.checks_models:
            return _TOO_OLD
        refusal = self._find_key_refusal(name)
        if not refusal and not change_crop:
            refusal = find_crop_refusal(model, pending_crop or device.model, by_name=name in self.targets)
        return refusal or find_format_refusal(model, device.report.model_format)

    def _add_fleet_model(self, model: ModelContent, slot: UpdateSlot, *, change_crop: bool) -> Update:
        """Put a model in its crop's slot, and supersede the same crop's models that had other labels."""
        crop_key = compute_crop_key(model.info)
        update = self._sign(
            EVERY_DEVICE, slot, model.content, format=2, model=model.info, crop_key=crop_key, change_crop=change_crop
        )
        for old in self.state.list_updates(slot, EVERY_DEVICE):
            if old.manifest.crop_key and old.manifest.model and is_same_crop(old.manifest.model, model.info):
                self.superseded.add(old.topic)
            elif old.manifest.has_model and not old.manifest.crop_key:
                self.superseded.add(old.topic)
                self.notes.append(
                    "The model that leafedge 0.2.0 left for all devices was taken off the broker, because devices of "
                    "that release take it whatever their crop. Ship it again if a device has yet to fetch it."
                )
        others = {topic for topic, old in self.state.updates.items() if old.manifest.crop_key} - self.superseded
        if len(others | {update.topic}) > MAX_CROP_SLOTS:
            raise UpdateError(f"{MAX_CROP_SLOTS} crops' models wait on the broker, which is the limit; ship by name")
        return update

    def _supersede_own(self, name: str, slot: UpdateSlot, model: ModelInfo) -> None:
        """Free the space of a device's own model, if the newer one for all devices is sure to take its place.

        A change of crop stays, so that the device comes back to its crop if its card is written afresh.
        """
        own = self.state.updates.get(update_topic(name, slot))
        if not own or not own.manifest.has_model or not own.manifest.model or own.manifest.change_crop:
            return
        if self.state.find_device(name).report and is_same_crop(own.manifest.model, model):
            self.superseded.add(own.topic)

    def _list_updates_for(self, target: str, slot: UpdateSlot, *, any_device: bool = False) -> list[Update]:
        """Return the updates of a slot that reach a target, oldest first.

        For all devices, these include the updates to single devices only with `any_device`.
        """
        if target == EVERY_DEVICE:
            return self.state.list_updates(slot, None if any_device else EVERY_DEVICE)
        device = self.state.find_device(target)
        crop = self.state.find_pending_crop(target) or device.model

        def reaches(manifest: Manifest) -> bool:
            if manifest.target != EVERY_DEVICE or not manifest.crop_key or not manifest.model:
                return manifest.target in (target, EVERY_DEVICE)
            return device.checks_models and (not crop or manifest.change_crop or is_same_crop(manifest.model, crop))

        updates = [update for update in self.state.list_updates(slot) if reaches(update.manifest)]
        return updates[-1:]

    def _find_last_model(self, target: str, model: ModelContent | None) -> Manifest | None:
        """Return the last manifest in the model slots that reach a target, or the one for all that holds `model`."""
        manifests = [update.manifest for update in self._list_updates_for(target, "model")]
        if model and target == EVERY_DEVICE:
            manifests = [manifest for manifest in manifests if manifest.sha256 == compute_sha256(model.content)]
        return manifests[-1] if manifests else None

    def _find_models_to_undo(
        self, target: str, last: Manifest | None, model: ModelContent | None
    ) -> tuple[tuple[str, ...], ModelInfo | None]:
        """Return the SHA-256 of each model to undo, and one of those models.

        They are `model`, or else the one in `last`, or else those that the devices of that crop report.
        """
        # This rollback replaces the last one, which an offline device has yet to see.
        still_undone = last.undoes if last else ()
        if model:
            return tuple(sorted({compute_sha256(model.content), *still_undone})), model.info
        if last and not last.is_rollback:
            return (last.sha256,), last.model
        crop = last.model if last and target == EVERY_DEVICE else None
        in_use: dict[str, ModelInfo | None] = {}
        for device in map(self.state.find_device, self.state.list_devices(target)):
            is_of_crop = not crop or (device.model and is_same_crop(crop, device.model))
            if is_of_crop and device.report and device.report.model:
                in_use[device.report.model] = device.model
        if not in_use:
            return (), None
        infos = [info for info in in_use.values() if info]
        if not all(is_same_crop(infos[0], info) for info in infos):
            raise UpdateError("the devices use shipped models of several crops; name the devices to roll back")
        return tuple(sorted({*in_use, *still_undone})), infos[0] if infos else None

    def _holds_model(self, name: str, sha256s: tuple[str, ...]) -> bool:
        """Return whether one of these models waits for a device under its own name, or else is the one that it uses."""
        device = self.state.find_device(name)
        own = self.state.updates.get(update_topic(name, "model"))
        if own and own.manifest.has_model and not device.find_outcome(own):
            return own.manifest.sha256 in sha256s
        return device.report is not None and device.report.model in sha256s
