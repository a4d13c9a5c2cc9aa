"""The operator's side of updates: publishing them, and reporting what each device did with them."""

import secrets
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edge.advice import read_advice
from edge.advice.overrides import find_unused_entries
from edge.config.loader import suggest
from edge.config.mqtt import MqttConfig
from edge.errors import LeafedgeError
from edge.mqtt.blocking import BlockingClient
from edge.mqtt.topics import EVERY_DEVICE
from edge.updates.broker_state import BrokerState
from edge.updates.keys import SigningKey, compute_fingerprint
from edge.updates.plan import Delivery, ShipPlan
from edge.updates.protocol import MAX_CHUNK_BYTES, MIN_CHUNK_BYTES, Update, UpdateError, compute_sha256
from edge.updates.shipment import ModelContent, Shipment
from edge.vision.model_file import ModelFile

BROKER_TIMEOUT_SECONDS = 60.0
ECHO_TIMEOUT_SECONDS = 10.0
"""How long the broker has to send a published manifest back, which shows that it kept it."""
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class ShipResult:
    """What became of one update on one device. `str` gives the line to print."""

    device: str
    subject: str
    text: str
    failed: bool = False
    in_progress: bool = False
    """Whether the device is online and has yet to report a final outcome."""

    def __str__(self) -> str:
        return _make_printable(f"{self.device}: {self.subject} {self.text}")


@dataclass(frozen=True)
class ShipReport:
    results: list[ShipResult]
    notes: list[str]
    """Whatever else the operator should know, in sentences."""


