from functools import partial

import pytest

from edge.system import board
from tests.device import ManualClock
from tests.edge.daemon.offline import OfflineDevice


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def start(tmp_path, clock):
    """Starts an `OfflineDevice` with the given settings. A second call is a restart, on the same state folder."""
    return partial(OfflineDevice, tmp_path, clock)


@pytest.fixture(autouse=True)
def thermal_zone(tmp_path, monkeypatch):
    """The file that holds the board's temperature. It starts missing, so that this machine's heat has no effect."""
    path = tmp_path / "thermal_zone"
    monkeypatch.setattr(board, "_THERMAL_ZONE", path)
    return path
