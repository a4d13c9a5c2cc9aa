"""One connection of a device to its broker."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from paho.mqtt.client import MQTTMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.mqtt import MqttConfig
from edge.mqtt.client import KEEPALIVE, explain_failure, explain_refusal, make_client
from edge.mqtt.topics import MAX_PACKET, topic

_HEADER_BYTES = 16
_ANSWER_WITHIN = 300.0


class Ticket(NamedTuple):
    kind: str
    id: str | None = None
    """If it came from the outbox."""


class Incoming(NamedTuple):
    topic: str
    payload: bytes
    retained: bool


class Connection:
    """Never reconnects: paho would then repeat its unacknowledged messages after newer retained ones.

    paho's thread only records what happened and sets `news`. It calls back holding the lock that `publish`
    takes, so anything more there could deadlock.
    """

    def __init__(
        self, device: str, config: MqttConfig, news: threading.Event, receive: Callable[[Incoming], None]
    ) -> None:
        self.accepted = False
        self.ended: str | None = None
        """Why the connection is over, once it is."""
        self._news, self._receive = news, receive
        self._max_packet = float("inf")
        self._flying: dict[int, Ticket] = {}
        self._acknowledged: deque[tuple[int, ReasonCode]] = deque()
        self._too_large: deque[Ticket] = deque()
        self._subscribed: frozenset[str] = frozenset()
        self._progress = time.monotonic()
        self._client = make_client(config, f"leafedge-{device}", reconnect=False)
        self._client.will_set(topic(device, "availability"), b"offline", qos=1, retain=True)
        self._client.on_connect = self._on_connect
        self._client.on_disconnect = self._on_disconnect
        self._client.on_publish = self._on_publish
        self._client.on_message = self._on_message
        limits = Properties(PacketTypes.CONNECT)
        limits.MaximumPacketSize = 2 * MAX_PACKET
        try:
            self._client.connect(
                config.host, config.port, KEEPALIVE, properties=limits if config.protocol == "5" else None
            )
        except OSError as error:
            self.ended = explain_failure(error)
        else:
            self._client.loop_start()

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()
        # The callbacks make a cycle, which would keep paho's sockets open until the next garbage collection.
        self._client.on_connect = self._client.on_disconnect = self._client.on_publish = None
        self._client.on_message = None

    def subscribe(self, filters: frozenset[str]) -> None:
        """To these and no others."""
        if dropped := self._subscribed - filters:
            self._client.unsubscribe(sorted(dropped))
        if added := filters - self._subscribed:
            self._client.subscribe([(one, 1) for one in sorted(added)])
        self._subscribed = filters

    def in_flight(self, kind: str | None = None) -> int:
        return sum(kind in (None, ticket.kind) for ticket in (*self._flying.values(), *self._too_large))

    def publish(self, ticket: Ticket, name: str, payload: bytes, *, retain: bool) -> None:
        if len(payload) + len(name.encode()) + _HEADER_BYTES > self._max_packet:
            # paho would send it all the same, and be thrown off the broker each time.
            self._too_large.append(ticket)
            self._news.set()
            return
        if not self._flying:
            self._progress = time.monotonic()
        self._flying[self._client.publish(name, payload, qos=1, retain=retain).mid] = ticket

    def answers(self) -> Iterator[tuple[Ticket, str | None]]:
        """Each message that has been answered, with the reason if it was refused."""
        while self._too_large:
            yield self._too_large.popleft(), f"over the broker's limit of {self._max_packet} bytes"
        while self._acknowledged:
            mid, reason = self._acknowledged.popleft()
            self._progress = time.monotonic()
            yield self._flying.pop(mid), str(reason) if reason.is_failure else None
        if self._flying and time.monotonic() - self._progress > _ANSWER_WITHIN:
            self.ended = "it has stopped acknowledging messages"

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            self.ended = explain_refusal(reason)
        else:
            self._max_packet = getattr(properties, "MaximumPacketSize", self._max_packet)
            self.accepted = True
        self._news.set()

    def _on_disconnect(self, *_: Any) -> None:
        self.ended = self.ended or (
            "the connection was lost; if that keeps happening, check that no other device has this name"
            if self.accepted
            else "it closed the connection; check mqtt.port, mqtt.tls and mqtt.protocol"
        )
        self._news.set()

    def _on_publish(self, _client: Any, _data: Any, mid: int, reason: ReasonCode, _properties: Any) -> None:
        self._acknowledged.append((mid, reason))
        self._news.set()

    def _on_message(self, _client: Any, _data: Any, message: MQTTMessage) -> None:
        self._receive(Incoming(message.topic, bytes(message.payload), bool(message.retain)))
