"""A short visit to the broker, to hear from a running daemon and ask it for a frame."""

import secrets
import time
from collections.abc import Callable
from typing import Any

import msgspec
from paho.mqtt.client import MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.mqtt import MqttConfig
from edge.errors import LeafedgeError
from edge.mqtt.client import KEEPALIVE, explain_failure, explain_refusal, make_client
from edge.mqtt.messages import Aim, Reply
from edge.mqtt.topics import topic
from firmware_cfg.provision.broker import DEVICE, DOCTOR

_BROKER_WITHIN = 10.0
_FRAME_WITHIN = 45.0
"""Longer than the daemon itself waits for a frame."""


class BrokerError(LeafedgeError):
    """The broker cannot be reached, or refuses the account."""


class _CameraHealth(msgspec.Struct, frozen=True):
    error: str | None = None


class Health(msgspec.Struct, frozen=True):
    """The part of a daemon's `health` that a doctor reads."""

    camera: _CameraHealth = _CameraHealth()
    model: str | None = None
    delegate: str | None = None
    faults: dict[str, str] = {}
    refused: dict[str, str] = {}
    queue: int = 0


def doctors_account(config: MqttConfig) -> MqttConfig:
    """A device's own account may not send commands, so provisioning puts one that may aim beside it."""
    file, name = config.password_file, config.username or ""
    if file and name.startswith(DEVICE) and file.with_name(DOCTOR).exists():
        doctor = DOCTOR + name.removeprefix(DEVICE)
        return msgspec.structs.replace(config, username=doctor, password_file=file.with_name(DOCTOR))
    return config


class Visit:
    """Connected once it is made. Its client id is its own, since the daemon's would throw the daemon off."""

    def __init__(self, config: MqttConfig) -> None:
        self._request = f"doctor-{secrets.token_hex(8)}"
        self._heard: dict[str, bytes] = {}
        self._answers: list[ReasonCode] = []
        self._client = make_client(config, self._request, reconnect=False)
        self._client.on_connect = self._client.on_publish = self._on_answer
        self._client.on_message = self._on_message
        try:
            self._client.connect(config.host, config.port, KEEPALIVE)
        except OSError as error:
            raise BrokerError(explain_failure(error)) from None
        if not self._wait(lambda: self._answers, _BROKER_WITHIN):
            raise BrokerError("it does not answer as a broker; check mqtt.port, mqtt.tls and mqtt.protocol")
        if (answer := self._answers.pop()).is_failure:
            raise BrokerError(explain_refusal(answer))

    def close(self) -> None:
        self._client.disconnect()

    def health(self, device: str) -> Health | None:
        """None unless the daemon is online."""
        availability, health = topic(device, "availability"), topic(device, "health")
        # Retained messages have no end marker. They come before the answer to whatever is sent next.
        passed: list[object] = []
        self._client.on_unsubscribe = lambda *_: passed.append(True)
        self._client.subscribe([(availability, 0), (health, 0)])
        self._client.unsubscribe(availability)
        self._wait(lambda: passed, _BROKER_WITHIN)
        if self._heard.get(availability) != b"online" or not self._wait(lambda: health in self._heard, _BROKER_WITHIN):
            return None
        try:
            return msgspec.json.decode(self._heard[health], type=Health)
        except (ValueError, msgspec.DecodeError):
            raise BrokerError(f"{health} holds no health report; check that nothing else publishes there") from None

    def aim(self, device: str) -> Reply:
        reply = topic(device, "reply", self._request)
        self._client.subscribe(reply, qos=1)
        self._client.publish(topic(device, "command", "aim"), msgspec.json.encode(Aim(request=self._request)), qos=1)
        self._wait(lambda: reply in self._heard or any(one.is_failure for one in self._answers), _FRAME_WITHIN)
        if any(answer.is_failure for answer in self._answers):
            return Reply(ok=False, error="this account may not ask the daemon for a frame; stop the daemon, and retry")
        try:
            return msgspec.json.decode(self._heard.get(reply, b""), type=Reply)
        except (ValueError, msgspec.DecodeError):
            return Reply(ok=False, error="the daemon did not answer; see journalctl -u leafedge")

    def _wait(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline and not self._client.loop(0.2):
            pass
        return bool(condition())

    def _on_answer(self, _client: Any, _data: Any, _about: Any, reason: ReasonCode, _properties: Any) -> None:
        self._answers.append(reason)

    def _on_message(self, _client: Any, _data: Any, message: MQTTMessage) -> None:
        self._heard[message.topic] = bytes(message.payload)
