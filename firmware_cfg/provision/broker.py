"""A main board's Mosquitto: its settings, its accounts, and the ACL that says what each may read and write."""

import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from edge.errors import ConfigError
from edge.mqtt.topics import DISCOVERY_ROOT, EVERY_DEVICE, TopicKind, discovery_topic, topic
from firmware_cfg.provision.plan import PRIVATE_MODE, Plan

MOSQUITTO_DIR = "etc/mosquitto"
BROKER_CONFIG = f"{MOSQUITTO_DIR}/conf.d/leafedge.conf"
PASSWORD_FILE = f"{MOSQUITTO_DIR}/leafedge.passwords"
ACL_FILE = f"{MOSQUITTO_DIR}/leafedge.acl"
DEVICE_ACCOUNT = "device"
DOCTOR_ACCOUNT = "doctor"
HUB_ACCOUNT = "hub"
OPERATOR_ACCOUNT = "operator"
_ACCESS_CONTROL_KEYS = ("password_file", "acl_file", "per_listener_settings", "plugin", "auth_plugin")
_PBKDF2_ROUNDS = 101  # Mosquitto's own number.
_SALT_BYTES = 12
_HOME_ASSISTANT_STATUS = f"{DISCOVERY_ROOT}/status"


@dataclass(frozen=True)
class BrokerAccount:
    """A user name, with the topic filters that it may read and write."""

    name: str
    reads: tuple[str, ...]
    writes: tuple[str, ...]


def invited_account(account: str, device: str) -> str:
    """Return the name of an invited device's device or doctor account. The main board's own have the bare names."""
    return f"{account}-{device}"


def plan_broker(plan: Plan, port: int, own_device: str | None, invited: tuple[str, ...]) -> None:
    """Plan Mosquitto's settings, and accounts for the readers, this board's own device and the invited ones."""
    _check_owner_settings(plan, port)
    accounts = _make_reader_accounts()
    if own_device:
        accounts += _make_device_accounts(own_device, DEVICE_ACCOUNT, DOCTOR_ACCOUNT)
    for device in invited:
        daemon_name = invited_account(DEVICE_ACCOUNT, device)
        doctor_name = invited_account(DOCTOR_ACCOUNT, device)
        accounts += _make_device_accounts(device, daemon_name, doctor_name)
    passwords = [f"{account.name}:{_hash_password(plan.ensure_password(account.name))}\n" for account in accounts]
    plan.add_block(PASSWORD_FILE, "".join(passwords), PRIVATE_MODE)
    plan.add_block(ACL_FILE, "\n".join(map(_format_acl, accounts)), PRIVATE_MODE)
    plan.add_generated(
        BROKER_CONFIG,
        f"""listener {port}
allow_anonymous false
password_file /{PASSWORD_FILE}
acl_file /{ACL_FILE}
max_packet_size 2000000
set_tcp_nodelay true
# A power cut loses the retained updates and states that came since the last save.
autosave_interval 300
""",
    )


def _list_report_topics(device: str) -> tuple[str, ...]:
    """Return the topics that a device reports on. Commands and replies carry uploaded photos, and are left out."""
    return tuple(topic(device, kind) for kind in get_args(TopicKind))


def _make_reader_accounts() -> list[BrokerAccount]:
    everything = topic("#")
    reports = _list_report_topics("+")
    commands = topic("+", "command", "+")
    capture = topic("+", "command", "capture")
    return [
        BrokerAccount(HUB_ACCOUNT, reads=(everything,), writes=(commands,)),
        BrokerAccount(OPERATOR_ACCOUNT, reads=(everything,), writes=(commands, topic("+", "update", "#"))),
        BrokerAccount("phone", reads=reports, writes=(capture,)),
        BrokerAccount(
            "home-assistant", reads=(*reports, f"{DISCOVERY_ROOT}/#"), writes=(capture, _HOME_ASSISTANT_STATUS)
        ),
    ]


def _make_device_accounts(device: str, daemon_name: str, doctor_name: str) -> list[BrokerAccount]:
    """Return the daemon's account, and the one with which `leafedge doctor` on that board asks it for a frame."""
    replies = topic(device, "reply", "+")
    updates = (topic(device, "update", "#"), topic(EVERY_DEVICE, "update", "#"))
    daemon = BrokerAccount(
        daemon_name,
        reads=(topic(device, "command", "+"), *updates, _HOME_ASSISTANT_STATUS),
        writes=(*_list_report_topics(device), replies, discovery_topic(device)),
    )
    doctor = BrokerAccount(
        doctor_name,
        reads=(topic(device, "availability"), topic(device, "health"), replies),
        writes=(topic(device, "command", "aim"),),
    )
    return [daemon, doctor]


def _format_acl(account: BrokerAccount) -> str:
    lines = [f"user {account.name}"]
    lines += [f"topic read {topic_filter}" for topic_filter in account.reads]
    lines += [f"topic write {topic_filter}" for topic_filter in account.writes]
    return "\n".join(lines) + "\n"


def _hash_password(password: str) -> str:
    """Hash a password in Mosquitto 2's format, which is PBKDF2 with SHA-512.

    The salt is derived from the password, so that provisioning again leaves the file unchanged. A random password
    needs no random salt.
    """
    salt = hashlib.pbkdf2_hmac("sha512", password.encode(), b"leafedge", _PBKDF2_ROUNDS, _SALT_BYTES)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _PBKDF2_ROUNDS)
    return f"$7${_PBKDF2_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def _check_owner_settings(plan: Plan, port: int) -> None:
    """Refuse a Mosquitto that already listens on the port or has its own access rules.

    leafedge's rules would lock the owner's clients out, or the owner's rules would open leafedge's topics.
    """
    our_file = plan.locate(BROKER_CONFIG)
    main_config = f"{MOSQUITTO_DIR}/mosquitto.conf"
    fix = "pass --broker 127.0.0.1 to use that broker as it is"
    include = ["include_dir", f"/{Path(BROKER_CONFIG).parent}"]
    if plan.read(main_config) is not None and include not in _read_settings(plan, main_config):
        raise ConfigError(f"{plan.locate(main_config)}: does not include conf.d; add the line back, or {fix}")
    others = [str(file.relative_to(plan.root)) for file in sorted(our_file.parent.glob("*.conf")) if file != our_file]
    conflicts = (["listener", str(port)], ["port", str(port)], ["allow_anonymous", "true"])
    for path in (main_config, *others):
        for setting in _read_settings(plan, path):
            if setting[0] in _ACCESS_CONTROL_KEYS or setting in conflicts:
                raise ConfigError(f"{plan.locate(path)}: already sets {setting[0]}; remove that line, or {fix}")


def _read_settings(plan: Plan, path: str) -> list[list[str]]:
    """Return the key and the first value on each line of a Mosquitto config, without a folder's trailing slash."""
    return [line.rstrip("/ ").split()[:2] for line in plan.read_text(path).splitlines() if line.strip("/ \t")]
