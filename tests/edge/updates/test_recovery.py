import errno
import os
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from edge.updates import store
from tests.edge.updates.rig import BEANS, COFFEE, SIMULATED, UNLOADABLE, damage


@pytest.fixture
def own(rig):
    """The path of the configured model."""
    path = rig.folder / "own.tflite"
    path.write_bytes(BEANS.to_bytes())
    rig.restart(model=str(path))
    return path


def test_damaged_shipped_model_gives_way_to_the_one_before_and_is_fetched_again(rig):
    rig.install(BEANS)
    rig.install(COFFEE)
    damage(rig.stored(COFFEE))
    rig.restart()
    assert rig.updates.model == BEANS
    assert f"damaged), so {BEANS.card.name} stands in" in rig.updates.faults["model"]
    assert [rig.step(), rig.step()] == [False, True]
    assert (rig.updates.model, rig.updates.faults) == (COFFEE, {})


@pytest.mark.parametrize("spoil", [damage, os.unlink, lambda path: path.write_bytes(UNLOADABLE.to_bytes())])
def test_spoilt_configured_model_gives_way_to_its_copy(rig, own, spoil):
    rig.step()
    spoil(own)
    rig.restart()
    assert rig.updates.model == BEANS
    assert "last good copy" in rig.updates.faults["model"]


@pytest.mark.parametrize("cure", ["mended", "shipped"])
def test_device_with_no_model_is_revived(rig, own, cure):
    damage(own)
    rig.restart()
    assert (rig.step(), rig.updates.model) == (False, None)
    assert "nothing is diagnosed" in rig.updates.faults["model"]
    if cure == "mended":
        own.write_bytes(COFFEE.to_bytes())
        assert rig.step()
    else:
        rig.install(COFFEE)
    assert (rig.updates.model, rig.updates.faults) == (COFFEE, {})


def test_damaged_settings_give_way_to_the_config_and_are_fetched_again(rig):
    rig.install(b"interval: 7", "settings")
    damage(rig.stored(b"interval: 7"))
    rig.restart()
    assert (rig.updates.config.interval, list(rig.updates.faults)) == (300, ["settings"])
    assert [rig.step(), rig.step()] == [False, True]
    assert (rig.updates.config.interval, rig.updates.faults) == (7, {})


def test_damaged_ledger_gives_way_to_its_spare(rig):
    rig.install(BEANS)
    damage(rig.files / "ledger.json")
    rig.restart()
    rig.step()
    assert (rig.updates.model, rig.updates.faults) == (BEANS, {})
    assert (rig.files / "ledger.json").read_bytes() == (rig.files / "ledger.spare.json").read_bytes()


def test_lost_ledger_is_set_aside_and_rebuilt_from_the_broker(rig):
    update = rig.install(BEANS)
    for path in rig.files.glob("ledger*"):
        path.write_bytes(b"\0\xff")
    rig.restart()
    assert rig.updates.model == SIMULATED
    assert "damaged" in rig.updates.faults["update"]
    assert (rig.settle(update).status, rig.updates.model) == ("installed", BEANS)
    assert (rig.files / "ledger.damaged").read_bytes() == b"\0\xff"


def test_state_of_a_newer_leafedge_is_left_alone(rig):
    rig.install(BEANS)
    (rig.files / "ledger.json").write_text('{"format": 2}')
    before = {path: path.read_bytes() for path in rig.files.iterdir()}
    rig.restart(model="coffee")
    rig.step()
    assert (rig.updates.model, rig.updates.subscriptions) == (COFFEE, frozenset())
    assert "upgrade leafedge" in rig.updates.faults["update"]
    assert {path: path.read_bytes() for path in rig.files.iterdir()} == before


def test_full_disk_postpones_an_update_without_fetching_it(rig, monkeypatch):
    monkeypatch.setattr("edge.updates.receiver.RETRY", 0)
    update = rig.put(BEANS)
    with monkeypatch.context() as full:
        full.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
        assert (rig.settle(update).status, rig.delivered) == ("postponed", [update.topic])
        assert "No space left" in rig.updates.faults["update"]
    assert (rig.settle(update).status, rig.updates.faults) == ("installed", {})


def test_state_dir_that_cannot_be_written_leaves_a_working_device(rig):
    (rig.folder / "state").write_text("a file, where a folder should be")
    rig.restart()
    assert (rig.settle(rig.put(BEANS)).status, rig.updates.model) == ("postponed", SIMULATED)


def test_swap_that_cannot_be_recorded_does_not_happen(rig, monkeypatch):
    def read_only(path, content):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(store, "write", read_only)
    assert "Read-only" in rig.settle(rig.put(b"interval: 7", "settings")).detail
    assert (rig.updates.config.interval, rig.updates.health.shipped) == (300, ())


class Killed(BaseException):
    pass


@contextmanager
def killed_at_sync(number):
    real, left = os.fsync, iter(range(number))

    def fsync(descriptor):
        if next(left, None) is None:
            raise Killed
        real(descriptor)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(os, "fsync", fsync)
        yield


@pytest.mark.parametrize(("sync", "after"), [(0, BEANS), (1, BEANS), (2, BEANS), (3, BEANS), (4, COFFEE)])
def test_end_at_any_write_leaves_the_old_model_or_the_new(rig, sync, after):
    rig.install(BEANS)
    update = rig.put(COFFEE)
    with killed_at_sync(sync):
        rig.settle(update)
    rig.restart()
    assert rig.updates.model == after
    assert rig.updates.health.interrupted == ("cut short" in rig.updates.faults.get("update", "")) == (after == BEANS)
    assert (rig.settle(update).status, rig.updates.model, rig.updates.faults) == ("installed", COFFEE, {})


def test_model_whose_trial_keeps_ending_the_daemon_is_given_up(rig, monkeypatch):
    monkeypatch.setattr("edge.updates.arrival.Trial", lambda _: SimpleNamespace(passed=bool))
    update = rig.put(BEANS)
    for _ in range(3):
        rig.step()
        rig.step()
        assert rig.outcome(update).status == "trying"
        rig.restart()
    assert "each of 3 trials" in rig.settle(update).detail
    assert rig.updates.model == SIMULATED
