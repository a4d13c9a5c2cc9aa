"""Which pictures a device sends when its `photos` setting is `important`."""

from collections.abc import Iterable

from edge.daemon.alerts import DAY_SECONDS, AlertEvent
from edge.daemon.observations import classify_picture
from edge.vision.diagnosis import Diagnosis

_EVENTS_WITH_PHOTO = ("confirmed", "spreading", "check")


def is_important(diagnosis: Diagnosis, events: Iterable[AlertEvent], last_photo: float | None, now: float) -> bool:
    """A picture is important if its alert asks the farmer to act, or if it is the first usable one for a day.

    After two days any daylight picture will do, since it shows why none is usable.
    """
    if any(event.event in _EVENTS_WITH_PHOTO for event in events):
        return True
    outcome = classify_picture(diagnosis)
    pause_seconds = DAY_SECONDS if outcome == "usable" else 2 * DAY_SECONDS
    return outcome is not None and (last_photo is None or abs(now - last_photo) >= pause_seconds)
