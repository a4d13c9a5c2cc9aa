"""The provisioned accounts, against a real Mosquitto."""

import subprocess
from contextlib import ExitStack

import pytest

from edge.config.mqtt import MqttConfig
from edge.mqtt.blocking import BlockingClient
from edge.mqtt.topics import discovery_topic
from tests.firmware_cfg.boards import (
    AccountClient,
    join_device,
    provision,
    reload_accounts,
    running_main_board,
    write_text,
)

REPORTS = ("availability", "state", "summary", "diagnosis", "photo", "image", "alert", "health", "advice")
COMMANDS = ("capture", "diagnose", "aim", "ignore")
DEVICES = ("bed-1", "bed-2")
STATUS = "homeassistant/status"


def topics(devices, *levels):
    return {f"leafedge/{device}/{level}" for device in devices for level in levels}


def commands(devices, *names):
    return topics(devices, *(f"command/{name}" for name in names or COMMANDS))


def updates(*devices):
    return topics((*devices, "@all"), "update/model", "update/content/abc/0")


def device_topics(device):
    return topics([device], *REPORTS, "reply/1") | {discovery_topic(device)}


DISCOVERIES = set(map(discovery_topic, DEVICES))
FLEET = topics(DEVICES, *REPORTS, "reply/1") | commands(DEVICES) | updates(*DEVICES)
MANIFESTS = topics((*DEVICES, "@all"), "update/model")
EVERY_TOPIC = FLEET | DISCOVERIES | {STATUS, "elsewhere"}
WRITES = {
    "device": device_topics("bed-1"),
    "device-bed-2": device_topics("bed-2"),
    "doctor": commands(["bed-1"], "aim"),
    "doctor-bed-2": commands(["bed-2"], "aim"),
    "hub": commands(DEVICES) | MANIFESTS,
    "operator": FLEET | DISCOVERIES,
    "phone": commands(DEVICES, "capture"),
    "home-assistant": commands(DEVICES, "capture") | DISCOVERIES | {STATUS},
}
READS = {
    "device": commands(["bed-1"]) | updates("bed-1"),
    "device-bed-2": commands(["bed-2"]) | updates("bed-2"),
    "doctor": topics(["bed-1"], "availability", "health", "reply/1"),
    "doctor-bed-2": topics(["bed-2"], "availability", "health", "reply/1"),
    "hub": topics(DEVICES, *REPORTS, "reply/1") | MANIFESTS,
    "operator": FLEET | DISCOVERIES,
    "phone": topics(DEVICES, *REPORTS),
    "home-assistant": topics(DEVICES, *REPORTS) | DISCOVERIES | {STATUS},
}


@pytest.fixture(scope="module")
def access(tmp_path_factory):
    """The topics that each account could write, and those that it received, after all had tried every topic."""
    with (
        running_main_board(tmp_path_factory.mktemp("fleet"), "--device", "bed-1") as (root, broker),
        ExitStack() as stack,
    ):
        join_device(root, "bed-2")
        reload_accounts(broker)
        logins = {name: stack.enter_context(AccountClient(root, broker.port, name)) for name in WRITES}
        assert not any(login.take_topics() for login in logins.values())
        written = {name: set(filter(login.may_write, EVERY_TOPIC)) for name, login in logins.items()}
        return written, {name: login.take_topics() for name, login in logins.items()}


@pytest.mark.parametrize("account", WRITES)
def test_an_account_writes_and_reads_only_its_own_topics(access, account):
    written, received = access
    assert written[account] == WRITES[account]
    assert received[account] == READS[account]


def test_one_devices_account_cannot_publish_as_another(access):
    written, _ = access
    assert not [topic for topic in written["device-bed-2"] if "bed-1" in topic]
    assert not [topic for topic in written["device"] if "bed-2" in topic]


def test_the_broker_refuses_strangers_and_a_removed_device(tmp_path):
    with running_main_board(tmp_path) as (root, broker):
        joined = join_device(root, "bed-2")
        reload_accounts(broker)

        def accepted(*account):
            with AccountClient(*account) as login:
                return login.accepted

        assert accepted(joined, broker.port, "device-bed-2", "device")
        assert not accepted(root, broker.port, None)
        assert not accepted(root, broker.port, "operator", "phone")
        provision(root, "--remove", "bed-2")
        provision(root, "--invite", "bed-2", "--out", tmp_path / "again.join")
        reload_accounts(broker)
        assert not accepted(joined, broker.port, "device-bed-2", "device")
        assert accepted(root, broker.port, "device-bed-2")


