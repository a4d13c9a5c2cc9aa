"""The operator's side of updates: publishing them, and reporting what each device did with them."""

import re
import secrets
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edge.config.device import DEVICE_NAME
from edge.config.loader import suggest
from edge.config.mqtt import MqttConfig
from edge.mqtt.blocking import BlockingClient
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health, Slot, UpdateOutcome, UpdateReport
from edge.mqtt.topics import EVERY_DEVICE, topic
from edge.updates.contents import validate_yaml_content
from edge.updates.keys import SigningKey, compute_fingerprint
from edge.updates.protocol import (
    MAX_CHUNK_BYTES,
    MAX_CONTENT_BYTES,
    MIN_CHUNK_BYTES,
    Manifest,
    Update,
    UpdateError,
    compute_sha256,
    update_topic,
)
from edge.vision.model_file import load_model

BROKER_TIMEOUT_SECONDS = 60.0
ECHO_TIMEOUT_SECONDS = 10.0
"""How long the broker has to send a published manifest back, which shows that it kept it."""
POLL_SECONDS = 0.1
MAX_CHUNK_COUNT = max(MAX_CONTENT_BYTES.values()) // MIN_CHUNK_BYTES
MAX_REPORTED_VERSION = 1 << 48
"""Health is not signed, so a version this high is ignored there. One device could otherwise use up all versions."""


@dataclass(frozen=True)
class ShipResult:
    """What became of one update on one device. `str` gives the line to print."""

    device: str
    subject: str
    """The slot, or `rollback`."""
    text: str
    failed: bool = False
    in_progress: bool = False
    """Whether the device is online and has yet to report a final outcome."""

    def __str__(self) -> str:
        # Names and details come from the broker, so control characters are kept from the terminal.
        return "".join(filter(str.isprintable, f"{self.device}: {self.subject} {self.text}"))


@dataclass
class _KnownDevice:
    online: bool = False
    report: UpdateReport | None = None


class _RetainedState:
    """What the broker's retained messages say about the devices, and about the updates that it holds."""

    FILTERS = (topic("+", "availability"), topic("+", "health"), update_topic("+", "+"), update_topic("+", "+", "+"))

    def __init__(self, public_key: bytes) -> None:
        self.devices: dict[str, _KnownDevice] = {}
        self.manifests: dict[str, bytes] = {}
        """The payload on each manifest topic, which may be unsigned or no manifest at all."""
        self.chunk_counts: dict[str, int] = {}
        """The number of chunks under each content topic."""
        self._public_key = public_key

    def receive(self, message_topic: str, payload: bytes) -> None:
        _, device, kind, *levels = message_topic.split("/")
        if not payload:
            self.manifests.pop(message_topic, None)
        elif kind == "availability":
            self.devices.setdefault(device, _KnownDevice()).online = payload == b"online"
        elif kind == "health":
            with suppress(ValueError):
                self.devices.setdefault(device, _KnownDevice()).report = decode_message(payload, Health).update
        elif len(levels) == 1:
            self.manifests[message_topic] = payload
        else:
            with suppress(ValueError):
                self.chunk_counts[message_topic] = min(int(payload), MAX_CHUNK_COUNT)

    def list_devices(self, target: str) -> list[str]:
        return sorted(self.devices) if target == EVERY_DEVICE else [target]

    def list_reports(self, target: str) -> list[UpdateReport]:
        devices = [self.devices.get(name) for name in self.list_devices(target)]
        return [device.report for device in devices if device and device.report]

    def choose_version(self) -> int:
        """Return the time in milliseconds, or one more than the highest known version if a clock has been wrong."""
        reported = [outcome.version for report in self.list_reports(EVERY_DEVICE) for outcome in report.outcomes]
        known = [version for version in reported if version < MAX_REPORTED_VERSION]
        known += [manifest.version for manifest in self._read_signed_manifests(*self.manifests)]
        return max(int(time.time() * 1000), max(known, default=0) + 1)

    def find_models_to_undo(self, target: str) -> tuple[str, ...]:
        """Return the SHA-256 of the model last shipped to a target, or else of those that its devices report."""
        shipped = self._read_signed_manifests(update_topic(target, "model"), update_topic(EVERY_DEVICE, "model"))
        last = max(shipped, key=lambda manifest: manifest.version, default=None)
        if last and not last.is_rollback:
            return (last.sha256,)
        models = {report.model for report in self.list_reports(target) if report.model}
        if not models:
            raise UpdateError("there is no shipped model to roll back")
        if last:  # This rollback replaces the last one, which an offline device has yet to see.
            models.update(last.undoes)
        return tuple(sorted(models))

    def _read_signed_manifests(self, *topics: str) -> list[Manifest]:
        manifests = []
        for manifest_topic in topics:
            with suppress(UpdateError):
                update = Update.decode(self.manifests.get(manifest_topic, b""))
                if update.is_signed_by(self._public_key):
                    manifests.append(update.manifest)
        return manifests


