import signal
import stat
from contextlib import ExitStack

import pytest

from edge.updates.keys import SigningKey, generate_keys, write_keys
from edge.updates.protocol import Update
from tests.broker import Mosquitto, Subscriber, free_port, wait_until
from tests.cli import leafedge
from tests.device import Command, leaf_jpeg, running_daemon
from tests.edge.updates.rig import BEANS, COFFEE, SIMULATED


class Farm:
    def __init__(self, folder, broker, mqtt=""):
        self.folder, self.port = folder, broker.port
        self.public = write_keys(folder / "key")
        self.config = self.write("operator.yaml", f"mqtt: {{port: {self.port}{mqtt}}}\nsigning_key: key\n")

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def ship(self, *arguments, to="bed-1", status=0):
        return leafedge("ship", *arguments, "--to", to, "--config", self.config, status=status).output

    def device(self, name):
        (self.folder / name / "photos").mkdir(parents=True, exist_ok=True)
        text = (
            f"device: {name}\nmodel: simulated\ncamera: {{type: folder, path: photos}}\ninterval: 0\n"
            f"mqtt: {{port: {self.port}}}\nupdate_key: {self.public}\n"
        )
        return Command("run", "--config", self.write(f"{name}/config.yaml", text))

    def retained(self):
        with Subscriber(self.port, "leafedge/+/update/#") as subscriber:
            subscriber.publish("leafedge/test/update/end", b"end")
            subscriber.wait_for("end")
        return {message.topic: message.payload for message in subscriber.messages if message.retained}

    def say(self, topic, payload):
        with Subscriber(self.port, "none") as subscriber:
            subscriber.publish(f"leafedge/{topic}", payload, retain=True)


