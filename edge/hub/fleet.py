"""The current state of every device. It is all in memory, so the page keeps working when the disk does not."""

import asyncio
import math
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, Protocol

from edge.advice import AdviceOverrides
from edge.hub.alerts import MarkedAlert, find_current_alerts
from edge.mqtt.health import Health
from edge.mqtt.messages import Alert, Command, DiagnosisMessage, ReplyT
from edge.mqtt.topics import HEARTBEAT_SECONDS, split_id

MAX_DEVICES = 1000
MAX_IMAGE_BYTES = 1 << 20
MAX_TOTAL_IMAGE_BYTES = 128 << 20
SILENT_AFTER_SECONDS = 3 * HEARTBEAT_SECONDS
MIN_CLOCK_SKEW_SECONDS = 1.5 * HEARTBEAT_SECONDS
"""A smaller difference is not skew, because a device that has just reconnected sends health up to a heartbeat old."""
MAX_FUTURE_SECONDS = 5
"""How far in the future a retained message may be dated, and still show that its device is alive."""

ConnectionState = Literal["online", "offline", "silent", "no_connection"]
"""`silent` is a device that is said to be online but sends nothing. `no_connection` means the hub has no broker."""
Problem = Literal["camera", "stopped", "only_alarms", "blind"]
"""Why a device that is online cannot watch its crop."""
CardStatus = ConnectionState | Problem | Literal["diseased", "possible", "healthy", "unknown"]


@dataclass(eq=False)
class TrackedDevice:
    """What the hub knows about one device. The fields that end in `_at` are on the monotonic clock."""

    name: str
    connection: ConnectionState = "offline"
    available: bool = False
    """Whether its `availability` topic says online."""
    state: str | None = None
    """The crop's state, from its `state` topic."""
    health: Health | None = None
    advice: AdviceOverrides | None = None
    latest: DiagnosisMessage | None = None
    alerts: list[MarkedAlert] = field(default_factory=list)
    """Its recent alerts, newest first."""
    correction_error: str | None = None
    """Why it refused the farmer's last correction, as the reason of a `RequestError`, if it did."""
    image_id: str = ""
    image: bytes = field(default=b"", repr=False)
    """The newest picture with its heat map, as a JPEG."""
    last_heard_at: float = -math.inf
    latest_received_at: float = -math.inf
    backlog_received_at: float = -math.inf
    """When it last sent a diagnosis that was older than `latest`."""
    clock_skew: float = 0.0
    """How many seconds its clock is ahead of the hub's. On a farm with no internet, either may be wrong."""
    revision: int = 0
    """The fleet's revision when this device last changed."""

    @property
    def title(self) -> str:
        """The name to show: the `name` in its config if it has one."""
        if self.health and self.health.name:
            return self.health.name.strip() or self.name
        return self.name

    @property
    def crop(self) -> str:
        for message in (self.health, self.latest):
            if message and message.crop:
                return message.crop
        return ""

    @property
    def suspected(self) -> tuple[str, ...]:
        """The diseases that are not confirmed, but that recent pictures have shown."""
        if self.health and self.health.suspected:
            return self.health.suspected
        withdrawn = {report.label for report in self.health.withdrawn} if self.health else set()
        latest_labels = self.latest.labels if self.latest and self.latest.status == "diseased" else ()
        return tuple(label for label in latest_labels if label not in withdrawn)

    @property
    def commands(self) -> tuple[str, ...]:
        """The commands that it can carry out now. A device of release 0.2.0 does not say, so its camera decides."""
        if not self.health:
            return ()
        if self.health.commands is not None:
            return self.health.commands
        camera_commands = () if self.health.camera.type in ("folder", "video") else ("capture", "aim")
        return ("diagnose", "ignore", "collected", *camera_commands)

    @property
    def current_alerts(self) -> list[MarkedAlert]:
        return find_current_alerts(self.alerts, self.health, self.suspected)

    @property
    def now(self) -> float:
        """The time by the device's own clock, which the ages of its messages are measured against."""
        return time.time() + self.clock_skew

    @property
    def last_contact(self) -> float | None:
        """When it was last heard from, in seconds since 1970 by the hub's clock."""
        if math.isfinite(self.last_heard_at):
            return time.time() - (time.monotonic() - self.last_heard_at)
        return self.health.time.timestamp() - self.clock_skew if self.health else None

    @property
    def can_only_alarm(self) -> bool:
        """Whether its model calls every leaf diseased. An older device reports no fault, but its labels show it."""
        health = self.health
        if not health:
            return False
        return "labels" in health.faults or bool(health.labels and not health.healthy_labels and not health.multi_label)

    @property
    def problems(self) -> list[Problem]:
        """What its health says is wrong, with the worst first."""
        health = self.health
        if not health:
            return []
        is_true: dict[Problem, bool] = {
            "camera": bool(health.camera.error),
            "stopped": health.outbox_full or not health.model,
            "only_alarms": self.can_only_alarm,
            "blind": health.blind,
        }
        return [problem for problem in is_true if is_true[problem]]

    @property
    def card_status(self) -> CardStatus:
        """The top line of its card. It is `healthy` only if the device is online and can see the crop."""
        if self.state == "diseased":
            return "diseased"
        if self.connection != "online":
            return self.connection
        if problems := self.problems:
            return problems[0]
        if self.suspected:
            return "possible"
        return "healthy" if self.health and self.state == "healthy" else "unknown"

    def update_health(self, health: Health, *, retained: bool) -> None:
        """Keep a health message. A live one measures the clock skew, and a retained one dates the last contact."""
        self.health = health
        seconds_ahead = health.time.timestamp() - time.time()
        if not retained:
            self.clock_skew = seconds_ahead if abs(seconds_ahead) > MIN_CLOCK_SKEW_SECONDS else 0.0
            return
        age = self.clock_skew - seconds_ahead
        if age > -MAX_FUTURE_SECONDS:
            self.last_heard_at = max(self.last_heard_at, time.monotonic() - max(age, 0))

    def update_latest(self, diagnosis: DiagnosisMessage) -> None:
        """Keep a diagnosis as the latest, or note that the device sends its backlog. An old photo is neither."""
        if not diagnosis.recent:
            return
        if self.would_be_latest(diagnosis.id):
            self.latest = diagnosis
            self.latest_received_at = time.monotonic()
        else:
            self.backlog_received_at = time.monotonic()

    def would_be_latest(self, diagnosis_id: str) -> bool:
        """Return whether the diagnosis with this id should replace `latest`."""
        # A backlog may hold earlier epochs, and only the device's health says which epoch is the current one.
        newest_id = self.health.newest.diagnosis if self.health else None
        if self.latest and newest_id and split_id(diagnosis_id)[0] != split_id(newest_id)[0]:
            return False
        return comes_after(diagnosis_id, self.latest)


