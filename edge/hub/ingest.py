"""Applies the devices' messages to the fleet, and then stores them in the history.

The order matters: if storing fails, the page and push notifications still get the message.
"""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import get_args

from msgspec.structs import asdict

from edge.advice import AdviceOverrides
from edge.config.device import DEVICE_NAME
from edge.hub.alerts import MAX_RECENT_ALERTS, AlertMark, MarkedAlert
from edge.hub.epochs import EpochOrder, find_epoch
from edge.hub.errors import RequestError, StorageError
from edge.hub.fleet import Fleet, TrackedDevice
from edge.hub.pictures import read_picture_id
from edge.hub.storage.gaps import Stream, StreamKind
from edge.hub.storage.history import DeviceSnapshot, HistoryStore
from edge.mqtt.crop_state import State
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from edge.mqtt.messages import Alert, DiagnosisMessage
from edge.mqtt.topics import read_epoch_number, split_id

_JSON_TYPES: dict[str, type] = {
    "diagnosis": DiagnosisMessage,
    "health": Health,
    "alert": Alert,
    "advice": AdviceOverrides,
}
_ALLOWED_WORDS = {"availability": ("online", "offline"), "state": get_args(State)}
_ROUTINE_HEALTH_FIELDS = (
    "time",
    "temperature",
    "disk_free_mb",
    "uptime",
    "queue",
    "backlog",
    "trial",
    "dropped",
    "dropped_diagnoses",
    "update",
    "refused",
)
"""A change in these does not wake the pages, or a large fleet would keep every phone's radio busy."""


