import socket

import pytest

from edge.config.mqtt import MqttConfig
from edge.mqtt.blocking import BlockingClient, BrokerError, BrokerRefusedError
from tests.broker import Mosquitto


def connect(port, received, timeout_seconds=60):
    return BlockingClient(MqttConfig(port=port), "test", received.__setitem__, timeout_seconds=timeout_seconds)


def test_subscribe_returns_with_every_retained_message(tmp_path):
    messages = {f"a/{number}": str(number).encode() for number in range(50)}
    received = {}
    with Mosquitto(tmp_path) as broker, connect(broker.port, received) as client:
        for topic, payload in messages.items():
            client.publish(topic, payload, retain=True)
        client.publish("a/not-retained", b"x")
        client.flush()
        client.subscribe("b/#", "a/#")
    assert received == messages


def test_a_refused_message_raises(tmp_path):
    with Mosquitto(tmp_path, acl="topic read #") as broker, connect(broker.port, {}) as client:
        client.publish("a", b"x")
        with pytest.raises(BrokerRefusedError, match="Not authorized"):
            client.flush()


def test_a_silent_server_is_not_taken_for_a_broker():
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(BrokerError, match="does not answer as a"):
        connect(server.getsockname()[1], {}, timeout_seconds=0.1)
