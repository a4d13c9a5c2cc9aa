"""A process of its own for a driver that may hang or crash, and the link to it.

A message is JSON, and arrives whole or not at all. Pixels travel beside it in a memory file, so neither side can
block the other halfway through a frame.
"""

import fcntl
import json
import mmap
import os
import resource
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple, overload

_MAX_MESSAGE = 1 << 16
# No idle thread pools, and a freed frame goes back to the system instead of staying in the heap.
_LEAN = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1", "MALLOC_MMAP_THRESHOLD_": str(1 << 20)}


class IpcMessage(NamedTuple):
    fields: dict[str, Any]
    payload: Any
    """A writable buffer, or None."""


class IpcChannel:
    """Both calls raise EOFError once the other side has gone."""

    def __init__(self, end: socket.socket) -> None:
        self._end = end

    def send(self, fields: dict[str, Any], payload: Any = b"") -> None:
        with os.fdopen(os.memfd_create("leafedge"), "wb") as file:
            files = [file.fileno()] if file.write(payload) else []
            file.flush()
            try:
                socket.send_fds(self._end, [json.dumps(fields).encode()], files)
            except ConnectionError:
                raise EOFError from None

    @overload
    def receive(self) -> IpcMessage: ...
    @overload
    def receive(self, timeout: float | None) -> IpcMessage | None: ...
    def receive(self, timeout: float | None = None) -> IpcMessage | None:
        self._end.settimeout(timeout)
        try:
            text, files, _, _ = socket.recv_fds(self._end, _MAX_MESSAGE, 1)
        except (TimeoutError, BlockingIOError):
            return None
        except ConnectionResetError:  # It left a message of ours unread. Its own last words come after this error.
            return self.receive(timeout)
        if not text:
            raise EOFError
        if not files:
            return IpcMessage(json.loads(text), None)
        with os.fdopen(files[0], "r+b") as file:
            return IpcMessage(json.loads(text), mmap.mmap(file.fileno(), 0))

    def close(self) -> None:
        self._end.close()


class ChildProcess:
    """Runs a module that calls `join_parent`. What it prints is dropped: drivers print URLs with their passwords."""

    def __init__(self, module: str) -> None:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.link = IpcChannel(ours)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", module, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                cwd=Path(__file__).parents[2],  # So that `edge` is this one, whatever the user's folder holds.
                env=os.environ | _LEAN,
                start_new_session=True,  # Ctrl-C is for the parent, which then closes the device in good order.
            )

    def ended(self, within: float = 0) -> bool:
        """False even after `kill` for a process that is stuck in a kernel driver."""
        try:
            self._process.wait(within)
        except subprocess.TimeoutExpired:
            return False
        self.link.close()
        if self._process.stdin:
            self._process.stdin.close()
        return True

    def ending(self) -> str:
        """How a child that has hung up came to its end."""
        status = self._process.returncode if self.ended(0.1) else 0
        return signal.strsignal(-status) or "killed" if status < 0 else f"exit status {status}"

    def kill(self) -> None:
        self.link.close()
        self._process.kill()

    def close(self, grace: float) -> None:
        """Let it release its device, then kill it."""
        self.link.close()
        if not self.ended(grace):
            self.kill()
            self.ended(0.5)


def join_parent() -> IpcChannel:
    """The child's end of the link. From here on the child dies when its parent does."""
    # Nothing is ever written to standard input, so its only event is the parent's death. The kernel then sends the
    # signal, which works in a hung driver too. PR_SET_PDEATHSIG would fire when the starting *thread* ends.
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd sends it to every process of the service.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash that repeats would wear the SD card.
    return IpcChannel(socket.socket(fileno=int(sys.argv[1])))
