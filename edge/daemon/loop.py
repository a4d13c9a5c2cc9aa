"""The field device's loop: take a picture when one is due, answer commands, and let the publisher send it all."""

import queue
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

from edge.cameras.opening import open_camera
from edge.config.device import DeviceConfig
from edge.daemon.capture import CaptureLoop
from edge.daemon.commands import CommandHandler
from edge.daemon.deployment import Deployment
from edge.daemon.health import HealthReporter
from edge.daemon.recorder import DiagnosisRecorder
from edge.mqtt.topics import topic
from edge.outbox.connection import Incoming
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import Publisher
from edge.system.board import Clock
from edge.system.watchdog import Watchdog
from edge.vision.diagnosis import Diagnosis

_MOST_UNREAD, _PATIENCE = 8, 10.0
"""Past this many unread messages the network thread waits, for up to this many seconds, so that none pile up."""


class Daemon:
    """One device. `run` blocks until `stop`, which any thread or a signal handler may call."""

    def __init__(self, config: DeviceConfig, *, clock: Clock | None = None) -> None:
        self._config, self._clock = config, clock or Clock()
        # None means stop. Not an Event, whose `set` can deadlock when a signal interrupts its `wait`.
        self._inbox: queue.SimpleQueue[Incoming | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(_MOST_UNREAD)
        self._reading = True

    def stop(self) -> None:
        self._inbox.put(None)

    def run(self, *, count: int | None = None, on_diagnosis: Callable[[Diagnosis], None] | None = None) -> int:
        """Return the number of pictures taken. With `count`, end there, or when the camera runs out."""
        config, clock, watchdog = self._config, self._clock, Watchdog()
        commands = topic(config.device, "command", "")
        with ExitStack() as stack:
            outbox = stack.enter_context(closing(Outbox(config.state_dir, budget=config.outbox_mb * 10**6)))
            outfit = stack.enter_context(closing(Deployment(config)))
            camera = stack.enter_context(closing(open_camera(config.camera, outbox.is_done)))
            outbox.droppable = camera.live
            watch, publisher = (
                DiagnosisRecorder(outfit, outbox, clock),
                Publisher(config.device, config.mqtt, outbox, self._receive),
            )
            desk = CommandHandler(outfit, outbox, watch, camera, clock, publisher.reply)
            lookout = CaptureLoop(outfit, outbox, watch, camera, desk, clock)
            status = HealthReporter(outfit, outbox, watch, lookout, clock)

            def publish() -> None:
                publisher.update(status.retained(publisher.refused), outfit.updates.subscriptions | {f"{commands}+"})

            publish()
            stack.enter_context(publisher)
            stack.callback(self._stop_reading)
            watchdog.ready()
            taken = 0
            while True:
                if diagnosis := lookout.look():
                    taken += 1
                    if on_diagnosis:
                        on_diagnosis(diagnosis)
                watch.tick()
                outfit.poll()
                outbox.mend()
                publish()
                watchdog.feed()
                if count is not None and (taken >= count or camera.exhausted):
                    return taken
                with suppress(queue.Empty):
                    if (message := self._inbox.get(timeout=lookout.rest)) is None:
                        return taken
                    self._room.release()
                    if message.topic.startswith(commands):
                        desk.receive(message)
                    else:
                        outfit.updates.receive(message.topic, message.payload)

    def _receive(self, message: Incoming) -> None:
        if self._reading and self._room.acquire(timeout=_PATIENCE):
            self._inbox.put(message)

    def _stop_reading(self) -> None:
        self._reading = False
        self._room.release()
