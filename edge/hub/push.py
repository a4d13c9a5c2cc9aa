"""Push notifications through an ntfy server, for alerts and for devices that go silent or come back."""

import asyncio
import logging
import time
from contextlib import suppress
from pathlib import Path

import aiohttp
import msgspec

from edge.advice import Language
from edge.config.hub import NtfyConfig
from edge.config.secrets import read_secret
from edge.errors import ConfigError
from edge.hub.fleet import Fleet, TrackedDevice
from edge.mqtt.messages import Alert
from edge.system.files import atomic_write
from edge.system.retry import Backoff

log = logging.getLogger(__name__)

MAX_QUEUED = 200
MAX_ALERT_AGE_SECONDS = 2 * 86400
"""An alert that is older than this when it reaches the hub is shown on the page, but not pushed."""
SEND_INTERVAL_SECONDS = 1.0
MAX_RETRY_SECONDS = 300.0
HTTP_TIMEOUT_SECONDS = 15
MAX_TITLE_CHARACTERS = 100
MAX_MESSAGE_CHARACTERS = 900
"""This keeps a message under 4,096 bytes, past which ntfy turns it into an attachment."""
MAX_DEVICE_LIST_CHARACTERS = 700


class Notification(msgspec.Struct, frozen=True):
    title: str
    message: str
    urgent: bool = False


class NtfyError(Exception):
    """A notification was not delivered. If the failure is `permanent`, the server will never accept it."""

    def __init__(self, message: str, *, permanent: bool = False) -> None:
        super().__init__(message)
        self.permanent = permanent


