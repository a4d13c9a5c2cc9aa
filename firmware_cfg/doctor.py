"""The checks of `leafedge doctor`. They write nothing, and leave a running daemon its camera and its connection."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from edge.cameras.opening import open_camera
from edge.config.camera import FolderConfig, VideoConfig
from edge.config.device import DeviceConfig, HubConfig, load_device_config, load_hub_config
from edge.config.hub import LOOPBACK_HOSTS
from edge.config.mqtt import MqttConfig
from edge.daemon.previews import check_aim
from edge.daemon.startup import check_device_config, check_hub_config
from edge.delegates import Engine, open_engine
from edge.errors import ConfigError, LeafedgeError
from edge.mqtt.blocking import BlockingClient, BrokerError, BrokerRefusedError
from edge.mqtt.commands import Aim, AimReply, ErrorReply
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from edge.mqtt.topics import topic
from edge.system.board import DISK_RESERVE_BYTES, BoardReadings, read_board
from edge.updates.receiver import UpdateReceiver
from edge.vision.card import ONLY_ALARMS
from edge.vision.scan import Scan
from firmware_cfg.provision.broker import DEVICE_ACCOUNT, DOCTOR_ACCOUNT, explain_plain_mqtt, is_plain_mqtt_open
from firmware_cfg.provision.configs import DEVICE_CONFIG, HUB_CONFIG
from firmware_cfg.provision.plan import CONFIG_DIR, Plan
from firmware_cfg.provision.record import read_record
from firmware_cfg.provision.services import DAEMON_UNIT, HUB_UNIT, read_unit_state

BROKER_TIMEOUT_SECONDS = 10.0
AIM_TIMEOUT_SECONDS = 45.0
"""Longer than the daemon itself waits for a frame, so that its own error arrives first."""
CAMERA_TIMEOUT_SECONDS = 60.0
CAMERA_POLL_SECONDS = 0.05
LOW_DISK_MB = 500
MIN_UNSCANNED_LEAF_SIZE = 0.5
"""A leaf that takes a smaller share of the frame's shorter side is better scanned."""
_FIXES_FOR_DECLINED_FRAMES = {
    "dark": "too dark; try by day, or add light",
    "overexposed": "too bright; shade the lens, or point it away from the sky",
    "blurred": "blurred; wipe the lens, and focus it or move it back",
    "too_small": "too few pixels; raise camera.size",
    "strange_light": "strange light, as from grow lamps or a camera's night mode; try by day, or add white light",
    "no_leaf": "no leaf of this model's crop; point the camera at one, and check `model`",
    "unfamiliar": (
        "unlike the photos that the model learnt from; check that `model` is for this crop, move closer, "
        "or set `collect: true` and train on this camera's pictures"
    ),
    "unsure": "unsure; move closer, or find even light",
}
_KERNEL_DESCRIPTIONS = {
    "edgetpu": "a Coral",
    "xnnpack": "the CPU, with XNNPACK",
    "builtin": "the CPU, with built-in kernels, since this runtime has no XNNPACK for int8",
}


@dataclass(frozen=True)
class DoctorCheck:
    """The result of checking one part of a device. Unless the level is `ok`, the text ends with the fix."""

    level: Literal["ok", "warn", "FAIL"]
    part: str
    text: str


def run_checks(path: Path | None = None) -> Iterator[DoctorCheck]:
    """Check the device or hub that a config describes. With no `path`, check the provisioned board and its services."""
    unit_states = {}
    if path is None:
        unit_states = {unit: state for unit in (DAEMON_UNIT, HUB_UNIT) if (state := read_unit_state(unit))}
        path = _find_provisioned_config(unit_states)
    try:
        config = _load_config(path)
    except ConfigError as error:
        yield DoctorCheck("FAIL", "config", str(error))
        return
    yield DoctorCheck("ok", "config", str(path))
    for unit, state in unit_states.items():
        if state == "active":
            yield DoctorCheck("ok", "service", f"{unit} is active")
        else:
            fix = f"see journalctl -u {unit}, then sudo systemctl restart {unit}"
            yield DoctorCheck("FAIL", "service", f"{unit} is {state}; {fix}")
    yield from _check_broker_and_device(config, path, daemon_is_active=unit_states.get(DAEMON_UNIT) == "active")
    yield from _check_encryption(config.mqtt, path)
    state_dir = config.state_dir.resolve()
    existing_folder = next(folder for folder in (state_dir, *state_dir.parents) if folder.exists())
    hot_celsius = config.hot if isinstance(config, DeviceConfig) else None
    yield from check_board(read_board(existing_folder), state_dir, hot_celsius)


