"""Whatever an earlier release stored must open whole. released/README.md says how each file was written."""

import base64
import hashlib
import json
import os
import shutil
import zipfile
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import msgspec
import pytest

from edge.config.device import load_device_config
from leafedge import Diagnoser
from tests.broker import TIMEOUT_SECONDS, Mosquitto, Subscriber
from tests.cli import leafedge
from tests.device import LeafedgeProcess, read_jpeg_comment
from trainer.run import Run

RELEASE_1 = Path(__file__).parent / "released/0.1.0"
RELEASE_2 = Path(__file__).parent / "released/0.2.0"
MODEL = RELEASE_1 / "model.tflite"
MODEL_NAME = "drawn bean-5f02b8a5"
HUB_EPOCH = "c9c3bfa2"


def assert_contains(actual, stored):
    """Assert that each stored JSON value is there unchanged. A later release may add fields."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_contains(actual[key], value)
    elif isinstance(stored, list):
        for actual_item, stored_item in zip(actual, stored, strict=True):
            assert_contains(actual_item, stored_item)
    else:
        assert actual == stored


def copy_camera_photos(folder, numbers):
    """Fill a folder camera with the same names, sizes and times that the released daemons saw."""
    folder.mkdir()
    for number in numbers:
        copy = shutil.copy(RELEASE_1 / f"run/photos/val/{number:06}.jpg", folder)
        os.utime(copy, (1_700_000_000 + number,) * 2)


@contextmanager
def run_device(folder, settings, retained=None):
    """Run `leafedge run` in `folder`, with `retained` messages waiting on its broker, and yield a subscriber."""
    config = folder / "device.yaml"
    with Mosquitto(folder) as broker, Subscriber(broker.port) as subscriber:
        for topic, payload in (retained or {}).items():
            subscriber.publish(topic, payload, retain=True)
        config.write_text(
            f"device: bed-1\ncamera: {{type: folder, path: photos}}\nmqtt: {{port: {broker.port}}}\n{settings}"
        )
        with LeafedgeProcess("run", "--config", config):
            yield subscriber


def send_command(subscriber, name, **fields):
    request = f"request-{len(subscriber.messages)}"
    subscriber.publish(f"leafedge/bed-1/command/{name}", json.dumps({"request": request, **fields}))
    return subscriber.latest(request).json()


def assert_no_storage_fault(health):
    assert set(health["faults"]) <= {"clock", "heat"}, health["faults"]


def test_model_file_1_keeps_its_card_and_its_answers():
    with zipfile.ZipFile(MODEL) as archive:
        card = json.loads(archive.read("card.json"))
    assert_contains(json.loads(msgspec.json.encode(Diagnoser(MODEL).card)), card)

    output = leafedge("diagnose", RELEASE_1 / "run/photos/val", "--model", MODEL, "--json").stdout
    released = (RELEASE_1 / "diagnoses.jsonl").read_text()
    for line, released_line in zip(output.splitlines(), released.splitlines(), strict=True):
        diagnosis = json.loads(line)
        expected = json.loads(released_line)
        assert (diagnosis["model"], diagnosis["crop"]) == (MODEL_NAME, "drawn bean")
        # Another CPU or OpenCV rounds a little differently, which can tip an answer that is close to its limit.
        assert diagnosis["scores"] == pytest.approx(expected["scores"], abs=0.05)
        if expected["confidence"] > 0.7:
            assert (diagnosis["status"], diagnosis["labels"]) == (expected["status"], expected["labels"])
            assert diagnosis["hotspot"] == pytest.approx(expected["hotspot"], abs=0.05)


def test_model_file_1_still_declines_what_is_not_its_crop(rng):
    noise = rng.integers(0, 256, (64, 64, 3), dtype="uint8")
    assert Diagnoser(MODEL).diagnose(noise).status == "no_leaf"


def test_run_folder_1_keeps_its_settings_and_history():
    stored = json.loads((RELEASE_1 / "run/run.json").read_text())
    assert_contains(json.loads(msgspec.json.encode(Run(RELEASE_1 / "run").read_settings())), stored)


def test_run_folder_1_converts_to_a_model_as_accurate_as_before(tmp_path):
    folder = shutil.copytree(RELEASE_1 / "run", tmp_path / "run")
    leafedge("convert", folder, "--out", tmp_path / "new.tflite", "--no-fine-tune")
    with zipfile.ZipFile(tmp_path / "new.tflite") as archive:
        card = json.loads(archive.read("card.json"))
    expected = {
        "crop": "drawn bean",
        "credit": "Drawn by leafedge",
        "input_size": [64, 64],
        "task": {"labels": ["angular_leaf_spot", "bean_rust", "healthy"], "healthy": ["healthy"]},
        "measured": {"photos": 15, "float_accuracy": 0.8},
    }
    assert_contains(card, expected)


@pytest.mark.parametrize(
    ("release", "epoch", "done"),
    [(RELEASE_1, "b165b53c", [5, 6, 8, 9]), (RELEASE_2, HUB_EPOCH, [5, 6, 7, 8, 9])],
    ids=["format-1", "format-2"],
)
def test_outbox_sends_its_backlog_and_continues_where_it_stopped(tmp_path, release, epoch, done):
    (tmp_path / "state").mkdir()
    shutil.copy(release / "outbox.sqlite", tmp_path / "state")
    copy_camera_photos(tmp_path / "photos", [*done, 12])
    with run_device(tmp_path, f"model: {MODEL}\ninterval: 0\n") as subscriber:
        diagnoses = subscriber.diagnoses(3)
        photos = subscriber.wait_for("photo", 3)
        health = subscriber.latest("health").json()
        state = subscriber.latest("state").payload

    # The two unsent pictures arrive, and then the only photo in the folder that was not done before.
    expected = {
        f"{epoch}-{len(done) - 1}": ("000008.jpg", ["bean_rust"]),
        f"{epoch}-{len(done)}": ("000009.jpg", ["bean_rust"]),
        f"{health['epoch']}-1": ("000012.jpg", []),
    }
    assert {diagnosis["id"]: (diagnosis["source"], diagnosis["labels"]) for diagnosis in diagnoses} == expected
    assert {read_jpeg_comment(photo.payload) for photo in photos} == set(expected)
    assert (state, health["diseases"]) == (b"diseased", ["bean_rust"])
    assert_no_storage_fault(health)


def test_outbox_2_keeps_its_sent_messages_and_ignored_spots(tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "photos").mkdir()
    shutil.copy(RELEASE_2 / "outbox.sqlite", tmp_path / "state")
    with run_device(tmp_path, f"model: {MODEL}\n") as subscriber:
        health = subscriber.latest("health").json()
        diagnoses = send_command(subscriber, "resend", kind="diagnosis", epoch=HUB_EPOCH, first=1, last=3)["messages"]
        (alert,) = send_command(subscriber, "resend", kind="alert", epoch=HUB_EPOCH, first=1, last=1)["messages"]
        photo = send_command(subscriber, "photo", id=f"{HUB_EPOCH}-1")["photo"]
    assert health["ignored"] == [{"x": 0.02, "y": 0.03, "radius": 0.01}]
    assert [diagnosis["source"] for diagnosis in diagnoses] == ["000005.jpg", "000006.jpg", "000007.jpg"]
    assert_contains(alert, {"event_type": "confirmed", "labels": ["bean_rust"], "diagnosis": f"{HUB_EPOCH}-3"})
    assert read_jpeg_comment(base64.b64decode(photo)) == f"{HUB_EPOCH}-1"


def test_hub_databases_1_export_their_history_labels_and_phones(tmp_path):
    shutil.copytree(RELEASE_2 / "hub", tmp_path / "state/hub")
    config = tmp_path / "hub.yaml"
    config.write_text("state_dir: state\n")

    leafedge("export", "history", tmp_path / "history.csv", "--config", config)
    exported, released = ((folder / "history.csv").read_bytes().splitlines() for folder in (tmp_path, RELEASE_2))
    assert all(line.startswith(old + b",") for line, old in zip(exported, released, strict=True))
    leafedge("export", "photos", tmp_path / "labelled", "--config", config)
    (photo,) = (tmp_path / "labelled").rglob("*.jpg")
    assert photo.parent == tmp_path / "labelled/drawn_bean/angular_leaf_spot"
    assert Diagnoser(MODEL).diagnose(photo).labels == ["bean_rust"]  # What the farmer corrected.
    assert leafedge("pair", "--list", "--config", config).stdout.startswith("1  Amina  paired 2027-01-0")


def test_hub_databases_1_still_serve_the_paired_phone(tmp_path):
    shutil.copytree(RELEASE_2 / "hub", tmp_path / "state/hub")
    config = tmp_path / "hub.yaml"
    cookie = (RELEASE_2 / "phone-cookie.txt").read_text().strip()
    with Mosquitto(tmp_path) as broker:
        config.write_text(f"mqtt: {{port: {broker.port}}}\nhub: {{port: 0}}\n")
        with LeafedgeProcess("hub", "--config", config) as hub:
            address = "http://" + hub.word_after("http://")

            def fetch(route, cookie):
                # With a proxy's header, a request from this computer must be paired like any phone's.
                request = Request(address + route, headers={"Via": "1.1 proxy", "Cookie": cookie})
                with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                    return response.read()

            page = json.loads(fetch("api/devices/bed-1", cookie))
            photo = fetch(f"api/devices/bed-1/pictures/{HUB_EPOCH}-1/clean.jpg", cookie)
            with pytest.raises(HTTPError, match="401"):
                fetch("api/devices/bed-1", "")
    assert (page["card"]["title"], page["details"]["model"]) == ("North bed", MODEL_NAME)
    assert [(alert["event"], alert["mark"]) for alert in page["alerts"]] == [("confirmed", "seen")]
    assert [entry["id"] for entry in page["history"]] == [f"{HUB_EPOCH}-{number}" for number in (3, 2, 1)]
    assert Diagnoser(MODEL).diagnose(photo).labels == ["bean_rust"]


def assert_updates_are_in_use(folder, retained=None):
    """Run a device with the config that the updates were shipped to, and check that all three apply."""
    (folder / "photos").mkdir()
    settings = f"model: simulated\nupdate_key: {RELEASE_2 / 'farm.key.pub'}\n"

    def has_settled(message):
        statuses = [outcome["status"] for outcome in message.json()["update"]["outcomes"]]
        return len(statuses) == 3 and not {"downloading", "trying"} & set(statuses)

    with run_device(folder, settings, retained) as subscriber:
        update = subscriber.latest("health", has_settled).json()["update"]
        assert [outcome["status"] for outcome in update["outcomes"]] == ["installed"] * 3
        health = subscriber.latest("health", lambda message: message.json()["model"] == MODEL_NAME).json()
        subscriber.latest("advice", lambda message: b"Call Amina at the co-operative." in message.payload)
    assert {outcome["version"] for outcome in update["outcomes"]} == {1799065606875}
    assert (update["key"], update["model"]) == ("762238e8cff372e6", hashlib.sha256(MODEL.read_bytes()).hexdigest())
    shipped = "advice alerts collect collect_mb daylight delegate hot interval language model name scan threads"
    assert update["shipped"] == shipped.split()
    assert_contains(health, {"name": "North bed", "language": "sw", "interval": 600, "collect": True})
    assert_no_storage_fault(health)


def test_update_ledger_1_keeps_the_shipped_model_settings_and_advice(tmp_path):
    shutil.copytree(RELEASE_2 / "updates", tmp_path / "state/updates")
    assert_updates_are_in_use(tmp_path)


def test_signed_updates_1_left_on_a_broker_are_installed(tmp_path):
    messages = json.loads((RELEASE_2 / "signed-updates.json").read_text())
    assert_updates_are_in_use(tmp_path, {topic: base64.b64decode(payload) for topic, payload in messages.items()})


def test_join_bundle_1_provisions_a_board(tmp_path):
    bundle = json.loads((RELEASE_2 / "bed-2.bundle").read_text())
    leafedge("provision", "--root", tmp_path, "--board", "generic", "--join", RELEASE_2 / "bed-2.bundle")

    config = load_device_config(tmp_path / "etc/leafedge/device.yaml")
    assert (config.device, config.language, config.interval, config.daylight) == ("bed-2", "sw", 60, "06:30-18:00")
    assert (config.alerts.confirm, config.home_assistant) == (4, False)
    assert (config.mqtt.host, config.mqtt.port, config.mqtt.username) == ("10.42.0.1", 1884, "device-bed-2")
    assert Path(config.model).read_bytes() == MODEL.read_bytes()
    assert config.update_key.read_bytes() == (RELEASE_2 / "farm.key.pub").read_bytes()
    assert config.mqtt.password_file.read_text().strip() == bundle["password"]
    assert (tmp_path / "etc/leafedge/secrets/doctor").read_text().strip() == bundle["doctor_password"]
    wifi = (tmp_path / "etc/NetworkManager/system-connections/leafedge.nmconnection").read_text()
    assert f"psk={bundle['wifi_password']}" in wifi
