"""The paho client that the device, the hub and the commands all start from."""

import socket
import ssl
from functools import cache

from paho.mqtt.client import Client, WebsocketConnectionError
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from edge.config.mqtt import MqttConfig, TlsConfig
from edge.config.secrets import locate_secret, read_secret
from edge.errors import ConfigError

KEEPALIVE_SECONDS = 30
CONNECT_TIMEOUT_SECONDS = 15
"""The limit for each step of connecting. A TLS handshake can take several seconds on a slow link."""
_PROTOCOLS = {"5": MQTTProtocolVersion.MQTTv5, "3.1.1": MQTTProtocolVersion.MQTTv311}
_FIX_FOR_REFUSAL = {
    "Unsupported protocol version": "; set mqtt.protocol to 3.1.1",
    "Not authorized": "; check mqtt.username and mqtt.password_file",
    "Bad user name or password": "; check mqtt.username and mqtt.password_file",
}


class _WebsocketClient(Client):
    """Keeps a packet that the socket has taken only part of.

    paho's websocket reports that as 0 bytes sent, upon which paho 2.1 and 2.2 drop the packet and garble the next.
    """

    def _sock_send(self, buf: bytes | bytearray) -> int:
        if sent := super()._sock_send(buf):
            return sent
        raise BlockingIOError


def make_client(config: MqttConfig, client_id: str, *, reconnect: bool) -> Client:
    """Make a client that is not yet connected. Raises `ConfigError` if a password or certificate cannot be read."""
    client_class = _WebsocketClient if config.transport == "websockets" else Client
    client = client_class(
        CallbackAPIVersion.VERSION2,
        client_id,
        protocol=_PROTOCOLS[config.protocol],
        transport=config.transport,
        reconnect_on_failure=reconnect,
    )
    client.connect_timeout = CONNECT_TIMEOUT_SECONDS
    client.ws_set_options(config.websocket_path)
    if config.username:
        client.username_pw_set(config.username, read_secret("mqtt-password", config.password_file))
    if config.tls:
        client.tls_set_context(_load_tls_context(TlsConfig() if config.tls is True else config.tls))
    return client


def duplicate_socket(client: Client) -> socket.socket:
    """Return a second handle on a connected client's TCP socket, which TLS or a websocket may wrap. Close it."""
    connection = client.socket()
    assert connection
    return socket.socket(fileno=socket.dup(connection.fileno()))


def set_socket_option(client: Client, level: int, option: int, value: int) -> None:
    """Set an option on a connected client's TCP socket."""
    with duplicate_socket(client) as duplicate:
        duplicate.setsockopt(level, option, value)


def explain_refusal(reason: object) -> str:
    """Say why the broker refused a connection, and what to check."""
    return f"it refused the connection ({reason}){_FIX_FOR_REFUSAL.get(str(reason), '')}"


def explain_failure(error: OSError) -> str:
    """Say why `connect` raised, and what to check."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); check mqtt.host, mqtt.tls.ca and the clock"
    if isinstance(error, WebsocketConnectionError):
        return "it refused a websocket; check mqtt.port, mqtt.tls, mqtt.transport and mqtt.websocket_path"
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
    context.check_hostname = config.verify_hostname
    if config.ca:
        # Python 3.13 turns this on, and then rejects an authority that was made as Mosquitto's manual says.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
