import ipaddress
import subprocess
from contextlib import closing
from datetime import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from edge.config.mqtt import MqttConfig, TlsConfig
from edge.errors import ConfigError
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import Publisher
from tests.broker import Mosquitto, wait_until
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
