"""The boards that leafedge knows, and the system settings that they need."""

import re
from dataclasses import dataclass
from pathlib import Path

from firmware_cfg.provision.plan import Plan, without_block

BOOT_CONFIG = "boot/firmware/config.txt"
SENSORS = ("ov5647", "imx219", "imx477", "imx708")
_UDEV_RULES = Path(__file__).parent.with_name("70-leafedge.rules")


@dataclass(frozen=True)
class Board:
    model: str | None
    """A pattern that finds it in the device tree's name for the board."""
    camera: str
    hot: int = 75
    """The daemon slows down from this temperature, which is below the one where the board throttles itself."""
    watchdog: int | None = None
    """Seconds after which the hardware resets a hung system. A Pi's counts only to about 16."""
    groups: tuple[str, ...] = ("video", "plugdev", "apex")
    drop_in: str | None = None

    @property
    def is_pi(self) -> bool:
        return self.camera == "picamera2"


BOARDS = {
    "pi-zero-2w": Board("Raspberry Pi Zero 2", "picamera2", hot=70, watchdog=14),
    "pi-3": Board("Raspberry Pi (Compute Module )?3", "picamera2", hot=70, watchdog=14),
    "pi-4": Board("Raspberry Pi (Compute Module )?4", "picamera2", watchdog=14),
    "pi-5": Board("Raspberry Pi (Compute Module )?5", "picamera2", watchdog=14),
    "jetson-orin": Board(
        r"\bOrin\b", "jetson", hot=85, watchdog=60, groups=("video", "render", "plugdev", "apex"), drop_in="jetson.conf"
    ),
    "generic": Board(None, "usb"),
}


def detect_board(root: Path) -> str:
    tree = root / "sys/firmware/devicetree/base/model"
    model = tree.read_text(errors="replace") if tree.is_file() else ""
    return next((name for name, board in BOARDS.items() if board.model and re.search(board.model, model)), "generic")


def plan_board(plan: Plan, board: Board, sensor: str | None) -> None:
    plan.generate("etc/udev/rules.d/70-leafedge.rules", _UDEV_RULES.read_text())
    if board.watchdog:
        # The low numbers let the owner's own drop-ins win.
        plan.generate("etc/systemd/system.conf.d/10-leafedge.conf", f"[Manager]\nRuntimeWatchdogSec={board.watchdog}\n")
        plan.generate("etc/systemd/journald.conf.d/10-leafedge.conf", "[Journal]\nSystemMaxUse=32M\n")
    if board.is_pi:
        plan.block(BOOT_CONFIG, _boot_settings(without_block(plan.text(BOOT_CONFIG)), sensor))


def _boot_settings(owners: str, sensor: str | None) -> str:
    """Later lines win in config.txt, so a default is left out where the owner has a line of their own."""
    defaults = {"dtparam=watchdog": "on"} | ({} if sensor else {"camera_auto_detect": "1"})
    lines = ["[all]"]
    lines += [f"{key}={value}" for key, value in defaults.items() if not re.search(rf"(?m)^\s*{key}\b", owners)]
    lines += ["camera_auto_detect=0", f"dtoverlay={sensor}"] if sensor else []
    return "\n".join(lines) + "\n"
