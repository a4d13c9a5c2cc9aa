"""The daemon's main loop: take a picture when one is due, answer commands, and let the publisher send it all."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from edge.config.device import DeviceConfig
from edge.daemon.controller import DeviceController, DeviceParts, open_device
from edge.outbox.connection import IncomingMessage
from edge.outbox.publisher import Publisher
from edge.system.board import Clock
from edge.system.watchdog import Watchdog
from edge.vision.diagnosis import Diagnosis

MAX_UNREAD_MESSAGES = 8
"""With this many messages in the inbox the network thread waits, so that a flood cannot fill the memory."""
INBOX_TIMEOUT_SECONDS = 10.0
"""How long it waits before it drops a message."""
LINGER_SECONDS = 4.0
"""How long a single run stays after its last message, so that a hub can ask for what it has missed."""
ASLEEP_FLUSH_SECONDS = 15.0
"""How long its last health may then take to go out."""


class OnceResult(NamedTuple):
    """What came of `Daemon.run_once`."""

    pictures: int
    unsent: int
    """The messages that are left for the next run."""
    problem: str | None
    """Why it did not finish, if it did not."""


class _Inbox:
    """Carries messages from the network thread to the main loop, and a request to stop from anywhere."""

    def __init__(self) -> None:
        self.is_stopped = False
        # None means stop. That is not an Event, whose `set` can deadlock when a signal interrupts its `wait`.
        self._queue: queue.SimpleQueue[IncomingMessage | None] = queue.SimpleQueue()
        self._slots = threading.Semaphore(MAX_UNREAD_MESSAGES)
        self._is_open = True

    def put(self, message: IncomingMessage) -> None:
        if self._is_open and self._slots.acquire(timeout=INBOX_TIMEOUT_SECONDS):
            self._queue.put(message)

    def stop(self) -> None:
        self._queue.put(None)

    def get(self, timeout_seconds: float) -> IncomingMessage | None:
        """Return the next message, or None if the time is up or the request to stop has been reached."""
        try:
            message = self._queue.get(timeout=timeout_seconds)
        except queue.Empty:
            return None
        if message is None:
            self.is_stopped = True
        else:
            self._slots.release()
        return message

    def close(self) -> None:
        """Release the network thread if it is waiting for a slot, so that the publisher can close."""
        self._is_open = False
        self._slots.release()


class _MainLoop:
    """The steps of the main loop, for a device whose parts are open."""

    def __init__(self, parts: DeviceParts, clock: Clock, inbox: _Inbox) -> None:
        config = parts.deployment.config
        self.pictures = 0
        self.publisher = Publisher(config.device, config.mqtt, parts.outbox, inbox.put)
        self.device = DeviceController(parts, clock, self.publisher.reply)
        self.watchdog = Watchdog()
        self._deployment = parts.deployment
        self._inbox = inbox

    @contextmanager
    def connect(self) -> Iterator[None]:
        self.publish()
        with self.publisher:
            try:
                yield
            finally:
                self._inbox.close()

    def step(self, *, scheduled: bool = True) -> Diagnosis | None:
        diagnosis = self.device.step(scheduled=scheduled)
        if diagnosis:
            self.pictures += 1
        self.publish()
        self.watchdog.feed()
        return diagnosis

    def publish(self) -> None:
        retained = self.device.build_retained(self.publisher.refused)
        self.publisher.update(retained, self.device.subscriptions, self._deployment.config.photo_setting)

    def wait_for_message(self) -> bool:
        """Wait until the next step is due, handle a message if one comes first, and return whether one did."""
        message = self._inbox.get(self.device.sleep_seconds)
        if message:
            self.device.receive(message)
        return message is not None


class Daemon:
    """One device, connected to its broker. `run` blocks until `stop`, which any thread or a signal handler may call.

    `config_path` is the file that the config came from, in which the owner's edits are looked for.
    """

    def __init__(self, config: DeviceConfig, *, config_path: Path | None = None, clock: Clock | None = None) -> None:
        self._config = config
        self._config_path = config_path
        self._clock = clock or Clock()
        self._inbox = _Inbox()

    def stop(self) -> None:
        self._inbox.stop()

    def run(self, *, count: int | None = None, on_diagnosis: Callable[[Diagnosis], None] | None = None) -> int:
        """Run until stopped, and return the number of pictures taken.

        With `count`, also end after that many pictures, or when the camera has no more.
        """
        with open_device(self._config, self._config_path) as parts:
            loop = _MainLoop(parts, self._clock, self._inbox)
            with loop.connect():
                loop.watchdog.ready()
                while not self._inbox.is_stopped:
                    diagnosis = loop.step()
                    if diagnosis and on_diagnosis:
                        on_diagnosis(diagnosis)
                    if count is not None and (loop.pictures >= count or parts.camera.exhausted):
                        break
                    loop.wait_for_message()
        return loop.pictures

    def run_once(self, *, timeout_seconds: float) -> OnceResult:
        """Take one picture, or a folder's waiting photos. Then send all that waits, take any updates, and return.

        The camera gets up to `timeout_seconds`, and then the broker does.
        """
        with open_device(self._config, self._config_path, once=True) as parts:
            loop = _MainLoop(parts, self._clock, self._inbox)
            loop.watchdog.ready()
            problem = self._take_round(loop, timeout_seconds)
            with loop.connect():
                has_reported = self._report_round(loop, parts, timeout_seconds)
                loop.device.fall_asleep()
                loop.publish()
                loop.publisher.stay_online(ASLEEP_FLUSH_SECONDS if has_reported else 0)
            unsent = parts.outbox.queued
        if unsent or not has_reported:
            problem = problem or "the broker did not take everything, so the rest waits for the next run"
        return OnceResult(loop.pictures, unsent, problem)

    def _take_round(self, loop: _MainLoop, timeout_seconds: float) -> str | None:
        """Take the pictures of a single run, and return why that failed, if it did."""
        deadline = time.monotonic() + timeout_seconds
        while True:
            loop.step()
            problem = loop.device.obstacle
            if problem or loop.device.has_finished_round:
                break
            if self._inbox.is_stopped or time.monotonic() > deadline:
                problem = "the camera's pictures were not all taken in time"
                break
            loop.wait_for_message()
        loop.device.end_round()
        return problem

    def _report_round(self, loop: _MainLoop, parts: DeviceParts, timeout_seconds: float) -> bool:
        """Send, answer and update until all has been quiet for LINGER_SECONDS. Return whether nothing is left."""
        started = busy_at = time.monotonic()
        while not self._inbox.is_stopped and time.monotonic() - busy_at < LINGER_SECONDS:
            if time.monotonic() - started > timeout_seconds:
                break
            loop.step(scheduled=False)
            if loop.wait_for_message() or not loop.publisher.is_idle or parts.deployment.is_updating:
                busy_at = time.monotonic()
        return loop.publisher.is_idle and not parts.deployment.is_updating