@pytest.fixture
def farm(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield Farm(tmp_path, broker)


def health(subscriber, matching=lambda health: True):
    return subscriber.latest("health", lambda message: matching(message.json())).json()


def test_one_ship_updates_two_devices_and_a_rollback_undoes_one(farm):
    settings = farm.write("settings.yaml", "interval: 0.25")
    with ExitStack() as stack:
        names = ("bed-1", "bed-2")
        first, second = (stack.enter_context(Subscriber(farm.port, f"leafedge/{name}/+")) for name in names)
        for name in names:
            stack.enter_context(farm.device(name))
        for subscriber in (first, second):
            health(subscriber)
        said = farm.ship("beans", "--settings", settings, to="all").splitlines()
        assert said == [f"{name}: {slot} installed" for name in names for slot in ("model", "settings")]
        assert farm.ship("--rollback") == "bed-1: rollback done\n"
        for name, subscriber, model in zip(names, (first, second), (SIMULATED, BEANS), strict=True):
            (farm.folder / name / "photos" / "leaf.jpg").write_bytes(leaf_jpeg())
            assert health(subscriber)["interval"] == 0.25
            assert health(subscriber)["model"] == model.card.name
        models = [subscriber.diagnoses(1)[0]["model"] for subscriber in (first, second)]
        assert models == [SIMULATED.card.name, BEANS.card.name]


def test_offline_device_that_is_killed_while_catching_up_ends_up_updated(farm):
    assert "knows no device of this name yet" in farm.ship("coffee")
    with farm.device("bed-1") as device:
        wait_until(lambda: list(farm.folder.glob("bed-1/state/updates/*.part")), "the download")
        device.wait(signal.SIGKILL)
    with Subscriber(farm.port, "leafedge/bed-1/+") as subscriber, farm.device("bed-1") as device:
        updated = health(subscriber, lambda health: health["model"] == COFFEE.card.name)
        assert (updated["update"]["interrupted"], updated["faults"]) == (True, {})
        assert "cut short" in device.output
        device.wait(signal.SIGTERM)
        subscriber.latest("availability", lambda message: message.payload == b"offline")
    assert "offline, and will pick it up later" in farm.ship("beans")


def test_device_without_a_key_is_named_and_diagnoses_after_its_model_is_damaged(farm):
    (farm.folder / "photos").mkdir()
    model = farm.folder / "own.tflite"
    model.write_bytes(BEANS.to_bytes())
    with Subscriber(farm.port, "leafedge/bed-1/+") as subscriber:
        with running_daemon(farm.folder, farm.port, model=str(model)):
            health(subscriber)
            assert "no usable update_key" in farm.ship("coffee", status=1)
        model.write_bytes(BEANS.to_bytes()[:9000])
        (farm.folder / "photos" / "leaf.jpg").write_bytes(leaf_jpeg())
        with running_daemon(farm.folder, farm.port, model=str(model)):
            assert subscriber.diagnoses(1)[0]["model"] == BEANS.card.name
            assert "last good copy" in health(subscriber, lambda health: health["faults"])["faults"]["model"]


def test_superseded_chunks_are_cleared_and_other_slots_stay(farm):
    farm.say("bed-1/update/model/cutshort", b"2")
    farm.say("bed-1/update/model/cutshort/0", b"left by a ship that was interrupted")
    farm.ship("coffee", "--settings", farm.write("settings.yaml", "hot: 60"))
    farm.ship("coffee", to="all")
    farm.ship("beans", to="all")
    retained = farm.retained()
    updates = [Update.read(retained[f"leafedge/{name}"]) for name in ("@all/update/model", "bed-1/update/settings")]
    assert len(retained) == sum(2 + update.manifest.chunks for update in updates)


def test_version_rises_when_the_clock_is_behind(farm, monkeypatch):
    def version(target):
        farm.ship("--settings", farm.write("settings.yaml", "hot: 60"), to=target.lstrip("@"))
        return Update.read(farm.retained()[f"leafedge/{target}/update/settings"]).manifest.version

    first = version("bed-1")
    monkeypatch.setattr("time.time", lambda: 0)
    assert version("@all") == first + 1
    outcome = (
        '{"update": {"outcomes": [{"id": "", "target": "", "slot": "model", "status": "installed", "version": %d}]}}'
    )
    farm.say("bed-2/health", outcome % (first + 50))
    farm.say("bed-3/health", outcome % (2**53 - 1))
    assert version("bed-1") == first + 51


def test_chunks_fit_the_packet_limit_that_the_broker_announces(tmp_path):
    with Mosquitto(tmp_path, settings="max_packet_size 20000") as broker:
        farm = Farm(tmp_path, broker)
        farm.ship("beans")
        assert 5000 < max(map(len, farm.retained().values())) < 20000


@pytest.mark.parametrize(("protocol", "said"), [("5", "Not authorized"), ("3.1.1", "did not keep")])
def test_account_that_may_not_write_is_told(tmp_path, monkeypatch, protocol, said):
    monkeypatch.setattr("edge.updates.sender._ECHO_WITHIN", 0.1)
    with Mosquitto(tmp_path, acl="topic read leafedge/#") as broker:
        assert said in Farm(tmp_path, broker, f", protocol: {protocol}").ship("beans", status=1)


def test_key_that_no_device_trusts_sends_nothing(farm):
    farm.say("bed-1/health", '{"update": {"key": "another"}}')
    assert "trusts another key" in farm.ship("beans", status=1)
    assert farm.retained() == {}


def test_mistakes_take_one_line(farm):
    (farm.folder / "other").write_bytes(generate_keys()[1])
    for arguments, to, said in [
        (["beans"], "bed/#", "not a device's name"),
        (["gone.tflite"], "all", "no such model"),
        (["--rollback"], "all", "no shipped model"),
        (["--settings", farm.write("slip.yaml", "intervall: 5")], "all", "did you mean 'interval'"),
        (["--advice", farm.write("advice.yaml", "- a list")], "all", "advice.yaml, line 1"),
        (["beans", "--key", farm.folder / "other"], "all", "not an Ed25519 private key"),
    ]:
        (line,) = farm.ship(*arguments, to=to, status=1).splitlines()
        assert said in line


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
