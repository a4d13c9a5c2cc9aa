"""The parts of a device, opened and joined together."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from edge.cameras.camera import Camera
from edge.cameras.opening import open_camera
from edge.config.device import DeviceConfig
from edge.daemon.capture import CaptureLoop
from edge.daemon.collection import PictureCollection
from edge.daemon.commands import CommandHandler, PublishReply
from edge.daemon.deployment import NO_MODEL, Deployment
from edge.daemon.health import HealthReporter
from edge.daemon.recorder import DiagnosisRecorder
from edge.daemon.schedule import CaptureSchedule
from edge.mqtt.topics import topic
from edge.outbox.connection import IncomingMessage
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import RetainedPayload
from edge.system.board import Clock
from edge.system.offset_clock import OffsetClock
from edge.vision.diagnosis import Diagnosis


class DeviceParts(NamedTuple):
    deployment: Deployment
    outbox: Outbox
    camera: Camera


@contextmanager
def open_device(config: DeviceConfig, config_path: Path | None = None, *, once: bool = False) -> Iterator[DeviceParts]:
    """Open a device's outbox, model and camera. `config_path` and `once` are as in `Deployment`."""
    own_folders = [PictureCollection(config.state_dir).folder]
    with (
        closing(Outbox(config.state_dir, budget=config.outbox_mb * 10**6, device=config.device)) as outbox,
        closing(Deployment(config, config_path, once=once)) as deployment,
        closing(open_camera(config.camera, outbox.is_done, outbox.mark_done, own_folders=own_folders)) as camera,
    ):
        yield DeviceParts(deployment, outbox, camera)


class DeviceController:
    """Joins the parts of a device. It has no thread or connection: the caller drives it, and carries its messages."""

    def __init__(self, parts: DeviceParts, system_clock: Clock, publish_reply: PublishReply) -> None:
        deployment, outbox, camera = parts
        clock = OffsetClock(system_clock, outbox.state.clock_offset)
        self._camera = camera
        self._deployment = deployment
        self._outbox = outbox
        self._command_prefix = topic(deployment.config.device, "command", "")
        outbox.may_drop_unsent = camera.live
        collection = PictureCollection(deployment.config.state_dir)
        schedule = CaptureSchedule()
        recorder = DiagnosisRecorder(deployment, outbox, collection, clock, live_camera=camera.live)
        self._reporter = HealthReporter(deployment, outbox, camera, schedule, collection, clock)
        commands = CommandHandler(
            deployment,
            outbox,
            recorder,
            collection,
            clock,
            publish_reply,
            live_camera=camera.live,
            report_health=self._reporter.report_soon,
        )
        self._recorder = recorder
        self._commands = commands
        self._capture = CaptureLoop(
            deployment, outbox, recorder, camera, schedule, clock, captures=commands.captures, aims=commands.aims
        )

    @property
    def sleep_seconds(self) -> float:
        """How long to wait for a message before the next `step`."""
        return self._capture.sleep_seconds

    @property
    def subscriptions(self) -> frozenset[str]:
        """The topic filters whose messages `receive` should be given."""
        return self._deployment.update_topics | {f"{self._command_prefix}+"}

    @property
    def obstacle(self) -> str | None:
        """Why no picture can be taken, if none can."""
        if self._deployment.diagnoser is None:
            return NO_MODEL.error
        return "the outbox is full" if self._outbox.full else self._camera.health().error

    @property
    def has_finished_round(self) -> bool:
        """Whether it has taken its first picture, or else all the photos that wait in its folder."""
        return self._camera.exhausted or (self._capture.has_looked and not self._camera.has_work)

    def step(self, *, scheduled: bool = True) -> Diagnosis | None:
        """Do whatever is due, and return the diagnosis if a picture was stored.

        Unless `scheduled` is true, only a command can have a picture taken.
        """
        diagnosis = self._capture.step(scheduled=scheduled)
        self._deployment.poll_updates()
        if self._deployment.pending_reset and self._outbox.is_on_disk:
            self._recorder.reset_crop()
            self._deployment.finish_reset()
        self._recorder.tick()
        self._outbox.retry_disk()
        return diagnosis

    def end_round(self) -> None:
        """Apply the rules that a run of only one picture would otherwise never reach."""
        self._recorder.end_blind_grace()

    def fall_asleep(self) -> None:
        """Have the next `build_retained` say that the device is between two runs."""
        self._reporter.report_asleep()

    def receive(self, message: IncomingMessage) -> None:
        if message.topic.startswith(self._command_prefix):
            self._commands.receive(message)
        else:
            self._deployment.receive_update(message.topic, message.payload)

    def build_retained(self, refused: dict[str, str]) -> dict[str, RetainedPayload]:
        """Return the retained payloads to publish, by kind. `refused` says what the broker refuses, and why."""
        return self._reporter.build_retained(self._recorder.faults | {"picture": self._capture.fault}, refused)
