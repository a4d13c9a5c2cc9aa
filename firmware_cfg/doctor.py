"""Checking a device part by part. Nothing is written, and a running daemon is asked and never displaced."""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from edge.cameras.opening import open_camera
from edge.config.camera import FolderConfig, VideoConfig
from edge.config.device import DeviceConfig, HubConfig, load_device_config, load_hub_config
from edge.daemon.checks import aim
from edge.delegates import Engine, open_engine
from edge.errors import ConfigError, LeafedgeError
from edge.mqtt.messages import Reply
from edge.system.board import DISK_RESERVE, BoardReadings, read_board
from edge.vision.model_file import load_model
from firmware_cfg.provision.configs import DEVICE_CONFIG, HUB_CONFIG
from firmware_cfg.provision.services import DAEMON, HUB
from firmware_cfg.provision.system import unit_state
from firmware_cfg.visit import BrokerError, Health, Visit, doctors_account

_LOW_DISK_MB = 500
_WHOLE_LEAF = 0.5
"""A leaf that takes less of the frame than this is better scanned."""
_DECLINED = {
    "dark": "too dark; try by day, or add light",
    "overexposed": "too bright; shade the lens, or point it away from the sky",
    "blurred": "blurred; wipe the lens, and focus it or move it back",
    "too_small": "too few pixels; raise camera.size",
    "no_leaf": "no leaf of this model's crop; point the camera at one, and check `model`",
    "unsure": "unsure; move closer, or find even light",
}


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warn", "FAIL"]
    part: str
    text: str
    """Unless all is well, it ends with the fix."""


def frame_findings(reply: Reply, *, scanning: bool) -> list[Finding]:
    if not (verdict := reply.verdict):
        return [Finding("FAIL", "camera", reply.error or "it gave no frame; check its cable")]
    findings = [Finding("ok", "camera", "it gives frames")]
    if reply.sharpness is not None and verdict.reason not in ("dark", "overexposed"):
        focus, sharp = f"{reply.sharpness:.1f} times the least sharpness that the model accepts", reply.sharpness >= 1
        findings.append(Finding("ok", "focus", focus) if sharp else Finding("warn", "focus", f"{focus}; refocus"))
    if reply.leaf_size is not None and (scanning or verdict.status != "no_leaf"):
        size = f"a leaf takes about {reply.leaf_size:.0%} of the frame's shorter side"
        fits = scanning or reply.leaf_size >= _WHOLE_LEAF
        fix = "" if fits else "; move the camera closer, or set `scan: true`"
        findings.append(Finding("ok" if fits else "warn", "leaf size", size + fix))
    if declined := _DECLINED.get(verdict.reason or verdict.status):
        return [*findings, Finding("warn", "verdict", declined)]
    found = f": {', '.join(verdict.labels)}" if verdict.labels else ""
    return [*findings, Finding("ok", "verdict", f"{verdict.status}{found}")]


def board_findings(readings: BoardReadings, state_dir: Path, hot: float | None) -> list[Finding]:
    unset = "not set from the network, so times are marked unverified; connect the board, or fit an RTC battery"
    findings = [Finding("ok", "clock", "synchronized") if readings.clock == "synchronized" else _warn("clock", unset)]
    free = f"{readings.disk_free_mb:,} MB free for {state_dir}"
    if readings.disk_free_mb >= _LOW_DISK_MB:
        findings.append(Finding("ok", "disk", free))
    else:
        full = readings.disk_free_mb * 10**6 <= DISK_RESERVE
        findings.append(Finding("FAIL" if full else "warn", "disk", f"{free}; delete files, or use a larger card"))
    if hot and readings.temperature is not None:
        heat = f"{readings.temperature:g} °C"
        cool = readings.temperature < hot
        findings.append(Finding("ok", "heat", heat) if cool else _warn("heat", f"{heat}; shade the board, or vent it"))
    return findings


def _warn(part: str, text: str) -> Finding:
    return Finding("warn", part, text)


_FRAME_WITHIN = 60.0
_KERNELS = {
    "edgetpu": "a Coral",
    "xnnpack": "the CPU, with XNNPACK",
    "builtin": "the CPU, with built-in kernels, since this runtime has no XNNPACK for int8",
}


