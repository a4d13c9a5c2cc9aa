"""One connection of a device to its broker."""

import math
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from paho.mqtt.client import DisconnectFlags, MQTTMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.mqtt import MqttConfig
from edge.mqtt.client import duplicate_socket, explain_failure, explain_refusal, make_client
from edge.mqtt.topics import MAX_PAYLOAD_BYTES

CONNECTION_LOST = "the connection was closed or broken"
SESSION_TAKEN_OVER = "it ended the connection (Session taken over)"
_HEADER_BYTES = 16
"""The most that MQTT adds to a message's topic and payload."""
_ACKNOWLEDGE_TIMEOUT_SECONDS = 300.0
_MIN_BYTES_PER_SECOND = 200
"""The wait for an acknowledgement grows by the time that the messages would take at this speed."""


class OutgoingMessage(NamedTuple):
    kind: str
    topic: str
    payload: bytes
    retain: bool = False
    id: str | None = None
    """Only a message from the outbox has one."""


class IncomingMessage(NamedTuple):
    topic: str
    payload: bytes
    retained: bool


class DeviceConnection:
    """Connects when it is made, and keeps track of the messages that the broker has yet to acknowledge.

    It never reconnects, because paho would then repeat its unacknowledged messages after newer retained ones.
    paho's thread only records what happened and sets `wakeup`. It calls back while holding the lock that `publish`
    takes, so doing more there could deadlock.
    """

    def __init__(
        self,
        config: MqttConfig,
        client_id: str,
        wakeup: threading.Event,
        *,
        keepalive_seconds: int,
        will: OutgoingMessage | None = None,
        receive: Callable[[IncomingMessage], None] | None = None,
    ) -> None:
        self.accepted = False
        self.refused = False
        self.end_reason: str | None = None
        """Why the connection is over, once it is."""
        self._wakeup = wakeup
        self._receive = receive
        self._max_packet_bytes = math.inf
        self._unacknowledged: dict[int, OutgoingMessage] = {}
        self._acknowledgements: deque[tuple[int, ReasonCode]] = deque()
        self._too_large: deque[OutgoingMessage] = deque()
        self._subscribed: frozenset[str] = frozenset()
        self._last_progress = time.monotonic()
        self._socket: socket.socket | None = None
        self._client = make_client(config, client_id, reconnect=False)
        if will:
            self._client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
        self._client.on_connect = self._on_connect
        self._client.on_disconnect = self._on_disconnect
        self._client.on_publish = self._on_publish
        self._client.on_message = self._on_message
        properties = None
        if config.protocol == "5":
            properties = Properties(PacketTypes.CONNECT)
            properties.MaximumPacketSize = 2 * MAX_PAYLOAD_BYTES
        try:
            self._client.connect(config.host, config.port, keepalive_seconds, properties=properties)
            self._socket = duplicate_socket(self._client)
            self.set_socket_option(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError as error:
            self.end_reason = explain_failure(error)
        else:
            self._client.loop_start()

    def close(self) -> None:
        if self._socket and self._unacknowledged:
            with suppress(OSError):  # Otherwise paho would wait until all of it was sent, which may be never.
                self._socket.shutdown(socket.SHUT_RDWR)
        self._client.disconnect()
        self._client.loop_stop()
        if self._socket:
            self._socket.close()
        # The callbacks make a cycle, which would keep paho's sockets open until the next garbage collection.
        self._client.on_connect = self._client.on_disconnect = self._client.on_publish = None
        self._client.on_message = None

    def set_socket_option(self, level: int, option: int, value: int) -> None:
        if self._socket:
            with suppress(OSError):  # The connection has just broken, which paho reports.
                self._socket.setsockopt(level, option, value)

    def set_subscriptions(self, filters: frozenset[str]) -> None:
        """Subscribe to these topic filters, and unsubscribe from all others."""
        if dropped := self._subscribed - filters:
            self._client.unsubscribe(sorted(dropped))
        if added := filters - self._subscribed:
            self._client.subscribe([(topic_filter, 1) for topic_filter in sorted(added)])
        self._subscribed = filters

    def count_in_flight(self, kind: str | None = None) -> int:
        """Count the published messages, of one kind or of all, that `take_results` has not yet reported."""
        messages = (*self._unacknowledged.values(), *self._too_large)
        return sum(kind is None or message.kind == kind for message in messages)

    @property
    def bytes_in_flight(self) -> int:
        return sum(len(message.payload) for message in self._unacknowledged.values())

    def publish(self, message: OutgoingMessage) -> None:
        if len(message.payload) + len(message.topic.encode()) + _HEADER_BYTES > self._max_packet_bytes:
            # paho would send it all the same, and be disconnected by the broker each time.
            self._too_large.append(message)
            self._wakeup.set()
            return
        if not self._unacknowledged:
            self._last_progress = time.monotonic()
        published = self._client.publish(message.topic, message.payload, qos=1, retain=message.retain)
        self._unacknowledged[published.mid] = message

    def take_results(self) -> Iterator[tuple[OutgoingMessage, str | None]]:
        """Yield each message that the broker has accepted, with None, or refused, with the reason.

        The connection is ended if the broker has stopped acknowledging messages.
        """
        while self._too_large:
            yield self._too_large.popleft(), f"over the broker's limit of {self._max_packet_bytes} bytes"
        while self._acknowledgements:
            mid, reason = self._acknowledgements.popleft()
            self._last_progress = time.monotonic()
            refusal = str(reason) if reason.is_failure else None
            yield self._unacknowledged.pop(mid), refusal
        timeout_seconds = _ACKNOWLEDGE_TIMEOUT_SECONDS + self.bytes_in_flight / _MIN_BYTES_PER_SECOND
        if self._unacknowledged and time.monotonic() - self._last_progress > timeout_seconds:
            self.end_reason = "it has stopped acknowledging messages"

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            self.refused = True
            self.end_reason = explain_refusal(reason)
        else:
            self._max_packet_bytes = getattr(properties, "MaximumPacketSize", math.inf)
            self.accepted = True
        self._wakeup.set()

    def _on_disconnect(self, _client: Any, _data: Any, flags: DisconnectFlags, reason: ReasonCode, _: Any) -> None:
        if reason == "Keep alive timeout":
            explanation = "it has stopped answering, so the link is down or too slow"
        elif not self.accepted:
            explanation = "it closed the connection; check mqtt.port, mqtt.tls, mqtt.transport and mqtt.protocol"
        elif flags.is_disconnect_packet_from_server and reason.is_failure:
            explanation = f"it ended the connection ({reason})"
        else:
            explanation = CONNECTION_LOST
        self.end_reason = self.end_reason or explanation
        self._wakeup.set()

    def _on_publish(self, _client: Any, _data: Any, mid: int, reason: ReasonCode, _properties: Any) -> None:
        self._acknowledgements.append((mid, reason))
        self._wakeup.set()

    def _on_message(self, _client: Any, _data: Any, message: MQTTMessage) -> None:
        if self._receive:
            self._receive(IncomingMessage(message.topic, bytes(message.payload), bool(message.retain)))
