"""One connection of a device to its broker."""

import math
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
from edge.mqtt.client import KEEPALIVE_SECONDS, explain_failure, explain_refusal, make_client
from edge.mqtt.topics import MAX_PAYLOAD_BYTES, topic

_HEADER_BYTES = 16
"""The most that MQTT adds to a message's topic and payload."""
_ACKNOWLEDGE_TIMEOUT_SECONDS = 300.0


class MessageKey(NamedTuple):
    """Says which published message an acknowledgement is for."""

    kind: str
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
        self, device: str, config: MqttConfig, wakeup: threading.Event, receive: Callable[[IncomingMessage], None]
    ) -> None:
        self.accepted = False
        self.end_reason: str | None = None
        """Why the connection is over, once it is."""
        self._wakeup = wakeup
        self._receive = receive
        self._max_packet_bytes = math.inf
        self._unacknowledged: dict[int, MessageKey] = {}
        self._acknowledgements: deque[tuple[int, ReasonCode]] = deque()
        self._too_large: deque[MessageKey] = deque()
        self._subscribed: frozenset[str] = frozenset()
        self._last_progress = time.monotonic()
        self._client = make_client(config, f"leafedge-{device}", reconnect=False)
        self._client.will_set(topic(device, "availability"), b"offline", qos=1, retain=True)
        self._client.on_connect = self._on_connect
        self._client.on_disconnect = self._on_disconnect
        self._client.on_publish = self._on_publish
        self._client.on_message = self._on_message
        properties = None
        if config.protocol == "5":
            properties = Properties(PacketTypes.CONNECT)
            properties.MaximumPacketSize = 2 * MAX_PAYLOAD_BYTES
        try:
            self._client.connect(config.host, config.port, KEEPALIVE_SECONDS, properties=properties)
        except OSError as error:
            self.end_reason = explain_failure(error)
        else:
            self._client.loop_start()

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()
        # The callbacks make a cycle, which would keep paho's sockets open until the next garbage collection.
        self._client.on_connect = self._client.on_disconnect = self._client.on_publish = None
        self._client.on_message = None

    def set_subscriptions(self, filters: frozenset[str]) -> None:
        """Subscribe to these topic filters, and unsubscribe from all others."""
        if dropped := self._subscribed - filters:
            self._client.unsubscribe(sorted(dropped))
        if added := filters - self._subscribed:
            self._client.subscribe([(topic_filter, 1) for topic_filter in sorted(added)])
        self._subscribed = filters

    def count_in_flight(self, kind: str | None = None) -> int:
        """Count the published messages, of one kind or of all, that `take_results` has not yet reported."""
        keys = (*self._unacknowledged.values(), *self._too_large)
        return sum(kind is None or key.kind == kind for key in keys)

    def publish(self, key: MessageKey, topic_name: str, payload: bytes, *, retain: bool) -> None:
        if len(payload) + len(topic_name.encode()) + _HEADER_BYTES > self._max_packet_bytes:
            # paho would send it all the same, and be disconnected by the broker each time.
            self._too_large.append(key)
            self._wakeup.set()
            return
        if not self._unacknowledged:
            self._last_progress = time.monotonic()
        published = self._client.publish(topic_name, payload, qos=1, retain=retain)
        self._unacknowledged[published.mid] = key

    def take_results(self) -> Iterator[tuple[MessageKey, str | None]]:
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
        if self._unacknowledged and time.monotonic() - self._last_progress > _ACKNOWLEDGE_TIMEOUT_SECONDS:
            self.end_reason = "it has stopped acknowledging messages"

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            self.end_reason = explain_refusal(reason)
        else:
            self._max_packet_bytes = getattr(properties, "MaximumPacketSize", math.inf)
            self.accepted = True
        self._wakeup.set()

    def _on_disconnect(self, *_: Any) -> None:
        if self.accepted:
            reason = "the connection was lost; if that keeps happening, check that no other device has this name"
        else:
            reason = "it closed the connection; check mqtt.port, mqtt.tls and mqtt.protocol"
        self.end_reason = self.end_reason or reason
        self._wakeup.set()

    def _on_publish(self, _client: Any, _data: Any, mid: int, reason: ReasonCode, _properties: Any) -> None:
        self._acknowledgements.append((mid, reason))
        self._wakeup.set()

    def _on_message(self, _client: Any, _data: Any, message: MQTTMessage) -> None:
        self._receive(IncomingMessage(message.topic, bytes(message.payload), bool(message.retain)))
