import json
import os
import re
import shutil
from pathlib import Path

import pytest

from edge.mqtt.commands import AimReply, LeafVerdict
from edge.system.board import BoardReadings
from edge.vision.card import ONLY_ALARMS
from edge.vision.model_file import load_model
from firmware_cfg.doctor import check_board, check_frame
from tests.broker import free_port, wait_until
from tests.cli import leafedge
from tests.device import LeafedgeProcess
from tests.edge.daemon.offline import write_model
from tests.firmware_cfg.boards import (
    AccountClient,
    downgrade_record,
    join_device,
    provision,
    reload_accounts,
    running_main_board,
    snapshot,
    write_text,
)

CONFIG = "etc/leafedge/device.yaml"


@pytest.fixture(autouse=True)
def generous_broker_timeout(monkeypatch):
    monkeypatch.setattr("firmware_cfg.doctor.BROKER_TIMEOUT_SECONDS", 60)


def doctor(root, status=0):
    """Run `leafedge doctor`, and return each part's level and text."""
    lines = leafedge("doctor", "--config", root / CONFIG, status=status).stdout.splitlines()
    return {part: f"{level} {text}" for level, part, text in (re.split(r"\s{2,}", line, maxsplit=2) for line in lines)}


def test_with_no_daemon_it_takes_a_frame_itself_and_writes_nothing(tmp_path):
    with running_main_board(tmp_path, "--camera", "simulated") as (root, _):
        before, found = snapshot(root), doctor(root)
        assert snapshot(root) == before
        assert all(found[part].startswith("ok") for part in ("broker", "model", "delegate", "focus", "verdict"))
        assert {"leaf size", "clock", "disk"} <= set(found)
        assert "tls" not in found
        write_text(root, "etc/leafedge/secrets/device", "wrong")
        assert "check mqtt.username and mqtt.password_file" in doctor(root, status=1)["broker"]


def test_a_joined_boards_daemon_is_asked_and_stays_connected(tmp_path):
    with running_main_board(tmp_path) as (main, broker):
        root = join_device(main, "bed-2", "--camera", "simulated")
        reload_accounts(broker)
        with (
            LeafedgeProcess("run", "--config", root / CONFIG),
            AccountClient(main, broker.port, "operator") as operator,
        ):
            wait_until(lambda: {"leafedge/bed-2/health", "leafedge/bed-2/availability"} <= operator.take_topics())
            found = doctor(root)
            assert found["daemon"].startswith("ok online as bed-2")
            assert "times the least sharpness" in found["focus"]
            assert "leafedge/bed-2/command/aim" in operator.take_topics()
            assert (tmp_path / "mosquitto.log").read_text().count(" as leafedge-bed-2 ") == 1
            (root / "etc/leafedge/secrets/doctor").unlink()
            write_text(root, CONFIG, (root / CONFIG).read_text().replace("device-bed-2", "phone"))
            write_text(root, "etc/leafedge/secrets/device", (main / "etc/leafedge/secrets/phone").read_text())
            assert "may not ask the daemon" in doctor(root, status=1)["camera"]