def examine(path: Path | None = None) -> Iterator[Finding]:
    """With no `path`, the provisioned board and its services."""
    states = {} if path else {unit: state for unit in (DAEMON, HUB) if (state := unit_state(unit))}
    path = path or _provisioned_config(states)
    try:
        config = load_hub_config(path)
        config = load_device_config(path) if isinstance(config, DeviceConfig) else config
    except ConfigError as error:
        yield Finding("FAIL", "config", str(error))
        return
    yield Finding("ok", "config", str(path))
    for unit, state in states.items():
        fix = "" if state == "active" else f"; see journalctl -u {unit}, then sudo systemctl restart {unit}"
        yield Finding("FAIL" if fix else "ok", "service", f"{unit} is {state}{fix}")
    yield from _connected_parts(config, running=states.get(DAEMON) == "active")
    state_dir = config.state_dir.resolve()
    existing = next(folder for folder in (state_dir, *state_dir.parents) if folder.exists())
    yield from board_findings(read_board(existing), state_dir, config.hot if isinstance(config, DeviceConfig) else None)


def _provisioned_config(states: dict[str, str]) -> Path:
    path = Path("/", HUB_CONFIG if list(states) == [HUB] else DEVICE_CONFIG)
    if not path.exists():
        raise ConfigError(f"{path}: missing; run `sudo leafedge provision`, or pass --config FILE")
    if not os.access(path, os.R_OK):
        raise ConfigError(f"{path}: only root may read it; run `sudo leafedge doctor`")
    return path


def _connected_parts(config: HubConfig, *, running: bool) -> Iterator[Finding]:
    health = frame = None
    try:
        Visit(config.mqtt).close()
        if isinstance(config, DeviceConfig):
            with closing(Visit(doctors_account(config.mqtt))) as visit:
                health = visit.health(config.device)
                if health and health.model and not _from_files(config):
                    frame = visit.aim(config.device)
        yield Finding("ok", "broker", f"{config.mqtt.address} accepts {config.mqtt.username or 'anyone'}")
    except (BrokerError, ConfigError) as error:
        yield Finding("FAIL", "broker", f"{config.mqtt.address}: {error}")
    if not isinstance(config, DeviceConfig):
        return
    if health:
        yield from _as_the_daemon_sees_it(config, health, frame)
    elif running:
        yield Finding(
            "FAIL",
            "daemon",
            "it runs but is not on the broker, so it cannot be asked about its camera and model; "
            "mend the broker, or run sudo systemctl stop leafedge to check those",
        )
    else:
        yield from _at_first_hand(config)


def _as_the_daemon_sees_it(config: DeviceConfig, health: Health, frame: Reply | None) -> Iterator[Finding]:
    yield Finding("ok", "daemon", f"online as {config.device}, with {health.queue} messages waiting")
    for kind, reason in health.refused.items():
        yield Finding("FAIL", "broker", f"it refuses {kind} ({reason}); provision the broker's board, or mend its ACL")
    if health.model and "model" not in health.faults:
        yield Finding("ok", "model", health.model)
    if health.delegate and "delegate" not in health.faults:
        yield Finding("ok", "delegate", _KERNELS.get(health.delegate, health.delegate))
    for part, fault in health.faults.items():
        yield Finding("warn" if part in ("delegate", "heat") else "FAIL", part, fault)
    if frame:
        yield from frame_findings(frame, scanning=bool(config.scan))
    elif health.camera.error:
        yield Finding("FAIL", "camera", health.camera.error)
    elif health.model:
        yield Finding("ok", "camera", "the daemon reads its files")


def _at_first_hand(config: DeviceConfig) -> Iterator[Finding]:
    try:
        engine = open_engine(load_model(config.model), config.delegate, config.threads)
    except LeafedgeError as error:
        yield Finding("FAIL", "model", str(error))
        return
    with closing(engine):
        yield Finding("ok", "model", engine.diagnoser.card.name)
        frame = _take_frame(config, engine)
        yield Finding("warn" if engine.fault else "ok", "delegate", engine.fault or _KERNELS[engine.kernels])
    if frame:
        yield from frame_findings(frame, scanning=bool(config.scan))
    else:
        yield Finding("warn", "camera", "there is no photo to try; put one in camera.path")


def _take_frame(config: DeviceConfig, engine: Engine) -> Reply | None:
    deadline = time.monotonic() + _FRAME_WITHIN
    try:
        with closing(open_camera(config.camera)) as camera:
            while not (frame := camera.capture()):
                if (error := camera.health().error) or time.monotonic() > deadline:
                    return Reply(ok=False, error=error)
                if camera.exhausted:
                    return None
                time.sleep(0.05)
    except ConfigError as mistake:
        return Reply(ok=False, error=str(mistake))
    return aim(engine.diagnoser, frame.pixels, config.scanning)


def _from_files(config: DeviceConfig) -> bool:
    return isinstance(config.camera, FolderConfig | VideoConfig)
