import shutil
from pathlib import Path

import msgspec
import pytest

from edge.config.device import AlertsConfig, ScanConfig
from edge.mqtt.health import UpdateReport
from tests.edge.updates.harness import BEANS, BEANS_2, COFFEE, SIMULATED

RELEASED_UPDATES = Path(__file__).parents[2] / "released/0.2.0/updates"
ADVICE = b"bean:\n  bean_rust:\n    name: Our rust\n"


def test_model_is_swapped_in_and_survives_a_restart(harness):
    update = harness.ship(BEANS)
    assert [harness.step(), harness.step(), harness.step()] == [False, True, False]
    assert (harness.receiver.model, harness.receiver.faults) == (BEANS, {})
    harness.restart()
    assert (harness.receiver.model, harness.find_outcome(update).status) == (BEANS, "installed")
    assert (
        msgspec.json.decode(msgspec.json.encode(harness.receiver.health), type=UpdateReport) == harness.receiver.health
    )


def test_reconnecting_fetches_checks_and_writes_nothing(harness, monkeypatch):
    update = harness.install(BEANS)
    written = {path: path.stat().st_mtime_ns for path in harness.updates_dir.iterdir()}
    monkeypatch.delattr("edge.updates.protocol.verify_signature")
    harness.delivered.clear()
    harness.restart()
    assert not any(harness.step() for _ in range(3))
    assert harness.delivered == [update.topic]
    assert {path: path.stat().st_mtime_ns for path in harness.updates_dir.iterdir()} == written


def test_few_chunks_are_asked_for_at_once_and_each_only_once(harness):
    update = harness.ship(BEANS, chunk=2048)
    harness.step()
    assert len(harness.receiver.subscriptions) < 70 < update.manifest.chunk_count
    assert harness.wait_for_outcome(update).status == "installed"
    assert len(harness.delivered) == update.manifest.chunk_count + 1


def test_chunk_that_the_broker_dropped_is_asked_for_again(harness, monkeypatch):
    update = harness.ship(BEANS)
    lost = harness.retained.pop(f"{update.content_topic}/2")
    assert not any(harness.step() for _ in range(3))
    assert harness.find_outcome(update).detail == f"2 of {update.manifest.chunk_count}"
    harness.retained[f"{update.content_topic}/2"] = lost
    monkeypatch.setattr("edge.updates.download.RESUBSCRIBE_SECONDS", 0)
    assert harness.wait_for_outcome(update).status == "installed"


def test_newer_model_cuts_a_download_short(harness):
    harness.ship(BEANS, chunk=1024)
    harness.step()
    harness.install(BEANS_2)
    assert harness.receiver.model == BEANS_2
    assert not list(harness.updates_dir.glob("*.part"))


def test_offline_device_takes_a_model_settings_and_advice(harness):
    for update in [harness.ship(BEANS), harness.ship(b"interval: 7", "settings"), harness.ship(ADVICE, "advice")]:
        assert harness.wait_for_outcome(update).status == "installed"
    config = harness.receiver.config
    assert (harness.receiver.model, config.interval, config.advice.read_bytes()) == (BEANS, 7, ADVICE)
    assert harness.receiver.health.shipped == ("advice", "interval", "model")


@pytest.mark.parametrize("targets", [("bed-1", "@all"), ("@all", "bed-1")])
def test_newest_model_wins_and_the_other_is_not_fetched(harness, targets):
    older, newer = harness.ship(BEANS, target=targets[0]), harness.ship(BEANS_2, target=targets[1])
    assert (harness.wait_for_outcome(older).status, harness.wait_for_outcome(newer).status, harness.receiver.model) == (
        "skipped",
        "installed",
        BEANS_2,
    )
    assert not [topic for topic in harness.delivered if topic.startswith(older.content_topic)]


def test_settings_for_device_and_fleet_combine_with_the_newest_winning(harness):
    harness.restart(scan=True, alerts=AlertsConfig(clear=9))
    model = harness.receiver.model
    harness.install(b"interval: 2\nname: North\nscan: {leaf_size: 0.3}", "settings", version=20)
    harness.install(b"interval: 1\nalerts: {confirm: 2}", "settings", target="@all", version=10)
    config = harness.receiver.config
    assert (config.interval, config.name, config.scan) == (2, "North", ScanConfig(leaf_size=0.3))
    assert config.alerts == AlertsConfig(confirm=2, clear=9)
    harness.install(b"{}", "settings", version=30)
    assert (harness.receiver.config.interval, harness.receiver.config.name) == (1, None)
    assert harness.receiver.model is model


def test_owner_edit_takes_back_only_that_key(harness):
    harness.install(BEANS)
    harness.install(b"interval: 7\nhot: 60", "settings")
    for _ in range(2):
        harness.restart(model="coffee", interval=9)
        assert not any(harness.step() for _ in range(3))
        assert (harness.receiver.model, harness.receiver.config.interval, harness.receiver.config.hot) == (
            COFFEE,
            9,
            60,
        )
    harness.install(BEANS, change_crop=True)
    assert harness.receiver.model == BEANS


@pytest.mark.parametrize("strictness", [None, "strict"])
def test_config_key_that_the_last_release_lacked_withdraws_nothing(harness, strictness):
    shutil.copytree(RELEASED_UPDATES, harness.updates_dir)
    for _ in range(2):  # The first start reads the released ledger, and the second the one that it wrote.
        harness.restart(strictness=strictness)
        harness.step()
        receiver = harness.receiver
        assert (receiver.model.card.name, len(receiver.health.shipped)) == ("drawn bean-5f02b8a5", 13)
        assert (receiver.config.interval, receiver.config.strictness, receiver.faults) == (600, strictness, {})


def test_shipped_strictness_can_restore_the_models_own_and_the_owner_can_take_it_back(harness):
    harness.restart(strictness="strict")
    harness.install(b"strictness: null", "settings")
    assert harness.receiver.config.strictness is None
    harness.restart(strictness="lenient")
    assert harness.receiver.config.strictness == "lenient"


def test_rollback_runs_once_and_steps_back_to_the_configured_model(harness):
    harness.install(BEANS)
    harness.install(BEANS_2, target="@all")
    assert harness.wait_for_outcome(harness.ship_rollback(BEANS_2)).status == "rolled_back"
    harness.restart()
    assert not any(harness.step() for _ in range(3))
    assert harness.receiver.model == BEANS
    harness.wait_for_outcome(harness.ship_rollback(BEANS))
    assert harness.receiver.model == SIMULATED
    assert list(harness.updates_dir.glob("*.tflite")) == [harness.find_file(SIMULATED)]


def test_rollback_of_a_model_that_was_never_taken_changes_nothing(harness):
    harness.install(BEANS)
    model, rollback = harness.ship(BEANS_2, target="@all"), harness.ship_rollback(BEANS_2)
    assert (
        harness.wait_for_outcome(model).status,
        harness.wait_for_outcome(rollback).status,
        harness.receiver.model,
    ) == ("skipped", "skipped", BEANS)


def test_model_can_be_shipped_again_after_its_rollback(harness):
    harness.install(BEANS)
    harness.wait_for_outcome(harness.ship_rollback(BEANS))
    harness.install(BEANS, target="@all")
    assert harness.receiver.model == BEANS
