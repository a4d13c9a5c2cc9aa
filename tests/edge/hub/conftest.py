from contextlib import closing

import pytest

from edge.hub import app, ntfy, pictures
from edge.hub.storage.stores import Stores
from edge.hub.web.routes import leaf_check
from tests.broker import TIMEOUT_SECONDS, Subscriber


@pytest.fixture(autouse=True)
def generous_timeouts(monkeypatch):
    """Keep the hub from giving up on a device or an ntfy server that is only slow because the machine is busy."""
    monkeypatch.setattr(app, "REPLY_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
    monkeypatch.setattr(app, "REPLY_TIMEOUT_SECONDS_BY_COMMAND", {})
    monkeypatch.setattr(leaf_check, "OTHER_MODELS_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
    monkeypatch.setattr(pictures, "PAGE_WAIT_SECONDS", TIMEOUT_SECONDS)
    for name in ("CONNECT_TIMEOUT_SECONDS", "HEALTH_TIMEOUT_SECONDS"):
        monkeypatch.setattr(ntfy, name, TIMEOUT_SECONDS)


@pytest.fixture
def publisher(broker):
    """A client that plays a device: it publishes what the test says, and collects the hub's commands."""
    with Subscriber(broker.port, "leafedge/+/command/#") as client:
        yield client


@pytest.fixture
def stores(tmp_path):
    with closing(Stores(tmp_path / "state", disk_mb=20)) as stores:
        yield stores
