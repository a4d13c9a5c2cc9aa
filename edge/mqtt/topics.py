"""The names and limits that devices and readers share. Topics are `leafedge/<device>/<kind>`."""

import re
from typing import Literal

ROOT = "leafedge"
TopicKind = Literal["availability", "state", "summary", "diagnosis", "photo", "image", "alert", "health", "advice"]
EVERY_DEVICE = "@all"
"""Takes the place of a device's name in updates for the whole fleet. No device can have this name."""
DISCOVERY_ROOT = "homeassistant"
"""The root of Home Assistant's discovery topics."""

ID_PATTERN = r"\A[0-9a-f]{1,32}-[0-9]{1,18}\Z"
"""The pattern of a diagnosis's or an alert's id, which is `<epoch>-<sequence>`."""
HEARTBEAT_SECONDS = 60.0
"""A running device publishes its health at least this often, in seconds."""
MAX_PAYLOAD_BYTES = 1_900_000
"""The largest payload, in bytes. Mosquitto 2.1 disconnects a client that sends 2,000,000."""


def topic(device: str, *levels: str) -> str:
    return "/".join((ROOT, device, *levels))


def discovery_id(device: str) -> str:
    """Return a device's id in Home Assistant, which takes only ASCII letters, digits, `_` and `-`.

    `_` is escaped along with all other characters, so that no two names give the same id.
    """
    return "leafedge_" + re.sub(r"[^A-Za-z0-9-]", lambda match: f"_{ord(match[0]):x}_", device)


def discovery_topic(device: str) -> str:
    return f"{DISCOVERY_ROOT}/device/{discovery_id(device)}/config"


def split_id(identifier: str) -> tuple[str, int]:
    """Split an id into the epoch of the outbox that made it, and its number in that outbox's sequence."""
    epoch, _, sequence = identifier.partition("-")
    return epoch, int(sequence)
