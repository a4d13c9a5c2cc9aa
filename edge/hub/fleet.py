"""How each device stands now. This is all in memory, so it outlasts any trouble with the disk."""

import asyncio
import math
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from edge.advice import Overrides
from edge.mqtt.health import Health
from edge.mqtt.messages import Alert, DiagnosisMessage
from edge.mqtt.topics import HEARTBEAT, split_id

MAX_DEVICES = 1000
MAX_IMAGE_BYTES = 1 << 20
IMAGE_BUDGET = 128 << 20
SILENCE = 3 * HEARTBEAT

Link = Literal["online", "offline", "silent", "no_connection"]


@dataclass(eq=False)
class Device:
    name: str
    link: Link = "offline"
    available: bool = False
    state: str | None = None
    health: Health | None = None
    advice: Overrides | None = None
    latest: DiagnosisMessage | None = None
    alert: Alert | None = None
    """The newest alert, until somebody marks it."""
    image: tuple[str, bytes] = field(default=("", b""), repr=False)
    """The newest picture with its heat map, and its id."""
    heard: float = -math.inf
    """On the monotonic clock, as are `latest_at` and `backlog_at`."""
    latest_at: float = -math.inf
    backlog_at: float = -math.inf
    skew: float = 0.0
    """How far its clock is ahead of the hub's. Either may be wrong, on a farm with no internet."""
    revision: int = 0

    @property
    def title(self) -> str:
        return (self.health and self.health.name and self.health.name.strip()) or self.name

    @property
    def now(self) -> float:
        """The time by its own clock, which is the one to measure the age of its messages with."""
        return time.time() + self.skew

    @property
    def standing(self) -> str:
        """The top line of its card. Only a device that is in touch and can see is ever `healthy`."""
        health = self.health
        if self.state == "diseased":
            return "diseased"
        if self.link != "online":
            return self.link
        if health and health.camera.error:
            return "camera"
        if health and (health.outbox_full or not health.model):
            return "stopped"
        if health and health.blind:
            return "blind"
        if (health and health.suspected) or (self.latest and self.latest.status == "diseased"):
            return "possible"
        return "healthy" if health and self.state == "healthy" else "unknown"

    def take_health(self, health: Health, *, retained: bool) -> None:
        self.health = health
        ahead = health.time.timestamp() - time.time()
        if not retained:
            # A device that has just reconnected sends health that may be a heartbeat old.
            self.skew = ahead if abs(ahead) > 1.5 * HEARTBEAT else 0.0
        elif ahead - self.skew < 5:
            # A stored message proves life only as of its date, and a date in the future proves nothing.
            self.heard = max(self.heard, time.monotonic() + min(ahead - self.skew, 0))

    def take_reading(self, reading: DiagnosisMessage) -> None:
        if self.would_be_latest(reading.id):
            self.latest, self.latest_at = reading, time.monotonic()
        else:
            self.backlog_at = time.monotonic()

    def would_be_latest(self, identifier: str) -> bool:
        """A backlog may hold earlier epochs, and only the device's health says which is the present one."""
        present = self.health and self.health.newest.diagnosis
        if self.latest and present and split_id(identifier)[0] != split_id(present)[0]:
            return False
        return follows(identifier, self.latest)


class Fleet:
    """Each change gets a revision, so that a page can ask for only what it lacks."""

    def __init__(self) -> None:
        self.devices: dict[str, Device] = {}
        self.connected = False
        self._run = secrets.token_hex(4)
        self._revision = self._upheaval = 0
        self._changed = asyncio.Event()

    def device(self, name: str) -> Device:
        """The device of this name, which is added if it is new."""
        if name not in self.devices:
            if len(self.devices) >= MAX_DEVICES:
                raise ValueError(f"the hub already holds {MAX_DEVICES} devices")
            self.devices[name] = Device(name)
        return self.devices[name]

    def remove(self, name: str) -> None:
        if self.devices.pop(name, None):
            self.touch()
            self._upheaval = self._revision

    def set_connected(self, connected: bool) -> None:
        self.connected = connected
        if not connected:
            for device in self.devices.values():
                # A broker that restarts sends no wills, so each device has to say again that it is there.
                device.available = False
        self.review()
        self.touch()

    def set_image(self, device: Device, identifier: str, jpeg: bytes) -> None:
        others = sum(len(one.image[1]) for one in self.devices.values() if one is not device)
        fits = len(jpeg) <= min(MAX_IMAGE_BYTES, IMAGE_BUDGET - others)
        device.image = (identifier, jpeg) if fits else ("", b"")

    def touch(self, device: Device | None = None) -> None:
        """Wake the open pages, for a change to a device or else to the hub."""
        self._revision += 1
        if device:
            device.link, device.revision = self._link(device), self._revision
        self._changed.set()
        self._changed = asyncio.Event()

    def review(self) -> None:
        """Notice the devices that have fallen silent."""
        for device in self.devices.values():
            if device.link != self._link(device):
                self.touch(device)

    @property
    def bookmark(self) -> str:
        return f"{self._run}-{self._revision}"

    def since(self, bookmark: str) -> list[Device] | None:
        """The devices that have changed, or None if the page must start afresh."""
        run, _, revision = bookmark.partition("-")
        if run != self._run or not revision.isdecimal() or len(revision) > 18 or int(revision) < self._upheaval:
            return None
        return [device for device in self.devices.values() if device.revision > int(revision)]

    async def change(self, timeout: float) -> None:
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._changed.wait(), timeout)

    def _link(self, device: Device) -> Link:
        if not self.connected:
            return "no_connection"
        if not device.available:
            return "offline"
        return "silent" if time.monotonic() - device.heard > SILENCE else "online"


def follows(identifier: str, earlier: DiagnosisMessage | Alert | None) -> bool:
    """Another epoch is a device that started afresh, and clocks cannot say which of the two came first."""
    if not earlier:
        return True
    (epoch, sequence), (earlier_epoch, earlier_sequence) = split_id(identifier), split_id(earlier.id)
    return epoch != earlier_epoch or sequence > earlier_sequence