def log_in(root, port, account, received):
    config = MqttConfig(port=port, username=account, password_file=root / "etc/leafedge/secrets" / account)
    return BlockingClient(config, account, received.__setitem__, timeout_seconds=60)


def test_removing_a_device_clears_its_retained_topics_and_no_others(tmp_path):
    with running_main_board(tmp_path, "--device", "bed-1") as (root, broker):
        join_device(root, "bed-2")
        reload_accounts(broker)
        retained = {
            "device": topics(["bed-1"], *REPORTS) | {discovery_topic("bed-1")},
            "device-bed-2": topics(["bed-2"], *REPORTS) | {discovery_topic("bed-2")},
            "operator": updates(*DEVICES),
        }
        for account, names in retained.items():
            with log_in(root, broker.port, account, {}) as client:
                for name in names:
                    client.publish(name, b"x", retain=True)
                client.flush()
        with pytest.MonkeyPatch.context() as patch:  # On a board, systemd reloads the broker at this point.
            patch.setattr("firmware_cfg.provision.actions.activate_changes", lambda *_, **__: reload_accounts(broker))
            assert "are cleared" in provision(root, "--remove", "bed-2")
        join_device(root, "bed-2")  # Mosquitto shows a device's messages only while it has an account.
        reload_accounts(broker)
        left = {}
        with log_in(root, broker.port, "operator", left) as client:
            client.subscribe("#")
    assert set(left) == retained["device"] | updates("bed-1")


def test_removing_a_device_from_a_card_leaves_another_farms_broker_alone(tmp_path):
    with running_main_board(tmp_path) as (_, broker):
        card = tmp_path / "card"
        provision(card, "--port", broker.port, "--tls-port", broker.tls_port)
        join_device(card, "bed-2")
        assert "are not cleared" in provision(card, "--remove", "bed-2")
        assert "device-bed-2" not in (card / "etc/mosquitto/leafedge.passwords").read_text()
        assert "not authorised" not in (tmp_path / "mosquitto.log").read_text()


def test_an_account_that_the_owner_adds_outlives_provisioning(tmp_path):
    with running_main_board(tmp_path) as (root, broker):
        subprocess.run(["mosquitto_passwd", "-b", root / "etc/mosquitto/leafedge.passwords", "pump", "wet"], check=True)
        with (root / "etc/mosquitto/leafedge.acl").open("a") as acl:
            acl.write("user pump\ntopic write pump/#\n")
        write_text(root, "etc/leafedge/secrets/pump", "wet")
        join_device(root, "bed-2")
        reload_accounts(broker)
        with AccountClient(root, broker.port, "pump") as pump:
            assert pump.may_write("pump/on")
            assert not pump.may_write("leafedge/bed-2/state")


@pytest.mark.parametrize("line", ["listener 1883 0.0.0.0", "password_file /etc/mine", "allow_anonymous true"])
def test_a_broker_that_the_owner_has_set_up_is_left_alone(tmp_path, line):
    owner_file = write_text(tmp_path, "etc/mosquitto/conf.d/mine.conf", f"# Mine\n{line}\n")
    assert f"{owner_file}: already sets {line.split()[0]}" in provision(tmp_path, status=1)
    password = write_text(tmp_path, "password", "theirs\n")
    provision(tmp_path, "--broker", "127.0.0.1", "--username", "me", "--password-file", password)
    assert [path.name for path in (tmp_path / "etc/mosquitto").rglob("*")] == ["conf.d", "mine.conf"]
    assert "username: me, password_file: secrets/device" in (tmp_path / "etc/leafedge/hub.yaml").read_text()
    assert (tmp_path / "etc/leafedge/secrets/device").read_text() == "theirs\n"


@pytest.mark.parametrize("name", ["mine.conf", "leafedge.conf"])
def test_a_tls_listener_of_the_owners_keeps_its_port(tmp_path, name):
    write_text(tmp_path, f"etc/mosquitto/conf.d/{name}", "listener 8883\n")
    assert "already listens on 8883; choose another --tls-port" in provision(tmp_path, status=1)
    provision(tmp_path, "--tls-port", 8884)
    assert (tmp_path / "etc/mosquitto/conf.d/leafedge-tls.conf").read_text().startswith("listener 8884\n")