def check_frame(reply: AimReply | ErrorReply, *, scanning: bool) -> Iterator[DoctorCheck]:
    """Judge the camera by one frame: its focus, the size of a leaf in it, and the model's verdict."""
    if isinstance(reply, ErrorReply):
        yield DoctorCheck("FAIL", "camera", reply.error or "it gave no frame; check its cable")
        return
    yield DoctorCheck("ok", "camera", "it gives frames")
    verdict = reply.verdict
    if reply.sharpness is not None and verdict.reason not in ("dark", "overexposed"):
        focus = f"{reply.sharpness:.1f} times the least sharpness that the model accepts"
        if reply.sharpness >= 1:
            yield DoctorCheck("ok", "focus", focus)
        else:
            yield DoctorCheck("warn", "focus", f"{focus}; refocus")
    # A leaf's size is estimated from its likeness to the training photos, so it means little if there is none.
    shows_crop = verdict.status != "no_leaf" and verdict.reason != "unfamiliar"
    if reply.closer:
        move = f"move the camera about {reply.closer:g} times closer, or raise camera.size"
        yield DoctorCheck("warn", "leaf size", f"the leaves are too small to judge; {move}")
        return
    if reply.leaf_size is not None and (scanning or shows_crop):
        size = f"a leaf takes about {reply.leaf_size:.0%} of the frame's shorter side"
        if scanning or reply.leaf_size >= MIN_UNSCANNED_LEAF_SIZE:
            yield DoctorCheck("ok", "leaf size", size)
        else:
            yield DoctorCheck("warn", "leaf size", f"{size}; move the camera closer, or set `scan: true`")
    if fix := _FIXES_FOR_DECLINED_FRAMES.get(verdict.reason or verdict.status):
        yield DoctorCheck("warn", "verdict", fix)
    elif verdict.labels:
        yield DoctorCheck("ok", "verdict", f"{verdict.status}: {', '.join(verdict.labels)}")
    else:
        yield DoctorCheck("ok", "verdict", verdict.status)


def check_board(readings: BoardReadings, state_dir: Path, hot_celsius: float | None) -> Iterator[DoctorCheck]:
    """Judge the clock, the free disk space and, if there is a limit and a sensor, the temperature."""
    if readings.clock == "synchronized":
        yield DoctorCheck("ok", "clock", "synchronized")
    else:
        fix = "connect the board to a time server, or fit a real-time clock with a battery"
        yield DoctorCheck("warn", "clock", f"not set by the network, a GPS or a real-time clock; {fix}")
    free = f"{readings.disk_free_mb:,} MB free for {state_dir}"
    if readings.disk_free_mb >= LOW_DISK_MB:
        yield DoctorCheck("ok", "disk", free)
    else:
        is_full = readings.disk_free_mb * 10**6 <= DISK_RESERVE_BYTES
        yield DoctorCheck("FAIL" if is_full else "warn", "disk", f"{free}; delete files, or use a larger card")
    if hot_celsius and readings.temperature is not None:
        temperature = f"{readings.temperature:g} °C"
        if readings.temperature < hot_celsius:
            yield DoctorCheck("ok", "heat", temperature)
        else:
            yield DoctorCheck("warn", "heat", f"{temperature}; shade the board, or vent it")


def _find_provisioned_config(unit_states: dict[str, str]) -> Path:
    path = Path("/", HUB_CONFIG if list(unit_states) == [HUB_UNIT] else DEVICE_CONFIG)
    if not path.exists():
        raise ConfigError(f"{path}: missing; run `sudo leafedge provision`, or pass --config FILE")
    if not os.access(path, os.R_OK):
        raise ConfigError(f"{path}: only root may read it; run `sudo leafedge doctor`")
    return path


def _load_config(path: Path) -> HubConfig:
    """Load a hub's config or a device's, with the checks that the hub or the daemon makes when it starts."""
    config = load_hub_config(path)
    if isinstance(config, DeviceConfig):
        config = load_device_config(path)
        check_device_config(config, path)
    else:
        check_hub_config(config, path)
    return config


