"""Decides which push notifications to send, for alerts and for devices that go silent or come back, and queues them."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from edge.advice.language import ENGLISH
from edge.hub.alerts import is_urgent, name_event
from edge.hub.fleet import Fleet, TrackedDevice
from edge.hub.languages import PageLanguages
from edge.hub.ntfy import MAX_MESSAGE_CHARACTERS, Notification, NtfyClient, NtfyError, NtfyFault
from edge.mqtt.messages import Alert
from edge.system.files import atomic_write
from edge.system.retry import Backoff

log = logging.getLogger(__name__)

MAX_QUEUED = 200
MAX_ALERT_AGE_SECONDS = 2 * 86400
"""An alert that is older than this when it reaches the hub is pushed only if it is still true."""
BACKLOG_SETTLE_SECONDS = 20.0
"""Old alerts wait until no more have come for this long, because the next in a backlog may contradict them."""
SEND_INTERVAL_SECONDS = 1.0
MAX_RETRY_SECONDS = 300.0
WATCHED_CHECK_SECONDS = 30.0
"""While a page is open the server is tried this often, so that what the page says of it is true."""
MAX_DEVICE_LIST_CHARACTERS = 700
_WORDED_EVENTS = (
    "confirmed",
    "spreading",
    "cleared",
    "blind",
    "check_changed",
    "check_possible_disease",
    "ended_model_changed",
    "ended_reset",
    "ended_withdrawn",
)
"""The language files have a clause for each. An event from a newer device keeps that device's own sentence."""


class PushStatus(msgspec.Struct, frozen=True):
    """What the page is told about push notifications."""

    error: NtfyFault | None
    """Why the last contact with the server failed, if it did."""
    waiting: int
    delivered_test: str | None
    """The id of the last test notification, if it was delivered and nothing has failed since."""


class _PushState(msgspec.Struct):
    """The content of push.json. It is a file of its own, so that pushing works when the history's database does not."""

    format: int = 1
    queue: list[Notification] = msgspec.field(default_factory=list, name="waiting")
    recent_alerts: list[str] = msgspec.field(default_factory=list, name="pushed")
    """The last alerts that were queued. An alert that the hub could not store arrives again, and must not repeat."""
    old_alerts: list[str] = []
    """The alerts that came late, and have yet to be checked against the present."""
    reported_absent: set[str] = msgspec.field(default_factory=set, name="silent")
    """The devices whose absence has been pushed."""


