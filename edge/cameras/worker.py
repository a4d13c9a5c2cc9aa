"""Starting, watching and ending the process that owns a camera. It exists only while pictures are wanted."""

import logging
import math
import time
from dataclasses import dataclass

import numpy as np

from edge.cameras.drivers.driver import Settings, Shot
from edge.system.child import ChildProcess, IpcMessage

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    """In seconds."""

    wait: float = 0.4
    """How long one call waits for a frame."""
    opening: float = 45.0
    reading: float = 30.0
    closing: float = 2.0
    keep: float = 2.0
    """The age at which a frame that nobody collected is thrown away."""
    warm: float = 3.0
    """How long the camera stays open after a lone picture."""
    busy: float = 15.0
    """Pictures closer together than this keep it open for this long."""
    first_retry: float = 2.0
    last_retry: float = 300.0


class Worker:
    """Does its work inside `fetch` and `tend`, so one of them must be called often, and from one thread."""

    def __init__(self, settings: Settings, fix: str, limits: Limits) -> None:
        """`fix` is the advice for a hang or a crash."""
        self._settings, self._fix, self._limits = settings, fix, limits
        self._child: ChildProcess | None = None
        self._leaving: ChildProcess | None = None
        self._answer: IpcMessage | None = None
        self._answer_by: float | None = None
        self._step, self._wanted = 0, False
        self._killed = self._hung_closing = self._closed = False
        self._gone_by = self._idle_at = self._retry_at = self._delivered_at = -math.inf
        self._pause = limits.first_retry
        self.error: str | None = None

    def fetch(self, step: int = 0) -> Shot | None:
        """Ask for a frame, unless one is on its way. None until it is there."""
        self._watch(0)
        if self._answer is None:
            self._ask(step, wanted=True)
            self._watch(self._limits.wait)
        answer, self._answer = self._answer, None
        if answer is None or answer.fields["step"] != step:
            return None
        pixels = answer.payload and np.frombuffer(answer.payload, np.uint8).reshape(answer.fields["shape"])
        return Shot(pixels, answer.fields["position"])

    def tend(self) -> None:
        """Notice faults, try a failed camera again, and close an idle one."""
        self._watch(0)
        if self.error:
            self._ask(self._step, wanted=False)
        elif self._answer_by is None and time.monotonic() >= self._idle_at:
            self._dismiss()

    def close(self) -> None:
        for child in filter(None, (self._child, self._leaving)):
            child.close(self._limits.closing)
        self._child = self._leaving = self._answer = self._answer_by = None
        self._closed = True

    def _ask(self, step: int, *, wanted: bool) -> None:
        # While the last process lives it holds the device, and a new one would only get stuck behind it.
        now = time.monotonic()
        if self._answer_by is not None or self._leaving or now < self._retry_at or self._closed:
            return
        self._step, self._wanted = step, wanted
        self._answer_by = now + (self._limits.reading if self._child else self._limits.opening)
        try:
            if self._child is None:
                self._child = ChildProcess("edge.cameras.drivers")
                self._child.link.send(self._settings)
            self._child.link.send({"step": step})
        except (OSError, EOFError) as error:
            self._fail(f"the camera's process cannot be reached ({error!r}); free some memory")

    def _watch(self, wait: float) -> None:
        self._see_off()
        if self._child:
            try:
                answer = self._child.link.receive(wait if self._answer_by is not None else 0)
            except EOFError:
                self._fail(f"the camera's driver crashed ({self._child.ending()}); {self._fix}")
                return
            if answer:
                self._accept(answer)
            elif self._answer_by is not None and time.monotonic() >= self._answer_by:
                self._fail(f"the camera does not answer; {self._fix}")
        if self._answer and time.monotonic() - self._answer.fields["taken"] > self._limits.keep:
            self._answer = None

    def _accept(self, answer: IpcMessage) -> None:
        if "error" in answer.fields:
            self._fail(answer.fields["error"])
            return
        if self.error:
            log.info("the camera works again")
        now, limits = time.monotonic(), self._limits
        self.error, self._answer_by, self._pause = None, None, limits.first_retry
        self._idle_at = now + (limits.busy if now - self._delivered_at < limits.busy else limits.warm)
        if self._wanted:  # A trial frame is older than whoever asks next.
            self._answer, self._delivered_at = answer, now

    def _fail(self, error: str) -> None:
        if error != self.error:
            log.warning("%s", error)
        self.error, self._answer_by = error, None
        self._retry_at = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, self._limits.last_retry)
        self._dismiss()

    def _dismiss(self) -> None:
        if self._child:
            self._child.link.close()
            self._child, self._leaving, self._killed = None, self._child, False
            self._gone_by = time.monotonic() + self._limits.closing

    def _see_off(self) -> None:
        if self._leaving is None or self._leaving.ended():
            self._leaving = None
        elif time.monotonic() < self._gone_by:
            return
        elif self._killed:
            self._gone_by = math.inf
            self._fail("the camera's driver is stuck in the kernel and cannot be ended; check the cable and reboot")
        else:
            self._leaving.kill()
            self._killed, self._gone_by = True, time.monotonic() + self._limits.closing
            # Only once: a camera that always closes badly still takes pictures, and must not fail after each.
            if not (self.error or self._hung_closing):
                self._hung_closing = True
                self._fail(f"the camera hung while closing; {self._fix}")
