"""A main board's Mosquitto: its settings, its accounts, and the ACL that says what each may read and write."""

import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from edge.config.hub import LOOPBACK_HOSTS
from edge.errors import ConfigError
from edge.mqtt.topics import DISCOVERY_ROOT, EVERY_DEVICE, TopicKind, discovery_topic, topic
from firmware_cfg.provision.certificates import BROKER_CERTIFICATE_FILE
from firmware_cfg.provision.plan import PRIVATE_MODE, Plan
from firmware_cfg.provision.record import BoardSetup

MOSQUITTO_DIR = "etc/mosquitto"
BROKER_CONFIG = f"{MOSQUITTO_DIR}/conf.d/leafedge.conf"
TLS_CONFIG = f"{MOSQUITTO_DIR}/conf.d/leafedge-tls.conf"
"""A file of its own, so that an owner who has edited `BROKER_CONFIG` gets the TLS listener too."""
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
_DISCOVERY_TOPICS = f"{DISCOVERY_ROOT}/device/+/config"


@dataclass(frozen=True)
class BrokerAccount:
    """A user name, with the topic filters that it may read and write."""

    name: str
    reads: tuple[str, ...]
    writes: tuple[str, ...]


def invited_account(account: str, device: str) -> str:
    """Return the name of an invited device's device or doctor account. The main board's own have the bare names."""
    return f"{account}-{device}"


def plan_broker(plan: Plan, setup: BoardSetup, own_device: str | None) -> None:
    """Plan Mosquitto's settings, and accounts for the readers, this board's own device and the invited ones."""
    _check_owner_settings(plan, setup)
    accounts = _make_reader_accounts()
    if own_device:
        accounts += _make_device_accounts(own_device, DEVICE_ACCOUNT, DOCTOR_ACCOUNT)
    for device in setup.devices:
        daemon_name = invited_account(DEVICE_ACCOUNT, device)
        doctor_name = invited_account(DOCTOR_ACCOUNT, device)
        accounts += _make_device_accounts(device, daemon_name, doctor_name)
    passwords = [f"{account.name}:{_hash_password(plan.ensure_password(account.name))}\n" for account in accounts]
    plan.add_block(PASSWORD_FILE, "".join(passwords), PRIVATE_MODE)
    plan.add_block(ACL_FILE, "\n".join(map(_format_acl, accounts)), PRIVATE_MODE)
    plan.add_generated(
        TLS_CONFIG,
        f"""listener {setup.tls_port}
certfile /{BROKER_CERTIFICATE_FILE}
keyfile /{BROKER_CERTIFICATE_FILE}
""",
    )
    plain_listener = f"{setup.port}" if setup.plain_mqtt else f"{setup.port} 127.0.0.1"
    plan.add_generated(
        BROKER_CONFIG,
        f"""listener {plain_listener}
allow_anonymous false
password_file /{PASSWORD_FILE}
acl_file /{ACL_FILE}
max_packet_size 2000000
set_tcp_nodelay true
# A power cut loses the retained updates and states that came since the last save.
autosave_interval 300
""",
    )


def is_plain_mqtt_open(plan: Plan) -> bool:
    """Return whether `BROKER_CONFIG`, which the owner may have edited, opens its first listener to the network."""
    listeners = [setting for setting in _read_settings(plan, BROKER_CONFIG) if setting[0] == "listener"]
    return bool(listeners) and listeners[0][-1] not in LOOPBACK_HOSTS


def explain_plain_mqtt(setup: BoardSetup) -> str:
    """Say that a main board's plain listener is open to the network, and how to close it."""
    if not setup.plain_mqtt:
        fix = f"delete your edited /{BROKER_CONFIG}, and run sudo leafedge provision"
    else:
        fix = (
            f"once every device and app uses TLS on port {setup.tls_port}, run sudo leafedge provision --no-plain-mqtt"
        )
    if setup.plain_devices:
        fix = f"--invite and join {', '.join(setup.plain_devices)} again, and {fix}"
    return f"port {setup.port} takes passwords and pictures in the clear from the network; {fix}"


