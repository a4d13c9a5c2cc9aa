import pytest

from tests.edge.updates.harness import ReceiverHarness


class PassingSmokeTest:
    def __init__(self, path):
        self._path = path

    def poll(self):
        return self._path.is_file()

    def close(self):
        pass


@pytest.fixture
def harness(tmp_path, monkeypatch):
    """A receiver on which every model passes its smoke test at once. A real test starts a new interpreter."""
    monkeypatch.setattr("edge.updates.download.SmokeTest", PassingSmokeTest)
    return ReceiverHarness(tmp_path)
