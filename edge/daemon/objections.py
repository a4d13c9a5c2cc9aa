"""Working out which evidence a `withdraw` or a `restore` command is about, from the messages in the outbox."""

from typing import Literal, TypeVar

from edge.daemon.observations import read_sighting
from edge.daemon.withdrawals import WITHDRAWAL_SECONDS, Objection
from edge.mqtt.commands import Restore, Withdraw
from edge.mqtt.crop_state import CropState, WithdrawnEvidence
from edge.mqtt.fields import decode_message
from edge.mqtt.messages import Alert, DiagnosisMessage
from edge.mqtt.topics import split_id
from edge.outbox.outbox import Outbox

_Message = TypeVar("_Message", Alert, DiagnosisMessage)


def find_objections(command: Withdraw, outbox: Outbox, now: float) -> list[Objection]:
    """Return an objection for each disease of the diagnoses and the alert that still bear on the crop's state."""
    objections = []
    for identifier in command.diagnoses:
        objections += _object_to_diagnosis(identifier, outbox, now, command.healthy)
    if command.alert:
        objections += _object_to_alert(command.alert, outbox, now, command.healthy)
    return [objection for objection in objections if not command.labels or objection.label in command.labels]


def find_withdrawn(command: Restore, crop: CropState) -> list[WithdrawnEvidence]:
    """Return the withdrawals that a `restore` names: those of its ids, or of any id if it gives only labels."""
    named = {("diagnosis", identifier) for identifier in command.diagnoses}
    if command.alert:
        named.add(("alert", command.alert))
    return [
        record
        for record in crop.withdrawn
        if (not named or (record.source, record.id) in named) and (not command.labels or record.label in command.labels)
    ]


def _object_to_diagnosis(identifier: str, outbox: Outbox, now: float, healthy: bool) -> list[Objection]:
    sightings = {}
    message = _read_message(outbox, "diagnosis", identifier, DiagnosisMessage)
    # A picture from last month says nothing about what is in its place today.
    if message and now - message.time.timestamp() < WITHDRAWAL_SECONDS:
        sightings = dict.fromkeys(message.labels, read_sighting(message))
    for label, evidence in outbox.state.crop.diseases.items():
        for sighting in evidence.sightings:
            if sighting.diagnosis == identifier:
                sightings[label] = sighting
    return [
        Objection(label, "diagnosis", identifier, sighting, healthy=healthy) for label, sighting in sightings.items()
    ]


def _object_to_alert(identifier: str, outbox: Outbox, now: float, healthy: bool) -> list[Objection]:
    alert = _read_message(outbox, "alert", identifier, Alert)
    if alert is None or alert.event_type not in ("confirmed", "spreading", "check"):
        return []
    message = _read_message(outbox, "diagnosis", alert.diagnosis, DiagnosisMessage) if alert.diagnosis else None
    is_recent = now - alert.time.timestamp() < WITHDRAWAL_SECONDS
    objections = []
    for label in alert.labels:
        evidence = outbox.state.crop.diseases.get(label)
        # The alert of an earlier outbreak must not end a later one.
        whole = evidence is not None and not _is_before(alert.diagnosis, evidence.first)
        sighting = read_sighting(message) if message and label in message.labels else None
        if whole or is_recent:
            objections.append(Objection(label, "alert", identifier, sighting, whole=whole, healthy=healthy))
    return objections


def _is_before(identifier: str | None, other: str | None) -> bool:
    """Whether one diagnosis is known to be older than another. Ids of different epochs cannot be compared."""
    if not identifier or not other:
        return False
    (epoch, sequence), (other_epoch, other_sequence) = split_id(identifier), split_id(other)
    return epoch == other_epoch and sequence < other_sequence


def _read_message(
    outbox: Outbox, kind: Literal["alert", "diagnosis"], identifier: str, message_type: type[_Message]
) -> _Message | None:
    epoch, sequence = split_id(identifier)
    for _, payload in outbox.read_range(kind, epoch, sequence, sequence, 1):
        return decode_message(payload, message_type)
    return None
