"""A main board's Mosquitto: its settings, its accounts, and what each may read and write."""

import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from edge.errors import ConfigError
from edge.mqtt.topics import DISCOVERY, EVERY_DEVICE, Kind, discovery_topic, topic
from firmware_cfg.provision.plan import PRIVATE, Plan

MOSQUITTO = "etc/mosquitto"
CONFIG = f"{MOSQUITTO}/conf.d/leafedge.conf"
PASSWORDS, ACL = f"{MOSQUITTO}/leafedge.passwords", f"{MOSQUITTO}/leafedge.acl"
DEVICE, DOCTOR, HUB, OPERATOR = "device", "doctor", "hub", "operator"
_ACCESS_KEYS = ("password_file", "acl_file", "per_listener_settings", "plugin", "auth_plugin")
_ROUNDS = 101  # Mosquitto's own number.


@dataclass(frozen=True)
class Account:
    name: str
    reads: tuple[str, ...]
    writes: tuple[str, ...]


def _reports(device: str) -> tuple[str, ...]:
    """Without commands and replies, which carry the photos that people upload."""
    return tuple(topic(device, kind) for kind in get_args(Kind))


_CAPTURE, _COMMANDS, _STATUS = topic("+", "command", "capture"), topic("+", "command", "+"), f"{DISCOVERY}/status"
_READERS = (
    Account(HUB, (topic("#"),), (_COMMANDS,)),
    Account(OPERATOR, (topic("#"),), (_COMMANDS, topic("+", "update", "#"))),
    Account("phone", _reports("+"), (_CAPTURE,)),
    Account("home-assistant", (*_reports("+"), f"{DISCOVERY}/#"), (_CAPTURE, _STATUS)),
)


def invited_account(kind: str, device: str) -> str:
    """An invited device's DEVICE or DOCTOR account. The main board's own have those bare names."""
    return f"{kind}-{device}"


def plan_broker(plan: Plan, port: int, own_device: str | None, invited: tuple[str, ...]) -> None:
    _check_owners_settings(plan, port)
    accounts = [*_READERS, *(_device_accounts(own_device, DEVICE, DOCTOR) if own_device else ())]
    for device in invited:
        accounts += _device_accounts(device, invited_account(DEVICE, device), invited_account(DOCTOR, device))
    plan.block(PASSWORDS, "".join(f"{one.name}:{_hashed(plan.secret(one.name))}\n" for one in accounts), PRIVATE)
    plan.block(ACL, "\n".join(map(_rules, accounts)), PRIVATE)
    plan.generate(
        CONFIG,
        f"""listener {port}
allow_anonymous false
password_file /{PASSWORDS}
acl_file /{ACL}
max_packet_size 2000000
set_tcp_nodelay true
# A power cut loses the retained updates and states that came since the last save.
autosave_interval 300
""",
    )


def _device_accounts(device: str, name: str, doctor: str) -> tuple[Account, Account]:
    """The daemon's, and one with which root on the same board may ask it for a frame."""
    replies = topic(device, "reply", "+")
    orders = (topic(device, "command", "+"), topic(device, "update", "#"), topic(EVERY_DEVICE, "update", "#"), _STATUS)
    return (
        Account(name, orders, (*_reports(device), replies, discovery_topic(device))),
        Account(
            doctor,
            (topic(device, "availability"), topic(device, "health"), replies),
            (topic(device, "command", "aim"),),
        ),
    )


def _rules(account: Account) -> str:
    lines = [f"user {account.name}"]
    lines += [f"topic read {name}" for name in account.reads] + [f"topic write {name}" for name in account.writes]
    return "\n".join(lines) + "\n"


def _hashed(password: str) -> str:
    """Mosquitto 2's format. A random password needs no random salt, and a fixed one leaves the file unchanged."""
    salt = hashlib.pbkdf2_hmac("sha512", password.encode(), b"leafedge", _ROUNDS, 12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _ROUNDS)
    return f"$7${_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def _check_owners_settings(plan: Plan, port: int) -> None:
    """Ours would lock the owner's clients out, or theirs would open our topics."""
    ours, main = plan.locate(CONFIG), f"{MOSQUITTO}/mosquitto.conf"
    fix = "pass --broker 127.0.0.1 to use that broker as it is"
    if plan.read(main) is not None and ["include_dir", f"/{Path(CONFIG).parent}"] not in _settings(plan, main):
        raise ConfigError(f"{plan.locate(main)}: does not include conf.d; add the line back, or {fix}")
    others = [str(file.relative_to(plan.root)) for file in sorted(ours.parent.glob("*.conf")) if file != ours]
    clashes = (["listener", str(port)], ["port", str(port)], ["allow_anonymous", "true"])
    for path in (main, *others):
        for setting in _settings(plan, path):
            if setting[0] in _ACCESS_KEYS or setting in clashes:
                raise ConfigError(f"{plan.locate(path)}: already sets {setting[0]}; remove that line, or {fix}")


def _settings(plan: Plan, path: str) -> list[list[str]]:
    return [line.rstrip("/ ").split()[:2] for line in plan.text(path).splitlines() if line.strip("/ \t")]