class SendCommand(Protocol):
    """Sends a command to a device and returns the reply, or raises `RequestError`."""

    async def __call__(self, device: TrackedDevice, command: Command[ReplyT]) -> ReplyT: ...


class Fleet:
    """All devices. Each change gets a revision number, so that a page can ask for only what has changed."""

    def __init__(self) -> None:
        self.devices: dict[str, TrackedDevice] = {}
        self.removed: dict[str, TrackedDevice] = {}
        """The devices that the farmer has taken off the page. Their retained messages must not bring them back."""
        self.connected = False
        """Whether the hub is connected to the broker."""
        self._run_id = secrets.token_hex(4)
        self.hub_revision = 0
        """The revision at which the hub itself last changed, as opposed to one of the devices."""
        self._revision = 0
        self._last_removal_revision = 0
        self._changed = asyncio.Event()

    def add(self, name: str) -> TrackedDevice:
        """Add a new device. Raises ValueError if the fleet is full."""
        if len(self.devices) >= MAX_DEVICES:
            raise ValueError(f"the hub already holds {MAX_DEVICES} devices")
        self.devices[name] = TrackedDevice(name)
        return self.devices[name]

    def remove(self, name: str) -> None:
        """Take a device off the page. It is still tracked in `removed`, so that it is up to date if it comes back."""
        if name in self.devices:
            self.removed[name] = self.devices.pop(name)
            self.notify_change()
            self._last_removal_revision = self._revision

    def restore(self, name: str) -> None:
        """Put a removed device back on the page."""
        self.devices[name] = self.removed.pop(name)
        self.notify_change(self.devices[name])

    @property
    def tracked(self) -> dict[str, TrackedDevice]:
        """The devices on the page and the removed ones."""
        return self.devices | self.removed

    def set_connected(self, connected: bool) -> None:
        self.connected = connected
        if not connected:
            for device in self.tracked.values():
                # A broker that restarts sends no last wills, so each device has to say again that it is online.
                device.available = False
        self.update_connections()
        self.notify_change()

    def set_image(self, device: TrackedDevice, image_id: str, jpeg: bytes) -> None:
        """Replace a device's newest image. If the new one is past the memory limits, the device is left with none."""
        bytes_of_others = sum(len(other.image) for other in self.tracked.values() if other is not device)
        fits = len(jpeg) <= min(MAX_IMAGE_BYTES, MAX_TOTAL_IMAGE_BYTES - bytes_of_others)
        device.image_id = image_id if fits else ""
        device.image = jpeg if fits else b""

    def notify_change(self, device: TrackedDevice | None = None) -> None:
        """Wake the open pages, because a device has changed or, with no device, the hub itself has."""
        self._revision += 1
        if device:
            device.connection = self._compute_connection(device)
            device.revision = self._revision
        else:
            self.hub_revision = self._revision
        self._changed.set()
        self._changed = asyncio.Event()

    def update_connections(self) -> None:
        """Bring each device's `connection` up to date, which is how a device that has fallen silent is noticed."""
        for device in self.devices.values():
            if device.connection != self._compute_connection(device):
                self.notify_change(device)

    @property
    def bookmark(self) -> str:
        """Names the current revision, for a later call of `changed_since`."""
        return f"{self._run_id}-{self._revision}"

    def changed_since(self, bookmark: str) -> list[TrackedDevice] | None:
        """Return the devices that have changed, or None if the page needs the whole list again.

        It does if the bookmark is malformed, is from before the hub restarted, or is from before a device was removed.
        """
        run_id, _, digits = bookmark.partition("-")
        if run_id != self._run_id or not digits.isdecimal() or len(digits) > 18:
            return None
        revision = int(digits)
        if revision < self._last_removal_revision:
            return None
        return [device for device in self.devices.values() if device.revision > revision]

    async def wait_for_change(self, timeout_seconds: float) -> None:
        """Return at the next change, or when the time is up."""
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._changed.wait(), timeout_seconds)

    def _compute_connection(self, device: TrackedDevice) -> ConnectionState:
        if not self.connected:
            return "no_connection"
        if not device.available:
            return "offline"
        return "silent" if time.monotonic() - device.last_heard_at > SILENT_AFTER_SECONDS else "online"


def comes_after(message_id: str, previous: DiagnosisMessage | Alert | None) -> bool:
    """Return whether the message with this id is newer than `previous`.

    An id from another epoch counts as newer. The device has started afresh, and its clock cannot say which came first.
    """
    if not previous:
        return True
    epoch, sequence = split_id(message_id)
    previous_epoch, previous_sequence = split_id(previous.id)
    return epoch != previous_epoch or sequence > previous_sequence
