"""The thread that empties the outbox into the broker and keeps the retained topics current."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import cast

from edge.config.mqtt import MqttConfig
from edge.mqtt.client import make_client
from edge.mqtt.topics import discovery_topic, topic
from edge.outbox.connection import DeviceConnection, IncomingMessage, MessageKey
from edge.outbox.entries import QueuedKind
from edge.outbox.outbox import Outbox
from edge.system.retry import Backoff

log = logging.getLogger(__name__)

MAX_IN_FLIGHT: dict[QueuedKind, int] = {"alert": 2, "diagnosis": 10, "photo": 2}
"""In order of urgency. Small windows leave the link free for new messages, however long the backlog is."""
MAX_REPLIES_IN_FLIGHT = 2
MAX_WAITING_REPLIES = 32
MIN_RECONNECT_SECONDS = 0.5
MAX_RECONNECT_SECONDS = 30.0
MIN_RETRY_SECONDS = 5.0
"""The first wait before refused messages are published again."""
MAX_RETRY_SECONDS = 3600.0
FLUSH_SECONDS = 3.0
"""How long a publisher that is closing goes on sending."""
OFFLINE_SECONDS = 1.0
"""How long it then waits for the broker to acknowledge `offline`."""


class _SendProgress:
    """What has been published on one connection."""

    def __init__(self, generation: int) -> None:
        self.retained: dict[str, bytes] = {}
        """The payload last published on each retained topic."""
        self.places = dict.fromkeys(MAX_IN_FLIGHT, 0)
        """For each kind, the place in the outbox of the last message published."""
        self._generation = generation
        self._retry = Backoff(MIN_RETRY_SECONDS, MAX_RETRY_SECONDS)
        self._retry_pending = False

    def schedule_retry(self) -> None:
        if not self._retry_pending:
            self._retry_pending = True
            self._retry.fail()

    def rewind_if_retry_due(self, refused_kinds: Iterable[str]) -> None:
        """Once the wait is over, forget what was published of these kinds, so that it is published again."""
        if not (self._retry_pending and self._retry.due):
            return
        self._retry_pending = False
        for kind in refused_kinds:
            self.retained.pop(kind, None)
            if kind in self.places:
                self.places[kind] = 0

    def rewind_if_replaced(self, generation: int) -> None:
        """Start again from the oldest unsent messages if the outbox has replaced its database."""
        if generation != self._generation:
            self._generation = generation
            self.places = dict.fromkeys(MAX_IN_FLIGHT, 0)


class Publisher:
    """Keeps a device connected and publishes its messages, on a thread that runs inside a `with` block.

    Leaving the block sends what it can for a few seconds, and then `offline`. `receive` is called from paho's thread.
    """

    def __init__(
        self, device: str, config: MqttConfig, outbox: Outbox, receive: Callable[[IncomingMessage], None]
    ) -> None:
        make_client(config, "", reconnect=False)  # Raises ConfigError now if a password or certificate is unreadable.
        self.refused: dict[str, str] = {}
        """Why the broker refuses each kind of message. Other threads read it, so it is replaced and never changed."""
        self._device = device
        self._config = config
        self._outbox = outbox
        self._receive = receive
        self._retained: dict[str, bytes] = {}
        self._filters: frozenset[str] = frozenset()
        self._replies: deque[tuple[str, bytes]] = deque(maxlen=MAX_WAITING_REPLIES)
        self._wakeup = threading.Event()
        self._closing = threading.Event()
        self._deadline = math.inf
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="publisher", daemon=True)

    def __enter__(self) -> "Publisher":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._deadline = time.monotonic() + FLUSH_SECONDS
        self._closing.set()
        self._wakeup.set()
        # The thread may be in a DNS look-up, which cannot be interrupted.
        self._thread.join(FLUSH_SECONDS + 2 * OFFLINE_SECONDS)

    def update(self, retained: dict[str, bytes], filters: frozenset[str] = frozenset()) -> None:
        """Publish those of these retained payloads that have changed, and whatever is new in the outbox.

        `filters` are the topics to listen to. If an error has stopped the thread, it is raised here, so that the
        device never runs on without publishing.
        """
        if self._failure:
            raise self._failure
        self._filters = filters
        self._retained = self._retained | retained
        self._wakeup.set()

    def reply(self, request: str, payload: bytes) -> None:
        """Publish the reply to a command. It is not stored, since whoever gets no reply asks again."""
        self._replies.append((request, payload))
        self._wakeup.set()

    def _run(self) -> None:
        try:
            self._connect_until_closed()
        except Exception as error:
            self._failure = error

    def _connect_until_closed(self) -> None:
        reconnect = Backoff(MIN_RECONNECT_SECONDS, MAX_RECONNECT_SECONDS)
        last_reason = None
        while True:
            started = time.monotonic()
            connection = DeviceConnection(self._device, self._config, self._wakeup, self._receive)
            try:
                self._serve(connection)
            finally:
                reason = connection.end_reason  # Closing it would set one.
                connection.close()
            # Attempts that keep failing for the same reason are logged once.
            if reason and (connection.accepted or reason != last_reason):
                log.warning("broker %s: %s. Diagnoses wait in the outbox", self._config.address, reason)
            last_reason = reason
            if time.monotonic() - started > MAX_RECONNECT_SECONDS:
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
        progress = _SendProgress(self._outbox.generation)
        while not connection.end_reason and time.monotonic() < self._deadline:
            closing = self._closing.is_set()  # Read first, so that all that was stored before closing is published.
            if self._record_results(connection):
                progress.schedule_retry()
            progress.rewind_if_retry_due(self.refused)
            progress.rewind_if_replaced(self._outbox.generation)
            connection.set_subscriptions(self._filters)  # First, so that a device that says it is online is listening.
            self._publish_retained(connection, progress.retained)
            self._publish_replies(connection)
            self._publish_backlog(connection, progress.places)
            if closing and not connection.count_in_flight():
                break
            self._wait_for_work()
        if not connection.end_reason:
            self._publish_offline(connection)
        self._record_results(connection)

    def _publish_retained(self, connection: DeviceConnection, published: dict[str, bytes]) -> None:
        """Publish each retained payload that differs from the one in `published`, and record it there."""
        newest = self._outbox.newest
        retained = dict(self._retained)
        if newest:
            retained["image"] = newest.image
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
                name = discovery_topic(self._device) if kind == "discovery" else topic(self._device, kind)
                connection.publish(MessageKey(kind), name, payload, retain=True)

    def _publish_replies(self, connection: DeviceConnection) -> None:
        while self._replies and connection.count_in_flight("reply") < MAX_REPLIES_IN_FLIGHT:
            request, payload = self._replies.popleft()
            connection.publish(MessageKey("reply"), topic(self._device, "reply", request), payload, retain=False)

    def _publish_backlog(self, connection: DeviceConnection, places: dict[QueuedKind, int]) -> None:
        """Fill each kind's window with the unsent messages that follow its entry in `places`, and advance that."""
        for kind, window in MAX_IN_FLIGHT.items():
            room = max(window - connection.count_in_flight(kind), 0)
            rows = self._outbox.read_unsent(kind, after=places[kind], limit=room)
            newest = self._outbox.newest
            for place, message in rows:
                places[kind] = place
                is_newest = kind == "diagnosis" and newest is not None and message.id == newest.id
                key = MessageKey(kind, message.id)
                connection.publish(key, topic(self._device, kind), message.payload, retain=is_newest)
            if len(rows) == room:
                break  # More of this kind may be waiting, so the less urgent kinds wait too.

    def _record_results(self, connection: DeviceConnection) -> bool:
        """Mark what the broker accepted as sent, and return whether it refused anything."""
        sent: list[tuple[QueuedKind, str]] = []
        any_refused = False
        for (kind, identifier), refusal in connection.take_results():
            if refusal:
                any_refused = True
                if self.refused.get(kind) != refusal:
                    log.warning("the broker refused %s (%s); it is kept and offered again", kind, refusal)
                self.refused = self.refused | {kind: refusal}
            elif identifier:
                sent.append((cast(QueuedKind, kind), identifier))
            elif kind not in MAX_IN_FLIGHT:
                self._forget_refusal(kind)
        if sent:
            self._outbox.mark_sent(sent)
            # A refusal is reported for as long as the message waits, even if later ones of its kind get through.
            for kind in MAX_IN_FLIGHT:
                if kind in self.refused and not self._outbox.read_unsent(kind, after=0, limit=1):
                    self._forget_refusal(kind)
        return any_refused

    def _forget_refusal(self, kind: str) -> None:
        self.refused = {other: reason for other, reason in self.refused.items() if other != kind}

    def _publish_offline(self, connection: DeviceConnection) -> None:
        # The broker sends the will only for a connection that breaks.
        connection.publish(MessageKey("availability"), topic(self._device, "availability"), b"offline", retain=True)
        deadline = time.monotonic() + OFFLINE_SECONDS
        while connection.count_in_flight() and not connection.end_reason and time.monotonic() < deadline:
            self._wait_for_work()
            self._record_results(connection)

    def _wait_for_work(self) -> None:
        self._wakeup.wait(0.1 if self._closing.is_set() else 1.0)
        self._wakeup.clear()