class Ingest:
    """Handles each message from a device, and calls `on_alert` once for each new alert."""

    def __init__(self, fleet: Fleet, history: HistoryStore, on_alert: Callable[[TrackedDevice, Alert], None]) -> None:
        self._fleet = fleet
        self._history = history
        self._on_alert = on_alert
        self._saved_snapshot_keys: dict[str, object] = {}
        with suppress(StorageError, ValueError):
            self._restore_snapshots()
        fleet.update_connections()

    def handle_message(self, name: str, kind: str, payload: bytes, retained: bool) -> None:
        """Handle a message on `leafedge/<name>/<kind>`. A malformed one raises ValueError and changes nothing."""
        if not re.match(DEVICE_NAME, name):
            raise ValueError("not a device's name")
        if not payload:
            self._handle_deletion(name, kind)
            return
        content = _parse_payload(kind, payload)
        device = self._get_or_add_device(name)
        shown_before = _shown_state(device)
        was_online = device.connection == "online"
        if name in self._fleet.removed and isinstance(content, Health):
            if retained and not is_newer_health(device, content):
                return  # An older health, from a broker that restarted, would make the next one seem new.
            self._fleet.restore(name)
        with suppress(StorageError):  # What was not stored stays a gap, and is asked for again.
            self._apply(device, kind, content, payload, retained)
        routine_heartbeat = kind == "health" and was_online and _shown_state(device) == shown_before
        if not routine_heartbeat:
            self._fleet.notify_change(device)

    def handle_diagnoses(self, device: TrackedDevice, diagnoses: Sequence[DiagnosisMessage]) -> None:
        """Store diagnoses and show the newest. If they cannot be stored, show it and then raise `StorageError`."""
        try:
            self._history.add_diagnoses(device.name, diagnoses, device.order)
        finally:
            for diagnosis in diagnoses:
                device.order = device.order.follow_diagnosis(diagnosis, time.monotonic())
                self._offer_latest(device, diagnosis)

    def handle_alert(self, device: TrackedDevice, alert: Alert) -> None:
        """Store, show and announce an alert. If it cannot be stored, do the rest and then raise `StorageError`."""
        try:
            is_new = self._history.add_alert(device.name, alert, device.order)
        except StorageError:
            if not device.alerts or self._comes_after(device, "alert", alert.id, device.alerts[0].alert.id):
                device.alerts = [MarkedAlert(alert), *device.alerts][:MAX_RECENT_ALERTS]
                self._on_alert(device, alert)
            raise
        if is_new:
            self._on_alert(device, alert)
            self._load_alerts(device)

    def mark_alert(self, device: TrackedDevice, alert_id: str, mark: AlertMark | None) -> None:
        """Mark one alert, or undo its mark with None. Raises `RequestError`, or `StorageError` after showing it."""
        index = next((index for index, marked in enumerate(device.alerts) if marked.alert.id == alert_id), None)
        if index is None:
            raise RequestError("gone", 404)
        alert, old_mark, _ = device.alerts[index]
        if mark and old_mark == "treated":  # Another phone was quicker, and a treatment is the more important record.
            return
        now = time.time()
        device.alerts[index] = MarkedAlert(alert, mark, now)
        self._fleet.notify_change(device)
        self._history.mark_alert(device.name, alert_id, mark, now)

    def remove_device(self, name: str) -> None:
        """Take a device off the page until it reports again. Its history stays."""
        self._fleet.remove(name)
        with suppress(StorageError):
            self.save_snapshots()

    def save_snapshots(self) -> None:
        """Store a snapshot of each device that has changed enough since its last one. Raises `StorageError`."""
        for device in self._fleet.tracked.values():
            self._save_snapshot(device)

    def _save_snapshot(self, device: TrackedDevice) -> None:
        removed = device.name in self._fleet.removed
        key = (_snapshot_key(device), removed)
        if self._saved_snapshot_keys.get(device.name) != key:
            order = device.order.shift_times(-time.monotonic())
            snapshot = DeviceSnapshot(device.state, device.health, device.clock_skew, removed, order, device.forgotten)
            self._history.save_snapshot(device.name, snapshot)
            self._saved_snapshot_keys[device.name] = key

    def _restore_snapshots(self) -> None:
        for name, snapshot in self._history.load_snapshots().items():
            device = self._get_or_add_device(name)
            restore_snapshot(device, snapshot)
            self._saved_snapshot_keys[name] = (_snapshot_key(device), snapshot.removed)
            if snapshot.removed:
                self._fleet.remove(name)

    def _handle_deletion(self, name: str, kind: str) -> None:
        """Handle an empty payload, which is how a retained message is deleted."""
        if kind == "availability":
            self._fleet.remove(name)
            self._fleet.removed.pop(name, None)
            self._saved_snapshot_keys.pop(name, None)
            with suppress(StorageError):
                self._history.delete_snapshot(name)
        elif kind == "advice" and (device := self._fleet.tracked.get(name)):
            device.advice = None
            self._fleet.notify_change(device)

    def _get_or_add_device(self, name: str) -> TrackedDevice:
        if device := self._fleet.devices.get(name) or self._fleet.removed.get(name):
            return device
        device = self._fleet.add(name)
        with suppress(StorageError):
            device.latest = self._history.find_latest(name)
            self._load_alerts(device)
        return device

    def _load_alerts(self, device: TrackedDevice) -> None:
        device.alerts = self._history.list_alerts(device.name, MAX_RECENT_ALERTS)

    def _apply(self, device: TrackedDevice, kind: str, content: object, payload: bytes, retained: bool) -> None:
        match content:
            case DiagnosisMessage():
                latest_before = device.latest
                self.handle_diagnoses(device, [content])
                if content.recent and device.latest is latest_before and not retained:
                    device.backlog_received_at = time.monotonic()
            case Health():
                self._apply_health(device, content, retained)
            case Alert():
                self.handle_alert(device, content)
            case AdviceOverrides():
                device.advice = content
            case str() if kind == "photo":
                self._history.add_photo(device.name, content, payload)
                if device.saves_data:
                    device.fetched_photos += 1
            case str() if kind == "image":
                self._fleet.set_image(device, content, payload)
            case str() if kind == "state":
                device.update_state(content, retained=retained)
            case _:
                device.update_availability(content == "online")

    def _apply_health(self, device: TrackedDevice, health: Health, retained: bool) -> None:
        """Keep the health, and use the newest ids in it to find the messages that the hub has missed."""
        streams_before, order_before = current_streams(device), device.order
        before = device.health
        if not device.update_health(health, retained=retained):
            return
        streams = current_streams(device)
        # Along one card, an epoch's first message says where the one before it ended.
        is_same_card = health.epoch and device.order.generation == order_before.generation
        self._history.record_streams(streams, ended=() if is_same_card else streams_before.keys() - streams.keys())
        if not retained:
            self._follow_epoch(device, order_before)
        newest_id = health.newest.diagnosis
        # The first diagnosis of a new epoch may have come before the health that shows the epoch to be current.
        is_new_epoch = not before or find_epoch(before) != find_epoch(health) or device.order != order_before
        if newest_id and is_new_epoch and (newest := self._history.get_diagnosis(device.name, newest_id)):
            self._offer_latest(device, newest)
        if is_new_epoch or (before and before.diseases != health.diseases):
            self._save_snapshot(device)  # A kill must not hide a name clash, or a disease that a restore then forgets.

    def _follow_epoch(self, device: TrackedDevice, before: EpochOrder) -> None:
        """Keep the present epoch at the top of the history, and ask a card that may be another for what was lost."""
        device.order = order = self._history.put_present_first(device.name, device.order)
        if order.present and order.generation != before.generation and not read_epoch_number(order.present):
            # Release 0.2.0 names a new epoch only after its first diagnosis, and gives it no number.
            self._history.move_epoch(device.name, order.present, order.place(order.present))
        if order.present == before.present:
            return
        if order.generation != before.generation or order.has_fallen_lately(time.monotonic()):
            self._history.reopen_lost(device.name)
        else:
            for stream in current_streams(device):
                self._history.reopen_lost(device.name, stream.epoch)

    def _offer_latest(self, device: TrackedDevice, diagnosis: DiagnosisMessage) -> None:
        latest = device.latest
        if diagnosis.recent and (not latest or self._comes_after(device, "diagnosis", diagnosis.id, latest.id)):
            device.set_latest(diagnosis)

    def _comes_after(self, device: TrackedDevice, kind: StreamKind, message_id: str, other_id: str) -> bool:
        """Return whether one message is newer than another. This works without the disk too."""
        (epoch, sequence), (other_epoch, other_sequence) = split_id(message_id), split_id(other_id)
        if epoch == other_epoch:
            return sequence > other_sequence
        present = device.health and find_epoch(device.health)
        if present in (epoch, other_epoch):
            return epoch == present
        place, other_place = device.order.place(epoch), device.order.place(other_epoch)
        with suppress(StorageError):
            place = self._history.get_place(device.name, kind, message_id) or place
            other_place = self._history.get_place(device.name, kind, other_id) or other_place
        return place >= other_place


