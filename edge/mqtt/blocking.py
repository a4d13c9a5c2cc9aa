"""An operator's short connection to the broker. It runs on the caller's thread and never reconnects."""

import secrets
import socket
import time
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.mqtt import MqttConfig
from edge.mqtt.client import KEEPALIVE, explain_failure, explain_refusal, make_client
from edge.mqtt.topics import MAX_PACKET
from edge.updates.protocol import UpdateError

_ANSWER_WITHIN = 60.0
_IN_FLIGHT = 8
_QUIET = 0.1


class BlockingClient:
    """Use it in `closing`. Every failure is an `UpdateError` that names the broker."""

    def __init__(self, config: MqttConfig, on_message: Callable[[str, bytes], None]) -> None:
        self.max_packet = MAX_PACKET
        self._address, self._deliver = config.address, on_message
        self._problem: str | None = None
        self._unanswered = 1
        self._stored = 0
        self._client = client = make_client(config, f"leafedge-ship-{secrets.token_hex(4)}", reconnect=False)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_publish, client.on_subscribe = self._on_publish, self._on_subscribe
        try:
            client.connect(config.host, config.port, KEEPALIVE)
        except OSError as error:
            raise UpdateError(f"broker {self._address}: {explain_failure(error)}") from None
        if isinstance(connection := client.socket(), socket.socket):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.flush()

    def close(self) -> None:
        self._client.disconnect()

    def follow(self, *filters: str) -> None:
        """Subscribe, and return once the retained messages have come.

        MQTT marks no end to them. Mosquitto sends them ahead of its next answer, and a pause allows for others.
        """
        for one in (*filters, filters[0]):
            self._unanswered += 1
            self._client.subscribe(one)
            self.flush()
        while self.wait(lambda before=self._stored: self._stored > before, _QUIET):
            pass

    def retain(self, topic: str, payload: bytes) -> None:
        """An empty payload clears the topic."""
        self.flush(leaving=_IN_FLIGHT - 1)
        self._unanswered += 1
        self._client.publish(topic, payload, qos=1, retain=True)

    def flush(self, leaving: int = 0) -> None:
        while self._unanswered > leaving:
            if not self.wait(lambda before=self._unanswered: self._unanswered < before, _ANSWER_WITHIN):
                raise UpdateError(f"broker {self._address}: it has stopped answering; try again")

    def wait(self, condition: Callable[..., bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            if self._client.loop(min(left, 1)) and not self._problem:
                self._problem = "it closed the connection; check mqtt.port, mqtt.tls and its packet limit"
            if self._problem:
                raise UpdateError(f"broker {self._address}: {self._problem}")
        return True

    def listen(self, seconds: float) -> None:
        self.wait(lambda: False, seconds)

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: ReasonCode, properties: Any) -> None:
        self._unanswered -= 1
        self.max_packet = getattr(properties, "MaximumPacketSize", self.max_packet)
        if reason.is_failure:
            self._problem = explain_refusal(reason)

    def _on_subscribe(self, _client: Any, _data: Any, _mid: int, reasons: list[ReasonCode], _properties: Any) -> None:
        self._unanswered -= 1
        if reasons[0].is_failure:
            self._problem = f"it refused a subscription ({reasons[0]}); use an operator's account"

    def _on_publish(self, _client: Any, _data: Any, _mid: int, reason: ReasonCode, _properties: Any) -> None:
        self._unanswered -= 1
        if reason.is_failure:
            self._problem = f"it refused the update ({reason}); use an operator's account, and check its size limits"

    def _on_message(self, _client: Any, _data: Any, message: MQTTMessage) -> None:
        self._stored += message.retain
        self._deliver(message.topic, bytes(message.payload))
