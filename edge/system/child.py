"""Running a driver that may hang or crash in a child process, and exchanging messages with it.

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

_MAX_MESSAGE_BYTES = 1 << 16
# No idle thread pools, and a freed frame goes back to the system instead of staying in the heap.
_LOW_MEMORY_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "MALLOC_MMAP_THRESHOLD_": str(1 << 20),
}


class IpcMessage(NamedTuple):
    fields: dict[str, Any]
    payload: Any
    """A writable buffer, or None."""


class IpcChannel:
    """One end of the socket between parent and child. `send` and `receive` raise EOFError once the other has gone."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection

    def send(self, fields: dict[str, Any], payload: Any = b"") -> None:
        with os.fdopen(os.memfd_create("leafedge"), "wb") as file:
            written = file.write(payload)
            file.flush()
            descriptors = [file.fileno()] if written else []
            try:
                socket.send_fds(self._socket, [json.dumps(fields).encode()], descriptors)
            except ConnectionError:
                raise EOFError from None

    @overload
    def receive(self) -> IpcMessage: ...
    @overload
    def receive(self, timeout: float | None) -> IpcMessage | None: ...
    def receive(self, timeout: float | None = None) -> IpcMessage | None:
        """Wait for the next message. Return None if `timeout` seconds pass without one."""
        self._socket.settimeout(timeout)
        try:
            text, descriptors, _, _ = socket.recv_fds(self._socket, _MAX_MESSAGE_BYTES, 1)
        except (TimeoutError, BlockingIOError):
            return None
        except ConnectionResetError:
            # The other side left a message of ours unread. Whatever it sent last can still be read after this error.
            return self.receive(timeout)
        if not text:
            raise EOFError
        if not descriptors:
            return IpcMessage(json.loads(text), None)
        with os.fdopen(descriptors[0], "r+b") as file:
            return IpcMessage(json.loads(text), mmap.mmap(file.fileno(), 0))

    def close(self) -> None:
        self._socket.close()


class ChildProcess:
    """Runs a module that calls `join_parent`. Its output is dropped, since drivers print URLs with passwords."""

    def __init__(self, module: str) -> None:
        parent_end, child_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.channel = IpcChannel(parent_end)
        with child_end:
            self._process = subprocess.Popen(
                [sys.executable, "-m", module, str(child_end.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[child_end.fileno()],
                cwd=Path(__file__).parents[2],  # So that `edge` is this one, whatever the user's folder holds.
                env=os.environ | _LOW_MEMORY_ENVIRONMENT,
                start_new_session=True,  # Ctrl-C is for the parent, which then closes the device in good order.
            )

    def wait_for_exit(self, within: float = 0) -> bool:
        """Wait up to `within` seconds for the child to end, and return whether it has.

        A process that is stuck in a kernel driver does not end even after `kill`.
        """
        try:
            self._process.wait(within)
        except subprocess.TimeoutExpired:
            return False
        self.channel.close()
        if self._process.stdin:
            self._process.stdin.close()
        return True

    def describe_exit(self) -> str:
        """Describe how a child that has closed its channel ended: by which signal, or with which exit status."""
        status = self._process.returncode if self.wait_for_exit(0.1) else 0
        if status < 0:
            return signal.strsignal(-status) or "killed"
        return f"exit status {status}"

    def kill(self) -> None:
        self.channel.close()
        self._process.kill()

    def close(self, grace: float) -> None:
        """Give the child `grace` seconds to release its device and end, and then kill it."""
        self.channel.close()
        if not self.wait_for_exit(grace):
            self.kill()
            self.wait_for_exit(0.5)


def join_parent() -> IpcChannel:
    """Return the child's end of the channel, and arrange for the child to die when its parent does."""
    # Nothing is ever written to standard input, so its only event is the parent's death. The kernel then sends the
    # signal, which works in a hung driver too. PR_SET_PDEATHSIG would fire when the starting *thread* ends.
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd sends it to every process of the service.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash that repeats would wear the SD card.
    return IpcChannel(socket.socket(fileno=int(sys.argv[1])))
