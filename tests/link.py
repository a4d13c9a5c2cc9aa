"""A slow link between devices and a broker on this machine."""

import math
import queue
import socket
import threading
import time
from contextlib import suppress

SEGMENT_BYTES = 1400
SEGMENT_OVERHEAD_BYTES = 52 + 22 + 52
"""What a segment would cost besides its data: its IP and TCP headers, a TLS record's, and its acknowledgement."""
MODEM_SEGMENTS = 12


class SlowLink:
    """A proxy on `port` that carries `bits_per_second` each way, during a `with` block.

    All its connections share one queue in each direction, as they would a modem's. `bytes` counts what a metered link
    would charge for both directions, and `connections` counts those that were made.
    """

    def __init__(self, broker_port, bits_per_second=math.inf):
        self.bits_per_second = bits_per_second
        self.connections = 0
        self._broker_port = broker_port
        self._bytes = [0, 0]
        self._queues = [queue.Queue(MODEM_SEGMENTS), queue.Queue(MODEM_SEGMENTS)]
        self._sockets = []
        self._listener = socket.socket()
        # A large buffer here would take a whole photo off the device at once.
        self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        self._listener.bind(("127.0.0.1", 0))
        self._listener.listen()
        self.port = self._listener.getsockname()[1]

    @property
    def bytes(self):
        return sum(self._bytes)

    def __enter__(self):
        _start(self._accept)
        for direction in (0, 1):
            _start(self._carry, direction)
        return self

    def __exit__(self, *_):
        self.bits_per_second = math.inf
        for one in (self._listener, *self._sockets):
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()
        for segments in self._queues:
            segments.put(None)

    def _accept(self):
        with suppress(OSError):
            while True:
                device, _ = self._listener.accept()
                broker = socket.create_connection(("127.0.0.1", self._broker_port))
                for one in (device, broker):
                    one.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets += [device, broker]
                self.connections += 1
                _start(self._read, device, broker, 0)
                _start(self._read, broker, device, 1)

    def _read(self, source, target, direction):
        with suppress(OSError):
            while data := source.recv(SEGMENT_BYTES):
                self._queues[direction].put((target, data))
        self._queues[direction].put((target, b""))

    def _carry(self, direction):
        while segment := self._queues[direction].get():
            target, data = segment
            size = len(data) + SEGMENT_OVERHEAD_BYTES
            self._bytes[direction] += size
            started = time.monotonic()
            while time.monotonic() - started < 8 * size / max(self.bits_per_second, 1e-9):  # The speed may change.
                time.sleep(0.005)
            with suppress(OSError):
                if data:
                    target.sendall(data)
                else:
                    target.shutdown(socket.SHUT_WR)


def _start(job, *arguments):
    threading.Thread(target=job, args=arguments, daemon=True).start()
