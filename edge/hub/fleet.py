"""The current state of every device. It is all in memory, so the page keeps working when the disk does not."""

import asyncio
import math
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, Protocol

from edge.advice import AdviceOverrides
from edge.hub.alerts import MarkedAlert, find_current_alerts, find_ended
from edge.hub.epochs import EpochOrder, find_epoch
from edge.mqtt.commands import Command, ReplyT
from edge.mqtt.health import Health
from edge.mqtt.messages import DiagnosisMessage
from edge.mqtt.topics import HEARTBEAT_SECONDS

MAX_DEVICES = 1000
MAX_IMAGE_BYTES = 1 << 20
MAX_TOTAL_IMAGE_BYTES = 128 << 20
SILENT_AFTER_HEARTBEATS = 3
CHECKING_SECONDS = 60.0
"""How long a device may take to answer the hub's ping before it is called silent."""
HEALTHY_PICTURES_TO_FORGET = 5
"""A disease that a restored card has forgotten stays suspected until this many pictures in a row are healthy."""
MIN_CLOCK_SKEW_SECONDS = 1.5 * HEARTBEAT_SECONDS
"""A smaller difference is not skew, because a device that has just reconnected sends health up to a heartbeat old."""
MAX_FUTURE_SECONDS = 5
"""How far in the future a retained message may be dated, and still date its device's last contact."""

ConnectionState = Literal["online", "asleep", "checking", "offline", "silent", "no_connection"]
"""`asleep` is a device between two single runs. `checking` is one that only retained messages call online, and `silent`
one that is said to be online but sends nothing. `no_connection` means that the hub has no broker."""
Problem = Literal["clash", "camera", "stopped", "only_alarms", "blind"]
"""Why a device that is in contact cannot watch its crop. `clash` is two boards with one name."""
CardStatus = ConnectionState | Problem | Literal["diseased", "possible", "healthy", "unknown"]


