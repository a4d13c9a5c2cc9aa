"""Sending pictures and other large messages on a second connection.

MQTT sends a message whole, and a photo takes minutes on a slow link. On a connection of its own it holds up no alert
and no ping, and a broker that drops the connection over its size does not take the device offline.
"""

import logging
import math
import socket
import sys
import threading
import time
from collections import deque

from edge.config.mqtt import MqttConfig
from edge.mqtt.topics import topic
from edge.outbox.connection import CONNECTION_LOST, DeviceConnection, OutgoingMessage
from edge.outbox.outbox import Outbox
from edge.outbox.progress import SendProgress
from edge.system.retry import Backoff, ThrottledLog

log = logging.getLogger(__name__)

MAX_WAITING_REPLIES = 8
KEEPALIVE_SECONDS = 1200
"""A ping would wait behind the picture, so they are as rare as cloud brokers allow."""
IDLE_SECONDS = 60.0
"""The connection is closed after this long with nothing to send."""
MIN_RECONNECT_SECONDS = 0.5
MAX_RECONNECT_SECONDS = 300.0
MAX_DROPS = 3
"""After a picture has cost this many connections in a row, its size is taken to be over the broker's limit."""
GUESSED_LIMIT_SECONDS = 3600.0
"""How long such a limit is believed."""
_MIN_SEND_BUFFER_BYTES = 8192
"""Linux doubles this. It bounds the picture's bytes that text can queue behind in a modem: 15 seconds at 9 kbit/s."""
_MAX_SEND_BUFFER_BYTES = 1 << 20
_STALL_MILLISECONDS = 120_000
_OVER_GUESSED_LIMIT = (
    "the broker drops the connection at each picture of {size:,} bytes or more, which is probably over its packet "
    "limit; raise that limit, or set `photos: none`"
)


class _PacketLimitGuess:
    """Infers a packet limit that the broker does not announce, as under MQTT 3.1.1, from the connections it drops."""

    def __init__(self) -> None:
        self._largest_accepted = 0
        self._drops = 0
        self._too_large = math.inf
        self._guessed_at = -math.inf

    def find_refusal(self, size: int) -> str | None:
        is_believed = time.monotonic() - self._guessed_at < GUESSED_LIMIT_SECONDS
        return _OVER_GUESSED_LIMIT.format(size=self._too_large) if is_believed and size >= self._too_large else None

    def record_accepted(self, size: int) -> None:
        self._largest_accepted = max(self._largest_accepted, size)
        if size >= self._too_large:
            self._too_large = math.inf
        if self._too_large == math.inf:  # Once there is a limit, one drop is enough to lower it.
            self._drops = 0

    def record_drop(self, size: int) -> None:
        if size > self._largest_accepted:
            self._drops += 1
            if self._drops >= MAX_DROPS:
                self._too_large = min(self._too_large, size)
                self._guessed_at = time.monotonic()


