import pytest

from edge.daemon.command_filter import MAX_WRITES_PER_MINUTE, CommandFilter, CommandRefusedError
from edge.mqtt.commands import Aim, Capture
from edge.mqtt.topics import MAX_PAYLOAD_BYTES
from edge.outbox.connection import IncomingMessage


@pytest.fixture
def admit(clock):
    commands = CommandFilter(clock, ["before-restart"])

    def admit(payload, name="capture", retained=False):
        return commands.admit(IncomingMessage(f"leafedge/bed-1/command/{name}", payload, retained))

    return admit


def test_button_payload_is_a_capture(admit):
    assert admit(b"PRESS\n") == admit(b"1") == Capture()


def test_repeated_retained_or_empty_command_is_not_run(admit):
    assert admit(b'{"request": "a"}') == Capture(request="a")
    assert admit(b'{"request": "a"}') is None
    assert admit(b'{"request": "before-restart"}') is None
    assert admit(b"PRESS", retained=True) is None
    assert admit(b"") is None


@pytest.mark.parametrize(
    "payload",
    [
        b"\xff\x00",
        b"[" * 100_000,
        b'{"request": "a/#"}',
        b'{"request": "\xff"}',
        b"7",
        b" " * MAX_PAYLOAD_BYTES + b"{}",
    ],
    ids=lambda payload: repr(payload[:16]),
)
def test_malformed_command_is_refused_with_no_topic_to_reply_on(admit, payload):
    with pytest.raises(CommandRefusedError) as raised:
        admit(payload)
    assert raised.value.request is None


def test_expiry_counts_only_once_the_clock_is_synchronized(admit, clock):
    expired = b'{"expires": "2020-01-01T00:00:00Z"}'
    with pytest.raises(CommandRefusedError, match="expired"):
        admit(expired)
    clock.source = "rtc"
    assert isinstance(admit(expired), Capture)


def test_only_commands_that_write_are_limited_and_only_for_a_minute(admit, clock):
    for _ in range(MAX_WRITES_PER_MINUTE):
        admit(b"PRESS")
    clock.elapsed += 59
    with pytest.raises(CommandRefusedError, match="a minute"):
        admit(b'{"spots": []}', "ignore")
    assert admit(b"{}", "aim") == Aim()
    clock.elapsed += 1
    assert admit(b"PRESS") == Capture()
