"""Running the commands that a device is sent, and replying to them."""

import logging
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from edge.daemon.collection import PictureCollection
from edge.daemon.command_filter import CommandFilter, CommandRefusedError
from edge.daemon.deployment import NO_MODEL, Deployment
from edge.daemon.guesses import guess_labels
from edge.daemon.previews import diagnose_plant
from edge.daemon.recorder import DiagnosisRecorder
from edge.mqtt.commands import (
    MAX_RESEND,
    Aim,
    Collect,
    Collected,
    Command,
    CommandReply,
    Diagnose,
    ErrorReply,
    Guess,
    Ignore,
    IgnoreReply,
    Photo,
    PhotoReply,
    Ping,
    PingReply,
    Resend,
    ResendReply,
    Restore,
    SetTime,
    Withdraw,
    make_error,
)
from edge.mqtt.topics import MAX_PAYLOAD_BYTES, split_id
from edge.outbox.connection import IncomingMessage
from edge.outbox.outbox import Outbox
from edge.system.board import Clock
from edge.system.retry import ThrottledLog

log = logging.getLogger(__name__)

FRAME_TIMEOUT_SECONDS = 30.0
MAX_PENDING_COMMANDS = 100
MAX_RESEND_BYTES = MAX_PAYLOAD_BYTES // 2
"""A `resend` reply ends with the message that takes it past this size."""
REFUSAL_LOG_SECONDS = 10.0

PublishReply = Callable[[str, bytes], None]
"""Takes a request's name and the payload of its reply."""


class _PendingCommand(NamedTuple):
    request: str | None
    deadline: float


class PendingCommands:
    """The `capture` or the `aim` commands that wait for a frame, so that a slow camera holds up no other reply."""

    def __init__(self, clock: Clock, publish: PublishReply) -> None:
        self._clock = clock
        self._publish = publish
        self._commands: list[_PendingCommand] = []

    def __len__(self) -> int:
        return len(self._commands)

    @property
    def requests(self) -> list[str]:
        return [command.request for command in self._commands if command.request]

    def add(self, request: str | None) -> None:
        if len(self._commands) >= MAX_PENDING_COMMANDS:
            _send_reply(self._publish, request, make_error("busy", "too many commands are waiting for the camera"))
        else:
            self._commands.append(_PendingCommand(request, self._clock.monotonic() + FRAME_TIMEOUT_SECONDS))

    def complete(self, reply: CommandReply) -> None:
        """Give all the waiting commands the same reply."""
        for request in self.requests:
            _send_reply(self._publish, request, reply)
        self._commands.clear()

    def fail_if_timed_out(self) -> None:
        """Fail all the waiting commands once the oldest has waited FRAME_TIMEOUT_SECONDS."""
        if self._commands and self._clock.monotonic() > self._commands[0].deadline:
            self.complete(make_error("camera_timeout", "the camera gave no picture in time"))


class CommandHandler:
    """Replies to each command at once, except those that it leaves in `captures` and `aims` for the capture loop."""

    def __init__(
        self,
        deployment: Deployment,
        outbox: Outbox,
        recorder: DiagnosisRecorder,
        collection: PictureCollection,
        clock: Clock,
        publish: PublishReply,
        *,
        live_camera: bool,
        report_health: Callable[[], None],
    ) -> None:
        self.captures = PendingCommands(clock, publish)
        self.aims = PendingCommands(clock, publish)
        self._deployment = deployment
        self._outbox = outbox
        self._recorder = recorder
        self._collection = collection
        self._publish = publish
        self._live_camera = live_camera
        self._report_health = report_health
        self._filter = CommandFilter(clock, outbox.state.requests)
        self._refusal_log = ThrottledLog(log, REFUSAL_LOG_SECONDS, now=clock.monotonic)

    def receive(self, message: IncomingMessage) -> None:
        try:
            command = self._filter.admit(message)
        except CommandRefusedError as refusal:
            self._refusal_log.warning("refused a command: %r", str(refusal))
            _send_reply(self._publish, refusal.request, refusal.reply)
            return
        if command is None:
            return
        try:
            reply = self._run(command)
        except Exception as error:
            if not isinstance(command, Diagnose | Guess | Collected):
                raise
            reply = make_error("picture_failed", describe_failure(error))  # No one picture may end the daemon.
            self._refusal_log.warning("%s", reply.error)
        if reply:
            _send_reply(self._publish, command.request, reply)

    def _run(self, command: Command) -> CommandReply | None:
        """Return the command's reply, or None if it has to wait for a frame."""
        match command:
            case Diagnose():
                diagnoser = self._deployment.diagnoser
                return diagnose_plant(diagnoser, command.photos) if diagnoser else NO_MODEL
            case Guess():
                diagnoser = self._deployment.diagnoser
                return guess_labels(diagnoser, command.photos) if diagnoser else NO_MODEL
            case Collect():
                return self._collection.switch(self._deployment.config, on=command.on)
            case Resend():
                return self._read_messages(command)
            case Photo():
                return self._read_photo(command.id)
            case Ignore():
                self._recorder.set_ignored_spots(command.spots, [command.request] if command.request else [])
                return IgnoreReply(ok=True)
            case Withdraw():
                return self._recorder.withdraw(command)
            case Restore():
                return self._recorder.restore(command)
            case Ping():
                self._report_health()
                return PingReply(ok=True)
            case SetTime():
                self._report_health()
                return self._recorder.set_time(command)
            case Collected():
                return self._collection.read_next(command.after)
            case Aim() if not self._live_camera:
                return make_error("no_live_view", "this camera has no live view")
        pending = self.aims if isinstance(command, Aim) else self.captures
        pending.add(command.request)
        return None

    def _read_photo(self, identifier: str) -> PhotoReply | ErrorReply:
        epoch, sequence = split_id(identifier)
        for _, photo in self._outbox.read_range("photo", epoch, sequence, sequence, 1):
            return PhotoReply(ok=True, photo=photo)
        return make_error("photo_gone", "that photo is gone")

    def _read_messages(self, command: Resend) -> ResendReply:
        stored = self._outbox.read_range(command.kind, command.epoch, command.first, command.last, MAX_RESEND)
        state = self._outbox.state
        through = command.last
        if command.epoch == state.epoch:  # Messages that are yet to be made must not be reported as gone.
            through = min(through, state.alerts if command.kind == "alert" else state.diagnoses)
        messages = []
        size = 0
        for sequence, payload in stored:
            messages.append(msgspec.Raw(payload))
            size += len(payload)
            if size > MAX_RESEND_BYTES or len(messages) == MAX_RESEND:
                through = sequence
                break
        return ResendReply(ok=True, messages=tuple(messages), through=through, epoch=state.epoch)


def describe_failure(error: Exception, source: str | None = None) -> str:
    """Describe an error that the work on a picture was not expected to raise, in one line."""
    detail = " ".join(f"{type(error).__name__}: {error}".split())
    return f"{source or 'a picture'} could not be processed ({detail:.200})"


def _send_reply(publish: PublishReply, request: str | None, reply: CommandReply) -> None:
    """A command without a `request` gets no reply."""
    if not request:
        return
    payload = msgspec.json.encode(reply)
    if len(payload) > MAX_PAYLOAD_BYTES:
        payload = msgspec.json.encode(make_error("reply_too_large", "the answer is too large to send"))
    publish(request, payload)
