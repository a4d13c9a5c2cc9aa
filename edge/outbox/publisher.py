"""The threads that empty the outbox into the broker and keep the retained topics current."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping

from edge.config.device import PhotoSetting
from edge.config.mqtt import MqttConfig
from edge.mqtt.client import make_client
from edge.mqtt.topics import discovery_topic, topic
from edge.outbox.connection import (
    CONNECTION_LOST,
    SESSION_TAKEN_OVER,
    DeviceConnection,
    IncomingMessage,
    OutgoingMessage,
)
from edge.outbox.entries import QueuedKind
from edge.outbox.outbox import Outbox
from edge.outbox.pictures import PictureSender
from edge.outbox.progress import SendProgress
from edge.system.retry import Backoff

log = logging.getLogger(__name__)

MAX_IN_FLIGHT: dict[QueuedKind, int] = {"alert": 2, "diagnosis": 10}
"""In order of urgency. Small windows leave the link free for new messages, however long the backlog is."""
MAX_TEXT_BYTES = 12_000
"""No diagnosis is added once this much is in flight, and a larger reply goes with the pictures: 11 s at 9 kbit/s."""
MAX_REPLIES_IN_FLIGHT = 2
MAX_WAITING_REPLIES = 32
KEEPALIVE_SECONDS = 60
THRIFTY_KEEPALIVE_SECONDS = 240
"""Pings would otherwise cost as much as the diagnoses. Mobile networks forget a connection after about five minutes."""
MIN_RECONNECT_SECONDS = 0.5
MAX_RECONNECT_SECONDS = 30.0
MAX_SHORT_CONNECTIONS = 3
"""A broker that accepts this many connections in a row, and soon drops each, is giving them to a namesake."""
FLUSH_SECONDS = 3.0
"""How long a publisher that is closing goes on sending."""
OFFLINE_SECONDS = 1.0
"""How long it then waits for the broker to acknowledge `offline`."""

RetainedPayload = bytes | Callable[[], bytes]
"""A function is called each time that its topic is published, so that the payload can carry the time of sending."""


class Publisher:
    """Keeps a device connected and publishes its messages, on threads that run inside a `with` block.

    Text goes first, and pictures follow on a second connection. Leaving the block sends what it can for a few seconds,
    and then `offline`. `receive` is called from paho's thread.
    """

    def __init__(
        self, device: str, config: MqttConfig, outbox: Outbox, receive: Callable[[IncomingMessage], None]
    ) -> None:
        make_client(config, "", reconnect=False)  # Raises ConfigError now if a password or certificate is unreadable.
        self._device = device
        self._config = config
        self._outbox = outbox
        self._receive = receive
        self._progress = SendProgress(device, outbox)
        self._pictures = PictureSender(device, config, outbox)
        self._retained: dict[str, RetainedPayload] = {}
        self._filters: frozenset[str] = frozenset()
        self._photos: PhotoSetting = "all"
        self._replies: deque[OutgoingMessage] = deque(maxlen=MAX_WAITING_REPLIES)
        self._is_text_sent = False
        self._stays_online = False
        self._flush_seconds = FLUSH_SECONDS
        self._wakeup = threading.Event()
        self._closing = threading.Event()
        self._deadline = math.inf
        self._failure: Exception | None = None
        self._thread = self._make_thread("publisher", self._connect_until_closed)
        self._picture_thread = self._make_thread("pictures", self._pictures.run)

    def __enter__(self) -> "Publisher":
        self._picture_thread.start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._deadline = time.monotonic() + self._flush_seconds
        self._pictures.finish()
        self._closing.set()
        self._wakeup.set()
        # A thread may be in a DNS look-up, which cannot be interrupted.
        self._thread.join(self._flush_seconds + 2 * OFFLINE_SECONDS)
        self._pictures.abort()
        self._picture_thread.join(OFFLINE_SECONDS)

    @property
    def refused(self) -> dict[str, str]:
        """Why the broker refuses each kind of message."""
        return self._progress.refused | self._pictures.progress.refused

    @property
    def is_idle(self) -> bool:
        """Whether it is connected, and the broker has answered everything that there was to send."""
        return self._is_text_sent and self._pictures.is_idle

    def update(
        self,
        retained: Mapping[str, RetainedPayload],
        filters: frozenset[str] = frozenset(),
        photos: PhotoSetting = "all",
    ) -> None:
        """Publish those of these retained payloads that have changed, and whatever is new in the outbox.

        `filters` are the topics to listen to. If an error has stopped a thread, it is raised here, so that the
        device never runs on without publishing.
        """
        if self._failure:
            raise self._failure
        self._filters = filters
        self._photos = photos
        self._retained = {**self._retained, **retained}
        self._wakeup.set()

    def reply(self, request: str, payload: bytes) -> None:
        """Publish the reply to a command. It is not stored, since whoever gets no reply asks again."""
        message = OutgoingMessage("reply", topic(self._device, "reply", request), payload)
        if len(payload) > MAX_TEXT_BYTES:
            self._pictures.reply(message)
        else:
            self._replies.append(message)
            self._wakeup.set()

    def stay_online(self, flush_seconds: float) -> None:
        """Leave `availability` at `online` when closing, as the device will be back, and send for this long first."""
        self._stays_online = True
        self._flush_seconds = flush_seconds

    def begin_connection(self) -> None:
        """Have everything that is unsent or retained published again. The publisher's own thread calls this."""
        self._progress.restart()

    def publish_round(self, connection: DeviceConnection) -> None:
        """Note the broker's answers, and publish as much text as may be in flight. Its own thread calls this too."""
        self._progress.record(connection.take_results())
        self._progress.rewind_if_due()
        connection.set_subscriptions(self._filters)  # First, so that a device that says it is online is listening.
        self._publish_retained(connection)
        while self._replies and connection.count_in_flight("reply") < MAX_REPLIES_IN_FLIGHT:
            connection.publish(self._replies.popleft())
        is_behind = self._publish_backlog(connection)
        self._pictures.follow(connection, is_behind=is_behind, with_image=self._photos != "none")
        self._is_text_sent = not connection.count_in_flight()

    def _make_thread(self, name: str, job: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                job()
            except Exception as error:
                self._failure = error

        return threading.Thread(target=run, name=name, daemon=True)

    def _connect_until_closed(self) -> None:
        reconnect = Backoff(MIN_RECONNECT_SECONDS, MAX_RECONNECT_SECONDS)
        last_reason = None
        short_connections = 0
        while True:
            started = time.monotonic()
            connection = DeviceConnection(
                self._config,
                f"leafedge-{self._device}",
                self._wakeup,
                keepalive_seconds=KEEPALIVE_SECONDS if self._photos == "all" else THRIFTY_KEEPALIVE_SECONDS,
                will=self._make_retained("availability", b"offline"),
                receive=self._receive,
            )
            try:
                self._serve(connection)
            finally:
                self._is_text_sent = False
                reason = connection.end_reason  # Closing it would set one.
                connection.close()
            seconds = time.monotonic() - started
            was_dropped = reason in (CONNECTION_LOST, SESSION_TAKEN_OVER) and seconds < 2 * MAX_RECONNECT_SECONDS
            short_connections = short_connections + 1 if was_dropped else 0
            if short_connections >= MAX_SHORT_CONNECTIONS:
                reason = "it keeps dropping the connection; check that no other device has this name"
            # Attempts that keep failing for the same reason are logged once.
            if reason and (connection.accepted or reason != last_reason):
                log.warning("broker %s: %s. Diagnoses wait in the outbox", self._config.address, reason)
            last_reason = reason
            if seconds > MAX_RECONNECT_SECONDS:
                reconnect.reset()
            if self._closing.wait(reconnect.fail()):
                return

    def _serve(self, connection: DeviceConnection) -> None:
        """Publish on one connection, until it ends or the publisher closes."""
        while not connection.accepted:
            if connection.end_reason or time.monotonic() > self._deadline:
                return
            self._wait_for_work()
        log.info("connected to the broker at %s", self._config.address)
        self.begin_connection()
        while not connection.end_reason and time.monotonic() < self._deadline:
            # Read first, so that all that was stored before closing is published.
            closing = self._closing.is_set() and not self._picture_thread.is_alive()
            self.publish_round(connection)
            if closing and self._is_text_sent:
                break
            self._wait_for_work()
        if not (connection.end_reason or self._stays_online):
            self._publish_offline(connection)
        self._progress.record(connection.take_results())

    def _publish_retained(self, connection: DeviceConnection) -> None:
        """Publish each retained payload that differs from the one last published."""
        published = self._progress.retained
        newest = self._outbox.newest
        retained = dict(self._retained)
        if self._photos == "none":
            retained["image"] = b""  # This deletes the last one, which would otherwise pass for the newest for ever.
        if "diagnosis" not in published:
            # The newest diagnosis is published once on each connection: ahead of a backlog, and in case the broker has
            # lost it. That is not needed if it is among the first of the backlog.
            published["diagnosis"] = b""
            first = self._outbox.read_unsent("diagnosis", after=0, limit=MAX_IN_FLIGHT["diagnosis"])
            if newest and newest.id not in (message.id for _, message in first):
                retained["diagnosis"] = newest.diagnosis
        # This goes last, so that no reader takes what the broker kept from before an outage for current.
        retained["availability"] = b"online"
        for kind, payload in retained.items():
            if published.get(kind) != payload and not connection.count_in_flight(kind):
                published[kind] = payload
                connection.publish(self._make_retained(kind, payload() if callable(payload) else payload))

    def _publish_backlog(self, connection: DeviceConnection) -> bool:
        """Fill each kind's window with unsent messages, and return whether more may be waiting."""
        for kind, window in MAX_IN_FLIGHT.items():
            room = max(window - connection.count_in_flight(kind), 0)
            messages = self._progress.read_next(kind, room)
            for place, message in messages:
                if kind == "diagnosis" and connection.bytes_in_flight >= MAX_TEXT_BYTES:
                    return True
                self._progress.places[kind] = place
                connection.publish(message)
            if len(messages) == room:
                return True  # The less urgent kinds wait too.
        return False

    def _publish_offline(self, connection: DeviceConnection) -> None:
        # The broker sends the will only for a connection that breaks.
        connection.publish(self._make_retained("availability", b"offline"))
        deadline = time.monotonic() + OFFLINE_SECONDS
        while connection.count_in_flight() and not connection.end_reason and time.monotonic() < deadline:
            self._wait_for_work()
            self._progress.record(connection.take_results())

    def _make_retained(self, kind: str, payload: bytes) -> OutgoingMessage:
        name = discovery_topic(self._device) if kind == "discovery" else topic(self._device, kind)
        return OutgoingMessage(kind, name, payload, retain=True)

    def _wait_for_work(self) -> None:
        self._wakeup.wait(0.05 if self._closing.is_set() else 1.0)
        self._wakeup.clear()