class PictureSender:
    """Sends one message at a time: large replies first, and then the newest image and the oldest photo in turn.

    `run` is the body of its thread. The thread that sends text tells it through `follow` when it may send.
    """

    def __init__(self, device: str, config: MqttConfig, outbox: Outbox) -> None:
        self.progress = SendProgress(device, outbox)
        self.is_idle = False
        """Whether it found nothing to send when it last looked."""
        self._device = device
        self._client_id = f"leafedge-{device}:pictures"  # No device's name has a colon.
        self._config = config
        self._outbox = outbox
        self._replies: deque[OutgoingMessage] = deque(maxlen=MAX_WAITING_REPLIES)
        self._text_connection: DeviceConnection | None = None
        self._text_is_behind = False
        self._with_image = True
        self._finishing = False
        self._aborted = False
        self._wakeup = threading.Event()
        self._connection: DeviceConnection | None = None
        self._reconnect = Backoff(MIN_RECONNECT_SECONDS, MAX_RECONNECT_SECONDS)
        self._failure_log = ThrottledLog(log)
        self._limit = _PacketLimitGuess()
        self._send_buffer_bytes = _MIN_SEND_BUFFER_BYTES
        """What the link carried in a second of the last message, so that a small buffer does not slow a fast link."""
        self._last_kind = ""
        self._last_sent_at = -math.inf

    def follow(self, text_connection: DeviceConnection, *, is_behind: bool, with_image: bool) -> None:
        """Let it send for as long as `text_connection` lasts. While text `is_behind`, only replies are sent."""
        self._text_is_behind = is_behind
        self._with_image = with_image
        self._text_connection = text_connection
        self._wakeup.set()

    def reply(self, message: OutgoingMessage) -> None:
        self._replies.append(message)
        self._wakeup.set()

    def finish(self) -> None:
        """Have `run` return once nothing is left to send."""
        self._finishing = True
        self._wakeup.set()

    def abort(self) -> None:
        self._aborted = True
        self._wakeup.set()

    def run(self) -> None:
        followed = None
        try:
            while not self._aborted:
                finishing = self._finishing  # Read first, so that all that was stored before then is sent.
                text = self._text_connection
                if text is not followed:
                    followed = text
                    self._restart()
                may_send = text is not None and not text.end_reason and self._reconnect.due
                is_behind = self._text_is_behind
                if may_send and self._send_next(replies_only=is_behind):
                    continue
                self.is_idle = may_send and not is_behind
                if finishing and self.is_idle:
                    return
                if time.monotonic() - self._last_sent_at > IDLE_SECONDS:
                    self._disconnect()
                self._wait()
        finally:
            self._disconnect()

    def _restart(self) -> None:
        """Start afresh, because the link or the broker has been away."""
        self._disconnect()
        self.progress.restart()
        self._reconnect.reset()
        self._limit = _PacketLimitGuess()

    def _send_next(self, *, replies_only: bool) -> bool:
        """Try to send one message, and return whether there was one."""
        if self._replies:
            reply = self._replies.popleft()
            if not self._send(reply):
                self._replies.appendleft(reply)
            return True
        if replies_only:
            return False
        progress = self.progress
        progress.record(())
        progress.rewind_if_due()
        newest = self._outbox.newest
        photos = progress.read_next("photo", 1)
        if not (self._with_image and newest and newest.image):
            progress.forget_refusal("image")
        elif progress.retained.get("image") != newest.id and not (photos and self._last_kind == "image"):
            if self._send(OutgoingMessage("image", topic(self._device, "image"), newest.image, retain=True)):
                progress.retained["image"] = newest.id
            return True
        for place, photo in photos:
            if self._send(photo):
                progress.places["photo"] = place
        return bool(photos)

    def _send(self, message: OutgoingMessage) -> bool:
        """Publish a message, and return whether it was settled: either accepted or refused."""
        self.is_idle = False
        self._last_kind = message.kind
        size = len(message.payload)
        if refusal := self._limit.find_refusal(size):
            self.progress.record([(message, refusal)])
            return True
        connection = self._connect()
        started = time.monotonic()
        if connection.accepted:
            connection.set_socket_option(socket.SOL_SOCKET, socket.SO_SNDBUF, self._send_buffer_bytes)
            connection.publish(message)
        while not self._aborted:
            end_reason = connection.end_reason  # Read first, as an acknowledgement may come just before the end.
            for _, refusal in connection.take_results():
                self.progress.record([(message, refusal)])
                self._last_sent_at = time.monotonic()
                if not refusal:
                    self._handle_success(size, self._last_sent_at - started)
                return True
            if end_reason:
                self._handle_failure(connection, message, end_reason)
                break
            self._wait()
        return False

    def _handle_success(self, size: int, seconds: float) -> None:
        self._limit.record_accepted(size)
        self._reconnect.reset()
        self._failure_log.reset()
        if size >= _MIN_SEND_BUFFER_BYTES:  # A smaller message shows the link's delay, and not its speed.
            bytes_per_second = int(size / max(seconds, 0.001))
            self._send_buffer_bytes = min(max(bytes_per_second, _MIN_SEND_BUFFER_BYTES), _MAX_SEND_BUFFER_BYTES)

    def _handle_failure(self, connection: DeviceConnection, message: OutgoingMessage, reason: str) -> None:
        if connection.accepted and (reason == CONNECTION_LOST or "Packet too large" in reason):
            self._limit.record_drop(len(message.payload))
        if connection.refused:
            self.progress.record([(message, f"it does not let the client {self._client_id} connect")])
        self._failure_log.warning(
            "broker %s: on the second connection, with one %s of %d bytes to send, %s. It is sent again",
            self._config.address,
            message.kind,
            len(message.payload),
            reason,
        )
        self._disconnect()
        self._reconnect.fail()

    def _connect(self) -> DeviceConnection:
        """Return the open connection, or else a new one that has been accepted or has failed."""
        if self._connection and not self._connection.end_reason:
            return self._connection
        self._disconnect()
        connection = self._connection = DeviceConnection(
            self._config,
            self._client_id,
            self._wakeup,
            keepalive_seconds=KEEPALIVE_SECONDS,
        )
        if sys.platform == "linux":  # This finds a dead link in place of the pings.
            connection.set_socket_option(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _STALL_MILLISECONDS)
        self._send_buffer_bytes = _MIN_SEND_BUFFER_BYTES
        deadline = time.monotonic() + IDLE_SECONDS
        while not (connection.accepted or connection.end_reason or self._aborted):
            if time.monotonic() > deadline:
                connection.end_reason = "it did not answer"
            self._wait()
        return connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _wait(self) -> None:
        self._wakeup.wait(min(self._reconnect.seconds_left or 1.0, 1.0))
        self._wakeup.clear()
