"""Readings of the computer that the daemon runs on."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

_THERMAL_ZONE = Path("/sys/class/thermal/thermal_zone0/temp")
_TIME_SYNCED = Path("/run/systemd/timesync/synchronized")


@dataclass(frozen=True)
class BoardReadings:
    temperature: float | None
    """Degrees Celsius, if the system has a sensor."""
    disk_free_mb: int
    clock: Literal["synchronized", "unverified"]


def read_board(state_dir: Path) -> BoardReadings:
    try:
        temperature = round(int(_THERMAL_ZONE.read_text()) / 1000, 1)
    except (OSError, ValueError):
        temperature = None
    clock: Literal["synchronized", "unverified"] = "synchronized" if _TIME_SYNCED.exists() else "unverified"
    return BoardReadings(temperature, shutil.disk_usage(state_dir).free // 10**6, clock)
