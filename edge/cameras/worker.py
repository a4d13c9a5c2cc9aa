"""Starts, supervises and ends the process that owns a camera. The process exists only while pictures are wanted."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import msgspec
import numpy as np

from edge.cameras.drivers.base import DriverSettings, RawFrame
from edge.config.camera import LiveConfig, VideoConfig
from edge.system.child import ChildProcess, IpcMessage
from edge.system.retry import Backoff

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WorkerTimings:
    """The waits and time-outs of a `CameraWorker`, all in seconds."""

    fetch_wait: float = 0.4
    """How long one call of `fetch` waits for a frame."""
    open_timeout: float = 45.0
    read_timeout: float = 30.0
    close_timeout: float = 2.0
    max_frame_age: float = 2.0
    """The age at which a frame that nobody collected is thrown away."""
    idle_after_one: float = 3.0
    """How long the camera stays open after a lone picture."""
    idle_after_several: float = 15.0
    """How long it stays open after two pictures that were closer together than this."""
    first_retry: float = 2.0
    max_retry: float = 300.0


class CameraWorker:
    """The parent's side of a camera's process.

    It has no thread, and does its work inside `fetch` and `supervise`. So call one of them often, and from one thread.
    `fix` is what to tell the user if the process hangs or crashes.
    """

    def __init__(
        self, settings: DriverSettings, fix: str, timings: WorkerTimings, *, now: Callable[[], float] = time.monotonic
    ) -> None:
        self.error: str | None = None
        self._settings = settings
        self._fix = fix
        self._timings = timings
        self._now = now
        self._backoff = Backoff(timings.first_retry, timings.max_retry, now=now)
        self._closed = False

        # The running process, and the latest request to it.
        self._child: ChildProcess | None = None
        self._index = 0
        self._is_probe = False  # A probe only finds out whether a failed camera works again.
        self._reply_deadline: float | None = None  # None when no request is pending.
        self._reply: IpcMessage | None = None
        self._last_frame_at = -math.inf
        self._idle_at = -math.inf

        # The previous process, from when it is told to end until it has.
        self._exiting_child: ChildProcess | None = None
        self._exit_deadline = -math.inf
        self._kill_sent = False
        self._close_hang_reported = False

    def fetch(self, index: int = 0) -> RawFrame | None:
        """Ask for a frame unless one is on its way, and return it, or None if it has not arrived yet.

        `index` chooses a video's picture, and means nothing to a live camera.
        """
        self._poll(0)
        if self._reply is None:
            self._request_frame(index, is_probe=False)
            self._poll(self._timings.fetch_wait)
        reply = self._reply
        self._reply = None
        if reply is None or reply.fields["index"] != index:
            return None
        if reply.payload is None:
            return RawFrame(None)
        pixels = np.frombuffer(reply.payload, np.uint8).reshape(reply.fields["shape"])
        return RawFrame(pixels, reply.fields["position_seconds"])

    def supervise(self) -> None:
        """Notice faults, try a failed camera again, and close an idle one."""
        self._poll(0)
        if self.error:
            self._request_frame(self._index, is_probe=True)
        elif self._reply_deadline is None and self._now() >= self._idle_at:
            self._stop_child()

    def close(self) -> None:
        """End the process, and start no other."""
        for child in (self._child, self._exiting_child):
            if child:
                child.close(self._timings.close_timeout)
        self._child = None
        self._exiting_child = None
        self._reply = None
        self._reply_deadline = None
        self._closed = True

    def _request_frame(self, index: int, *, is_probe: bool) -> None:
        """Send a request if one may be sent now, and start the process if there is none."""
        if self._closed or self._reply_deadline is not None or not self._backoff.due:
            return
        if self._exiting_child:  # It still holds the device, and a new process would only get stuck behind it.
            return
        self._index = index
        self._is_probe = is_probe
        timeout = self._timings.read_timeout if self._child else self._timings.open_timeout
        self._reply_deadline = self._now() + timeout
        try:
            if self._child is None:
                self._child = ChildProcess("edge.cameras.drivers")
                self._child.channel.send(self._settings)
            self._child.channel.send({"index": index})
        except (OSError, EOFError) as error:
            self._fail(f"the camera's process cannot be reached ({error!r}); free some memory")

    def _poll(self, wait_seconds: float) -> None:
        """Take the process's reply, waiting for it only if a request is pending, and notice a crash or a hang."""
        self._reap_exiting_child()
        if self._child:
            try:
                reply = self._child.channel.receive(0 if self._reply_deadline is None else wait_seconds)
            except EOFError:
                self._fail(f"the camera's driver crashed ({self._child.describe_exit()}); {self._fix}")
                return
            if reply:
                self._handle_reply(reply)
            elif self._reply_deadline is not None and self._now() >= self._reply_deadline:
                self._fail(f"the camera does not answer; {self._fix}")
        if self._reply and self._now() - self._reply.fields["taken_at"] > self._timings.max_frame_age:
            self._reply = None

    def _handle_reply(self, reply: IpcMessage) -> None:
        if "error" in reply.fields:
            self._fail(reply.fields["error"])
            return
        if self.error:
            log.info("the camera works again")
        self.error = None
        self._reply_deadline = None
        self._backoff.reset()
        now = self._now()
        one_of_several = now - self._last_frame_at < self._timings.idle_after_several
        self._idle_at = now + (self._timings.idle_after_several if one_of_several else self._timings.idle_after_one)
        if not self._is_probe:  # A probe's frame is dropped, as it was made before the next picture is asked for.
            self._reply = reply
            self._last_frame_at = now

    def _fail(self, error: str) -> None:
        if error != self.error:
            log.warning("%s", error)
        self.error = error
        self._reply_deadline = None
        self._backoff.fail()
        self._stop_child()

    def _stop_child(self) -> None:
        """Tell the process to end by closing its channel, and do not wait for it."""
        if self._child:
            self._child.channel.close()
            self._exiting_child = self._child
            self._child = None
            self._kill_sent = False
            self._exit_deadline = self._now() + self._timings.close_timeout

    def _reap_exiting_child(self) -> None:
        """Forget the previous process once it has ended. Kill it if it is late, and report it if that fails too."""
        if self._exiting_child is None or self._exiting_child.wait_for_exit():
            self._exiting_child = None
            return
        if self._now() < self._exit_deadline:
            return
        if self._kill_sent:
            self._exit_deadline = math.inf
            self._fail("the camera's driver is stuck in the kernel and cannot be ended; check the cable and reboot")
            return
        self._exiting_child.kill()
        self._kill_sent = True
        self._exit_deadline = self._now() + self._timings.close_timeout
        # Report it only once: a camera that always closes badly still takes pictures, and must not fail after each.
        if not (self.error or self._close_hang_reported):
            self._close_hang_reported = True
            self._fail(f"the camera hung while closing; {self._fix}")


def make_driver_settings(config: LiveConfig | VideoConfig) -> DriverSettings:
    """Convert a camera's config to JSON values. Paths become absolute, as its process runs in another folder."""
    settings: DriverSettings = msgspec.to_builtins(config, enc_hook=lambda path: str(path.absolute()))
    return settings
