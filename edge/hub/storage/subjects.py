"""The names of the pictures that can be labelled.

A picture's `subject` says how it came from its device: it is a diagnosis's id, or a prefix followed by a name. One
picture may have several, since a collected frame is also a diagnosis's photo, and one upload can go to any device.
Its `key` is the same whichever way it came, and a label belongs to the key.
"""

import re
from datetime import datetime, timezone

from edge.mqtt.topics import ID_PATTERN

COLLECTED_PREFIX = "collected/"
UPLOADED_PREFIX = "uploaded/"
TIME_FORMAT = "%Y%m%d-%H%M%S"
"""How a collected picture's name gives its time, in UTC."""

_COLLECTED = re.compile(
    rf"{COLLECTED_PREFIX}(?P<time>[0-9]{{8}}-[0-9]{{6}})-(?P<id>[0-9a-f]{{1,32}}-[0-9]{{1,18}})-(?P<tile>tile[0-9]+)?"
)


def make_key(device: str, subject: str) -> str:
    """Return a picture's key, like `bed-1/3f2a9c01-17` for a frame and `bed-1/3f2a9c01-17/tile03` for a tile of it."""
    if subject.startswith(UPLOADED_PREFIX):
        return subject
    if match := _COLLECTED.match(subject):
        return "/".join(filter(None, (device, match["id"], match["tile"])))
    return f"{device}/{subject}"


def make_frame_key(device: str, subject: str) -> str:
    """Return the key of the frame that a tile was cut from. Any other picture is its own frame."""
    match = _COLLECTED.match(subject)
    return make_key(device, match["id"] if match else subject)


def find_diagnosis_id(subject: str) -> str | None:
    """Return the id of the diagnosis whose whole picture this is. A tile and an upload have none."""
    if match := _COLLECTED.match(subject):
        return None if match["tile"] else match["id"]
    return subject if re.match(ID_PATTERN, subject) else None


def parse_collected_time(subject: str) -> float | None:
    """Return when a collected picture was saved, in seconds since 1970 by its device's clock."""
    try:
        match = _COLLECTED.match(subject)
        return datetime.strptime(match["time"], TIME_FORMAT).replace(tzinfo=timezone.utc).timestamp() if match else None
    except ValueError:
        return None


def skip_frame(name: str) -> str:
    """Return a name that sorts after a collected picture, its frame and all that frame's tiles, and before the next."""
    match = _COLLECTED.match(COLLECTED_PREFIX + name)
    return f"{match['time']}-{match['id']}-~" if match else name
