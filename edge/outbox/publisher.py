"""The thread that empties the outbox into the broker and keeps the retained topics current."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import cast

from edge.config.mqtt import MqttConfig
from edge.mqtt.client import make_client
from edge.mqtt.topics import discovery_topic, topic
from edge.outbox.connection import Connection, Incoming, Ticket
from edge.outbox.entries import Queued
from edge.outbox.outbox import Outbox

log = logging.getLogger(__name__)

# In order of urgency. Small windows leave the line free for news, however long the backlog is.
_WINDOWS: dict[Queued, int] = {"alert": 2, "diagnosis": 10, "photo": 2}
_REPLY_WINDOW, _MOST_REPLIES = 2, 32
_RECONNECT = (0.5, 30.0)
_RETRY = (5.0, 3600.0)
"""The first and the longest wait before refused messages are offered again, in seconds."""
_FLUSH, _GOODBYE = 3.0, 1.0


class Publisher:
    """Runs inside a `with` block. Leaving it sends what it can for a few seconds, and then `offline`."""

    def __init__(self, device: str, config: MqttConfig, outbox: Outbox, receive: Callable[[Incoming], None]) -> None:
        """`receive` is called from paho's thread. Raises `ConfigError` if a password or certificate is amiss."""
        make_client(config, "", reconnect=False)
        self.refused: dict[str, str] = {}
        """Why the broker refused a kind of message, until none is left waiting. Replaced, never changed."""
        self._device, self._config, self._outbox, self._receive = device, config, outbox, receive
        self._retained: dict[str, bytes] = {}
        self._filters: frozenset[str] = frozenset()
        self._replies: deque[tuple[str, bytes]] = deque(maxlen=_MOST_REPLIES)
        self._news, self._closing = threading.Event(), threading.Event()
        self._deadline = math.inf
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="publisher", daemon=True)

    def __enter__(self) -> "Publisher":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._deadline = time.monotonic() + _FLUSH
        self._closing.set()
        self._news.set()
        self._thread.join(_FLUSH + 2 * _GOODBYE)  # A name look-up cannot be interrupted.

    def update(self, retained: dict[str, bytes], filters: frozenset[str] = frozenset()) -> None:
        """Publish those of these retained payloads that have changed, and whatever is new in the outbox.

        `filters` are the topics to listen to. Raises what stopped the thread, if anything has, so that the
        device never runs on unheard.
        """
        if self._failure:
            raise self._failure
        self._filters, self._retained = filters, self._retained | retained
        self._news.set()

    def reply(self, request: str, payload: bytes) -> None:
        """It is not stored: whoever asked will ask again."""
        self._replies.append((request, payload))
        self._news.set()

    def _run(self) -> None:
        wait, trouble = _RECONNECT[0], None
        try:
            while True:
                started = time.monotonic()
                connection = Connection(self._device, self._config, self._news, self._receive)
                try:
                    self._serve(connection)
                finally:
                    ended = connection.ended
                    connection.close()
                if ended and (connection.accepted or ended != trouble):
                    log.warning("broker %s: %s. Diagnoses wait in the outbox", self._config.address, ended)
                trouble = ended
                if time.monotonic() - started > _RECONNECT[1]:
                    wait = _RECONNECT[0]
                if self._closing.wait(wait):
                    return
                wait = min(2 * wait, _RECONNECT[1])
        except Exception as error:
            self._failure = error

    def _serve(self, connection: Connection) -> None:
        while not connection.accepted:
            if connection.ended or time.monotonic() > self._deadline:
                return
            self._await_news()
        log.info("connected to the broker at %s", self._config.address)
        offered: dict[str, bytes] = {}
        cursors, generation = dict.fromkeys(_WINDOWS, 0), self._outbox.generation
        retry_at, retry_wait = math.inf, _RETRY[0]
        while not connection.ended and time.monotonic() < self._deadline:
            closing = self._closing.is_set()  # Read first: all that was stored before it is then offered.
            if self._settle(connection):
                retry_at = min(retry_at, time.monotonic() + retry_wait)
            if time.monotonic() >= retry_at:
                offered = {kind: payload for kind, payload in offered.items() if kind not in self.refused}
                cursors |= {kind: 0 for kind in _WINDOWS if kind in self.refused}
                retry_at, retry_wait = math.inf, min(2 * retry_wait, _RETRY[1])
            if generation != self._outbox.generation:
                cursors, generation = dict.fromkeys(_WINDOWS, 0), self._outbox.generation
            connection.subscribe(self._filters)  # First, so that a device that says it is online is listening.
            self._offer_present(connection, offered)
            self._offer_backlog(connection, cursors)
            if closing and not connection.in_flight():
                break
            self._await_news()
        if not connection.ended:
            self._say_goodbye(connection)
        self._settle(connection)

    def _offer_present(self, connection: Connection, offered: dict[str, bytes]) -> None:
        """`online` goes last, so that it never vouches for what the broker kept from before an outage."""
        newest, retained = self._outbox.newest, dict(self._retained)
        if newest:
            retained["image"] = newest.image
        if "diagnosis" not in offered:
            # Once, unless it is about to go in its turn: ahead of a backlog, or because the broker may have lost it.
            offered["diagnosis"] = b""
            soon = self._outbox.unsent("diagnosis", after=0, limit=_WINDOWS["diagnosis"])
            if newest and newest.id not in (message.id for _, message in soon):
                retained["diagnosis"] = newest.diagnosis
        retained["availability"] = b"online"
        for kind, payload in retained.items():
            if offered.get(kind) != payload and not connection.in_flight(kind):
                offered[kind] = payload
                name = discovery_topic(self._device) if kind == "discovery" else topic(self._device, kind)
                connection.publish(Ticket(kind), name, payload, retain=True)
        while self._replies and connection.in_flight("reply") < _REPLY_WINDOW:
            request, payload = self._replies.popleft()
            connection.publish(Ticket("reply"), topic(self._device, "reply", request), payload, retain=False)

    def _offer_backlog(self, connection: Connection, cursors: dict[Queued, int]) -> None:
        for kind, window in _WINDOWS.items():
            room = max(window - connection.in_flight(kind), 0)
            rows = self._outbox.unsent(kind, after=cursors[kind], limit=room)
            newest = self._outbox.newest
            for place, message in rows:
                cursors[kind] = place
                is_newest = kind == "diagnosis" and newest is not None and message.id == newest.id
                connection.publish(
                    Ticket(kind, message.id), topic(self._device, kind), message.payload, retain=is_newest
                )
            if len(rows) == room:
                break

    def _settle(self, connection: Connection) -> bool:
        """Mark what the broker accepted as sent, and say whether it refused anything."""
        sent: list[tuple[Queued, str]] = []
        any_refused = False
        for (kind, identifier), refusal in connection.answers():
            if refusal:
                any_refused = True
                if self.refused.get(kind) != refusal:
                    log.warning("the broker refused %s (%s); it is kept and offered again", kind, refusal)
                self.refused = self.refused | {kind: refusal}
            elif identifier:
                sent.append((cast(Queued, kind), identifier))
            elif kind not in _WINDOWS:
                self._forget_refusal(kind)
        if sent:
            self._outbox.mark_sent(sent)
        for kind in _WINDOWS:  # A refused message stays visible for as long as it waits, whatever passes it.
            if sent and kind in self.refused and not self._outbox.unsent(kind, after=0, limit=1):
                self._forget_refusal(kind)
        return any_refused

    def _forget_refusal(self, kind: str) -> None:
        self.refused = {other: reason for other, reason in self.refused.items() if other != kind}

    def _say_goodbye(self, connection: Connection) -> None:
        # The broker sends the will only for a connection that breaks.
        connection.publish(Ticket("availability"), topic(self._device, "availability"), b"offline", retain=True)
        deadline = time.monotonic() + _GOODBYE
        while connection.in_flight() and not connection.ended and time.monotonic() < deadline:
            self._await_news()
            self._settle(connection)

    def _await_news(self) -> None:
        self._news.wait(0.1 if self._closing.is_set() else 1.0)
        self._news.clear()
