"""TLS on a provisioned farm. `benchmarks/wiretap.py` watches a whole farm across network namespaces."""

import json
import select
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from msgspec.structs import replace

from edge.config.device import load_device_config
from edge.config.models import BUNDLED_MODELS_DIR
from edge.config.operator import load_operator_config
from edge.mqtt.blocking import BlockingClient, BrokerError
from tests.broker import TIMEOUT_SECONDS
from tests.device import leaf_jpeg
from tests.firmware_cfg.boards import (
    downgrade_record,
    join_device,
    provision,
    reload_accounts,
    running_main_board,
    snapshot,
    write_text,
)

CA = "etc/leafedge/farm-ca.pem"
CA_KEY = "etc/leafedge/secrets/farm-ca-key.pem"
CERTIFICATE = "etc/mosquitto/certs/leafedge.pem"
CONFIG = "etc/leafedge/device.yaml"
BUNDLE_1 = Path(__file__).parents[2] / "released/0.2.0/bed-2.bundle"


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    """A main board's running broker, and the `mqtt` section of a board that has joined it."""
    with running_main_board(tmp_path_factory.mktemp("farm")) as (main, broker):
        joined = join_device(main, "bed-2")
        reload_accounts(broker)
        yield broker, load_device_config(joined / CONFIG).mqtt


def send_photo(config, photo):
    with BlockingClient(config, "test", print, timeout_seconds=60) as client:
        client.publish("leafedge/bed-2/photo", photo)
        client.flush()


def relay_one_connection(server, port):
    """Pass a connection on to a loopback port, and return all the bytes that went either way."""
    server.settimeout(TIMEOUT_SECONDS)
    traffic = b""
    with server.accept()[0] as client, socket.create_connection(("127.0.0.1", port)) as broker:
        while True:
            source = select.select([client, broker], [], [], TIMEOUT_SECONDS)[0][0]
            try:
                data = source.recv(65536)
                (broker if source is client else client).sendall(data)
            except ConnectionError:
                return traffic
            if not data:
                return traffic
            traffic += data


def capture_photo(config, photo):
    """Send a photo through a relay at an address that no certificate names, and return what the relay saw."""
    with socket.create_server(("127.0.0.2", 0)) as server, ThreadPoolExecutor(1) as pool:
        traffic = pool.submit(relay_one_connection, server, config.port)
        send_photo(replace(config, host="127.0.0.2", port=server.getsockname()[1]), photo)
        return traffic.result()


def verify(root, *options):
    command = ["openssl", "verify", "-x509_strict", "-purpose", "sslserver", "-CAfile", root / CA, *options]
    return subprocess.run([*command, root / CERTIFICATE], capture_output=True).returncode == 0


def read_plain_listener(root):
    return (root / "etc/mosquitto/conf.d/leafedge.conf").read_text().splitlines()[0]


def test_a_joined_boards_traffic_shows_no_password_or_picture_at_a_changed_address(farm):
    broker, config = farm
    photo = leaf_jpeg()
    secrets = (config.password_file.read_bytes().strip(), photo[1000:1032], b"bed-2")
    in_the_clear = capture_photo(replace(config, port=broker.port, tls=False), photo)
    assert all(secret in in_the_clear for secret in secrets)
    encrypted = capture_photo(config, photo)
    assert len(encrypted) > len(photo)
    assert not any(secret in encrypted for secret in secrets)


def test_a_joined_board_refuses_another_farms_broker(farm, tmp_path):
    provision(tmp_path / "other")
    stranger = load_device_config(join_device(tmp_path / "other", "bed-2") / CONFIG).mqtt
    with pytest.raises(BrokerError, match="certificate is not trusted"):
        send_photo(replace(stranger, port=farm[0].tls_port), b"photo")


