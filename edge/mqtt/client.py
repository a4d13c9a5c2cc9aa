"""The paho client that both the device and the hub start from."""

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from edge.config import MqttConfig

KEEPALIVE = 30
_PROTOCOLS = {"5": MQTTProtocolVersion.MQTTv5, "3.1.1": MQTTProtocolVersion.MQTTv311}


def make_client(config: MqttConfig, client_id: str, *, reconnect: bool) -> Client:
    protocol = _PROTOCOLS[config.protocol]
    return Client(CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=reconnect)


def explain_refusal(reason: object) -> str:
    fix = "; set mqtt.protocol to 3.1.1" if reason == "Unsupported protocol version" else ""
    return f"it refused the connection ({reason}){fix}"
