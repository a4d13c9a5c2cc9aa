"""Which of the messages on `command/...` are to be run."""

import time
from collections import deque
from collections.abc import Iterable

import msgspec

from edge.clock import Clock
from edge.mqtt.connection import Incoming
from edge.mqtt.messages import COMMANDS, Capture, Command, Ignore
from edge.mqtt.topics import MAX_PACKET

REMEMBERED = 1000
MOST_WRITES = 60
"""Commands a minute that write to the card."""
_BUTTONS = (b"press", b"capture", b"now", b"on", b"1", b"true")
"""What buttons in Home Assistant and in MQTT apps send."""


class CommandRefusedError(Exception):
    def __init__(self, request: str | None, reason: str) -> None:
        super().__init__(reason)
        self.request = request


class CommandFilter:
    """`done` are the requests that ran before a restart."""

    def __init__(self, clock: Clock, done: Iterable[str]) -> None:
        self._clock = clock
        self._seen = deque(done, REMEMBERED)
        self._writes: deque[float] = deque(maxlen=MOST_WRITES)

    def admit(self, message: Incoming) -> Command | None:
        """None for a command that has had its turn: a repeat, or one that the broker kept from earlier."""
        name = message.topic.rpartition("/")[2]
        if message.retained or not message.payload:  # An empty message is how a retained one is deleted.
            return None
        if len(message.payload) > MAX_PACKET:
            raise CommandRefusedError(None, f"a command may hold up to {MAX_PACKET:,} bytes")
        payload = b"{}" if name == "capture" and message.payload.strip().lower() in _BUTTONS else message.payload
        request = _decode(payload, Command, None).request
        if request in self._seen:
            return None
        if request:
            self._seen.append(request)
        if name not in COMMANDS:
            raise CommandRefusedError(request, f"no such command; use one of {', '.join(COMMANDS)}")
        command = _decode(payload, COMMANDS[name], request)
        # A clock that has not been set cannot tell; but the broker keeps nothing for a device that is away.
        if command.expires and self._clock.synchronized and command.expires.timestamp() < self._clock.time():
            raise CommandRefusedError(request, "the command had expired")
        if isinstance(command, Capture | Ignore):
            if len(self._writes) == MOST_WRITES and time.monotonic() - self._writes[0] < 60:
                raise CommandRefusedError(request, f"over {MOST_WRITES} such commands a minute; wait a little")
            self._writes.append(time.monotonic())
        return command


def _decode(payload: bytes, kind: type[Command], request: str | None) -> Command:
    try:
        return msgspec.json.decode(payload, type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise CommandRefusedError(request, f"not a valid command: {error!s:.200}") from None