def list_report_topics(device: str) -> tuple[str, ...]:
    """Return the topics that a device reports on. Commands and replies carry uploaded photos, and are left out."""
    return tuple(topic(device, kind) for kind in get_args(TopicKind))


def _make_reader_accounts() -> list[BrokerAccount]:
    everything = topic("#")
    reports = list_report_topics("+")
    manifests = topic("+", "update", "+")
    capture = topic("+", "command", "capture")
    return [
        # The hub repeats the rollbacks that a broker's crash has lost. It holds no key, so it can sign nothing new.
        BrokerAccount(
            HUB_ACCOUNT,
            reads=(*reports, topic("+", "reply", "#"), manifests),
            writes=(topic("+", "command", "+"), manifests),
        ),
        # Clearing a retained topic is a write, so the operator may write whatever a device leaves behind.
        BrokerAccount(OPERATOR_ACCOUNT, reads=(everything, _DISCOVERY_TOPICS), writes=(everything, _DISCOVERY_TOPICS)),
        BrokerAccount("phone", reads=reports, writes=(capture,)),
        BrokerAccount(
            "home-assistant",
            reads=(*reports, f"{DISCOVERY_ROOT}/#"),
            writes=(capture, _HOME_ASSISTANT_STATUS, _DISCOVERY_TOPICS),
        ),
    ]


def _make_device_accounts(device: str, daemon_name: str, doctor_name: str) -> list[BrokerAccount]:
    """Return the daemon's account, and the one with which `leafedge doctor` on that board asks it for a frame."""
    replies = topic(device, "reply", "#")
    updates = (topic(device, "update", "#"), topic(EVERY_DEVICE, "update", "#"))
    daemon = BrokerAccount(
        daemon_name,
        reads=(topic(device, "command", "+"), *updates),
        writes=(*list_report_topics(device), replies, discovery_topic(device)),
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


def _check_owner_settings(plan: Plan, setup: BoardSetup) -> None:
    """Refuse a Mosquitto that already listens on either port or has its own access rules.

    leafedge's rules would lock the owner's clients out, or the owner's rules would open leafedge's topics.
    """
    main_config = f"{MOSQUITTO_DIR}/mosquitto.conf"
    fix = "pass --broker 127.0.0.1 to use that broker as it is"
    include = ["include_dir", f"/{Path(BROKER_CONFIG).parent}"]
    if plan.read(main_config) is not None and include not in _read_settings(plan, main_config):
        raise ConfigError(f"{plan.locate(main_config)}: does not include conf.d; add the line back, or {fix}")
    included = {str(file.relative_to(plan.root)) for file in plan.locate(BROKER_CONFIG).parent.glob("*.conf")}
    conflicts = (["listener", str(setup.port)], ["port", str(setup.port)], ["allow_anonymous", "true"])
    for path in (main_config, *sorted(included - {BROKER_CONFIG, TLS_CONFIG})):
        for setting in _read_settings(plan, path):
            if setting[0] in _ACCESS_CONTROL_KEYS or setting[:2] in conflicts:
                raise ConfigError(f"{plan.locate(path)}: already sets {setting[0]}; remove that line, or {fix}")
    for path in (main_config, *sorted(included - {TLS_CONFIG})):
        if ["listener", str(setup.tls_port)] in (setting[:2] for setting in _read_settings(plan, path)):
            raise ConfigError(f"{plan.locate(path)}: already listens on {setup.tls_port}; choose another --tls-port")


def _read_settings(plan: Plan, path: str) -> list[list[str]]:
    """Return the words on each line of a Mosquitto config, without a folder's trailing slash."""
    return [line.rstrip("/ ").split() for line in plan.read_text(path).splitlines() if line.strip("/ \t")]
