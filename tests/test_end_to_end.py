"""The whole path from photos to an MQTT subscriber, through the real commands."""

import subprocess
import sys
from pathlib import Path

from edge.vision.photo import read_photo
from leafedge import Diagnoser
from tests.broker import TIMEOUT_SECONDS, Mosquitto, Subscriber


def test_drawn_photos_reach_a_subscriber_through_train_convert_and_run(drawn, model, tmp_path):
    photos = tmp_path / "photos"
    photos.mkdir()
    for photo in (drawn / "test").glob("*/000[0-3].jpg"):
        (photos / f"{photo.parent.name}-{photo.name}").write_bytes(photo.read_bytes())
    config = tmp_path / "device.yaml"
    with Mosquitto(tmp_path) as broker, Subscriber(broker.port) as subscriber:
        config.write_text(
            f"device: bench\nmodel: {model}\ncamera: {{type: folder, path: photos}}\ninterval: 0.01\n"
            f"state_dir: state\nmqtt: {{host: 127.0.0.1, port: {broker.port}}}\n"
        )
        daemon = subprocess.Popen([sys.executable, "-m", "leafedge", "run", "--config", config])
        try:
            diagnoses = subscriber.diagnoses(12)
            sent_photos = subscriber.wait_for("photo", 12)
            image = subscriber.latest("image")
        finally:
            daemon.terminate()
        assert daemon.wait(TIMEOUT_SECONDS) == 0
        subscriber.latest("availability", lambda message: message.payload == b"offline")

    diagnoser = Diagnoser(model)
    correct = 0
    for diagnosis in diagnoses:
        name = Path(diagnosis["source"]).name
        expected = diagnoser.diagnose(photos / name).to_dict() | {
            "source": diagnosis["source"],
            "device": "bench",
        }
        assert {key: diagnosis[key] for key in expected} == expected
        assert any(diagnosis["id"].encode() in photo.payload for photo in sent_photos)
        answer = diagnosis["labels"] or [diagnosis["status"]]
        if answer == [name.split("-")[0]]:
            correct += 1
    assert correct >= 11
    assert read_photo(image.payload).ndim == 3
