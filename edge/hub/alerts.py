"""A device's recent alerts, the farmer's marks on them, and which of them are still true.

An alert reports one moment. The card and a late push notification must describe the present, so they use only the part
of each alert that later alerts and the device's health have not contradicted.
"""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from edge.hub.epochs import find_epoch
from edge.mqtt.health import Health
from edge.mqtt.messages import Alert
from edge.mqtt.topics import split_id

MAX_RECENT_ALERTS = 50
"""How many of a device's alerts are held in memory, and so may appear on its card."""
DISEASE_EVENTS = ("confirmed", "spreading")
"""These say that a disease is present, and only they can be marked as treated."""
_ENDING_EVENTS = ("cleared", "ended")

AlertMark = Literal["seen", "treated"]


class MarkedAlert(NamedTuple):
    alert: Alert
    mark: AlertMark | None = None
    marked_at: float | None = None
    """When the mark was made, in seconds since 1970 on the hub's clock."""


def find_current_alerts(
    alerts: Sequence[MarkedAlert], health: Health | None, suspected: Collection[str]
) -> list[MarkedAlert]:
    """Return the alerts that are still true and that nobody has marked as seen. Both lists have the newest first.

    An alert about several diseases keeps only those of which it is still true. `suspected` are the diseases that
    pictures have shown lately, of which it is wrong to say that they are no longer seen.
    """
    current = []
    ended_since: set[str] = set()
    found_since: set[str] = set()
    reported_since: set[tuple[str, str]] = set()
    for marked in alerts:
        alert = marked.alert
        # An alert that names no disease is about the device, and has the one subject "".
        subjects = list(alert.labels or ("",))
        if marked.mark != "treated":
            subjects = [subject for subject in subjects if (alert.event_type, subject) not in reported_since]
        if alert.event_type in DISEASE_EVENTS:
            subjects = [label for label in subjects if label not in ended_since]
            found_since.update(alert.labels)
        elif alert.event_type in _ENDING_EVENTS:
            present = {*found_since, *suspected} if alert.event_type == "cleared" else found_since
            subjects = [label for label in subjects if label not in present]
            ended_since.update(alert.labels)
        if health and not _predates(health, alert):
            subjects = [subject for subject in subjects if _agrees(health, alert, subject)]
        reported_since.update((alert.event_type, subject) for subject in alert.labels or ("",))
        if subjects and marked.mark != "seen":
            current.append(marked._replace(alert=replace(alert, labels=tuple(filter(None, subjects)))))
    return current


def find_ended(alerts: Sequence[MarkedAlert]) -> set[str]:
    """Return the diseases whose newest alert says that they have cleared or ended. The list has the newest first."""
    ended: set[str] = set()
    for alert, _, _ in reversed(alerts):
        if alert.event_type in _ENDING_EVENTS:
            ended.update(alert.labels)
        elif alert.event_type in DISEASE_EVENTS:
            ended.difference_update(alert.labels)
    return ended


def name_event(alert: Alert) -> str:
    """Return the name under which the language files word an alert. For two events, that depends on the reason."""
    return f"{alert.event_type}_{alert.reason}" if alert.event_type in ("ended", "check") else alert.event_type


def is_urgent(alert: Alert) -> bool:
    """Return whether an alert should sound. Good news does not, nor does the result of the farmer's own correction."""
    return alert.event_type != "cleared" and alert.reason not in ("withdrawn", "restored")


def _agrees(health: Health, alert: Alert, label: str) -> bool:
    """Return whether the health bears out what an alert said of one disease. It cannot contradict an unknown event."""
    if alert.event_type in DISEASE_EVENTS:
        return label in health.diseases
    if alert.event_type in _ENDING_EVENTS:
        return label not in health.diseases
    if alert.event_type == "check":
        return label in health.suspected if label else "view" in health.faults
    return health.blind or alert.event_type != "blind"


def _predates(health: Health, alert: Alert) -> bool:
    """Return whether the health was written before the alert, and so cannot contradict it."""
    epoch, sequence = split_id(alert.id)
    if (health_epoch := find_epoch(health)) != epoch:
        return health_epoch is None
    newest_epoch, newest_sequence = split_id(health.newest.alert) if health.newest.alert else (None, 0)
    return newest_epoch != epoch or newest_sequence < sequence
