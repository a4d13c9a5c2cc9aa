"""The daemon's main loop: take a picture when one is due, answer commands, and let the publisher send it all."""

import queue
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing

from edge.cameras.camera import Camera
from edge.cameras.opening import open_camera
from edge.config.device import DeviceConfig
from edge.daemon.capture import CaptureLoop
from edge.daemon.collection import PictureCollection
from edge.daemon.commands import CommandHandler, PublishReply
from edge.daemon.deployment import Deployment
from edge.daemon.health import HealthReporter
from edge.daemon.recorder import DiagnosisRecorder
from edge.daemon.schedule import CaptureSchedule
from edge.mqtt.topics import topic
from edge.outbox.connection import IncomingMessage
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import Publisher
from edge.system.board import Clock
from edge.system.watchdog import Watchdog
from edge.vision.diagnosis import Diagnosis

MAX_UNREAD_MESSAGES = 8
"""With this many messages in the inbox the network thread waits, so that a flood cannot fill the memory."""
INBOX_TIMEOUT_SECONDS = 10.0
"""How long it waits before it drops a message."""


class DeviceController:
    """Joins the parts of a device. It has no thread or connection: the caller drives it, and carries its messages."""

    def __init__(
        self, deployment: Deployment, outbox: Outbox, camera: Camera, clock: Clock, publish_reply: PublishReply
    ) -> None:
        self._deployment = deployment
        self._outbox = outbox
        self._command_prefix = topic(deployment.config.device, "command", "")
        outbox.may_drop_unsent = camera.live
        collection = PictureCollection(deployment.config.state_dir)
        schedule = CaptureSchedule()
        recorder = DiagnosisRecorder(deployment, outbox, collection, clock, live_camera=camera.live)
        commands = CommandHandler(
            deployment, outbox, recorder, collection, clock, publish_reply, live_camera=camera.live
        )
        self._recorder = recorder
        self._commands = commands
        self._capture = CaptureLoop(
            deployment, outbox, recorder, camera, schedule, clock, captures=commands.captures, aims=commands.aims
        )
        self._reporter = HealthReporter(deployment, outbox, camera, schedule, clock)

    @property
    def sleep_seconds(self) -> float:
        """How long to wait for a message before the next `step`."""
        return self._capture.sleep_seconds

    @property
    def subscriptions(self) -> frozenset[str]:
        """The topic filters whose messages `receive` should be given."""
        return self._deployment.update_topics | {f"{self._command_prefix}+"}

    def step(self) -> Diagnosis | None:
        """Do whatever is due, and return the diagnosis if a picture was stored."""
        diagnosis = self._capture.step()
        self._deployment.poll_updates()
        self._recorder.tick()
        self._outbox.retry_disk()
        return diagnosis

    def receive(self, message: IncomingMessage) -> None:
        if message.topic.startswith(self._command_prefix):
            self._commands.receive(message)
        else:
            self._deployment.receive_update(message.topic, message.payload)

    def build_retained(self, refused: dict[str, str]) -> dict[str, bytes]:
        """Return the retained payloads to publish, by kind. `refused` says what the broker refuses, and why."""
        return self._reporter.build_retained(self._recorder.faults | {"picture": self._capture.fault}, refused)


class Daemon:
    """One device, connected to its broker. `run` blocks until `stop`, which any thread or a signal handler may call."""

    def __init__(self, config: DeviceConfig, *, clock: Clock | None = None) -> None:
        self._config = config
        self._clock = clock or Clock()
        # None means stop. That is not an Event, whose `set` can deadlock when a signal interrupts its `wait`.
        self._inbox: queue.SimpleQueue[IncomingMessage | None] = queue.SimpleQueue()
        self._inbox_slots = threading.Semaphore(MAX_UNREAD_MESSAGES)
        self._receiving = True

    def stop(self) -> None:
        self._inbox.put(None)

    def run(self, *, count: int | None = None, on_diagnosis: Callable[[Diagnosis], None] | None = None) -> int:
        """Run until stopped, and return the number of pictures taken.

        With `count`, also end after that many pictures, or when the camera has no more.
        """
        config = self._config
        watchdog = Watchdog()
        with ExitStack() as stack:
            outbox = stack.enter_context(closing(Outbox(config.state_dir, budget=config.outbox_mb * 10**6)))
            deployment = stack.enter_context(closing(Deployment(config)))
            camera = stack.enter_context(closing(open_camera(config.camera, outbox.is_done)))
            publisher = Publisher(config.device, config.mqtt, outbox, self._receive)
            device = DeviceController(deployment, outbox, camera, self._clock, publisher.reply)

            def publish() -> None:
                publisher.update(device.build_retained(publisher.refused), device.subscriptions)

            publish()
            stack.enter_context(publisher)
            stack.callback(self._stop_receiving)
            watchdog.ready()
            taken = 0
            while True:
                if diagnosis := device.step():
                    taken += 1
                    if on_diagnosis:
                        on_diagnosis(diagnosis)
                publish()
                watchdog.feed()
                if count is not None and (taken >= count or camera.exhausted):
                    return taken
                try:
                    message = self._inbox.get(timeout=device.sleep_seconds)
                except queue.Empty:
                    continue
                if message is None:
                    return taken
                self._inbox_slots.release()
                device.receive(message)

    def _receive(self, message: IncomingMessage) -> None:
        """Put a message in the inbox. This runs on the network thread."""
        if self._receiving and self._inbox_slots.acquire(timeout=INBOX_TIMEOUT_SECONDS):
            self._inbox.put(message)

    def _stop_receiving(self) -> None:
        """Release the network thread if it is waiting for a slot, so that the publisher can close."""
        self._receiving = False
        self._inbox_slots.release()