class NtfyClient:
    """Posts notifications to one ntfy topic. Raises `ConfigError` if its token cannot be read."""

    def __init__(self, config: NtfyConfig) -> None:
        self.config = config
        token = (read_secret("ntfy-token", config.token_file) or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise ConfigError("hub.ntfy.token_file: it must hold only the token, like tk_..., on one line")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    async def send(self, notification: Notification) -> None:
        """Post one notification. Raises `NtfyError`."""
        # The text goes in a JSON body, so that a device's name never reaches a header or a URL.
        body = {
            "topic": self.config.topic,
            "title": notification.title[:MAX_TITLE_CHARACTERS],
            "message": notification.message[:MAX_MESSAGE_CHARACTERS],
            "priority": 4 if notification.urgent else 3,
            "tags": ["warning" if notification.urgent else "seedling"],
        }
        timeout = aiohttp.ClientTimeout(HTTP_TIMEOUT_SECONDS)
        try:
            async with (
                aiohttp.ClientSession(timeout=timeout, headers=self._headers) as session,
                # A redirect would send the farm's news to a server that the owner did not name.
                session.post(self.config.server, json=body, allow_redirects=False) as response,
            ):
                status = response.status
        except aiohttp.ClientSSLError:
            raise NtfyError("TLS failed; check hub.ntfy.server and the hub's clock") from None
        except (aiohttp.ClientError, asyncio.TimeoutError, OSError, ValueError):
            raise NtfyError("no answer; check the connection and hub.ntfy.server") from None
        if status in (401, 403):
            raise NtfyError(f"status {status}; check hub.ntfy.token_file and hub.ntfy.topic")
        if status == 429 or status >= 500:
            raise NtfyError(f"status {status}")
        if status >= 300:
            raise NtfyError(f"status {status}; check hub.ntfy.server", permanent=status in (400, 413))


class _PushState(msgspec.Struct):
    """The content of push.json. It is a file of its own, so that pushing works when the history's database does not."""

    format: int = 1
    queue: list[Notification] = msgspec.field(default_factory=list, name="waiting")
    recent_alerts: list[str] = msgspec.field(default_factory=list, name="pushed")
    """The last alerts that were queued. An alert that the hub could not store arrives again, and must not repeat."""
    reported_absent: set[str] = msgspec.field(default_factory=set, name="silent")
    """The devices whose absence has been pushed."""


class PushNotifier:
    """Decides what to push, and retries each notification until it is delivered. Its queue outlives a restart."""

    def __init__(self, client: NtfyClient, fleet: Fleet, language: Language, path: Path) -> None:
        self._client = client
        self._fleet = fleet
        self._language = language
        self._path = path
        self.error: str | None = None
        """Why the last attempt failed, if it did."""
        self._absent_since: dict[str, float] = {}
        try:
            self._state = msgspec.json.decode(path.read_bytes(), type=_PushState)
        except (OSError, ValueError, msgspec.DecodeError):
            self._state = _PushState()

    def queue_alert(self, device: TrackedDevice, alert: Alert) -> None:
        """Queue a notification for an alert, unless it is a repeat or too old."""
        key = f"{device.name}/{alert.id}"
        if key in self._state.recent_alerts or _is_too_old(device, alert):
            return
        self._state.recent_alerts = [*self._state.recent_alerts[-MAX_QUEUED:], key]
        message = alert.message[:MAX_MESSAGE_CHARACTERS]
        self._enqueue(Notification(device.title, message, urgent=alert.event_type != "cleared"))

    async def send_test(self) -> None:
        """Send a test notification now, ahead of the queue. Afterwards, `error` says whether it failed."""
        await self._send(Notification("leafedge", self._language.page["test_message"], urgent=True))

    async def run(self) -> None:
        backoff = Backoff(SEND_INTERVAL_SECONDS, MAX_RETRY_SECONDS)
        while True:
            self._queue_absences()
            if self._state.queue and backoff.due:
                notification = self._state.queue[0]
                if await self._send(notification):
                    with suppress(ValueError):  # A flood of newer ones may have pushed it out of the queue meanwhile.
                        self._state.queue.remove(notification)
                    self._save()
                    backoff.reset()
                else:
                    backoff.fail()
            await asyncio.sleep(SEND_INTERVAL_SECONDS)

    async def _send(self, notification: Notification) -> bool:
        """Make one attempt, and return whether the notification is finished with: delivered, or refused for good."""
        previous_error = self.error
        try:
            await self._client.send(notification)
            self.error = None
            finished = True
        except NtfyError as error:
            self.error = str(error)
            finished = error.permanent
        if self.error != previous_error:
            self._fleet.notify_change()
            if self.error:
                log.warning("ntfy at %s: %s", self._client.config.server, self.error)
        return finished

    def _queue_absences(self) -> None:
        """Queue a notification for the devices that have been absent too long, and one for those that are back.

        Devices share a notification because a power cut takes them all at once.
        """
        now = time.monotonic()
        devices = self._fleet.devices
        absent = {name for name, device in devices.items() if device.connection != "online"}
        self._absent_since = {name: self._absent_since.get(name, now) for name in absent}
        limit_seconds = self._client.config.silent_minutes * 60
        overdue = {name for name in absent if now - self._absent_since[name] >= limit_seconds}
        reported = self._state.reported_absent & devices.keys()
        self._state.reported_absent = (reported & absent) | overdue
        self._queue_device_list("push_silent", overdue - reported, urgent=True)
        self._queue_device_list("push_back", reported - absent, urgent=False)

    def _queue_device_list(self, phrase_key: str, names: set[str], *, urgent: bool) -> None:
        if names:
            titles = ", ".join(sorted(self._fleet.devices[name].title for name in names))
            message = self._language.page[phrase_key].replace("{devices}", titles[:MAX_DEVICE_LIST_CHARACTERS])
            self._enqueue(Notification("leafedge", message, urgent=urgent))

    def _enqueue(self, notification: Notification) -> None:
        self._state.queue = [*self._state.queue, notification][-MAX_QUEUED:]
        self._save()

    def _save(self) -> None:
        # On a full disk, notifications are still sent from memory.
        with suppress(OSError), atomic_write(self._path) as draft:
            draft.write_bytes(msgspec.json.encode(self._state))


def _is_too_old(device: TrackedDevice, alert: Alert) -> bool:
    if alert.clock == "unverified" and device.health and device.health.clock == "synchronized":
        return False  # The device's clock has been set since, so the alert's time says nothing about its age.
    return device.now - alert.time.timestamp() > MAX_ALERT_AGE_SECONDS