def test_strict_clients_accept_the_certificate_by_any_clock_and_under_each_name(tmp_path):
    write_text(tmp_path, "etc/hostname", "north-house\n")
    provision(tmp_path, "--address", "granja-ñ.example")
    assert all(verify(tmp_path, "-attime", str(seconds)) for seconds in (0, 2**33))
    assert verify(tmp_path, "-verify_hostname", "north-house.local", "-verify_ip", "10.42.0.1")
    assert not verify(tmp_path, "-verify_ip", "192.0.2.7")
    authority = (tmp_path / CA).read_bytes()
    provision(tmp_path, "--invite", "bed-2", "--out", tmp_path / "bed-2.join", "--address", "192.0.2.7")
    assert verify(tmp_path, "-verify_ip", "192.0.2.7", "-verify_hostname", "xn--granja--b0a.example")
    assert (tmp_path / CA).read_bytes() == authority


def test_a_lost_authority_is_made_again_from_its_key_and_a_lost_key_is_never_replaced(tmp_path):
    provision(tmp_path)
    held_by_devices = (tmp_path / CA).read_text()
    write_text(tmp_path, CA, "damaged")
    (tmp_path / CERTIFICATE).unlink()
    provision(tmp_path)
    assert verify(tmp_path)
    write_text(tmp_path, CA, held_by_devices)
    assert verify(tmp_path)
    (tmp_path / CA_KEY).unlink()
    before = snapshot(tmp_path)
    assert "missing or damaged; restore it" in provision(tmp_path, status=1)
    assert snapshot(tmp_path) == before
    (tmp_path / CA).unlink()
    provision(tmp_path)
    assert verify(tmp_path)


def test_plain_mqtt_stays_on_loopback_until_the_owner_opens_it(tmp_path):
    assert "in the clear" not in provision(tmp_path)
    assert read_plain_listener(tmp_path) == "listener 1883 127.0.0.1"
    provision(tmp_path, "--plain-mqtt")
    assert "in the clear" in provision(tmp_path)
    assert read_plain_listener(tmp_path) == "listener 1883"


def test_an_upgraded_farm_keeps_plain_mqtt_open_until_every_device_is_invited_again(tmp_path):
    main = tmp_path / "main"
    provision(main)
    join_device(main, "bed-2")
    downgrade_record(main)
    assert "--invite and join bed-2 again" in provision(main)
    assert read_plain_listener(main) == "listener 1883"
    assert "would cut off bed-2" in provision(main, "--no-plain-mqtt", status=1)
    join_device(main, "bed-2")
    assert read_plain_listener(main) == "listener 1883"
    provision(main, "--no-plain-mqtt")
    provision(main)
    assert read_plain_listener(main) == "listener 1883 127.0.0.1"


def test_a_board_that_joined_without_tls_moves_to_it_and_not_back(tmp_path):
    main, joined = tmp_path / "main", tmp_path / "bed-2"
    provision(joined, "--join", BUNDLE_1)
    downgrade_record(joined)
    provision(joined)
    before = load_device_config(joined / CONFIG)
    assert (before.mqtt.port, before.mqtt.tls) == (json.loads(BUNDLE_1.read_text())["port"], False)
    model = Path(before.model).read_bytes()
    provision(main, "--model", BUNDLED_MODELS_DIR / "coffee.tflite")
    join_device(main, "bed-2")
    assert Path(before.model).read_bytes() == model
    provision(joined, "--broker", "192.0.2.9")
    after = load_device_config(joined / CONFIG)
    assert (after.mqtt.address, after.mqtt.tls.ca, after.language) == ("192.0.2.9:8883", joined / CA, before.language)
    assert "made before TLS" in provision(joined, "--join", BUNDLE_1, status=1)


def test_a_guest_reaches_the_owners_broker_with_tls_and_checks_its_name(tmp_path):
    main, guest = tmp_path / "main", tmp_path / "guest"
    provision(main)
    assert "no private key" in provision(guest, "--broker", "pi", "--ca", main / CERTIFICATE, status=1)
    provision(guest, "--broker", "pi", "--ca", main / CA)
    operator, _ = load_operator_config(guest / "etc/leafedge/operator.yaml", None)
    for config in (load_device_config(guest / CONFIG).mqtt, operator):
        assert (config.address, config.tls.ca, config.tls.verify_hostname) == ("pi:8883", guest / CA, True)
