"""What the broker's retained messages say about the devices, and about the updates that lie there."""

import time
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from edge.mqtt.topics import EVERY_DEVICE, topic
from edge.updates.protocol import MAX_BYTES, SMALLEST_CHUNK, Manifest, Update, UpdateError, update_topic
from edge.updates.report import UpdateReport

FILTERS = (topic("+", "availability"), topic("+", "health"), update_topic("+", "+"), update_topic("+", "+", "+"))
_BELIEVABLE = 1 << 48
"""Health is not signed. Past this a version is ignored there, so that one device cannot use up the fleet's."""
_MOST_CHUNKS = max(MAX_BYTES.values()) // SMALLEST_CHUNK


class _Health(msgspec.Struct):
    update: UpdateReport = UpdateReport()


@dataclass
class Device:
    online: bool = False
    report: UpdateReport | None = None


class Survey:
    def __init__(self, public: bytes) -> None:
        self.devices: dict[str, Device] = {}
        self.payloads: dict[str, bytes] = {}
        """Whatever lies on each manifest's topic."""
        self.contents: dict[str, int] = {}
        """How many chunks lie under each content topic."""
        self._public = public

    def note(self, name: str, payload: bytes) -> None:
        _, device, kind, *rest = name.split("/")
        if not payload:
            self.payloads.pop(name, None)
        elif kind == "availability":
            self.devices.setdefault(device, Device()).online = payload == b"online"
        elif kind == "health":
            with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                self.devices.setdefault(device, Device()).report = msgspec.json.decode(payload, type=_Health).update
        elif len(rest) == 1:
            self.payloads[name] = payload
        else:
            with suppress(ValueError):
                self.contents[name] = min(int(payload), _MOST_CHUNKS)

    def addressed(self, target: str) -> list[str]:
        return sorted(self.devices) if target == EVERY_DEVICE else [target]

    def reports(self, target: str) -> list[UpdateReport]:
        devices = (self.devices.get(name) for name in self.addressed(target))
        return [device.report for device in devices if device and device.report]

    def next_version(self) -> int:
        """The time in milliseconds, unless a wrong clock, here or earlier, would keep that from rising."""
        reported = [one.version for report in self.reports(EVERY_DEVICE) for one in report.outcomes]
        known = [version for version in reported if version < _BELIEVABLE]
        known += [manifest.version for manifest in self._signed(*self.payloads)]
        return max(int(time.time() * 1000), max(known, default=0) + 1)

    def to_undo(self, target: str) -> tuple[str, ...]:
        """The model last shipped to a target, or else the shipped ones that its devices say they hold."""
        shipped = self._signed(update_topic(target, "model"), update_topic(EVERY_DEVICE, "model"))
        last = max(shipped, key=lambda manifest: manifest.version, default=None)
        if last and not last.undoes:
            return (last.sha256,)
        if held := {report.model for report in self.reports(target) if report.model}:
            # This rollback takes the last one's place, which a device that is offline has yet to see.
            return tuple(sorted(held.union(last.undoes if last else ())))
        raise UpdateError("there is no shipped model to roll back")

    def _signed(self, *topics: str) -> list[Manifest]:
        manifests = []
        for name in topics:
            with suppress(UpdateError):
                update = Update.read(self.payloads.get(name, b""))
                if update.is_signed_by(self._public):
                    manifests.append(update.manifest)
        return manifests
