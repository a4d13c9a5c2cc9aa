"""Reading the fleet's status from outside the hub's process: from the broker, and from the hub's files."""

import re
import secrets
from contextlib import ExitStack, closing, suppress

from msgspec.structs import replace

from edge.config.device import DEVICE_NAME, HubConfig
from edge.hub.errors import StorageError
from edge.hub.fleet import Fleet
from edge.hub.status import FleetStatus, build_status
from edge.hub.storage.database import HubDatabase
from edge.hub.storage.history import HISTORY_DB, DeviceSnapshot, HistoryStore
from edge.hub.storage.labels import LABELS_DB, LabelStore
from edge.mqtt.blocking import BlockingClient, BrokerError
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from edge.mqtt.topics import topic

BROKER_TIMEOUT_SECONDS = 10.0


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
            _read_retained(fleet, config)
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
        device = fleet.add(name)
        device.state, device.health, device.clock_skew = snapshot.state, snapshot.health, snapshot.clock_skew
        if snapshot.removed:
            fleet.remove(name)


def _read_retained(fleet: Fleet, config: HubConfig) -> None:
    def receive(message_topic: str, payload: bytes) -> None:
        _, name, kind = message_topic.split("/")
        if not payload or not re.match(DEVICE_NAME, name):
            return
        with suppress(ValueError):  # The hub's log names malformed messages.
            device = fleet.devices.get(name) or fleet.removed.get(name) or fleet.add(name)
            if kind == "health":
                health = decode_message(payload, Health)
                if name in fleet.removed and (not device.health or health.time > device.health.time):
                    fleet.restore(name)
                device.update_health(health, retained=True)
            elif kind == "state":
                device.state = payload.decode()[:20]
            else:
                device.available = payload == b"online"

    client_id = f"leafedge-status-{secrets.token_hex(4)}"
    with BlockingClient(config.mqtt, client_id, receive, timeout_seconds=BROKER_TIMEOUT_SECONDS) as client:
        client.subscribe(*(topic("+", kind) for kind in ("health", "state", "availability")))
    fleet.connected = True
