"""The profiles of the supported boards, and the system settings that they need."""

import re
from dataclasses import dataclass
from pathlib import Path

from firmware_cfg.provision.plan import Plan, remove_block

BOOT_CONFIG = "boot/firmware/config.txt"
SENSORS = tuple(name + socket for socket in ("", ",cam0") for name in ("ov5647", "imx219", "imx477", "imx708"))
"""Values for `dtoverlay`. A board with two camera sockets uses the second unless `cam0` is added."""
_UDEV_RULES = Path(__file__).parent.with_name("70-leafedge.rules")


@dataclass(frozen=True)
class BoardProfile:
    """The defaults and system settings for one kind of board."""

    model_pattern: str | None
    """A regular expression that matches the board's name in the device tree."""
    camera: str
    hot_celsius: int = 75
    """The daemon slows down from this temperature, which is below the one at which the board throttles itself."""
    watchdog_seconds: int | None = None
    """The time after which the hardware resets a hung system. A Pi's watchdog counts only to about 16 s."""
    groups: tuple[str, ...] = ("video", "plugdev", "apex")
    """The groups through which the daemon's user may open cameras and Corals."""
    drop_in: str | None = None
    """The name of a systemd drop-in that the daemon's unit needs on this board."""

    @property
    def is_pi(self) -> bool:
        return self.camera == "picamera2"


BOARDS = {
    "pi-zero-2w": BoardProfile("Raspberry Pi Zero 2", "picamera2", hot_celsius=70, watchdog_seconds=14),
    "pi-3": BoardProfile("Raspberry Pi (Compute Module )?3", "picamera2", hot_celsius=70, watchdog_seconds=14),
    "pi-4": BoardProfile("Raspberry Pi (Compute Module )?4", "picamera2", watchdog_seconds=14),
    "pi-5": BoardProfile("Raspberry Pi (Compute Module )?5", "picamera2", watchdog_seconds=14),
    "jetson-orin": BoardProfile(
        r"\bOrin\b",
        "jetson",
        hot_celsius=85,
        watchdog_seconds=60,
        groups=("video", "render", "plugdev", "apex"),
        drop_in="jetson.conf",
    ),
    "generic": BoardProfile(None, "usb"),
}


def detect_board(root: Path) -> str:
    """Return the name of the profile that matches the device tree under `root`, or `generic`."""
    model_file = root / "sys/firmware/devicetree/base/model"
    model = model_file.read_text(errors="replace") if model_file.is_file() else ""
    for name, board in BOARDS.items():
        if board.model_pattern and re.search(board.model_pattern, model):
            return name
    return "generic"


def plan_board(plan: Plan, board: BoardProfile, sensor: str | None) -> None:
    """Plan the udev rules, the hardware watchdog, the journal and a Pi's boot settings."""
    plan.add_generated("etc/udev/rules.d/70-leafedge.rules", _UDEV_RULES.read_text())
    if board.watchdog_seconds:
        # Drop-ins apply in the order of their names. Raspberry Pi OS Trixie's start with 40, and set a longer
        # watchdog time and a journal that is kept only in memory, where a reset would erase its own cause.
        watchdog = f"[Manager]\nRuntimeWatchdogSec={board.watchdog_seconds}\n"
        plan.add_generated("etc/systemd/system.conf.d/50-leafedge.conf", watchdog)
        journal = "[Journal]\nStorage=persistent\nSystemMaxUse=32M\n"
        plan.add_generated("etc/systemd/journald.conf.d/50-leafedge.conf", journal)
    if board.is_pi:
        plan.add_block(BOOT_CONFIG, _format_boot_settings(remove_block(plan.read_text(BOOT_CONFIG)), sensor))


def _format_boot_settings(owner_text: str, sensor: str | None) -> str:
    """Return leafedge's lines for config.txt. Later lines win there, so a default that the owner sets is left out."""
    defaults = {"dtparam=watchdog": "on"}
    if not sensor:
        defaults["camera_auto_detect"] = "1"
    lines = ["[all]"]
    for key, value in defaults.items():
        if not re.search(rf"(?m)^\s*{key}\b", owner_text):
            lines.append(f"{key}={value}")
    if sensor:
        lines += ["camera_auto_detect=0", f"dtoverlay={sensor}"]
    return "\n".join(lines) + "\n"