@dataclass(eq=False)
class TrackedDevice:
    """What the hub knows about one device. The fields that end in `_at` are on the monotonic clock."""

    name: str
    connection: ConnectionState = "offline"
    available: bool = False
    """Whether its `availability` topic says online."""
    is_confirmed: bool = False
    """Whether it has given a sign of life since it, or the hub, last lost the broker."""
    state: str | None = None
    """The crop's state, from its health. Release 0.2.0 gives it only on the `state` topic."""
    order: EpochOrder = field(default_factory=EpochOrder)
    forgotten: tuple[str, ...] = ()
    """The confirmed diseases that were missing from its health after a restart, as they are from a restored card's."""
    healthy_run: int = 0
    """How many of its latest pictures in a row were healthy, since it last forgot a disease."""
    has_stale_retained: bool = False
    """Whether the broker's last health for it was older than the hub's."""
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
    awaited_photos: tuple[str, ...] = ()
    """The ids of the photos that have been asked for, and have yet to come."""
    fetched_photos: int = 0
    """Rises when a photo comes that a page may be waiting for."""
    available_at: float = -math.inf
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
        """The diseases that are not confirmed, but that recent pictures have shown or the device has forgotten."""
        health = self.health
        ended = find_ended(self.alerts) if self.forgotten else set()
        forgotten = [label for label in self.forgotten if label not in ended]
        if health and health.suspected:
            return tuple(dict.fromkeys((*health.suspected, *forgotten)))
        withdrawn = {report.label for report in health.withdrawn} if health else set()
        latest_labels = self.latest.labels if self.latest and self.latest.status == "diseased" else ()
        return tuple(label for label in dict.fromkeys((*latest_labels, *forgotten)) if label not in withdrawn)

    @property
    def is_asleep(self) -> bool:
        """Whether its last health said that it was between two single runs."""
        return self.health is not None and self.health.paused == "asleep"

    @property
    def is_in_contact(self) -> bool:
        """Whether what it last said holds for the present."""
        return self.is_confirmed and self.connection in ("online", "asleep")

    @property
    def needs_ping(self) -> bool:
        return self.connection in ("checking", "silent") and not self.is_asleep

    @property
    def saves_data(self) -> bool:
        """Whether it is set to hold photos back."""
        return self.health is not None and self.health.photos != "all"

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
            "clash": self.order.has_clash(time.monotonic()),
            "camera": bool(health.camera.error),
            "stopped": health.outbox_full or not health.model,
            "only_alarms": self.can_only_alarm,
            "blind": health.blind,
        }
        return [problem for problem in is_true if is_true[problem]]

    @property
    def card_status(self) -> CardStatus:
        """The top line of its card. It is `healthy` only if the device is in contact and can see the crop."""
        if self.state == "diseased":
            return "diseased"
        problems = self.problems
        if "clash" not in problems and not self.is_in_contact:  # Namesakes keep taking each other offline.
            return "checking" if self.connection == "asleep" else self.connection
        if problems:
            return problems[0]
        if self.suspected:
            return "possible"
        return "healthy" if self.health and self.state == "healthy" else "unknown"

    def update_availability(self, available: bool) -> None:
        if not available:
            self.is_confirmed = False
        elif not self.available:
            self.available_at = time.monotonic()
        self.available = available

    def update_state(self, state: str, *, retained: bool) -> None:
        """Keep a message of the `state` topic, unless the health says it too or it is stale."""
        if not (self.health and self.health.state) and not (retained and self.has_stale_retained):
            self.state = state

    def update_health(self, health: Health, *, retained: bool) -> bool:
        """Keep a health message, unless it is a stale retained one, and return whether it was kept.

        Only a live one is a sign of life. It also measures the clock skew, by which a retained one is dated.
        """
        known = self.health
        self.has_stale_retained = bool(retained and known and self.order.is_stale(health, known))
        if known and self.has_stale_retained:
            self._date_contact(known)
            return False
        if known and known.diseases and find_epoch(known) != find_epoch(health):
            self.forgotten = tuple(dict.fromkeys((*self.forgotten, *known.diseases)))
            self.healthy_run = 0
        self.forgotten = tuple(name for name in self.forgotten if name in health.labels and name not in health.diseases)
        self.health = health
        self.state = health.state or self.state
        if retained:
            self._date_contact(health)
            return True
        seconds_ahead = health.time.timestamp() - time.time()
        self.clock_skew = seconds_ahead if abs(seconds_ahead) > MIN_CLOCK_SKEW_SECONDS else 0.0
        self.order = self.order.follow(health, time.monotonic())
        self.is_confirmed = True
        self.last_heard_at = time.monotonic()
        return True

    def note_ping_reply(self) -> None:
        """Release 0.2.0 refuses a ping and sends no health, but the refusal shows that it is running."""
        if self.health and self.health.commands is None:
            self.is_confirmed = True
            self.last_heard_at = time.monotonic()

    def set_latest(self, diagnosis: DiagnosisMessage) -> None:
        self.latest = diagnosis
        self.latest_received_at = time.monotonic()
        if diagnosis.status in ("healthy", "diseased"):
            self.healthy_run = self.healthy_run + 1 if diagnosis.status == "healthy" else 0
        if self.healthy_run >= HEALTHY_PICTURES_TO_FORGET:
            self.forgotten = ()

    def _date_contact(self, health: Health) -> None:
        age = self.now - health.time.timestamp()
        if age > -MAX_FUTURE_SECONDS and not self.is_confirmed:
            self.last_heard_at = max(self.last_heard_at, time.monotonic() - max(age, 0))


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
        self._clashing: set[str] = set()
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
                device.update_availability(False)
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
        """Notice what changes with time alone: a device that has fallen silent, and a name clash that has ended."""
        clashing = {name for name, device in self.devices.items() if device.order.has_clash(time.monotonic())}
        for name, device in self.devices.items():
            if device.connection != self._compute_connection(device) or (name in clashing) != (name in self._clashing):
                self.notify_change(device)
        self._clashing = clashing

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
        now = time.monotonic()
        silent_after = SILENT_AFTER_HEARTBEATS * (device.health.heartbeat if device.health else HEARTBEAT_SECONDS)
        if device.is_asleep:
            heard_at = device.last_heard_at if math.isfinite(device.last_heard_at) else device.available_at
            return "silent" if now - heard_at > max(silent_after, CHECKING_SECONDS) else "asleep"
        if not device.is_confirmed:
            return "silent" if now - device.available_at > CHECKING_SECONDS else "checking"
        return "silent" if now - device.last_heard_at > max(silent_after, CHECKING_SECONDS) else "online"
