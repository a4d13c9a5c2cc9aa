import errno
import itertools
import os
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from edge.updates import store
from tests.edge.updates.harness import BEANS, BEANS_2, COFFEE, SIMULATED, UNLOADABLE, damage


@pytest.fixture
def configured_model(harness):
    """The path of the configured model."""
    path = harness.folder / "own.tflite"
    path.write_bytes(BEANS.to_bytes())
    harness.restart(model=str(path))
    return path


def test_damaged_shipped_model_falls_back_to_the_one_before_and_is_fetched_again(harness):
    harness.install(BEANS)
    harness.install(BEANS_2)
    damage(harness.find_file(BEANS_2))
    harness.restart()
    assert harness.receiver.model == BEANS
    assert f"damaged), so {BEANS.card.name} stands in" in harness.receiver.faults["model"]
    assert [harness.step(), harness.step()] == [False, True]
    assert (harness.receiver.model, harness.receiver.faults) == (BEANS_2, {})


@pytest.mark.parametrize("break_file", [damage, os.unlink, lambda path: path.write_bytes(UNLOADABLE.to_bytes())])
def test_broken_configured_model_falls_back_to_its_copy(harness, configured_model, break_file):
    harness.step()
    break_file(configured_model)
    harness.restart()
    assert harness.receiver.model == BEANS
    assert "last good copy" in harness.receiver.faults["model"]


@pytest.mark.parametrize("repair", ["mended", "shipped"])
def test_device_with_no_model_recovers(harness, configured_model, repair):
    damage(configured_model)
    harness.restart()
    assert (harness.step(), harness.receiver.model) == (False, None)
    assert "nothing is diagnosed" in harness.receiver.faults["model"]
    if repair == "mended":
        configured_model.write_bytes(BEANS_2.to_bytes())
        assert harness.step()
    else:
        harness.install(BEANS_2)
    assert (harness.receiver.model, harness.receiver.faults) == (BEANS_2, {})


def test_damaged_settings_fall_back_to_the_config_and_are_fetched_again(harness):
    harness.install(b"interval: 7", "settings")
    damage(harness.find_file(b"interval: 7"))
    harness.restart()
    assert (harness.receiver.config.interval, list(harness.receiver.faults)) == (300, ["settings"])
    assert [harness.step(), harness.step()] == [False, True]
    assert (harness.receiver.config.interval, harness.receiver.faults) == (7, {})


def test_damaged_ledger_falls_back_to_its_spare(harness):
    harness.install(BEANS)
    damage(harness.updates_dir / "ledger.json")
    harness.restart()
    harness.step()
    assert (harness.receiver.model, harness.receiver.faults) == (BEANS, {})
    assert (harness.updates_dir / "ledger.json").read_bytes() == (
        harness.updates_dir / "ledger.spare.json"
    ).read_bytes()


def test_lost_ledger_is_set_aside_and_rebuilt_from_the_broker(harness):
    update = harness.install(BEANS)
    for path in harness.updates_dir.glob("ledger*"):
        path.write_bytes(b"\0\xff")
    harness.restart()
    assert harness.receiver.model == SIMULATED
    assert "damaged" in harness.receiver.faults["update"]
    assert (harness.wait_for_outcome(update).status, harness.receiver.model) == ("installed", BEANS)
    assert (harness.updates_dir / "ledger.damaged").read_bytes() == b"\0\xff"


def test_state_of_a_newer_leafedge_is_left_alone(harness):
    harness.install(BEANS)
    (harness.updates_dir / "ledger.json").write_text('{"format": 3}')
    before = {path: path.read_bytes() for path in harness.updates_dir.iterdir()}
    harness.restart(model="coffee")
    harness.step()
    assert (harness.receiver.model, harness.receiver.subscriptions) == (COFFEE, frozenset())
    assert "upgrade leafedge" in harness.receiver.faults["update"]
    assert {path: path.read_bytes() for path in harness.updates_dir.iterdir()} == before


def test_full_disk_postpones_an_update_without_fetching_it(harness, monkeypatch):
    monkeypatch.setattr("edge.updates.receiver.RETRY_SECONDS", 0)
    update = harness.ship(BEANS)
    with monkeypatch.context() as full:
        full.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
        assert (harness.wait_for_outcome(update).status, harness.delivered) == ("postponed", [update.topic])
        assert "No space left" in harness.receiver.faults["update"]
    assert (harness.wait_for_outcome(update).status, harness.receiver.faults) == ("installed", {})


def test_state_dir_that_cannot_be_written_leaves_a_working_device(harness):
    (harness.folder / "state").write_text("a file, where a folder should be")
    harness.restart()
    assert (harness.wait_for_outcome(harness.ship(BEANS)).status, harness.receiver.model) == ("postponed", SIMULATED)


def test_swap_that_cannot_be_recorded_does_not_happen(harness, monkeypatch):
    def read_only(path, content):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(store, "_write_file", read_only)
    assert "Read-only" in harness.wait_for_outcome(harness.ship(b"interval: 7", "settings")).detail
    assert (harness.receiver.config.interval, harness.receiver.health.shipped) == (300, ())


class Killed(BaseException):
    pass


@contextmanager
def killed_at_sync(number):
    """Expect the block to be killed at an fsync, after `number` of them have succeeded."""
    real_fsync = os.fsync
    calls = itertools.count()

    def fsync(descriptor):
        if next(calls) >= number:
            raise Killed
        real_fsync(descriptor)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(os, "fsync", fsync)
        yield


@pytest.mark.parametrize(("sync", "after"), [(0, BEANS), (1, BEANS), (2, BEANS), (3, BEANS), (4, BEANS_2)])
def test_kill_at_any_write_leaves_the_old_model_or_the_new(harness, sync, after):
    harness.install(BEANS)
    update = harness.ship(BEANS_2)
    with killed_at_sync(sync):
        harness.wait_for_outcome(update)
    harness.restart()
    assert harness.receiver.model == after
    assert harness.receiver.health.interrupted == (after == BEANS)
    assert ("cut short" in harness.receiver.faults.get("update", "")) == (after == BEANS)
    assert (harness.wait_for_outcome(update).status, harness.receiver.model, harness.receiver.faults) == (
        "installed",
        BEANS_2,
        {},
    )


def test_model_whose_smoke_test_keeps_ending_the_daemon_is_given_up(harness, monkeypatch):
    monkeypatch.setattr("edge.updates.download.SmokeTest", lambda _: SimpleNamespace(poll=lambda: False))
    update = harness.ship(BEANS)
    for _ in range(3):
        harness.step()
        harness.step()
        assert harness.find_outcome(update).status == "trying"
        harness.restart()
    assert "each of 3 smoke tests" in harness.wait_for_outcome(update).detail
    assert harness.receiver.model == SIMULATED
