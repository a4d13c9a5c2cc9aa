"""The state of each device as its operator needs it. `leafedge status` and the page both show this."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

import msgspec

from edge.hub.fleet import ConnectionState, TrackedDevice
from edge.hub.storage.history import HistoryStore
from edge.hub.storage.labels import LabelStore, ModelAnswer
from edge.hub.storage.subjects import find_diagnosis_id
from edge.mqtt.fields import to_message_time
from edge.mqtt.health import TrialReport


class ModelRecord(msgspec.Struct, kw_only=True):
    """How one model has done on one device, or on all of them."""

    model: str
    pictures: int = 0
    """The pictures that it has judged, without those that were too dark."""
    declined: int = 0
    checked: int = 0
    """The pictures that it answered and that a farmer has labelled."""
    agreed: int = 0


class FaultStatus(msgspec.Struct, frozen=True):
    code: str | None
    text: str


class DeviceStatus(msgspec.Struct, frozen=True, kw_only=True):
    """docs/hub.md describes the fields."""

    device: str
    name: str
    connection: ConnectionState
    last_contact: datetime | None
    state: str | None
    diseases: tuple[str, ...] = ()
    crop: str | None = None
    model: str | None = None
    version: str | None = None
    faults: tuple[FaultStatus, ...] = ()
    unsent: int = 0
    backlog: int = 0
    missing: int = 0
    declined_lately: float | None = None
    collecting: bool = False
    models: tuple[ModelRecord, ...] = ()
    trial: TrialReport | None = None


class FleetStatus(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = 1
    devices: tuple[DeviceStatus, ...]
    models: tuple[ModelRecord, ...]
    notes: tuple[str, ...] = ()
    """What could not be read, and is therefore missing or out of date."""


def build_status(
    devices: Iterable[TrackedDevice], history: HistoryStore | None = None, labels: LabelStore | None = None
) -> FleetStatus:
    """Describe the devices. Without the hub's stores they have no record by model. Raises `StorageError`."""
    records = _count_by_model(history, labels) if history and labels else {}
    described = [
        _describe_device(device, records.get(device.name, {}), history)
        for device in sorted(devices, key=lambda device: device.name)
    ]
    totals: dict[str, ModelRecord] = {}
    for record in (record for device in described for record in device.models):
        total = totals.setdefault(record.model, ModelRecord(model=record.model))
        total.pictures += record.pictures
        total.declined += record.declined
        total.checked += record.checked
        total.agreed += record.agreed
    return FleetStatus(devices=tuple(described), models=tuple(totals[model] for model in sorted(totals)))


def list_faults(device: TrackedDevice) -> list[FaultStatus]:
    """Return all that a device says is wrong with it. A device of release 0.2.0 gives no codes."""
    health = device.health
    if not health:
        return []
    faults = {text: health.fault_codes.get(part) for part, text in health.faults.items()}
    if health.camera.error:
        faults = {health.camera.error: "camera_failed", **faults}
    return [FaultStatus(code, text) for text, code in faults.items() if text]


def _count_by_model(history: HistoryStore, labels: LabelStore) -> dict[str, dict[str, ModelRecord]]:
    """Return each device's record for each of its models, with the model that it used last first."""
    records: dict[str, dict[str, ModelRecord]] = defaultdict(dict)
    for device, model, pictures, declined in history.list_model_counts():
        records[device][model] = ModelRecord(model=model, pictures=pictures, declined=declined)
    for device, subject, label in labels.read_all().values():
        answer = label.model_answer
        if not answer and (diagnosis_id := find_diagnosis_id(subject)):  # Labels of format 1 do not hold it.
            diagnosis = history.get_diagnosis(device, diagnosis_id)
            answer = ModelAnswer.from_diagnosis(diagnosis) if diagnosis else None
        if answer and answer.model and (agrees := label.agrees_with(answer)) is not None:
            record = records[device].setdefault(answer.model, ModelRecord(model=answer.model))
            record.checked += 1
            record.agreed += agrees
    return records


def _describe_device(
    device: TrackedDevice, records: dict[str, ModelRecord], history: HistoryStore | None
) -> DeviceStatus:
    status = DeviceStatus(
        device=device.name,
        name=device.title,
        connection=device.connection,
        last_contact=None if device.last_contact is None else to_message_time(device.last_contact),
        state=device.state,
        missing=history.count_missing_diagnoses(device.name) if history else 0,
        models=tuple(records.values()),
    )
    if not (health := device.health):
        return status
    faults = list_faults(device)
    if "clash" in device.problems:
        faults.append(FaultStatus("clash", "two boards use this name; set another `device` in the config of one"))
    if health.outbox_full:
        faults.append(FaultStatus("outbox_full", "its outbox is full, so it takes no pictures"))
    if health.blind:
        faults.append(FaultStatus("blind", "it has had no usable picture for a day"))
    return msgspec.structs.replace(
        status,
        diseases=health.diseases,
        crop=health.crop,
        model=health.model,
        version=health.version,
        faults=tuple(faults),
        unsent=health.queue,
        backlog=health.backlog,
        declined_lately=health.declined,
        collecting=health.collect,
        trial=health.trial,
    )
