"""What the hub knows of each device. All of it came over MQTT, so none of it is trusted."""

import io
import re
import threading
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated, Any, get_args

import msgspec
from PIL import JpegImagePlugin

from edge.mqtt.topics import DEVICE_NAME, HEARTBEAT, ID, Kind, split_id
from edge.standing import State
from edge.vision.diagnosis import Status

KINDS: tuple[Kind, ...] = ("availability", "state", "summary", "health", "image", "diagnosis")
MAX_DEVICES = 1000
MAX_TEXT_BYTES = 1 << 16
MAX_IMAGE_BYTES = 1 << 20
MAX_IMAGE_SIDE = 4096
PICTURE_BUDGET = 128 << 20
SILENCE = 3 * HEARTBEAT

Text = Annotated[str, msgspec.Meta(max_length=4096)]
Time = Annotated[datetime, msgspec.Meta(tz=True)]


class Reading(msgspec.Struct, frozen=True, kw_only=True):
    """The parts of a `diagnosis` message that the page shows."""

    id: Annotated[str, msgspec.Meta(pattern=ID)]
    time: Time
    status: Status
    labels: Annotated[tuple[Text, ...], msgspec.Meta(max_length=100)] = ()
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    hotspot: tuple[float, float] | None = None
    reason: Text | None = None
    crop: Text | None = None
    affected: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    source: Text | None = None
    simulated: bool = False


class _CameraHealth(msgspec.Struct, frozen=True):
    error: Text | None = None
    unreadable: int = 0


class _Health(msgspec.Struct, frozen=True):
    time: Time
    camera: _CameraHealth = _CameraHealth()
    outbox_full: bool = False
    simulated: bool = False


@dataclass(frozen=True)
class _Device:
    availability: str | None = None
    state: str | None = None
    summary: str | None = None
    health: _Health | None = None
    diagnosis: Reading | None = None
    image: dict[str, bytes] | None = field(default=None, repr=False)
    """By id: the diagnosis's own picture, and one that has arrived ahead of its diagnosis."""
    heard: float | None = field(default=None, compare=False)


class Fleet:
    """One thread may feed it while others read. `now` is always in seconds since 1970."""

    def __init__(self) -> None:
        self.connected = False
        self._devices: dict[str, _Device] = {}
        self._turn = threading.Lock()

    def set_connected(self, connected: bool) -> None:
        with self._turn:
            self.connected = connected
            # A broker that restarts sends no wills, so each device has to say again that it is there.
            self._devices = {name: replace(one, availability=None) for name, one in self._devices.items()}

    def receive(self, topic: str, payload: bytes, *, retained: bool, now: float) -> None:
        """Take in one message. A malformed one raises ValueError and changes nothing."""
        _, name, kind = topic.split("/")
        if kind not in KINDS or not re.match(DEVICE_NAME, name):
            raise ValueError("not a device's topic")
        if len(payload) > (MAX_IMAGE_BYTES if kind == "image" else MAX_TEXT_BYTES):
            raise ValueError(f"too large, at {len(payload)} bytes")
        with self._turn:
            device = self._devices.get(name, _Device())
            if not payload:  # This is how a retained message is deleted.
                device = replace(device, **{kind: None})
            else:
                device = self._updated(device, kind, payload)
                if not retained:
                    device = replace(device, heard=now)
                elif kind == "health" and device.health:  # A stored message proves life only as of its date.
                    written = min(device.health.time.timestamp(), now)
                    device = replace(device, heard=max(written, device.heard or written))
            if device == _Device():
                self._devices.pop(name, None)
            elif name in self._devices or len(self._devices) < MAX_DEVICES:
                self._devices[name] = device
            else:
                raise ValueError(f"the hub already holds {MAX_DEVICES} devices")

    def picture(self, name: str, identifier: str) -> bytes | None:
        with self._turn:
            return (self._devices.get(name, _Device()).image or {}).get(identifier)

    def overview(self, now: float) -> dict[str, Any]:
        """All that the page shows, ready to be encoded as JSON."""
        with self._turn:
            devices = [self._card(name, device, now) for name, device in sorted(self._devices.items())]
            return {"connected": self.connected, "devices": devices}

    def _updated(self, device: _Device, kind: str, payload: bytes) -> _Device:
        if kind == "availability":
            return replace(device, availability=_one_of(payload, ("online", "offline")))
        if kind == "state":
            return replace(device, state=_one_of(payload, get_args(State)))
        if kind == "summary":
            return replace(device, summary=payload.decode()[:500])
        if kind == "health":
            return replace(device, health=_decode(payload, _Health))
        if kind == "diagnosis":
            reading = _decode(payload, Reading)
            stale = device.diagnosis and not _follows(reading.id, device.diagnosis.id)
            return device if stale else replace(device, diagnosis=reading)
        shown = device.diagnosis and device.diagnosis.id
        pictures = {key: jpeg for key, jpeg in (device.image or {}).items() if key == shown}
        pictures[_picture_id(payload)] = payload
        others = (one.image for one in self._devices.values() if one.image and one is not device)
        if sum(len(jpeg) for held in (pictures, *others) for jpeg in held.values()) > PICTURE_BUDGET:
            raise ValueError(f"the hub already holds {PICTURE_BUDGET >> 20} MB of pictures")
        return replace(device, image=pictures)

    def _card(self, name: str, device: _Device, now: float) -> dict[str, Any]:
        reading, health = device.diagnosis, device.health
        if device.availability != "online":
            link = "offline"
        else:
            link = "silent" if device.heard is None or abs(now - device.heard) > SILENCE else "online"
        has_picture = reading and reading.id in (device.image or {})
        return {
            "name": name,
            "link": link,
            "state": device.state or "unknown",
            "summary": device.summary,
            "simulated": any(part and part.simulated for part in (reading, health)),
            "health": health,
            "diagnosis": reading,
            "age": round(now - reading.time.timestamp(), 1) if reading else None,
            "picture": f"pictures/{name}/{reading.id}.jpg" if reading and has_picture else None,
        }


def _one_of(payload: bytes, words: tuple[str, ...]) -> str:
    if payload.decode() not in words:
        raise ValueError(f"not one of {', '.join(words)}")
    return payload.decode()


def _decode(payload: bytes, kind: type) -> Any:
    try:
        return msgspec.json.decode(payload, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _follows(identifier: str, earlier: str) -> bool:
    """Another epoch is a device that started afresh, and clocks cannot say which of the two came first."""
    (epoch, sequence), (earlier_epoch, earlier_sequence) = split_id(identifier), split_id(earlier)
    return epoch != earlier_epoch or sequence > earlier_sequence


def _picture_id(jpeg: bytes) -> str:
    """Reads the header alone; the hub never decodes a picture."""
    try:
        header = JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg))
    except Exception:  # Pillow reports damage with many types.
        raise ValueError("not a JPEG") from None
    identifier = str(header.info.get("comment", b"").decode())
    if not re.match(ID, identifier) or max(header.size) > MAX_IMAGE_SIDE:
        raise ValueError(f"a JPEG with no id in its comment, or over {MAX_IMAGE_SIDE} pixels a side")
    return identifier
