"""Telling systemd that a service is up, and that it still makes progress."""

import math
import os
import socket
import time
from contextlib import suppress

_FEEDS_PER_TIMEOUT = 4


class Watchdog:
    """A client of systemd's sd_notify protocol. It does nothing outside a `Type=notify` unit."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address  # "@" marks an abstract socket.
        timeout_seconds = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
        self._feed_seconds = timeout_seconds / _FEEDS_PER_TIMEOUT if timeout_seconds else math.inf
        self._fed_at = time.monotonic()

    def ready(self) -> None:
        self._send(b"READY=1")

    def feed(self) -> None:
        """Report progress. Call it from the loop that does the work, as often as is convenient."""
        if time.monotonic() - self._fed_at >= self._feed_seconds:
            self._fed_at = time.monotonic()
            self._send(b"WATCHDOG=1")

    def _send(self, message: bytes) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
                manager.sendto(message, socket.MSG_DONTWAIT, self._address)
