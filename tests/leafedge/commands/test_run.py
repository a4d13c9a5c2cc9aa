import signal

import pytest

from tests.broker import Mosquitto, Subscriber, free_port
from tests.device import LeafedgeProcess, leaf_jpeg


def write_config(folder, port):
    (folder / "device.yaml").write_text(
        "device: bed-1\nmodel: simulated\ncamera: {type: folder, path: photos}\n"
        f"interval: 0.02\nmqtt: {{port: {port}}}\n"
    )
    return folder / "device.yaml"


@pytest.mark.parametrize("command", ["run", "hub"])
def test_config_mistake_is_one_line_and_status_78(tmp_path, command):
    config = write_config(tmp_path, free_port())
    config.write_text(config.read_text().replace("interval", "intervl"))
    with LeafedgeProcess(command, "--config", config) as refused:
        assert refused.wait() == 78
    assert refused.output == f"Error: {config}, line 4: unknown key 'intervl'; did you mean 'interval'?\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("model: bens", "model 'bens' is not bundled"),
        ("language: xx", "language: "),
        ("advice: advice.yaml", "advice.yaml"),
    ],
)
def test_missing_model_or_language_or_bad_advice_is_one_line_and_status_78(tmp_path, line, words):
    config = write_config(tmp_path, free_port())
    config.write_text(config.read_text().replace("model: simulated", line))
    (tmp_path / "advice.yaml").write_text("crops: 1\n")
    with LeafedgeProcess("run", "--config", config) as refused:
        assert refused.wait() == 78
    (error,) = refused.output.splitlines()
    assert error.startswith(f"Error: {tmp_path}") and words in error
    assert not (tmp_path / "state").exists()


def test_killed_daemon_leaves_its_will_and_loses_no_photo(tmp_path):
    (tmp_path / "photos").mkdir()
    names = [f"{number}.jpg" for number in range(20)]
    for name in names:
        (tmp_path / "photos" / name).write_bytes(leaf_jpeg(comment=name.encode()))
    with Mosquitto(tmp_path) as broker, Subscriber(broker.port) as subscriber:
        config = write_config(tmp_path, broker.port)
        with LeafedgeProcess("run", "--config", config) as killed:
            subscriber.diagnoses(3)
            killed.wait(signal.SIGKILL)
        subscriber.latest("availability", lambda message: message.payload == b"offline")

        with LeafedgeProcess("run", "--config", config) as daemon:
            daemon.word_after("connected to the broker at")
            with LeafedgeProcess("run", "--config", config) as second:
                assert second.wait() == 1
            assert "another leafedge daemon" in second.output
            subscriber.diagnoses(20)
            assert len(subscriber.wait_for("availability", 3)) == 3, "the refused daemon disturbed the first"
            assert daemon.wait(signal.SIGTERM) == 0
        subscriber.latest("availability", lambda message: message.payload == b"offline")
        assert sorted(one["source"] for one in subscriber.diagnoses(20)) == sorted(names)


def test_daemon_without_a_broker_says_so_and_stops_on_ctrl_c(tmp_path):
    with Mosquitto(tmp_path) as broker:
        broker.stop()
        with LeafedgeProcess("run", "--config", write_config(tmp_path, broker.port)) as daemon:
            daemon.word_after("Diagnoses wait in the")
            assert daemon.wait(signal.SIGINT) == 0
    assert "mqtt.port" in daemon.output and "Traceback" not in daemon.output