def _check_broker_and_device(config: HubConfig, path: Path, *, daemon_is_active: bool) -> Iterator[DoctorCheck]:
    health: Health | None = None
    frame: AimReply | ErrorReply | None = None
    address = config.mqtt.address
    try:
        with _connect(config.mqtt, {}):  # Connecting shows that the broker accepts the config's own account.
            pass
        if isinstance(config, DeviceConfig):
            health, frame = _ask_daemon(config)
    except BrokerError as error:
        yield DoctorCheck("FAIL", "broker", f"{address}: {error.problem}")
    except ConfigError as error:
        yield DoctorCheck("FAIL", "broker", f"{address}: {error}")
    else:
        yield DoctorCheck("ok", "broker", f"{address} accepts {config.mqtt.username or 'anyone'}")
    if not isinstance(config, DeviceConfig):
        return
    if health:
        yield from _check_daemon_health(config, health, frame)
    elif daemon_is_active:
        yield DoctorCheck(
            "FAIL",
            "daemon",
            "it runs but is not on the broker, so it cannot be asked about its camera and model; "
            "mend the broker, or run sudo systemctl stop leafedge to check those",
        )
    else:
        yield from _check_without_daemon(config, path)


def _check_encryption(config: MqttConfig, path: Path) -> Iterator[DoctorCheck]:
    """Warn of MQTT that crosses the network in the clear: from this board, or to it if it is a provisioned main one."""
    if not config.tls and config.host not in LOOPBACK_HOSTS:
        fix = "join again with a new bundle from `leafedge provision --invite`, or for your own broker set mqtt.tls"
        yield DoctorCheck("warn", "tls", f"its password and pictures go to {config.address} in the clear; {fix}")
    folder = path.resolve().parent
    if not folder.match(CONFIG_DIR):
        return
    board = Plan(folder.parent.parent)
    try:
        record = read_record(board)
        if record and is_plain_mqtt_open(board):
            yield DoctorCheck("warn", "tls", explain_plain_mqtt(record.setup))
    except ConfigError as error:
        yield DoctorCheck("warn", "tls", str(error))


def _connect(config: MqttConfig, received: dict[str, bytes]) -> BlockingClient:
    """Connect, and keep each topic's last payload in `received`."""
    client_id = f"doctor-{secrets.token_hex(8)}"  # Using the daemon's id would disconnect the daemon.
    return BlockingClient(config, client_id, received.__setitem__, timeout_seconds=BROKER_TIMEOUT_SECONDS)


def _choose_doctor_account(config: MqttConfig) -> MqttConfig:
    """Switch to the doctor's account if provisioning made one, since a device's own may not send commands."""
    if config.password_file and config.username and config.username.startswith(DEVICE_ACCOUNT):
        password_file = config.password_file.with_name(DOCTOR_ACCOUNT)
        if password_file.exists():
            username = DOCTOR_ACCOUNT + config.username.removeprefix(DEVICE_ACCOUNT)
            return msgspec.structs.replace(config, username=username, password_file=password_file)
    return config


def _ask_daemon(config: DeviceConfig) -> tuple[Health | None, AimReply | ErrorReply | None]:
    """Return the daemon's health if it is online, and a frame if it has a model and a live camera."""
    received: dict[str, bytes] = {}
    with _connect(_choose_doctor_account(config.mqtt), received) as client:
        health = _fetch_health(client, received, config)
        if health and health.model and not isinstance(config.camera, FolderConfig | VideoConfig):
            return health, _request_frame(client, received, config.device)
    return health, None


def _fetch_health(client: BlockingClient, received: dict[str, bytes], config: DeviceConfig) -> Health | None:
    availability_topic = topic(config.device, "availability")
    health_topic = topic(config.device, "health")
    try:
        client.subscribe(availability_topic, health_topic)
        if received.get(availability_topic) != b"online":
            return None
        if not client.wait_until(lambda: health_topic in received, BROKER_TIMEOUT_SECONDS):
            return None
    except BrokerError:  # An account that may not read these topics can still be right for the daemon.
        return None
    try:
        health = decode_message(received[health_topic], Health)
    except ValueError:
        problem = f"{health_topic} holds no health report; check that nothing else publishes there"
        raise BrokerError(config.mqtt.address, problem) from None
    return None if health.paused == "asleep" else health


