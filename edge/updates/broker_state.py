"""What the broker's retained messages tell the sender about the devices, and about the updates that wait there."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import msgspec

from edge.config.device import DEVICE_NAME
from edge.mqtt.fields import decode_message
from edge.mqtt.health import UpdateOutcome, UpdateReport
from edge.mqtt.topics import EVERY_DEVICE, topic
from edge.updates.crops import ModelInfo
from edge.updates.protocol import MAX_MODEL_BYTES, MIN_CHUNK_BYTES, Update, UpdateError, UpdateSlot, update_topic
from edge.vision.labels import means_no_leaf

MAX_CHUNK_COUNT = MAX_MODEL_BYTES // MIN_CHUNK_BYTES
MAX_REPORTED_VERSION = 1 << 48
"""Health is not signed, so a version this high is ignored there. One device could otherwise use up all versions."""
_WILDCARD = re.compile(r"[*?[]")


class _HealthFields(msgspec.Struct, frozen=True):
    """The fields of a device's health that the sender reads."""

    paused: str | None = None
    model: str | None = None
    crop: str | None = None
    labels: tuple[str, ...] = ()
    healthy_labels: tuple[str, ...] = ()
    update: UpdateReport = UpdateReport()


@dataclass
class KnownDevice:
    online: bool = False
    asleep: bool = False
    """Whether it is between two runs of `leafedge run --once`."""
    report: UpdateReport | None = None
    """None if the broker holds no health of the device."""
    model: ModelInfo | None = None
    labels: tuple[str, ...] = ()

    @property
    def checks_models(self) -> bool:
        """Whether its software reads each crop's slot and checks a model's crop itself, which 0.2.0 does not."""
        return self.report is None or self.report.manifest_format > 1

    def find_outcome(self, update: Update) -> UpdateOutcome | None:
        outcomes = self.report.outcomes if self.report else ()
        update_id = update.id
        return next((outcome for outcome in reversed(outcomes) if outcome.id == update_id), None)


@dataclass
class BrokerState:
    """Subscribe to `FILTERS`, and pass every message to `receive`."""

    FILTERS = (topic("+", "availability"), topic("+", "health"), update_topic("+", "+"), update_topic("+", "+", "+"))

    public_key: bytes
    devices: dict[str, KnownDevice] = field(default_factory=dict)
    updates: dict[str, Update] = field(default_factory=dict)
    """The updates that are signed with `public_key`, by topic."""
    chunk_counts: dict[str, int] = field(default_factory=dict)
    """The number of chunks under each content topic."""
    chunks: dict[str, bytes] = field(default_factory=dict)
    """The chunks that were subscribed to besides `FILTERS`, by topic."""

    def receive(self, message_topic: str, payload: bytes) -> None:
        _, name, kind, *levels = message_topic.split("/")
        if len(levels) == 1:
            self._receive_manifest(message_topic, payload)
        elif not payload:
            self.chunk_counts.pop(message_topic, None)
        elif len(levels) == 2:
            with suppress(ValueError):
                self.chunk_counts[message_topic] = min(int(payload), MAX_CHUNK_COUNT)
        elif levels:
            self.chunks[message_topic] = payload
        elif re.match(DEVICE_NAME, name):
            self._receive_status(self.devices.setdefault(name, KnownDevice()), kind, payload)

    def resolve_targets(self, names: Iterable[str]) -> list[str]:
        """Return `[EVERY_DEVICE]`, or else the devices that are named and the known ones that match a pattern."""
        targets: set[str] = set()
        for name in names:
            if _WILDCARD.search(name):
                matches = [device for device in self.devices if fnmatchcase(device, name)]
                if not matches:
                    known = ", ".join(sorted(self.devices)) or "none"
                    raise UpdateError(f"no device matches {name!r}, so nothing was sent; the broker knows {known}")
                targets.update(matches)
            elif re.match(DEVICE_NAME, name):
                targets.add(EVERY_DEVICE if name == "all" else name)
            else:
                raise UpdateError(
                    f"{name!r} is not a device's name; give one like bed-1, a pattern like 'bed-*', or all"
                )
        return [EVERY_DEVICE] if EVERY_DEVICE in targets else sorted(targets)

    def list_devices(self, *targets: str) -> list[str]:
        return sorted(self.devices) if EVERY_DEVICE in targets else list(targets)

    def find_device(self, name: str) -> KnownDevice:
        """Return a device, or a blank one if the broker knows none of this name."""
        return self.devices.get(name) or KnownDevice()

    def list_updates(self, slot: UpdateSlot, target: str | None = None) -> list[Update]:
        """Return the signed updates of a slot, for one target or for any, oldest first."""
        updates = [
            update
            for update in self.updates.values()
            if update.manifest.slot == slot and target in (None, update.manifest.target)
        ]
        return sorted(updates, key=lambda update: update.manifest.version)

    def find_pending_crop(self, name: str) -> ModelInfo | None:
        """Return the model that was sent to a device with `--change-crop`, if the device has yet to finish with it."""
        update = self.updates.get(update_topic(name, "model"))
        if not update or not update.manifest.change_crop:
            return None
        outcome = self.find_device(name).find_outcome(update)
        return None if outcome and outcome.status in ("installed", "skipped", "refused") else update.manifest.model

    def choose_version(self) -> int:
        """Return the time in milliseconds, or one more than the highest known version if a clock has been wrong."""
        reports = [device.report for device in self.devices.values() if device.report]
        known = [one.version for report in reports for one in report.outcomes if one.version < MAX_REPORTED_VERSION]
        known += [update.manifest.version for update in self.updates.values()]
        return max(int(time.time() * 1000), max(known, default=0) + 1)

    def _receive_manifest(self, manifest_topic: str, payload: bytes) -> None:
        self.updates.pop(manifest_topic, None)
        with suppress(UpdateError):
            update = Update.decode(payload)
            if update.topic == manifest_topic and update.is_signed_by(self.public_key):
                self.updates[manifest_topic] = update

    @staticmethod
    def _receive_status(device: KnownDevice, kind: str, payload: bytes) -> None:
        if kind == "availability":
            device.online = payload == b"online"
            return
        with suppress(ValueError):
            health = decode_message(payload, _HealthFields)
            device.report = health.update
            device.asleep = health.paused == "asleep"
            device.labels = health.labels
            device.model = None
            if health.model and health.crop is not None:
                # Release 0.2.0 lists the labels that mean no leaf too.
                diseases = [one for one in health.labels if one not in health.healthy_labels and not means_no_leaf(one)]
                device.model = ModelInfo(name=health.model, crop=health.crop, diseases=tuple(diseases))