class PushNotifier:
    """Decides what to push, and retries each notification until it is delivered. Its queue outlives a restart."""

    def __init__(self, client: NtfyClient, fleet: Fleet, languages: PageLanguages, path: Path) -> None:
        self.client = client
        self._fleet = fleet
        self._languages = languages
        self._path = path
        self._error: NtfyFault | None = None
        self._test: Notification | None = None
        self._delivered_test: str | None = None
        self._backoff = Backoff(SEND_INTERVAL_SECONDS, MAX_RETRY_SECONDS)
        self._contacted_at = -math.inf
        self._check_requested = False
        self._old_alert_at = time.monotonic()
        self._absent_since: dict[str, float] = {}
        try:
            self._state = msgspec.json.decode(path.read_bytes(), type=_PushState)
        except (OSError, ValueError, msgspec.DecodeError):
            self._state = _PushState()

    @property
    def status(self) -> PushStatus:
        return PushStatus(self._error, len(self._state.queue), self._delivered_test)

    def request_check(self) -> None:
        """Have the server tried soon, unless it was tried lately. With no page open, an idle hub sends it nothing."""
        if time.monotonic() - self._contacted_at >= WATCHED_CHECK_SECONDS:
            self._check_requested = True

    def queue_alert(self, device: TrackedDevice, alert: Alert) -> None:
        """Queue a notification for an alert, unless it is a repeat. An old alert is first held back."""
        key = _alert_key(device, alert)
        if key in self._state.recent_alerts:
            return
        self._state.recent_alerts = [*self._state.recent_alerts[-MAX_QUEUED:], key]
        if not _is_old(device, alert):
            self._enqueue(self._describe_alert(device, alert))
        elif is_urgent(alert):
            self._state.old_alerts = [*self._state.old_alerts[-MAX_QUEUED:], key]
            self._old_alert_at = time.monotonic()
            self._save()

    def queue_test(self, message: str) -> str:
        """Put a test notification first in the queue, end any wait after a failure, and return the test's id."""
        others = [queued for queued in self._state.queue if queued != self._test]
        self._test = Notification("leafedge", message, urgent=True)
        self._state.queue = [self._test, *others]
        self._backoff.reset()
        self._save()
        return self._test.id

    async def run(self) -> None:
        while True:
            self._queue_absences()
            self._queue_old_alerts()
            if self._state.queue and (self._backoff.due or self._check_requested):
                await self._send(self._state.queue[0])
            elif self._check_requested:
                await self._contact_server(self.client.check_health())
            await asyncio.sleep(SEND_INTERVAL_SECONDS)

    async def _send(self, notification: Notification) -> None:
        await self._contact_server(self.client.send(notification))
        if self._error not in (None, "rejected"):
            self._backoff.fail()
            return
        if notification == self._test and not self._error:
            self._delivered_test = notification.id
        with suppress(ValueError):  # A flood of newer ones may have pushed it out of the queue meanwhile.
            self._state.queue.remove(notification)
        self._backoff.reset()
        self._save()

    async def _contact_server(self, request: Awaitable[None]) -> None:
        """Await a request to the server, and record how it went."""
        previous_error = self._error
        try:
            await request
            self._error = None
        except NtfyError as error:
            self._error = error.fault
            self._delivered_test = None
            if error.fault != previous_error:
                log.warning("ntfy at %s: %s", self.client.config.server, error)
        self._contacted_at = time.monotonic()
        self._check_requested = False
        if self._error != previous_error:
            self._fleet.notify_change()

    def _describe_alert(self, device: TrackedDevice, alert: Alert) -> Notification:
        """Word an alert in the hub's language. English is only the default, so it gives way to a device's own."""
        language = self._languages.default
        message = alert.message
        event = name_event(alert)
        device_language = device.health.language if device.health else None
        if language.code not in (ENGLISH, device_language) and event in _WORDED_EVENTS:
            adviser = self._languages.get_adviser(language, device)
            names = [adviser.name(device.crop, label) for label in alert.labels]
            date = language.date(datetime.fromtimestamp(alert.time.timestamp()), with_time=True)
            if alert.simulated:
                date += f" ({language.say('simulated')})"
            message = f"{date}: {language.say(event, diseases=language.join_names(names))}."
        return Notification(device.title, message[:MAX_MESSAGE_CHARACTERS], is_urgent(alert))

    def _queue_old_alerts(self) -> None:
        """Queue the old alerts that are still true and that nobody has dealt with, and drop the others."""
        if not self._state.old_alerts or time.monotonic() - self._old_alert_at < BACKLOG_SETTLE_SECONDS:
            return
        held = set(self._state.old_alerts)
        self._state.old_alerts = []
        for device in self._fleet.devices.values():
            for alert, mark, _ in reversed(device.current_alerts):
                if not mark and _alert_key(device, alert) in held:
                    self._enqueue(self._describe_alert(device, alert))
        self._save()

    def _queue_absences(self) -> None:
        """Queue a notification for the devices that have been absent too long, and one for those that are back.

        Devices share a notification because a power cut takes them all at once.
        """
        now = time.monotonic()
        devices = self._fleet.devices
        absent = {name for name, device in devices.items() if not device.is_in_contact}
        # A device that may only be asleep is not missed yet, but neither is it back.
        absent -= {name for name in absent - self._state.reported_absent if devices[name].connection == "asleep"}
        self._absent_since = {name: self._absent_since.get(name, now) for name in absent}
        limit_seconds = self.client.config.silent_minutes * 60
        overdue = {name for name in absent if now - self._absent_since[name] >= limit_seconds}
        reported = self._state.reported_absent & devices.keys()
        self._state.reported_absent = (reported & absent) | overdue
        self._queue_device_list("push_silent", overdue - reported, urgent=True)
        self._queue_device_list("push_back", reported - absent, urgent=False)

    def _queue_device_list(self, phrase_key: str, names: set[str], *, urgent: bool) -> None:
        if names:
            titles = ", ".join(sorted(self._fleet.devices[name].title for name in names))
            phrase = self._languages.default.page[phrase_key]
            self._enqueue(
                Notification("leafedge", phrase.replace("{devices}", titles[:MAX_DEVICE_LIST_CHARACTERS]), urgent)
            )

    def _enqueue(self, notification: Notification) -> None:
        self._state.queue = [*self._state.queue, notification][-MAX_QUEUED:]
        self._save()

    def _save(self) -> None:
        """Store the state, and wake the pages, which show how many notifications wait."""
        self._fleet.notify_change()
        # On a full disk, notifications are still sent from memory.
        with suppress(OSError), atomic_write(self._path) as draft:
            draft.write_bytes(msgspec.json.encode(self._state))


def _alert_key(device: TrackedDevice, alert: Alert) -> str:
    return f"{device.name}/{alert.id}"


def _is_old(device: TrackedDevice, alert: Alert) -> bool:
    if alert.clock == "unverified" and device.health and device.health.clock == "synchronized":
        return False  # The device's clock has been set since, so the alert's time says nothing about its age.
    return device.now - alert.time.timestamp() > MAX_ALERT_AGE_SECONDS
