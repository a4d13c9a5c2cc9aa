"""A device's recent alerts, the farmer's marks on them, and which of them are still true.

An alert reports one moment. The card and a late push notification must describe the present, so they use only the part
of each alert that later alerts and the device's health have not contradicted.
"""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from edge.mqtt.health import Health
from edge.mqtt.messages import Alert
from edge.mqtt.topics import split_id

MAX_RECENT_ALERTS = 50
"""How many of a device's alerts are held in memory, and so may appear on its card."""
DISEASE_EVENTS = ("confirmed", "spreading")
"""These say that a disease is present, and only they can be marked as treated."""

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
    cleared_since: set[str] = set()
    found_since: set[str] = set()
    reported_since: set[tuple[str, str]] = set()
    for marked in alerts:
        alert = marked.alert
        later_health = health if health and not _predates(health, alert) else None
        # An alert that names no disease is about the device, and has the one subject "".
        subjects = list(alert.labels or ("",))
        if marked.mark != "treated":
            subjects = [subject for subject in subjects if (alert.event_type, subject) not in reported_since]
        if alert.event_type in DISEASE_EVENTS:
            subjects = [label for label in subjects if label not in cleared_since]
            if later_health:
                subjects = [label for label in subjects if label in later_health.diseases]
            found_since.update(alert.labels)
        elif alert.event_type == "cleared":
            present = {*found_since, *suspected, *(later_health.diseases if later_health else ())}
            subjects = [label for label in subjects if label not in present]
            cleared_since.update(alert.labels)
        elif later_health and not later_health.blind:
            subjects = []
        reported_since.update((alert.event_type, subject) for subject in alert.labels or ("",))
        if subjects and marked.mark != "seen":
            current.append(marked._replace(alert=replace(alert, labels=tuple(filter(None, subjects)))))
    return current


def _predates(health: Health, alert: Alert) -> bool:
    """Return whether the health was written before the alert, and so cannot contradict it."""
    newest_id = health.newest.alert or health.newest.diagnosis
    if not newest_id:
        return True
    epoch, newest_sequence = split_id(newest_id)
    alert_epoch, alert_sequence = split_id(alert.id)
    return epoch == alert_epoch and (not health.newest.alert or newest_sequence < alert_sequence)