def restore_snapshot(device: TrackedDevice, snapshot: DeviceSnapshot) -> None:
    device.state = snapshot.state
    device.health = snapshot.health
    device.clock_skew = snapshot.clock_skew
    device.order = snapshot.order.shift_times(time.monotonic())
    device.forgotten = snapshot.forgotten


def current_streams(device: TrackedDevice) -> dict[Stream, int]:
    """Return the streams that the device is adding to, each with the newest sequence number that its health gives."""
    if not device.health:
        return {}
    streams = {}
    for kind in get_args(StreamKind):
        if newest_id := getattr(device.health.newest, kind):
            epoch, sequence = split_id(newest_id)
            streams[Stream(device.name, kind, epoch)] = sequence
    return streams


def is_newer_health(device: TrackedDevice, retained: Health) -> bool:
    """Return whether a retained health shows that the device reported while the hub was away."""
    known = device.health
    if not known:
        return True
    if known.epoch and retained.epoch:
        return retained != known and not device.order.is_stale(retained, known)
    return retained.time > known.time


def _parse_payload(kind: str, payload: bytes) -> object:
    """Return a JSON message's struct, a picture's id, or a plain-text message's word. Raises ValueError."""
    if kind in _JSON_TYPES:
        return decode_message(payload, _JSON_TYPES[kind])
    if kind in ("photo", "image"):
        return read_picture_id(payload)
    word = payload.decode()
    if word not in _ALLOWED_WORDS[kind]:
        raise ValueError(f"not one of {', '.join(_ALLOWED_WORDS[kind])}")
    return word


def _shown_state(device: TrackedDevice) -> object:
    """Return a value that changes when a health message has changed something worth redrawing the page for."""
    health = asdict(device.health) if device.health else {}
    notable_health = {name: value for name, value in health.items() if name not in _ROUTINE_HEALTH_FIELDS}
    skew_minutes = round(device.clock_skew / 60)
    return notable_health, device.latest, skew_minutes, device.order, device.forgotten


def _snapshot_key(device: TrackedDevice) -> object:
    """Return a value that changes when a device's snapshot should be saved again, and at least hourly.

    Health changes every minute, and saving each one would wear out an SD card.
    """
    has_fallen = device.order.has_fallen_lately(time.monotonic())
    key = (device.state, device.connection == "online", device.order, has_fallen, device.forgotten)
    if health := device.health:
        hour = health.time.timestamp() // 3600
        return (*key, health.name, health.model, health.diseases, health.paused, hour)
    return key
