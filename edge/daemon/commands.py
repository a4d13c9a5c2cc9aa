"""Answering commands. Only `capture` touches the standing."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from edge.cameras.camera import Camera, Frame
from edge.daemon.checks import aim, diagnose_plant
from edge.daemon.deployment import Deployment
from edge.daemon.recorder import DiagnosisRecorder, painted_out
from edge.mqtt.messages import (
    COMMANDS,
    MAX_RESEND,
    Aim,
    Capture,
    Collected,
    Command,
    Diagnose,
    Ignore,
    Photo,
    Reply,
    Resend,
)
from edge.mqtt.topics import MAX_PACKET, split_id
from edge.outbox.connection import Incoming
from edge.outbox.outbox import Outbox
from edge.system.board import Clock
from edge.vision.diagnoser import Diagnoser
from edge.vision.scan import Scan

log = logging.getLogger(__name__)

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


_FRAME_WITHIN = 30.0
_MOST_WAITING = 100
_QUIET = 10.0


class _Waiting(NamedTuple):
    command: Command
    deadline: float


class CommandHandler:
    """`capture` and `aim` wait here for a frame, so that a slow camera holds up no other answer."""

    def __init__(
        self,
        outfit: Deployment,
        outbox: Outbox,
        watch: DiagnosisRecorder,
        camera: Camera,
        clock: Clock,
        send: Callable[[str, bytes], None],
    ) -> None:
        self._outfit, self._outbox, self._watch, self._camera, self._send = outfit, outbox, watch, camera, send
        self._gate = CommandFilter(clock, outbox.notes.requests)
        self._captures: list[_Waiting] = []
        self._aims: list[_Waiting] = []
        self._complained_at = -math.inf

    @property
    def wants_picture(self) -> bool:
        return bool(self._captures)

    @property
    def wants_frame(self) -> bool:
        return bool(self._captures or self._aims)

    @property
    def requests(self) -> list[str]:
        """Those that the next picture answers."""
        return [command.request for command, _ in self._captures if command.request]

    def receive(self, message: Incoming) -> None:
        try:
            if (command := self._gate.admit(message)) and (reply := self._answer(command)):
                self._reply(command.request, reply)
        except CommandRefusedError as refusal:
            if time.monotonic() - self._complained_at > _QUIET:
                self._complained_at = time.monotonic()
                log.warning("refused a command: %r", str(refusal))
            self._reply(refusal.request, Reply(ok=False, error=str(refusal)))

    def captured(self, identifier: str) -> None:
        self._reply_to_all(self._captures, Reply(ok=True, id=identifier))

    def show(self, diagnoser: Diagnoser, frame: Frame) -> None:
        if self._aims:
            pixels = painted_out(frame.pixels, spots) if (spots := self._outbox.notes.ignored) else frame.pixels
            self._reply_to_all(self._aims, aim(diagnoser, pixels, Scan.from_config(self._outfit.config.scan)))

    def turn_away(self, reason: str | None) -> None:
        """All who wait for a frame; or with no `reason`, only if they have waited too long."""
        for waiting in (self._captures, self._aims):
            if waiting and (reason or time.monotonic() > waiting[0].deadline):
                self._reply_to_all(waiting, Reply(ok=False, error=reason or "the camera gave no picture in time"))

    def _answer(self, command: Command) -> Reply | None:
        match command:
            case Diagnose():
                if engine := self._outfit.engine:
                    return diagnose_plant(engine.diagnoser, command.photos)
                return Reply(ok=False, error="the device has no model that works")
            case Resend():
                return self._resend(command)
            case Photo():
                epoch, sequence = split_id(command.id)
                held = self._outbox.held("photo", epoch, sequence, sequence, 1)
                return Reply(ok=True, photo=held[0][1]) if held else Reply(ok=False, error="that photo is gone")
            case Ignore():
                self._watch.ignore(command.spots, [command.request] if command.request else [])
                return Reply(ok=True)
            case Collected():
                return self._watch.collection.following(command.after)
            case Aim() if not self._camera.live:
                return Reply(ok=False, error="this camera has no live view")
        waiting = self._aims if isinstance(command, Aim) else self._captures
        if len(waiting) >= _MOST_WAITING:
            return Reply(ok=False, error="too many commands are waiting for the camera")
        waiting.append(_Waiting(command, time.monotonic() + _FRAME_WITHIN))
        return None

    def _resend(self, command: Resend) -> Reply:
        held = self._outbox.held(command.kind, command.epoch, command.first, command.last, MAX_RESEND)
        notes, through, room = self._outbox.notes, command.last, MAX_PACKET // 2
        if command.epoch == notes.epoch:  # What has yet to happen is not gone.
            through = min(through, notes.alerts if command.kind == "alert" else notes.diagnoses)
        messages = []
        for sequence, payload in held:
            messages.append(msgspec.Raw(payload))
            if (room := room - len(payload)) < 0 or len(messages) == MAX_RESEND:
                through = sequence
                break
        return Reply(ok=True, messages=tuple(messages), through=through)

    def _reply_to_all(self, waiting: list[_Waiting], reply: Reply) -> None:
        for command, _ in waiting:
            self._reply(command.request, reply)
        waiting.clear()

    def _reply(self, request: str | None, reply: Reply) -> None:
        if request:
            payload = msgspec.json.encode(reply)
            too_large = Reply(ok=False, error="the answer is too large to send")
            self._send(request, payload if len(payload) <= MAX_PACKET else msgspec.json.encode(too_large))
