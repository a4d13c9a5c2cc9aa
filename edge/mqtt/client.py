"""The paho client that the device, the hub and the commands all start from."""

import ssl
from functools import cache

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from edge.config.mqtt import MqttConfig, TlsConfig
from edge.config.secrets import locate_secret, read_secret
from edge.errors import ConfigError

KEEPALIVE_SECONDS = 30
"""In seconds."""
_PROTOCOLS = {"5": MQTTProtocolVersion.MQTTv5, "3.1.1": MQTTProtocolVersion.MQTTv311}
_FIX_FOR_REFUSAL = {
    "Unsupported protocol version": "; set mqtt.protocol to 3.1.1",
    "Not authorized": "; check mqtt.username and mqtt.password_file",
    "Bad user name or password": "; check mqtt.username and mqtt.password_file",
}


def make_client(config: MqttConfig, client_id: str, *, reconnect: bool) -> Client:
    """Make a client that is not yet connected. Raises `ConfigError` if a password or certificate cannot be read."""
    protocol = _PROTOCOLS[config.protocol]
    client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=reconnect)
    if config.username:
        client.username_pw_set(config.username, read_secret("mqtt-password", config.password_file))
    if config.tls:
        client.tls_set_context(_load_tls_context(TlsConfig() if config.tls is True else config.tls))
    return client


def explain_refusal(reason: object) -> str:
    """Say why the broker refused a connection, and what to check."""
    return f"it refused the connection ({reason}){_FIX_FOR_REFUSAL.get(str(reason), '')}"


def explain_failure(error: OSError) -> str:
    """Say why `connect` raised, and what to check."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); check mqtt.host, mqtt.tls.ca and the clock"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason}); check mqtt.tls and mqtt.port"
    return f"{error.strerror or error}; check that it is running, and mqtt.host and mqtt.port"


@cache
def _load_tls_context(config: TlsConfig) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=config.ca)
        if config.certificate:
            context.load_cert_chain(config.certificate, locate_secret("mqtt-key", config.key), password="")
    except OSError as error:
        raise ConfigError(f"mqtt.tls: {error.strerror}; each file must be readable PEM, with no passphrase") from None
    return context