def test_a_picamera2_broken_by_pips_numpy_is_named(tmp_path, monkeypatch):
    write_text(
        tmp_path, "modules/picamera2.py", "raise ValueError('dtype size changed, may indicate binary incompatibility')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "modules"), prepend=os.pathsep)
    provision(tmp_path, "--board", "pi-4", "--port", free_port())
    found = doctor(tmp_path, status=1)
    assert re.match("FAIL .*numpy", found["camera"])
    assert re.match("FAIL .*check that it is running", found["broker"])


def test_a_shipped_model_is_checked_in_place_of_the_configured_one(tmp_path):
    provision(tmp_path, "--camera", "simulated", "--model", "simulated", "--port", free_port())
    released = Path(__file__).parents[1] / "released"
    updates = shutil.copytree(released / "0.2.0/updates", tmp_path / "var/lib/leafedge/updates")
    ledger = json.loads((updates / "ledger.json").read_text())
    (updates / "ledger.json").write_text(json.dumps(ledger | {"configured": {}}))
    before = snapshot(tmp_path)
    shipped = load_model(released / "0.1.0/model.tflite").card.name
    assert shipped != load_model("simulated").card.name
    assert doctor(tmp_path, status=1)["model"].startswith(f"ok {shipped}")
    assert snapshot(tmp_path) == before
    next(updates.glob("model-*")).write_bytes(b"damaged")
    assert doctor(tmp_path, status=1)["model"].startswith("FAIL The shipped model cannot be used")


def test_an_upgraded_farm_is_told_how_to_close_plain_mqtt(tmp_path):
    provision(tmp_path, "--camera", "simulated", "--port", free_port())
    downgrade_record(tmp_path)
    provision(tmp_path)
    assert re.match("warn .*in the clear.*provision --no-plain-mqtt", doctor(tmp_path, status=1)["tls"])


def test_a_board_that_sends_in_the_clear_is_told_to_join_again(tmp_path):
    # 127.0.0.2 stands for another computer.
    provision(tmp_path, "--camera", "simulated", "--broker", "127.0.0.2", "--port", free_port())
    assert re.match("warn .*in the clear; join again", doctor(tmp_path, status=1)["tls"])


def test_a_damaged_model_or_config_is_named(tmp_path):
    provision(tmp_path, "--port", free_port())
    write_text(tmp_path, "etc/leafedge/cut.tflite", "short")
    config = (tmp_path / CONFIG).read_text()
    write_text(tmp_path, CONFIG, config + "model: cut.tflite\n")
    assert re.match("FAIL .*leafedge convert", doctor(tmp_path, status=1)["model"])
    write_text(tmp_path, CONFIG, config + "intervall: 3\n")
    assert re.match("FAIL .*did you mean 'interval'", doctor(tmp_path, status=1)["config"])


def test_the_strictness_and_a_model_that_can_only_alarm_are_named(tmp_path):
    provision(tmp_path, "--camera", "simulated", "--port", free_port())
    settings = f"model: {write_model(tmp_path, task={'healthy': ()})}\nstrictness: strict\n"
    write_text(tmp_path, CONFIG, (tmp_path / CONFIG).read_text() + settings)
    found = doctor(tmp_path, status=1)
    assert found["model"].endswith("with strictness strict")
    assert found["labels"] == f"FAIL {ONLY_ALARMS}"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("model: bens", "did you mean 'beans'"),
        ("language: xx", "device.yaml: language: "),
        ("advice: gone.yaml", "gone.yaml: No such file"),
    ],
)
def test_a_mistyped_model_language_or_advice_fails_the_config(tmp_path, line, expected):
    provision(tmp_path, "--port", free_port())
    write_text(tmp_path, CONFIG, f"{(tmp_path / CONFIG).read_text()}{line}\n")
    found = doctor(tmp_path, status=1)
    assert list(found) == ["config"]
    assert expected in found["config"]


@pytest.mark.parametrize(
    ("status", "reason", "leaf_size", "scanning", "warned"),
    [
        ("healthy", None, 1.0, False, {}),
        ("healthy", None, 0.3, False, {"leaf size": "scan: true"}),
        ("diseased", None, 0.3, True, {}),
        ("poor_image", "dark", None, False, {"verdict": "add light"}),
        ("no_leaf", None, 0.3, False, {"verdict": "check `model`"}),
        ("poor_image", "strange_light", None, False, {"verdict": "add white light"}),
        ("unsure", "unfamiliar", 0.3, False, {"verdict": "train on this camera's pictures"}),
    ],
)
def test_a_frame_that_could_be_better_comes_with_its_fix(status, reason, leaf_size, scanning, warned):
    reply = AimReply(
        ok=True, verdict=LeafVerdict(status=status, reason=reason, confidence=1), sharpness=2, leaf_size=leaf_size
    )
    found = {one.part: one.text for one in check_frame(reply, scanning=scanning) if one.level != "ok"}
    assert found.keys() == warned.keys()
    assert all(warned[part] in found[part] for part in warned)


def test_leaves_that_are_too_far_say_how_much_closer_to_go():
    verdict = LeafVerdict(status="poor_image", reason="too_far", confidence=1)
    reply = AimReply(ok=True, verdict=verdict, sharpness=2, leaf_size=0.05, closer=2.5)
    (warning,) = (one for one in check_frame(reply, scanning=True) if one.level != "ok")
    assert warning.part == "leaf size" and "about 2.5 times closer" in warning.text


@pytest.mark.parametrize(
    ("readings", "levels"),
    [
        (BoardReadings(50, 9000, "synchronized"), ["ok", "ok", "ok"]),
        (BoardReadings(80, 200, "unverified"), ["warn", "warn", "warn"]),
        (BoardReadings(None, 10, "synchronized"), ["ok", "FAIL"]),
    ],
)
def test_clock_disk_and_heat_are_judged(readings, levels):
    assert [check.level for check in check_board(readings, Path("state"), 75)] == levels
