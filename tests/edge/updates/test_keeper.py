import signal

import pytest

from edge.config.mqtt import MqttConfig
from edge.updates.keeper import RollbackKeeper
from tests.broker import Mosquitto, wait_until
from tests.edge.updates.workstation import Workstation


@pytest.mark.parametrize("shipped_since", [False, True])
def test_rollback_that_a_crash_undid_is_put_back(tmp_path, shipped_since):
    path = tmp_path / "hub" / "rollbacks.json"
    with Mosquitto(tmp_path, settings=f"persistence true\npersistence_location {tmp_path}/") as broker:
        workstation = Workstation(tmp_path, broker)
        workstation.ship("beans")
        broker.stop(signal.SIGTERM)  # This is the broker's last save.
        broker.start()
        workstation.ship("--rollback")
        rollbacks = workstation.read_updates()
        with RollbackKeeper(MqttConfig(port=broker.port), path):
            wait_until(path.exists, "the copy")
            if shipped_since:
                workstation.ship("simulated")
                wait_until(lambda: b'"superseded":true' in path.read_bytes(), "the keeper to see the newer model")
                assert workstation.read_updates()[0].manifest.has_model
            broker.stop()
            (tmp_path / "after the power cut.json").write_bytes(path.read_bytes())
    with broker, RollbackKeeper(MqttConfig(port=broker.port), tmp_path / "after the power cut.json"):
        wait_until(lambda: workstation.read_updates() == rollbacks, "the rollback")
    assert rollbacks[0].manifest.is_rollback
