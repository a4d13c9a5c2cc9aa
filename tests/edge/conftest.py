import pytest

from edge.outbox import publisher
from tests.broker import TIMEOUT_SECONDS, Mosquitto, Subscriber


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def subscriber(broker):
    with Subscriber(broker.port) as subscriber:
        yield subscriber


@pytest.fixture
def patient_publisher(monkeypatch):
    """Lets a publisher that is closing finish sending, however busy this machine is."""
    monkeypatch.setattr(publisher, "FLUSH_SECONDS", TIMEOUT_SECONDS)
    monkeypatch.setattr(publisher, "OFFLINE_SECONDS", TIMEOUT_SECONDS)