def read_contents(model: str | None, settings: Path | None, advice: Path | None) -> dict[Slot, bytes]:
    """Read the files to ship, and check them as a device will, except for the model's smoke test."""
    contents: dict[Slot, bytes] = {}
    if model:
        contents["model"] = load_model(model).to_bytes()
    if settings:
        contents["settings"] = _read_yaml_content("settings", settings)
    if advice:
        contents["advice"] = _read_yaml_content("advice", advice)
    max_bytes = MAX_CONTENT_BYTES["model"]
    if model and len(contents["model"]) > max_bytes:
        raise UpdateError(f"{model}: over {max_bytes >> 20} MB; copy it to the device and set model: there")
    return contents


def _read_yaml_content(slot: Slot, path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_CONTENT_BYTES[slot] + 1)
    validate_yaml_content(slot, path, content)
    return content


def ship_updates(
    contents: dict[Slot, bytes],
    *,
    to: str,
    mqtt: MqttConfig,
    key: SigningKey,
    rollback: bool = False,
    wait_seconds: float = 0,
) -> list[ShipResult]:
    """Leave updates on the broker for one device or `all`, and give the online devices `wait_seconds` to answer."""
    if not re.match(DEVICE_NAME, to):
        raise UpdateError(f"{to!r} is not a device's name; give one like greenhouse-1, or all")
    target = EVERY_DEVICE if to == "all" else to
    fingerprint = compute_fingerprint(key.public)
    state = _RetainedState(key.public)
    client_id = f"leafedge-ship-{secrets.token_hex(4)}"
    with BlockingClient(mqtt, client_id, state.receive, timeout_seconds=BROKER_TIMEOUT_SECONDS) as client:
        client.subscribe(*state.FILTERS)
        _check_key_is_trusted(state, target, fingerprint)
        chunk_bytes = min(MAX_CHUNK_BYTES, client.max_packet_bytes // 2)
        if chunk_bytes < MIN_CHUNK_BYTES:
            raise UpdateError(
                f"broker {mqtt.address}: takes only {client.max_packet_bytes} bytes; raise its max_packet_size"
            )
        version = state.choose_version()
        undoes: tuple[str, ...] = ()
        if rollback:  # A rollback is an update of the model's slot with no content.
            undoes = state.find_models_to_undo(target)
            contents = {**contents, "model": b""}

        updates = []
        for slot, content in contents.items():
            manifest = Manifest(
                target=target,
                slot=slot,
                version=version,
                sha256=compute_sha256(content),
                size=len(content),
                chunk=chunk_bytes,
                undoes=undoes if slot == "model" else (),
            )
            update = Update.sign(manifest, key)
            _publish_update(update, content, client, state)
            _clear_superseded(update, client, state)
            updates.append(update)

        deadline = time.monotonic() + wait_seconds
        while True:
            devices = state.list_devices(target)
            results = [_find_result(update, device, state, fingerprint) for device in devices for update in updates]
            if time.monotonic() >= deadline or not any(result.in_progress for result in results):
                return results
            client.listen(POLL_SECONDS)


def _check_key_is_trusted(state: _RetainedState, target: str, fingerprint: str) -> None:
    """Refuse a key that no addressed device trusts, since its update would only displace a rightly signed one."""
    trusted = {report.key for report in state.list_reports(target) if report.key}
    if trusted and fingerprint not in trusted:
        who = "every device" if target == EVERY_DEVICE else target
        raise UpdateError(f"{who} trusts another key, so nothing was sent; give that one with --key")


def _publish_update(update: Update, content: bytes, client: BlockingClient, state: _RetainedState) -> None:
    """Publish the chunks and then the manifest, so that the previous update stays whole if this is interrupted."""
    manifest = update.manifest
    if content:
        client.publish(update.content_topic, str(manifest.chunk_count).encode(), retain=True)
    for index in range(manifest.chunk_count):
        chunk = content[index * manifest.chunk : (index + 1) * manifest.chunk]
        client.publish(f"{update.content_topic}/{index}", zlib.compress(chunk), retain=True)
    client.flush()
    client.publish(update.topic, update.payload, retain=True)
    # An MQTT 3.1.1 broker acknowledges even the messages that it drops, so wait for this one to come back.
    if not client.wait_until(lambda: state.manifests.get(update.topic) == update.payload, ECHO_TIMEOUT_SECONDS):
        raise UpdateError("the broker did not keep the update; use an account that may read and write update topics")


def _clear_superseded(update: Update, client: BlockingClient, state: _RetainedState) -> None:
    """Clear the older manifests and chunks of the same slot and target from the broker.

    A model or advice for the whole fleet also supersedes each device's own. The fleet's settings and rollbacks do not.
    """
    manifest = update.manifest
    fleet_wide = manifest.target == EVERY_DEVICE and manifest.slot != "settings" and not manifest.is_rollback

    def is_superseded(old_topic: str) -> bool:
        if old_topic in (update.topic, update.content_topic):
            return False
        _, target, _, slot, *_ = old_topic.split("/")
        return slot == manifest.slot and (fleet_wide or target == manifest.target)

    # The lists are copies, because messages that arrive while publishing change `state`.
    for manifest_topic in list(filter(is_superseded, state.manifests)):
        client.publish(manifest_topic, b"", retain=True)
    for content_topic in list(filter(is_superseded, state.chunk_counts)):
        for index in range(state.chunk_counts[content_topic]):
            client.publish(f"{content_topic}/{index}", b"", retain=True)
        client.publish(content_topic, b"", retain=True)
    client.flush()


def _find_result(update: Update, name: str, state: _RetainedState, fingerprint: str) -> ShipResult:
    """Say how far the device of this name has come with an update, from its availability and its health."""
    subject = "rollback" if update.manifest.is_rollback else update.manifest.slot
    device = state.devices.get(name)
    if not device:
        text = "waits on the broker, which knows no device of this name yet"
        if state.devices:
            text += f" (if that is a slip, {suggest(name, sorted(state.devices))})"
        return ShipResult(name, subject, text)

    outcome: UpdateOutcome | None = None
    if report := device.report:
        if not report.key:
            text = "not taken: the device has no usable update_key; set one in its config"
            return ShipResult(name, subject, text, failed=True)
        if report.key != fingerprint:
            text = "not taken: the device trusts another key; give that one with --key"
            return ShipResult(name, subject, text, failed=True)
        outcome = next((outcome for outcome in reversed(report.outcomes) if outcome.id == update.id), None)

    if outcome and outcome.status not in ("downloading", "trying"):
        text = "done" if outcome.status == "rolled_back" else outcome.status
        if outcome.detail:
            text += f": {outcome.detail}"
        return ShipResult(name, subject, text, failed=outcome.status in ("refused", "postponed"))
    if not device.online:
        return ShipResult(name, subject, "waits on the broker: the device is offline, and will pick it up later")
    progress = f"{outcome.status} {outcome.detail}".strip() if outcome else "no answer yet"
    return ShipResult(name, subject, f"under way ({progress}); the device's health will tell", in_progress=True)
