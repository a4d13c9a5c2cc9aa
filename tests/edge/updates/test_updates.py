import msgspec
import pytest

from edge.config.device import AlertsConfig, ScanConfig
from edge.updates.report import UpdateReport
from tests.edge.updates.rig import BEANS, COFFEE, SIMULATED

ADVICE = b"bean:\n  bean_rust:\n    name: Our rust\n"


def test_model_is_swapped_in_and_outlasts_a_restart(rig):
    update = rig.put(BEANS)
    assert [rig.step(), rig.step(), rig.step()] == [False, True, False]
    assert (rig.updates.model, rig.updates.faults) == (BEANS, {})
    rig.restart()
    assert (rig.updates.model, rig.outcome(update).status) == (BEANS, "installed")
    assert msgspec.json.decode(msgspec.json.encode(rig.updates.health), type=UpdateReport) == rig.updates.health


def test_reconnecting_fetches_checks_and_writes_nothing(rig, monkeypatch):
    update = rig.install(BEANS)
    written = {path: path.stat().st_mtime_ns for path in rig.files.iterdir()}
    monkeypatch.delattr("edge.updates.protocol.is_signed")
    rig.delivered.clear()
    rig.restart()
    assert not any(rig.step() for _ in range(3))
    assert rig.delivered == [update.topic]
    assert {path: path.stat().st_mtime_ns for path in rig.files.iterdir()} == written


def test_few_chunks_are_asked_for_at_once_and_each_only_once(rig):
    update = rig.put(BEANS, chunk=2048)
    rig.step()
    assert len(rig.updates.subscriptions) < 70 < update.manifest.chunks
    assert rig.settle(update).status == "installed"
    assert len(rig.delivered) == update.manifest.chunks + 1


def test_chunk_that_the_broker_dropped_is_asked_for_again(rig, monkeypatch):
    update = rig.put(BEANS)
    lost = rig.retained.pop(f"{update.content_topic}/2")
    assert not any(rig.step() for _ in range(3))
    assert rig.outcome(update).detail == f"2 of {update.manifest.chunks}"
    rig.retained[f"{update.content_topic}/2"] = lost
    monkeypatch.setattr("edge.updates.download.PATIENCE", 0)
    assert rig.settle(update).status == "installed"


def test_newer_model_cuts_a_download_short(rig):
    rig.put(BEANS, chunk=1024)
    rig.step()
    rig.install(COFFEE)
    assert rig.updates.model == COFFEE
    assert not list(rig.files.glob("*.part"))


def test_offline_device_takes_a_model_settings_and_advice(rig):
    for update in [rig.put(BEANS), rig.put(b"interval: 7", "settings"), rig.put(ADVICE, "advice")]:
        assert rig.settle(update).status == "installed"
    config = rig.updates.config
    assert (rig.updates.model, config.interval, config.advice.read_bytes()) == (BEANS, 7, ADVICE)
    assert rig.updates.health.shipped == ("advice", "interval", "model")


@pytest.mark.parametrize("targets", [("bed-1", "@all"), ("@all", "bed-1")])
def test_newest_model_wins_and_the_other_is_not_fetched(rig, targets):
    older, newer = rig.put(BEANS, target=targets[0]), rig.put(COFFEE, target=targets[1])
    assert (rig.settle(older).status, rig.settle(newer).status, rig.updates.model) == ("skipped", "installed", COFFEE)
    assert not [topic for topic in rig.delivered if topic.startswith(older.content_topic)]


def test_settings_for_device_and_fleet_combine_with_the_newest_winning(rig):
    rig.restart(scan=True, alerts=AlertsConfig(clear=9))
    model = rig.updates.model
    rig.install(b"interval: 2\nname: North\nscan: {leaf_size: 0.3}", "settings", version=20)
    rig.install(b"interval: 1\nalerts: {confirm: 2}", "settings", target="@all", version=10)
    config = rig.updates.config
    assert (config.interval, config.name, config.scan) == (2, "North", ScanConfig(leaf_size=0.3))
    assert config.alerts == AlertsConfig(confirm=2, clear=9)
    rig.install(b"{}", "settings", version=30)
    assert (rig.updates.config.interval, rig.updates.config.name) == (1, None)
    assert rig.updates.model is model


def test_owner_edit_takes_back_only_that_key(rig):
    rig.install(BEANS)
    rig.install(b"interval: 7\nhot: 60", "settings")
    for _ in range(2):
        rig.restart(model="coffee", interval=9)
        assert not any(rig.step() for _ in range(3))
        assert (rig.updates.model, rig.updates.config.interval, rig.updates.config.hot) == (COFFEE, 9, 60)
    rig.install(BEANS)
    assert rig.updates.model == BEANS


def test_rollback_runs_once_and_steps_back_to_the_configured_model(rig):
    rig.install(BEANS)
    rig.install(COFFEE, target="@all")
    assert rig.settle(rig.put_rollback(COFFEE)).status == "rolled_back"
    rig.restart()
    assert not any(rig.step() for _ in range(3))
    assert rig.updates.model == BEANS
    rig.settle(rig.put_rollback(BEANS))
    assert rig.updates.model == SIMULATED
    assert list(rig.files.glob("*.tflite")) == [rig.stored(SIMULATED)]


def test_rollback_of_a_model_that_was_never_taken_changes_nothing(rig):
    rig.install(BEANS)
    model, rollback = rig.put(COFFEE, target="@all"), rig.put_rollback(COFFEE)
    assert (rig.settle(model).status, rig.settle(rollback).status, rig.updates.model) == ("skipped", "skipped", BEANS)


def test_model_can_be_shipped_again_after_its_rollback(rig):
    rig.install(BEANS)
    rig.settle(rig.put_rollback(BEANS))
    rig.install(BEANS, target="@all")
    assert rig.updates.model == BEANS
