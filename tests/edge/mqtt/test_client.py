import ipaddress
import random
import socket
import ssl
import subprocess
from contextlib import closing
from datetime import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from edge.config.mqtt import MqttConfig, TlsConfig
from edge.errors import ConfigError
from edge.mqtt import blocking
from edge.mqtt.blocking import BlockingClient, BrokerError
from edge.mqtt.client import set_socket_option
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import Publisher
from tests.broker import Mosquitto, Subscriber, free_port, wait_until
from tests.device import store

PASSWORD = " s3cret pässword"


def write_certificate(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=farm")
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2120, 1, 1))
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
    (folder / "cert.pem").write_bytes(draft.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "key.pem").write_bytes(key.private_bytes(serialization.Encoding.PEM, *plain))


@pytest.fixture
def secure_broker(tmp_path):
    """Yields a function that makes a publisher for a broker with TLS and a password, and the outbox that it sends."""
    write_certificate(tmp_path)
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "bed-1", PASSWORD], check=True)
    (tmp_path / "right").write_text(PASSWORD + "\r\n", "utf-8-sig")
    (tmp_path / "wrong").write_text("guess\n")
    files = {"certfile": "cert.pem", "keyfile": "key.pem", "cafile": "cert.pem", "password_file": "users"}
    settings = "".join(f"{key} {tmp_path / name}\n" for key, name in files.items()) + "require_certificate false"
    with Mosquitto(tmp_path, settings=settings) as broker, closing(Outbox(tmp_path / "state", budget=10**6)) as outbox:
        store(outbox)

        def make_publisher(password, **tls):
            secure = TlsConfig(**{"ca": tmp_path / "cert.pem"} | tls)
            config = MqttConfig(port=broker.port, username="bed-1", password_file=tmp_path / password, tls=secure)
            return Publisher("bed-1", config, outbox, print)

        yield make_publisher, outbox


def test_password_and_tls(secure_broker, caplog):
    make_publisher, outbox = secure_broker
    with make_publisher("wrong"):
        wait_until(lambda: "check mqtt.username and mqtt.password_file" in caplog.text)
    with make_publisher("right", ca=None):
        wait_until(lambda: "certificate is not trusted" in caplog.text)
    assert outbox.queued == 2
    with make_publisher("right"):
        wait_until(lambda: outbox.queued == 0)
    assert "s3cret" not in caplog.text and "guess" not in caplog.text


def test_systemd_credential_stands_in_for_a_file_that_cannot_be_read(secure_broker, tmp_path, monkeypatch):
    make_publisher, outbox = secure_broker
    with pytest.raises(ConfigError, match="missing: No such file"):
        make_publisher("missing")
    with pytest.raises(ConfigError, match=r"mqtt\.tls"):
        make_publisher("right", ca=tmp_path / "wrong")
    (tmp_path / "right").rename(tmp_path / "mqtt-password")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    with make_publisher("missing"):
        wait_until(lambda: outbox.queued == 0)


def connect(config, received):
    return BlockingClient(config, "test", received.__setitem__, timeout_seconds=60)


def test_an_authority_made_as_mosquittos_manual_says_is_accepted_under_strict_defaults(tmp_path, monkeypatch):
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"req -new -x509 -days 1 -extensions v3_ca {new_key} -keyout ca.key -out ca.crt -subj /CN=farm",
        f"req -new {new_key} -keyout server.key -out server.csr -subj /CN=localhost",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt -days 1",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)

    def create_context_as_python_3_13(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", create_context_as_python_3_13)
    tls = TlsConfig(ca=tmp_path / "ca.crt")
    with Mosquitto(tmp_path, settings=f"certfile {tmp_path}/server.crt\nkeyfile {tmp_path}/server.key") as broker:
        with connect(MqttConfig(host="localhost", port=broker.port, tls=tls), {}) as client:
            client.subscribe("a")
        with pytest.raises(BrokerError, match="mismatch"):
            connect(MqttConfig(host="127.0.0.1", port=broker.port, tls=tls), {})


def test_the_host_name_goes_unchecked_only_under_a_named_authority():
    with pytest.raises(ValueError, match=r"needs mqtt\.tls\.ca"):
        TlsConfig(verify_hostname=False)


@pytest.mark.parametrize("has_tls", [False, True])
def test_websockets_carry_messages_larger_than_the_sockets_buffer(tmp_path, monkeypatch, has_tls):
    write_certificate(tmp_path)
    port = free_port()
    settings = f"listener {port} 127.0.0.1\nprotocol websockets\nsocket_domain ipv4\n"
    if has_tls:
        settings += f"certfile {tmp_path}/cert.pem\nkeyfile {tmp_path}/key.pem"
    config = MqttConfig(port=port, transport="websockets", tls=has_tls and TlsConfig(ca=tmp_path / "cert.pem"))
    monkeypatch.setattr(
        blocking,
        "set_socket_option",
        lambda client, *_: set_socket_option(client, socket.SOL_SOCKET, socket.SO_SNDBUF, 4096),
    )
    messages = {f"a/{size}": random.Random(size).randbytes(size) for size in (200_000, 10, 100_000, 20)}
    received = {}
    with (
        Mosquitto(tmp_path, settings=settings) as broker,
        Subscriber(broker.port, "a/#") as subscriber,
        connect(config, received) as client,
    ):
        client.subscribe("a/20")
        for topic, payload in messages.items():
            client.publish(topic, payload)
        client.wait_until(lambda: bool(received), 60)
        subscriber.wait_for("20")
    assert {message.topic: message.payload for message in subscriber.messages} == messages
    assert received == {"a/20": messages["a/20"]}


def test_a_listener_without_websockets_is_named(tmp_path):
    with Mosquitto(tmp_path) as broker, pytest.raises(BrokerError, match="refused a websocket; check"):
        connect(MqttConfig(port=broker.port, transport="websockets"), {})
