"""Decoding commands, and keeping out those that are malformed, repeated, expired or too frequent."""

from collections import deque
from collections.abc import Iterable

from edge.mqtt.commands import (
    COMMANDS,
    Capture,
    Collect,
    Command,
    ErrorCode,
    Ignore,
    Restore,
    SetTime,
    Withdraw,
    make_error,
)
from edge.mqtt.fields import decode_message
from edge.mqtt.topics import MAX_PAYLOAD_BYTES
from edge.outbox.connection import IncomingMessage
from edge.system.board import Clock

MAX_SEEN_REQUESTS = 1000
MAX_WRITES_PER_MINUTE = 60
"""The limit on commands that write to the SD card."""
_BUTTON_PAYLOADS = (b"press", b"capture", b"now", b"on", b"1", b"true")
"""What buttons in Home Assistant and in MQTT apps send."""


class CommandRefusedError(Exception):
    """A command will not be run. `request` names the topic of its reply, if it has one that could be read."""

    def __init__(self, request: str | None, code: ErrorCode, reason: str) -> None:
        super().__init__(reason)
        self.request = request
        self.reply = make_error(code, reason)


class CommandFilter:
    """Lets each command run at most once. `done_requests` are those that ran before a restart."""

    def __init__(self, clock: Clock, done_requests: Iterable[str]) -> None:
        self._clock = clock
        self._seen_requests = deque(done_requests, MAX_SEEN_REQUESTS)
        self._write_times: deque[float] = deque(maxlen=MAX_WRITES_PER_MINUTE)

    def admit(self, message: IncomingMessage) -> Command | None:
        """Return the command to run, or None if it is repeated or retained. Raises `CommandRefusedError`."""
        if message.retained or not message.payload:  # An empty message is how a retained one is deleted.
            return None
        if len(message.payload) > MAX_PAYLOAD_BYTES:
            raise CommandRefusedError(None, "invalid_command", f"a command may hold up to {MAX_PAYLOAD_BYTES:,} bytes")
        name = message.topic.rpartition("/")[2]
        payload = message.payload
        if name == "capture" and payload.strip().lower() in _BUTTON_PAYLOADS:
            payload = b"{}"
        # The request is decoded alone first, so that a command with another mistake in it still gets a reply.
        request = _decode_command(payload, Command, None).request
        if request in self._seen_requests:
            return None
        if request:
            self._seen_requests.append(request)
        if name not in COMMANDS:
            raise CommandRefusedError(request, "unknown_command", f"no such command; use one of {', '.join(COMMANDS)}")
        command = _decode_command(payload, COMMANDS[name], request)
        if self._has_expired(command):
            raise CommandRefusedError(request, "expired", "the command had expired")
        if isinstance(command, Capture | Ignore | Withdraw | Restore | SetTime | Collect):
            self._count_write(request)
        return command

    def _has_expired(self, command: Command) -> bool:
        # Only a time server is exact enough to tell. Little is lost, as the broker keeps nothing for an absent device.
        if command.expires is None or not self._clock.synchronized:
            return False
        return command.expires.timestamp() < self._clock.time()

    def _count_write(self, request: str | None) -> None:
        now = self._clock.monotonic()
        if len(self._write_times) == MAX_WRITES_PER_MINUTE and now - self._write_times[0] < 60:
            raise CommandRefusedError(
                request, "too_often", f"over {MAX_WRITES_PER_MINUTE} such commands a minute; wait a little"
            )
        self._write_times.append(now)


def _decode_command(payload: bytes, kind: type[Command], request: str | None) -> Command:
    try:
        return decode_message(payload, kind, max_bytes=MAX_PAYLOAD_BYTES)
    except ValueError as error:
        raise CommandRefusedError(request, "invalid_command", f"not a valid command: {error!s:.200}") from None
