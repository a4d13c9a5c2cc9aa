"""Sending updates, and waiting to hear what became of them."""

import re
import time
import zlib
from contextlib import closing
from pathlib import Path

from edge.config.mqtt import MqttConfig
from edge.mqtt.blocking import BlockingClient
from edge.mqtt.topics import DEVICE_NAME, EVERY_DEVICE
from edge.updates.contents import check_text
from edge.updates.keys import SigningKey, fingerprint
from edge.updates.protocol import LARGEST_CHUNK, MAX_BYTES, SMALLEST_CHUNK, Manifest, Slot, Update, UpdateError, digest
from edge.updates.results import Result, result_of
from edge.updates.survey import FILTERS, Survey
from edge.vision.model_file import load_model

_ECHO_WITHIN = 10.0
_LOOK_EVERY = 0.1
_NO_MODEL: dict[Slot, bytes] = {"model": b""}


def read_contents(model: str | None, settings: Path | None, advice: Path | None) -> dict[Slot, bytes]:
    """Checked as a device checks them, short of the model's trial."""
    contents: dict[Slot, bytes] = {"model": load_model(model).to_bytes()} if model else {}
    texts: dict[Slot, Path | None] = {"settings": settings, "advice": advice}
    for slot, path in texts.items():
        if path:
            with path.open("rb") as file:
                contents[slot] = file.read(MAX_BYTES[slot] + 1)
            check_text(slot, path, contents[slot])
    if len(contents.get("model", b"")) > MAX_BYTES["model"]:
        raise UpdateError(f"{model}: over {MAX_BYTES['model'] >> 20} MB; copy it to the device and set model: there")
    return contents


def ship_updates(
    contents: dict[Slot, bytes], *, to: str, mqtt: MqttConfig, key: SigningKey, rollback: bool = False, wait: float = 0
) -> list[Result]:
    """Leave updates on the broker for a device or `all`, and give those online `wait` seconds to answer."""
    if not re.match(DEVICE_NAME, to):
        raise UpdateError(f"{to!r} is not a device's name; give one like greenhouse-1, or all")
    target, mark, survey = EVERY_DEVICE if to == "all" else to, fingerprint(key.public), Survey(key.public)
    with closing(BlockingClient(mqtt, survey.note)) as link:
        link.follow(*FILTERS)
        trusted = {report.key for report in survey.reports(target) if report.key}
        if trusted and mark not in trusted:  # It would only displace what the right key has signed.
            who = "every device" if to == "all" else to
            raise UpdateError(f"{who} trusts another key, so nothing was sent; give that one with --key")
        chunk, version = min(LARGEST_CHUNK, link.max_packet // 2), survey.next_version()
        if chunk < SMALLEST_CHUNK:
            raise UpdateError(f"broker {mqtt.address}: takes only {link.max_packet} bytes; raise its max_packet_size")
        undoes = survey.to_undo(target) if rollback else ()
        updates = []
        for slot, content in (contents | _NO_MODEL if rollback else contents).items():
            manifest = Manifest(
                target=target,
                slot=slot,
                version=version,
                sha256=digest(content),
                size=len(content),
                chunk=chunk,
                undoes=undoes if slot == "model" else (),
            )
            updates.append(Update.sign(manifest, key))
            _send(updates[-1], content, link, survey)
            _clear_superseded(updates[-1], link, survey)
        deadline = time.monotonic() + wait
        while True:
            results = [result_of(update, name, survey, mark) for name in survey.addressed(target) for update in updates]
            if time.monotonic() >= deadline or not any(result.awaited for result in results):
                return results
            link.listen(_LOOK_EVERY)


def _send(update: Update, content: bytes, link: BlockingClient, survey: Survey) -> None:
    """The manifest goes last, so that the update before it stays whole if this one is cut short."""
    manifest = update.manifest
    if content:
        link.retain(update.content_topic, str(manifest.chunks).encode())
    for index in range(manifest.chunks):
        piece = content[index * manifest.chunk : (index + 1) * manifest.chunk]
        link.retain(f"{update.content_topic}/{index}", zlib.compress(piece))
    link.flush()
    link.retain(update.topic, update.payload)
    # MQTT 3.1.1 acknowledges even what it drops.
    if not link.wait(lambda: survey.payloads.get(update.topic) == update.payload, _ECHO_WITHIN):
        raise UpdateError("the broker did not keep the update; use an account that may read and write update topics")


def _clear_superseded(update: Update, link: BlockingClient, survey: Survey) -> None:
    """A fleet's model or advice also supersedes each device's own. Its settings and its rollback do not."""
    manifest = update.manifest
    fleet_wide = manifest.target == EVERY_DEVICE and manifest.slot != "settings" and not manifest.undoes

    def superseded(name: str) -> bool:
        _, target, _, slot, *_ = name.split("/")
        is_new = name in (update.topic, update.content_topic)
        return slot == manifest.slot and (fleet_wide or target == manifest.target) and not is_new

    for name in list(filter(superseded, survey.payloads)):
        link.retain(name, b"")
    for name in list(filter(superseded, survey.contents)):
        for index in range(survey.contents[name]):
            link.retain(f"{name}/{index}", b"")
        link.retain(name, b"")
    link.flush()
