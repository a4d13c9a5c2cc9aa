import re
import subprocess

import pytest

from firmware_cfg.provision.boards import BOOT_CONFIG, detect_board
from tests.firmware_cfg.boards import provision, write_text


def test_boot_settings_apply_to_every_model_and_yield_to_the_owners(tmp_path):
    write_text(tmp_path, BOOT_CONFIG, "camera_auto_detect=0\ndtoverlay=ov9281\n[pi4]\narm_boost=1")
    provision(tmp_path, "--board", "pi-zero-2w")
    ours = (tmp_path / BOOT_CONFIG).read_text().partition("arm_boost=1\n")[2].splitlines()
    assert ours[1:-1] == ["[all]", "dtparam=watchdog=on"]


@pytest.mark.parametrize(
    ("model", "board"),
    [
        ("Raspberry Pi Zero 2 W Rev 1.0", "pi-zero-2w"),
        ("Raspberry Pi 3 Model B Plus Rev 1.3", "pi-3"),
        ("Raspberry Pi Compute Module 4 Rev 1.0", "pi-4"),
        ("Raspberry Pi 5 Model B Rev 1.0", "pi-5"),
        ("NVIDIA Jetson Orin Nano Developer Kit", "jetson-orin"),
        ("Pine64 RockPro64", "generic"),
    ],
)
def test_the_board_is_known_by_its_device_tree(tmp_path, model, board):
    write_text(tmp_path, "sys/firmware/devicetree/base/model", f"{model}\0")
    assert detect_board(tmp_path) == board


def test_a_sensor_can_be_in_the_first_socket(tmp_path):
    provision(tmp_path, "--board", "pi-5", "--sensor", "imx708,cam0")
    assert "camera_auto_detect=0\ndtoverlay=imx708,cam0\n" in (tmp_path / BOOT_CONFIG).read_text()


def test_the_watchdog_and_the_journal_outrank_those_of_trixie(tmp_path):
    write_text(tmp_path, "usr/lib/systemd/system.conf.d/40-rpi-enable-watchdog.conf", "RuntimeWatchdogSec=1m\n")
    write_text(tmp_path, "usr/lib/systemd/journald.conf.d/40-rpi-volatile-storage.conf", "Storage=volatile\n")
    provision(tmp_path, "--board", "pi-5")
    command = ["systemd-analyze", f"--root={tmp_path}", "cat-config", "systemd/system.conf", "systemd/journald.conf"]
    merged = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    settings = dict(re.findall(r"(?m)^(\w+)=(.*)", merged))
    assert (settings["RuntimeWatchdogSec"], settings["Storage"]) == ("14", "persistent")


def test_the_owner_is_told_the_steps_that_only_a_person_can_take(tmp_path):
    notes = provision(tmp_path, "--board", "jetson-orin", "--access-point", "farm", "--country", "KE")
    assert "jetson-io.py" in notes
    assert "When Android says" in notes
