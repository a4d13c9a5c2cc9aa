from contextlib import closing

import pytest

from edge.hub.storage.stores import Stores
from tests.broker import Mosquitto, Subscriber


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def publisher(broker):
    with Subscriber(broker.port, "leafedge/+/command/#") as client:
        yield client


@pytest.fixture
def stores(tmp_path):
    with closing(Stores(tmp_path / "state", disk_mb=20)) as stores:
        yield stores
