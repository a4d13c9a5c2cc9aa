"""Which alerts are still true."""

import pytest

from edge.hub.alerts import MarkedAlert, find_current_alerts
from edge.mqtt.fields import decode_message
from edge.mqtt.messages import Alert
from tests.edge.hub.helpers import alert_message, make_health


def find_current(history, **health):
    """`history` is oldest first, like "confirmed rust spot/seen, blind". The result has the same form."""
    alerts = []
    for number, text in enumerate(history.split(", "), 1):
        words, _, mark = text.partition("/")
        event, *labels = words.split()
        alert = decode_message(alert_message(f"a-{number}", event, labels=labels), Alert)
        alerts.insert(0, MarkedAlert(alert, mark or None))
    health = make_health(**{"newest": {"alert": alerts[0].alert.id}} | health)
    current = reversed(find_current_alerts(alerts, health, health.suspected))
    return ", ".join(" ".join([alert.event_type, *alert.labels]) for alert, *_ in current)


@pytest.mark.parametrize(
    ("history", "present", "expected"),
    [
        ("confirmed rust, confirmed spot", {"diseases": ["rust", "spot"]}, "confirmed rust, confirmed spot"),
        ("confirmed rust, spreading rust/seen", {"diseases": ["rust"]}, "confirmed rust"),
        ("spreading rust, spreading rust", {"diseases": ["rust"]}, "spreading rust"),
        ("spreading rust/treated, spreading rust", {"diseases": ["rust"]}, "spreading rust, spreading rust"),
        ("confirmed rust spot, cleared rust", {"diseases": ["spot"]}, "confirmed spot, cleared rust"),
        ("confirmed rust/treated, cleared rust, confirmed rust", {"diseases": ["rust"]}, "confirmed rust"),
        ("cleared rust spot", {"suspected": ["rust"]}, "cleared spot"),
        ("confirmed rust, ended rust", {"suspected": ["rust"]}, "ended rust"),
        ("check rust, confirmed rust", {"diseases": ["rust"]}, "confirmed rust"),
        ("check", {"faults": {"view": "go and look"}}, "check"),
        ("check, frost", {}, "frost"),
        ("blind", {"blind": False}, ""),
        ("blind, blind", {"blind": True}, "blind"),
        # A health from before the alert cannot contradict it, but one from a device that started afresh can.
        ("blind, confirmed rust", {"newest": {"alert": "a-1"}}, "confirmed rust"),
        ("confirmed rust", {"newest": {"diagnosis": "a-3"}}, "confirmed rust"),
        ("confirmed rust", {"newest": {"diagnosis": "b-3"}}, ""),
    ],
)
def test_only_what_is_still_true_stays(history, present, expected):
    assert find_current(history, **present) == expected
