"""How the owner's config and the shipped values get on."""

import shutil

import pytest
from msgspec.structs import replace

from edge.config.device import load_device_config
from edge.errors import ConfigError
from tests.edge.updates.harness import BEANS, BEANS_2
from tests.edge.updates.test_receiver import RELEASED_UPDATES


@pytest.fixture
def shipped(harness):
    """A device with a model file of its own, and with a model and settings shipped over its config."""
    (harness.folder / "own.tflite").write_bytes(BEANS.to_bytes())
    harness.restart_from_file("model: own.tflite\nhot: 70")
    harness.install(BEANS_2)
    harness.install(b"interval: 7\nhot: 60", "settings")
    return harness


def assert_nothing_is_withdrawn(receiver):
    assert (receiver.model, receiver.config.interval, receiver.config.hot) == (BEANS_2, 7, 60)
    assert receiver.withdrawals == ()


def test_same_config_by_another_path_or_in_another_layout_is_no_edit(shipped):
    (shipped.folder / "link").symlink_to(shipped.folder)
    shipped.restart_from_file("# Mine\nhot: '70'\nmodel: own.tflite\noutbox_mb: 9", "link/state/../device.yaml")
    assert_nothing_is_withdrawn(shipped.receiver)


def test_default_that_a_release_changes_is_no_edit(shipped, monkeypatch):
    def load_with_new_default(path):
        return replace(load_device_config(path), interval=900)

    monkeypatch.setattr("tests.edge.updates.harness.load_device_config", load_with_new_default)
    shipped.restart_from_file("model: own.tflite\nhot: 70")
    assert_nothing_is_withdrawn(shipped.receiver)


def test_edit_to_the_default_value_counts_and_every_withdrawal_is_reported(shipped, caplog):
    for _ in range(2):
        shipped.restart_from_file("model: beans\nhot: 70\ninterval: 300")
        shipped.step()
        health = shipped.receiver.health
        assert (shipped.receiver.model, shipped.receiver.config.interval, health.shipped) == (BEANS, 300, ("hot",))
        assert [(one.key, one.model) for one in health.withdrawn] == [("model", "bean-2"), ("interval", None)]
        assert [(one.status, "withdrawn" in one.detail) for one in health.outcomes] == [
            ("skipped", True),
            ("installed", True),
        ]
        assert caplog.text.count("was withdrawn") == 2
    shipped.install(BEANS_2)
    assert [one.key for one in shipped.receiver.withdrawals] == ["interval"]


@pytest.mark.parametrize(("model", "message"), [("cofee", "did you mean 'coffee'"), ("key.pub", "not a .tflite")])
def test_slip_in_the_model_stops_the_start_and_costs_nothing(shipped, model, message):
    with pytest.raises(ConfigError, match=message):
        shipped.restart_from_file(f"model: {model}\nhot: 70")
    shipped.restart_from_file("model: own.tflite\nhot: 70")
    assert_nothing_is_withdrawn(shipped.receiver)


def test_ledger_of_the_last_release_survives_the_upgrade_but_not_a_slip(harness):
    shutil.copytree(RELEASED_UPDATES, harness.updates_dir)
    with pytest.raises(ConfigError, match="cofee"):
        harness.restart_from_file("model: cofee")
    harness.restart_from_file("model: simulated\ninterval: 300")
    assert (len(harness.receiver.health.shipped), harness.receiver.withdrawals) == (13, ())


def test_advice_that_misspells_the_models_label_is_a_fault(harness):
    harness.install(b"bean: {rsut: {what: Spray}}\nrice: {blast: {what: Drain}}", "advice")
    assert harness.receiver.faults == {
        "advice": "the advice for 'rsut' under 'bean' is never shown; did you mean 'bean_rust' under 'drawn bean'?"
    }
