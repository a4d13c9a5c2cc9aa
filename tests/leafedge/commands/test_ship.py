import signal
import stat
from contextlib import ExitStack

import pytest

from edge.mqtt.fields import to_message_time
from edge.mqtt.health import Health, UpdateOutcome, UpdateReport
from edge.updates.keys import SigningKey, generate_private_key
from edge.updates.protocol import Update
from edge.vision.card import ONLY_ALARMS
from tests.broker import Mosquitto, Subscriber, free_port, wait_until
from tests.cli import leafedge
from tests.device import leaf_jpeg, running_daemon
from tests.edge.daemon.offline import write_model
from tests.edge.updates.harness import BEANS, COFFEE, SIMULATED
from tests.edge.updates.workstation import Workstation


@pytest.fixture(autouse=True)
def generous_echo_timeout(monkeypatch):
    monkeypatch.setattr("edge.updates.sender.ECHO_TIMEOUT_SECONDS", 60)


@pytest.fixture
def workstation(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield Workstation(tmp_path, broker)


def encode_health(**report):
    return Health(update=UpdateReport(**report), time=to_message_time(0)).encode()


def wait_for_health(subscriber, matching=lambda health: True):
    return subscriber.latest("health", lambda message: matching(message.json())).json()


def test_one_ship_updates_two_devices_and_a_rollback_undoes_one(workstation):
    settings = workstation.write("settings.yaml", "interval: 0.25")
    with ExitStack() as stack:
        names = ("bed-1", "bed-2")
        first, second = (stack.enter_context(Subscriber(workstation.port, f"leafedge/{name}/+")) for name in names)
        for name in names:
            stack.enter_context(workstation.start_device(name))
        for subscriber in (first, second):
            wait_for_health(subscriber)
        lines = workstation.ship("beans", "--settings", settings, to="all").splitlines()
        assert lines == [
            f"{name}: {part} installed" for name in names for part in (f"model {BEANS.card.name}", "settings")
        ]
        assert workstation.ship("--rollback") == f"bed-1: rollback of {BEANS.card.name} done\n"
        for name, subscriber, model in zip(names, (first, second), (SIMULATED, BEANS), strict=True):
            (workstation.folder / name / "photos" / "leaf.jpg").write_bytes(leaf_jpeg())
            expected = (0.25, model.card.name)
            wait_for_health(
                subscriber, lambda health, expected=expected: (health["interval"], health["model"]) == expected
            )
        models = [subscriber.diagnoses(1)[0]["model"] for subscriber in (first, second)]
        assert models == [SIMULATED.card.name, BEANS.card.name]


def test_offline_device_that_is_killed_while_catching_up_ends_up_updated(workstation):
    assert "knows no device of this name yet" in workstation.ship("coffee", "--change-crop")
    # One chunk is withheld, so that the download cannot finish before the kill.
    retained = workstation.read_retained()
    withheld = f"{Update.decode(retained['leafedge/bed-1/update/model']).content_topic}/1"
    workstation.publish_retained(withheld.removeprefix("leafedge/"), b"")
    with workstation.start_device("bed-1") as device:
        wait_until(lambda: list(workstation.folder.glob("bed-1/state/updates/*.part")), "the download")
        device.wait(signal.SIGKILL)
    workstation.publish_retained(withheld.removeprefix("leafedge/"), retained[withheld])
    with Subscriber(workstation.port, "leafedge/bed-1/+") as subscriber, workstation.start_device("bed-1") as device:
        updated = wait_for_health(subscriber, lambda health: health["model"] == COFFEE.card.name)
        assert (updated["update"]["interrupted"], updated["faults"]) == (True, {})
        device.wait(signal.SIGTERM)
        assert "cut short" in device.output
        subscriber.latest("availability", lambda message: message.payload == b"offline")
    assert "offline, and will pick it up later" in workstation.ship("coffee")


def test_device_without_a_key_is_named_and_diagnoses_after_its_model_is_damaged(workstation):
    (workstation.folder / "photos").mkdir()
    model = workstation.folder / "own.tflite"
    model.write_bytes(BEANS.to_bytes())
    with Subscriber(workstation.port, "leafedge/bed-1/+") as subscriber:
        with running_daemon(workstation.folder, workstation.port, model=str(model)):
            wait_for_health(subscriber)
            assert "no usable update_key" in workstation.ship("beans", status=1)
        model.write_bytes(BEANS.to_bytes()[:9000])
        (workstation.folder / "photos" / "leaf.jpg").write_bytes(leaf_jpeg())
        with running_daemon(workstation.folder, workstation.port, model=str(model)):
            assert subscriber.diagnoses(1)[0]["model"] == BEANS.card.name
            assert "last good copy" in wait_for_health(subscriber, lambda health: health["faults"])["faults"]["model"]


def test_superseded_chunks_are_cleared_and_other_slots_stay(workstation):
    workstation.publish_retained("bed-1/update/model/cutshort", b"2")
    workstation.publish_retained("bed-1/update/model/cutshort/0", b"left by a ship that was interrupted")
    workstation.announce("bed-1", BEANS)
    workstation.ship("beans", "--settings", workstation.write("settings.yaml", "hot: 60"))
    workstation.ship("coffee", to="all", status=1)
    workstation.ship(write_model(workstation.folder, task={"labels": ("mosaic", "bean_rust", "healthy")}), to="all")
    workstation.ship("beans", to="all")
    updates = workstation.read_updates()
    assert sorted(update.manifest.model.name for update in updates if update.manifest.model) == [
        BEANS.card.name,
        COFFEE.card.name,
    ]
    assert len(updates) == 3
    assert len(workstation.read_retained()) == sum(2 + update.manifest.chunk_count for update in updates)


def test_version_rises_when_the_clock_is_behind(workstation, monkeypatch):
    def version(target):
        workstation.ship("--settings", workstation.write("settings.yaml", "hot: 60"), to=target.lstrip("@"))
        return Update.decode(workstation.read_retained()[f"leafedge/{target}/update/settings"]).manifest.version

    first = version("bed-1")
    monkeypatch.setattr("time.time", lambda: 0)
    assert version("@all") == first + 1
    for device, reported in [("bed-2", first + 50), ("bed-3", 2**53 - 1)]:
        outcome = UpdateOutcome(id="", target="", slot="model", status="installed", version=reported)
        workstation.publish_retained(f"{device}/health", encode_health(outcomes=(outcome,)))
    assert version("bed-1") == first + 51


def test_chunks_fit_the_packet_limit_that_the_broker_announces(tmp_path):
    with Mosquitto(tmp_path, settings="max_packet_size 20000") as broker:
        workstation = Workstation(tmp_path, broker)
        workstation.ship("beans")
        assert 5000 < max(map(len, workstation.read_retained().values())) < 20000


@pytest.mark.parametrize(("protocol", "expected"), [("5", "Not authorized"), ("3.1.1", "did not keep")])
def test_account_that_may_not_write_is_told(tmp_path, monkeypatch, protocol, expected):
    # No echo ever comes, so the time-out may be short. MQTT 5 refuses the first chunk, before that wait.
    monkeypatch.setattr("edge.updates.sender.ECHO_TIMEOUT_SECONDS", 0.1)
    with Mosquitto(tmp_path, acl="topic read leafedge/#") as broker:
        assert expected in Workstation(tmp_path, broker, f", protocol: {protocol}").ship("beans", status=1)


def test_key_that_no_device_trusts_sends_nothing(workstation):
    workstation.publish_retained("bed-1/health", encode_health(key="another"))
    assert "trusts another key" in workstation.ship("beans", status=1)
    assert workstation.read_retained() == {}


def test_model_that_can_only_alarm_is_sent_with_a_warning(workstation):
    output = workstation.ship(write_model(workstation.folder, task={"healthy": ()}))
    assert ONLY_ALARMS in output and "waits on the broker" in output


def test_mistakes_take_one_line(workstation):
    (workstation.folder / "other").write_bytes(SigningKey(generate_private_key()).public)
    for arguments, to, expected in [
        (["beans"], "bed/#", "not a device's name"),
        (["beans"], "bed-*", "no device matches 'bed-*'"),
        (["--promote"], "all", "holds no trial"),
        (["--reset"], "all", "knows no device"),
        (["--settings", workstation.write("cut.yaml", "name: Bed #3")], "all", "line 1: this text is not in quotes"),
        (["--advice", workstation.write("slip.yaml", "bean: {rsut: {what: x}}")], "all", "did you mean 'bean rust'"),
        (["gone.tflite"], "all", "no such model"),
        (["--rollback"], "all", "no shipped model"),
        (["--settings", workstation.write("typo.yaml", "intervall: 5")], "all", "did you mean 'interval'"),
        (["--settings", workstation.write("harsh.yaml", "strictness: harsh")], "all", "lenient or normal or strict"),
        (["--advice", workstation.write("advice.yaml", "- a list")], "all", "advice.yaml, line 1"),
        (["beans", "--key", workstation.folder / "other"], "all", "not an Ed25519 private key"),
    ]:
        (line,) = workstation.ship(*arguments, to=to, status=1).splitlines()
        assert expected in line


def test_device_config_serves_with_a_new_key(tmp_path):
    key, config = tmp_path / "key", tmp_path / "device.yaml"
    leafedge("ship", "--new-key", key)
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert SigningKey(key.read_bytes()).public == (tmp_path / "key.pub").read_bytes()
    assert "exists" in leafedge("ship", "--new-key", key, status=1).output
    config.write_text(f"device: bed-1\ncamera: {{type: simulated}}\nmqtt: {{port: {free_port()}}}")
    arguments = ("ship", "beans", "--to", "all", "--config", config)
    assert "--key" in leafedge(*arguments, status=1).output
    assert "check that it is running" in leafedge(*arguments, "--key", key, status=1).output