def _request_frame(client: BlockingClient, received: dict[str, bytes], device: str) -> AimReply | ErrorReply:
    request = f"doctor-{secrets.token_hex(8)}"
    command = Aim(request=request)
    reply_topic = topic(device, "reply", request)
    try:
        client.subscribe(reply_topic)
        client.publish(topic(device, "command", "aim"), msgspec.json.encode(command))
        client.wait_until(lambda: reply_topic in received, AIM_TIMEOUT_SECONDS)
        return command.decode_reply(received.get(reply_topic, b""))
    except BrokerRefusedError:
        return ErrorReply(ok=False, error="this account may not ask the daemon for a frame; stop the daemon, and retry")
    except (BrokerError, ValueError):
        return ErrorReply(ok=False, error="the daemon did not answer; see journalctl -u leafedge")


def _check_daemon_health(
    config: DeviceConfig, health: Health, frame: AimReply | ErrorReply | None
) -> Iterator[DoctorCheck]:
    yield DoctorCheck("ok", "daemon", f"online as {config.device}, with {health.queue} messages waiting")
    for kind, reason in health.refused.items():
        fix = "; provision the broker's board, or mend its ACL" if reason == "Not authorized" else ""
        yield DoctorCheck("FAIL", "broker", f"it refuses {kind} ({reason}){fix}")
    if health.model and "model" not in health.faults:
        yield DoctorCheck("ok", "model", _describe_model(health.model, health.strictness))
    if health.delegate and "delegate" not in health.faults:
        yield DoctorCheck("ok", "delegate", _KERNEL_DESCRIPTIONS.get(health.delegate, health.delegate))
    for part, fault in health.faults.items():
        yield DoctorCheck("warn" if part in ("delegate", "heat") else "FAIL", part, fault)
    if frame:
        yield from check_frame(frame, scanning=config.scan is not False)
    elif health.camera.error:
        yield DoctorCheck("FAIL", "camera", health.camera.error)
    elif health.model:
        yield DoctorCheck("ok", "camera", "the daemon reads its files")


def _check_without_daemon(owner_config: DeviceConfig, path: Path) -> Iterator[DoctorCheck]:
    """Open the camera, and the model that the daemon would use with whatever has been shipped, and check them."""
    try:
        active = UpdateReceiver(owner_config, path)  # It writes nothing unless it is polled.
    except ConfigError as error:
        yield DoctorCheck("FAIL", "model", str(error))
        return
    config = active.config
    for part, fault in active.faults.items():
        yield DoctorCheck("FAIL", part, fault)
    if not active.model:
        return
    try:
        engine = open_engine(active.model, config.delegate, config.threads, config.strictness)
    except LeafedgeError as error:
        yield DoctorCheck("FAIL", "model", str(error))
        return
    with closing(engine):
        card = engine.diagnoser.card
        if "model" not in active.faults:
            yield DoctorCheck("ok", "model", _describe_model(card.name, engine.diagnoser.model.strictness))
        if card.task.can_only_alarm:
            yield DoctorCheck("FAIL", "labels", ONLY_ALARMS)
        frame = _capture_frame(config, engine)  # First, since a delegate may fail only when it runs.
        if engine.fault:
            yield DoctorCheck("warn", "delegate", engine.fault)
        else:
            yield DoctorCheck("ok", "delegate", _KERNEL_DESCRIPTIONS[engine.kernels])
    if frame:
        yield from check_frame(frame, scanning=config.scan is not False)
    else:
        yield DoctorCheck("warn", "camera", "there is no photo to try; put one in camera.path")


def _describe_model(name: str, strictness: str | None) -> str:
    """A daemon that has not been restarted since an upgrade may report no strictness."""
    return f"{name}, with strictness {strictness}" if strictness else name


def _capture_frame(config: DeviceConfig, engine: Engine) -> AimReply | ErrorReply | None:
    """Take and diagnose one frame, as the `check_aim` command does. Return None if the camera's files hold none."""
    deadline = time.monotonic() + CAMERA_TIMEOUT_SECONDS
    try:
        with closing(open_camera(config.camera)) as camera:
            while not (frame := camera.capture()):
                camera_error = camera.health().error
                if camera_error or time.monotonic() > deadline:
                    return ErrorReply(ok=False, error=camera_error or "")
                if camera.exhausted:
                    return None
                time.sleep(CAMERA_POLL_SECONDS)
    except ConfigError as error:
        return ErrorReply(ok=False, error=str(error))
    return check_aim(engine.diagnoser, frame.pixels, Scan.from_config(config.scan))
