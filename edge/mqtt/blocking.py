"""A blocking MQTT client for short-lived commands, such as `ship` and `doctor`."""

import socket
import time
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.mqtt import MqttConfig
from edge.errors import LeafedgeError
from edge.mqtt.client import KEEPALIVE_SECONDS, explain_failure, explain_refusal, make_client, set_socket_option
from edge.mqtt.topics import MAX_PAYLOAD_BYTES

MAX_IN_FLIGHT = 8
"""How many published messages may await their acknowledgement at once."""
RETAINED_PAUSE_SECONDS = 0.1
"""After this long without a retained message, all of them are taken to have arrived."""


class BrokerError(LeafedgeError):
    """The broker cannot be reached, has stopped answering, or refuses the account."""

    def __init__(self, address: str, problem: str) -> None:
        super().__init__(f"broker {address}: {problem}")
        self.problem = problem


class BrokerRefusedError(BrokerError):
    """The broker refuses the connection, a subscription or a message."""


class BlockingClient:
    """A connection that runs on the caller's thread and never reconnects. Use it in a `with` block.

    It is connected once it is made. `on_message` gets each message's topic and payload while a method is waiting.
    Any method raises `BrokerError` if the broker refuses a request, hangs up, or is silent for `timeout_seconds`.
    """

    def __init__(
        self, config: MqttConfig, client_id: str, on_message: Callable[[str, bytes], None], *, timeout_seconds: float
    ) -> None:
        self.max_packet_bytes = MAX_PAYLOAD_BYTES
        self._address = config.address
        self._deliver = on_message
        self._timeout_seconds = timeout_seconds
        self._refusal: str | None = None
        self._unacknowledged = 0
        self._retained_count = 0
        self._client = make_client(config, client_id, reconnect=False)
        self._client.on_connect = self._on_connect
        self._client.on_subscribe = self._on_subscribe
        self._client.on_publish = self._on_publish
        self._client.on_message = self._on_message
        self._connect(config)

    def __enter__(self) -> "BlockingClient":
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()

    def subscribe(self, *filters: str) -> None:
        """Subscribe, and return once the retained messages have arrived.

        MQTT marks no end to them. Mosquitto sends them ahead of its next acknowledgement, so the first subscription
        is repeated at the end. A short pause allows for other brokers.
        """
        for topic_filter in (*filters, filters[0]):
            self._unacknowledged += 1
            self._client.subscribe(topic_filter)
            self.flush()
        while self.wait_until(
            lambda before=self._retained_count: self._retained_count > before, RETAINED_PAUSE_SECONDS
        ):
            pass

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Publish at QoS 1, without waiting for the acknowledgement. An empty retained payload clears the topic."""
        self.flush(leaving=MAX_IN_FLIGHT - 1)
        self._unacknowledged += 1
        self._client.publish(topic, payload, qos=1, retain=retain)

    def flush(self, leaving: int = 0) -> None:
        """Wait until the broker has acknowledged all requests but `leaving` of them."""
        while self._unacknowledged > leaving:
            if not self.wait_until(
                lambda before=self._unacknowledged: self._unacknowledged < before, self._timeout_seconds
            ):
                raise BrokerError(self._address, "it has stopped answering; try again")

    def wait_until(self, condition: Callable[..., bool], seconds: float) -> bool:
        """Handle network traffic until `condition()` holds, and return False if `seconds` pass first."""
        deadline = time.monotonic() + seconds
        while not condition():
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                return False
            error_code = self._client.loop(min(seconds_left, 1))
            if self._refusal:
                raise BrokerRefusedError(self._address, self._refusal)
            if error_code:
                raise BrokerError(
                    self._address, "it closed the connection; check mqtt.port, mqtt.tls and its packet limit"
                )
        return True

    def listen(self, seconds: float) -> None:
        """Handle network traffic for `seconds`."""
        self.wait_until(lambda: False, seconds)

    def _connect(self, config: MqttConfig) -> None:
        try:
            self._client.connect(config.host, config.port, KEEPALIVE_SECONDS)
        except OSError as error:
            raise BrokerError(self._address, explain_failure(error)) from None
        set_socket_option(self._client, socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._unacknowledged += 1
        try:
            self.flush()
        except BrokerRefusedError:
            raise
        except BrokerError:
            problem = "it does not answer as a broker; check mqtt.port, mqtt.tls, mqtt.transport and mqtt.protocol"
            raise BrokerError(self._address, problem) from None

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: ReasonCode, properties: Any) -> None:
        self._unacknowledged -= 1
        self.max_packet_bytes = getattr(properties, "MaximumPacketSize", self.max_packet_bytes)
        if reason.is_failure:
            self._refusal = explain_refusal(reason)

    def _on_subscribe(self, _client: Any, _data: Any, _mid: int, reasons: list[ReasonCode], _properties: Any) -> None:
        self._unacknowledged -= 1
        if reasons[0].is_failure:
            self._refusal = f"it refused a subscription ({reasons[0]}); use an operator's account"

    def _on_publish(self, _client: Any, _data: Any, _mid: int, reason: ReasonCode, _properties: Any) -> None:
        self._unacknowledged -= 1
        if reason.is_failure:
            self._refusal = f"it refused a message ({reason}); use an operator's account, and check its size limits"

    def _on_message(self, _client: Any, _data: Any, message: MQTTMessage) -> None:
        if message.retain:
            self._retained_count += 1
        self._deliver(message.topic, bytes(message.payload))
