"""Reading the fleet's status from outside the hub's process: from the broker, and from the hub's files."""

import re
import secrets
from contextlib import ExitStack, closing, suppress

import msgspec
from msgspec.structs import replace

from edge.config.device import DEVICE_NAME, HubConfig
from edge.hub.errors import StorageError
from edge.hub.fleet import Fleet
from edge.hub.ingest import is_newer_health, restore_snapshot
from edge.hub.status import FleetStatus, build_status
from edge.hub.storage.database import HubDatabase
from edge.hub.storage.history import HISTORY_DB, DeviceSnapshot, HistoryStore
from edge.hub.storage.labels import LABELS_DB, LabelStore
from edge.mqtt.blocking import BlockingClient, BrokerError, BrokerRefusedError
from edge.mqtt.commands import Ping
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from edge.mqtt.topics import topic

BROKER_TIMEOUT_SECONDS = 10.0
PING_TIMEOUT_SECONDS = 5.0


def survey_fleet(config: HubConfig) -> FleetStatus:
    """Return the fleet's status, whether or not the hub is running.

    If the broker or the hub's files cannot be read, a note says so. Raises `BrokerError` if neither can.
    """
    notes = []
    fleet = Fleet()
    with ExitStack() as stack:
        history = labels = None
        try:
            history = HistoryStore(stack.enter_context(closing(HubDatabase(config.state_dir, HISTORY_DB, guest=True))))
            labels = LabelStore(stack.enter_context(closing(HubDatabase(config.state_dir, LABELS_DB, guest=True))))
            _restore_snapshots(fleet, history.load_snapshots())
        except StorageError as error:
            history = None
            notes.append(f"there are no figures by model, because the hub's files cannot be read ({error})")
        try:
            notes += _read_broker(fleet, config)
        except BrokerError as error:
            if not fleet.devices:
                raise
            notes.append(f"this is what the hub last stored, because the broker cannot be read ({error})")
        fleet.update_connections()
        if history and history.database.is_outdated:
            history = None
            notes.append("there are no figures by model until the hub is restarted with this release")
        return replace(build_status(fleet.devices.values(), history, labels), notes=tuple(notes))


def _restore_snapshots(fleet: Fleet, snapshots: dict[str, DeviceSnapshot]) -> None:
    for name, snapshot in snapshots.items():
        restore_snapshot(fleet.add(name), snapshot)
        if snapshot.removed:
            fleet.remove(name)


def _read_broker(fleet: Fleet, config: HubConfig) -> list[str]:
    """Read the retained messages, and ping the devices that they call online. Return any notes."""
    request = f"status-{secrets.token_hex(8)}"
    is_subscribed = False

    def receive(message_topic: str, payload: bytes) -> None:
        _, name, kind, *_ = message_topic.split("/")
        if payload and re.match(DEVICE_NAME, name):
            with suppress(ValueError):  # The hub's log names malformed messages.
                _apply_message(fleet, name, kind, payload, retained=not is_subscribed)

    with BlockingClient(config.mqtt, f"leafedge-{request}", receive, timeout_seconds=BROKER_TIMEOUT_SECONDS) as client:
        client.subscribe(*(topic("+", kind) for kind in ("health", "state", "availability", f"reply/{request}")))
        is_subscribed = True
        fleet.set_connected(True)
        doubted = [device for device in fleet.devices.values() if device.needs_ping]
        try:
            for device in doubted:
                client.publish(topic(device.name, "command", "ping"), msgspec.json.encode(Ping(request=request)))
            client.wait_until(lambda: all(device.is_confirmed for device in doubted), PING_TIMEOUT_SECONDS)
        except BrokerRefusedError as error:
            return [f"the devices could not be asked whether they are running ({error})"]
    return []


def _apply_message(fleet: Fleet, name: str, kind: str, payload: bytes, *, retained: bool) -> None:
    device = fleet.devices.get(name) or fleet.removed.get(name) or fleet.add(name)
    if kind == "health":
        health = decode_message(payload, Health)
        if name in fleet.removed and (not retained or is_newer_health(device, health)):
            fleet.restore(name)
        device.update_health(health, retained=retained)
    elif kind == "state":
        device.update_state(payload.decode()[:20], retained=retained)
    elif kind == "reply":
        device.note_ping_reply()
    else:
        device.update_availability(payload == b"online")