def ship_updates(
    shipment: Shipment, *, to: Sequence[str], mqtt: MqttConfig, key: SigningKey, wait_seconds: float = 0
) -> ShipReport:
    """Leave updates on the broker, and give the online devices `wait_seconds` to answer.

    `to` holds devices' names, shell-style patterns that are matched against the known devices, or `all`.
    """
    fingerprint = compute_fingerprint(key.public)
    state = BrokerState(key.public)
    client_id = f"leafedge-ship-{secrets.token_hex(4)}"
    with BlockingClient(mqtt, client_id, state.receive, timeout_seconds=BROKER_TIMEOUT_SECONDS) as client:
        client.subscribe(*state.FILTERS)
        targets = state.resolve_targets(to)
        _check_key_is_trusted(state, targets, fingerprint)
        chunk_bytes = min(MAX_CHUNK_BYTES, client.max_packet_bytes // 2)
        if chunk_bytes < MIN_CHUNK_BYTES:
            raise UpdateError(
                f"broker {mqtt.address}: takes only {client.max_packet_bytes} bytes; raise its max_packet_size"
            )
        plan = ShipPlan(state, targets, key, chunk_bytes, state.choose_version())
        _add_shipment(shipment, plan, client)
        for update, content in plan.publications:
            _publish_update(update, content, client, state)
        _clear_superseded(plan, client)

        deliveries = sorted(plan.deliveries, key=lambda delivery: delivery.device)
        deadline = time.monotonic() + wait_seconds
        while True:
            results = [_find_result(delivery, state, fingerprint) for delivery in deliveries]
            if time.monotonic() >= deadline or not any(result.in_progress for result in results):
                return ShipReport(results, list(map(_make_printable, plan.notes)))
            client.listen(POLL_SECONDS)


def _add_shipment(shipment: Shipment, plan: ShipPlan, client: BlockingClient) -> None:
    model = _fetch_model(plan.find_trial(), client, plan.state) if shipment.action == "promote" else shipment.model
    if shipment.action == "rollback":
        plan.add_rollback(model)
    elif shipment.action == "end-trial":
        plan.add_trial_end()
    elif model:
        plan.add_model(model, "trial" if shipment.action == "trial" else "model", change_crop=shipment.change_crop)
    if shipment.settings is not None:
        plan.add_file("settings", shipment.settings)
    if shipment.advice is not None:
        plan.notes += _check_advice_is_shown(shipment.advice, model, plan.state)
        plan.add_file("advice", shipment.advice)
    if shipment.reset:
        plan.add_reset()


def _check_key_is_trusted(state: BrokerState, targets: list[str], fingerprint: str) -> None:
    """Refuse a key that no addressed device trusts, since its update would only displace a rightly signed one."""
    reports = [state.find_device(name).report for name in state.list_devices(*targets)]
    trusted = {report.key for report in reports if report and report.key}
    if trusted and fingerprint not in trusted:
        who = targets[0] if len(targets) == 1 and EVERY_DEVICE not in targets else "every device"
        raise UpdateError(f"{who} trusts another key, so nothing was sent; give that one with --key")


def _check_advice_is_shown(content: bytes, model: ModelContent | None, state: BrokerState) -> list[str]:
    """Refuse advice with a misspelt crop or label, and return a note on each other entry that no model would show."""
    labels = {(one.model.crop, label) for one in state.devices.values() if one.model for label in one.labels}
    waiting = [update.manifest.model for update in state.updates.values() if update.manifest.model]
    labels.update((info.crop, label) for info in waiting for label in info.diseases)
    if model:
        labels.update((model.card.crop, label) for label in model.card.task.labels)
    unused = find_unused_entries(read_advice(Path("advice"), content, strict=True), sorted(labels))
    if misspelt := next((entry for entry in unused if entry.meant), None):
        raise UpdateError(_make_printable(f"{misspelt} Nothing was sent; if the label is new, ship its model too"))
    return [f"Note: {entry}." for entry in unused] if labels else []


def _fetch_model(trial: Update, client: BlockingClient, state: BrokerState) -> ModelContent:
    """Read a trial's model back from the broker, so that it also reaches the devices that never had the trial."""
    manifest = trial.manifest
    client.subscribe(trial.content_topic, f"{trial.content_topic}/+")
    chunks = (state.chunks.get(f"{trial.content_topic}/{index}", b"") for index in range(manifest.chunk_count))
    try:
        content = b"".join(manifest.decompress_chunk(index, chunk) for index, chunk in enumerate(chunks))
    except LeafedgeError:
        content = b""
    if compute_sha256(content) != manifest.sha256:
        raise UpdateError("the trial's model is not whole on the broker; ship the model's file instead")
    return ModelContent(content, ModelFile.from_bytes(content).card)


def _publish_update(update: Update, content: bytes, client: BlockingClient, state: BrokerState) -> None:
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
    if not client.wait_until(lambda: state.updates.get(update.topic) == update, ECHO_TIMEOUT_SECONDS):
        raise UpdateError("the broker did not keep the update; use an account that may read and write update topics")


def _clear_superseded(plan: ShipPlan, client: BlockingClient) -> None:
    """Clear the superseded manifests with their chunks, and the older chunks of the topics that were published to."""
    published = {update.topic: update.content_topic for update, _ in plan.publications}
    for manifest_topic in plan.superseded.difference(published):
        client.publish(manifest_topic, b"", retain=True)
    # The list is a copy, because messages that arrive while publishing change the state.
    for content_topic, count in list(plan.state.chunk_counts.items()):
        manifest_topic = content_topic.rpartition("/")[0]
        is_replaced = manifest_topic in published or manifest_topic in plan.superseded
        if is_replaced and content_topic != published.get(manifest_topic):
            for index in range(count):
                client.publish(f"{content_topic}/{index}", b"", retain=True)
            client.publish(content_topic, b"", retain=True)
    client.flush()


def _find_result(delivery: Delivery, state: BrokerState, fingerprint: str) -> ShipResult:
    """Say how far a device has come with an update, from its availability and its health."""
    name, subject, update = delivery.device, delivery.subject, delivery.update
    if update is None:
        return ShipResult(name, subject, f"not sent: {delivery.refusal}", failed=True)
    device = state.devices.get(name)
    if not device:
        text = "waits on the broker, which knows no device of this name yet"
        if state.devices:
            text += f" (if that is a slip, {suggest(name, sorted(state.devices))})"
        return ShipResult(name, subject, text)

    if report := device.report:
        if not report.key:
            text = "not taken: the device has no usable update_key; set one in its config"
            return ShipResult(name, subject, text, failed=True)
        if report.key != fingerprint:
            text = "not taken: the device trusts another key; give that one with --key"
            return ShipResult(name, subject, text, failed=True)

    outcome = device.find_outcome(update)
    if outcome and outcome.status not in ("downloading", "trying"):
        failed = outcome.status in ("refused", "postponed")
        if failed or outcome.status == "skipped":
            return ShipResult(name, subject, f"{outcome.status}: {outcome.detail}", failed=failed)
        if not update.manifest.size and update.manifest.slot != "advice":
            return ShipResult(name, subject, "done")
        return ShipResult(name, subject, "started" if update.manifest.slot == "trial" else "installed")
    if delivery.refusal and not outcome:
        return ShipResult(name, subject, f"refused: {delivery.refusal}", failed=True)
    if device.asleep or not device.online:
        return ShipResult(name, subject, "waits on the broker: the device is offline, and will pick it up later")
    progress = f"{outcome.status} {outcome.detail}".strip() if outcome else "no answer yet"
    return ShipResult(name, subject, f"under way ({progress}); the device's health will tell", in_progress=True)


def _make_printable(text: str) -> str:
    """Names and details come from the broker, so control characters are kept from the terminal."""
    return "".join(filter(str.isprintable, text))
