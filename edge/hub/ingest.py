"""Taking devices' messages into the fleet, and then into the history, which may fail without harm to the fleet."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import get_args

from msgspec.structs import asdict

from edge.advice import Overrides
from edge.config.device import DEVICE_NAME
from edge.hub.errors import StorageError
from edge.hub.fleet import Device, Fleet, follows
from edge.hub.incoming import one_of, picture_id
from edge.hub.storage import gaps
from edge.hub.storage.gaps import Stream
from edge.hub.storage.history import History, Record
from edge.mqtt.crop_state import State
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from edge.mqtt.messages import Alert, DiagnosisMessage
from edge.mqtt.topics import split_id

_JSON: dict[str, type] = {"diagnosis": DiagnosisMessage, "health": Health, "alert": Alert, "advice": Overrides}
_QUIET_FIELDS = ("time", "temperature", "disk_free_mb", "queue", "dropped", "dropped_diagnoses", "update", "refused")


class Ingest:
    def __init__(self, fleet: Fleet, history: History, on_alert: Callable[[Device, Alert], None]) -> None:
        self._fleet, self._history, self._on_alert = fleet, history, on_alert
        self._remembered: dict[str, object] = {}
        with suppress(StorageError, ValueError):
            for name, record in history.records().items():
                device = self._device(name)
                device.state, device.health, device.skew = record.state, record.health, record.skew
                self._remembered[name] = _lasting(device)
        fleet.review()

    def take(self, name: str, kind: str, payload: bytes, retained: bool) -> None:
        """A malformed message raises ValueError and changes nothing."""
        if not re.match(DEVICE_NAME, name):
            raise ValueError("not a device's name")
        if not payload:  # This is how a retained message is deleted.
            if kind == "availability":
                self.forget(name)
            elif kind == "advice" and name in self._fleet.devices:
                self._fleet.devices[name].advice = None
            return
        content = _parse(kind, payload)
        device = self._device(name)
        before = _apart_from_heartbeats(device)
        if not retained and content != "offline":
            device.heard = time.monotonic()
        with suppress(StorageError):  # What was not stored stays a gap, and is asked for again.
            self._apply(device, kind, content, payload, retained)
        if kind != "health" or device.link != "online" or _apart_from_heartbeats(device) != before:
            self._fleet.touch(device)

    def take_alert(self, device: Device, alert: Alert) -> None:
        """Raises `StorageError`, but only after the alert has been shown and pushed."""
        try:
            new = self._history.add_alert(device.name, alert)
        except StorageError:
            if follows(alert.id, device.alert):
                device.alert = alert
                self._on_alert(device, alert)
            raise
        if new:
            self._on_alert(device, alert)
            self.refresh_alert(device)

    def refresh_alert(self, device: Device) -> None:
        device.alert = next((alert for alert, mark in self._history.alerts(device.name, 1) if not mark), None)

    def forget(self, name: str) -> None:
        self._fleet.remove(name)
        self._remembered.pop(name, None)
        with suppress(StorageError):
            self._history.forget(name)

    def remember(self) -> None:
        """Store the devices that have changed. Raises `StorageError`."""
        for name, device in self._fleet.devices.items():
            if self._remembered.get(name) != (lasting := _lasting(device)):
                self._history.remember(name, Record(device.state, device.health, device.skew))
                self._remembered[name] = lasting

    def _device(self, name: str) -> Device:
        known, device = name in self._fleet.devices, self._fleet.device(name)
        if not known:
            with suppress(StorageError):
                device.latest = next(iter(self._history.readings(name, 1)), None)
                self.refresh_alert(device)
        return device

    def _apply(self, device: Device, kind: str, content: object, payload: bytes, retained: bool) -> None:
        match content:
            case DiagnosisMessage():
                device.take_reading(content)
                self._history.add_readings(device.name, [content])
            case Health():
                before = current_streams(device)
                device.take_health(content, retained=retained)
                self._note_newest(device, content, before)
            case Alert():
                self.take_alert(device, content)
            case Overrides():
                device.advice = content
            case str() if kind == "photo":
                self._history.add_photo(device.name, content, payload)
            case str() if kind == "image":
                self._fleet.set_image(device, content, payload)
            case str() if kind == "state":
                device.state = content
            case _:
                device.available = content == "online"

    def _note_newest(self, device: Device, health: Health, before: dict[Stream, int]) -> None:
        with self._history.database.transaction() as connection:
            for stream, newest in (now := current_streams(device)).items():
                gaps.expect(connection, stream, newest)
            for stream in before.keys() - now.keys():
                gaps.left_behind(connection, stream)
        # The first diagnosis of a new epoch may come before the health that vouches for it.
        if (identifier := health.newest.diagnosis) and device.would_be_latest(identifier):
            device.latest = self._history.reading(device.name, identifier) or device.latest


def current_streams(device: Device) -> dict[Stream, int]:
    """The sequences that the device is adding to, and how far it says that each has got."""
    streams = {}
    for kind in get_args(gaps.Kind):
        if device.health and (identifier := getattr(device.health.newest, kind)):
            epoch, sequence = split_id(identifier)
            streams[Stream(device.name, kind, epoch)] = sequence
    return streams


def _parse(kind: str, payload: bytes) -> object:
    if kind in ("photo", "image"):
        return picture_id(payload)
    if kind in ("availability", "state"):
        return one_of(payload, get_args(State) if kind == "state" else ("online", "offline"))
    return decode_message(payload, _JSON[kind])


def _apart_from_heartbeats(device: Device) -> object:
    """A large fleet's heartbeats would keep every open page, and its phone's radio, busy."""
    health = device.health and asdict(device.health) | dict.fromkeys(_QUIET_FIELDS)
    return health, device.latest, round(device.skew / 60)


def _lasting(device: Device) -> object:
    """Health changes every minute. To spare the SD card it is stored when these do, which is at least hourly."""
    health = device.health
    described = health and (health.name, health.model, health.diseases, health.time.timestamp() // 3600)
    return device.state, device.link == "online", described
