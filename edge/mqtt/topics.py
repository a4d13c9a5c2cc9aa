"""The names and limits that devices and readers share. Topics are `leafedge/<device>/<kind>`."""

import re
import secrets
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
"""A running device publishes its health at least this often, unless `Health.heartbeat` says otherwise."""
THRIFTY_HEARTBEAT_SECONDS = 600.0
"""The heartbeat of a device that does not send all its photos."""
MAX_PAYLOAD_BYTES = 1_900_000
"""The largest payload, in bytes. Mosquitto 2.1 disconnects a client that sends 2,000,000."""
_RANDOM_EPOCH_DIGITS = 8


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
    """Split an id into its epoch, and its number in that epoch's sequence."""
    epoch, _, sequence = identifier.partition("-")
    return epoch, int(sequence)


def make_epoch(number: int = 1) -> str:
    """Return a new epoch: its number in hexadecimal, and random digits that no copy of the device's card will draw."""
    return f"{number:x}{secrets.token_hex(_RANDOM_EPOCH_DIGITS // 2)}"


def read_epoch_number(epoch: str) -> int:
    """Return the number that orders one outbox's epochs. It is 0 for those of releases up to 0.2.0."""
    return int(epoch[:-_RANDOM_EPOCH_DIGITS] or "0", 16)
