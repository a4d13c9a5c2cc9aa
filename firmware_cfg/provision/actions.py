"""The entry points of provisioning: setting a board up, inviting and removing devices, and undoing it all."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from edge.config.camera import JetsonConfig
from edge.config.device import DeviceConfig
from edge.config.loader import suggest
from edge.config.mqtt import MqttConfig
from edge.errors import ConfigError
from edge.mqtt.blocking import BrokerError
from firmware_cfg.provision.boards import BOARDS, BOOT_CONFIG, plan_board
from firmware_cfg.provision.broker import (
    DEVICE_ACCOUNT,
    DOCTOR_ACCOUNT,
    explain_plain_mqtt,
    invited_account,
    is_plain_mqtt_open,
    plan_broker,
)
from firmware_cfg.provision.bundle import make_bundle, plan_bundle_files, read_bundle, write_bundle
from firmware_cfg.provision.certificates import CA_FILE, plan_farm_certificates
from firmware_cfg.provision.changes import FileChange, apply_changes, find_changes
from firmware_cfg.provision.configs import (
    ConfigEdits,
    plan_device_config,
    plan_hub_config,
    plan_key_pair,
    plan_operator_config,
    read_hostname,
    validate_values,
)
from firmware_cfg.provision.options import ProvisionOptions, add_address, choose_setup, plan_option_files
from firmware_cfg.provision.plan import CONFIG_DIR, SECRETS_DIR, Plan
from firmware_cfg.provision.record import RECORD_FILE, BoardSetup, ProvisionRecord, read_record
from firmware_cfg.provision.retained import clear_retained_topics
from firmware_cfg.provision.services import (
    INSTALLED_PROGRAM,
    SYSUSERS_FILE,
    activate_changes,
    check_prerequisites,
    plan_services,
    stop_removed_services,
)
from firmware_cfg.provision.wifi import ACCESS_POINT_ADDRESS, WIFI_PASSWORD_NAME, plan_wifi

_FOLDERS_READ_AT_BOOT = (
    "boot/",
    "etc/systemd/system.conf.d/",
    "etc/systemd/journald.conf.d/",
    "etc/modprobe.d/",
    "etc/NetworkManager/",
)


@dataclass(frozen=True)
class ProvisionResult:
    """The changes that were made, or that a dry run would make."""

    changes: list[FileChange]
    notes: tuple[str, ...] = ()
    """What the owner should know or do next. A dry run has none."""


def provision_board(root: Path, options: ProvisionOptions, *, dry_run: bool = False) -> ProvisionResult:
    """Set up the board whose files are under `root`, or bring it up to date, and restart its services."""
    plan = Plan(root)
    record = read_record(plan)
    bundle = read_bundle(options.join) if options.join else None
    setup = choose_setup(plan, options, record.setup if record else None, bundle)
    defaults = {}
    overrides = {}
    if bundle and options.join:
        defaults = plan_bundle_files(plan, bundle, options.join, is_first_run=record is None)
        overrides["device"] = bundle.device
    edits = ConfigEdits(
        overrides=overrides | plan_option_files(plan, options),
        defaults=defaults,
        is_first_run=record is None,
        has_new_broker=any((bundle, options.broker, options.port, options.username, options.ca)),
    )
    device = _plan_all_files(plan, setup, edits)
    changes = _apply_plan(plan, setup, record, dry_run=dry_run, restart=True)
    if dry_run:
        return ProvisionResult(changes)
    return ProvisionResult(changes, _list_next_steps(plan, setup, device, changes))


def invite_device(
    root: Path, device: str, out: Path, address: str | None = None, *, dry_run: bool = False
) -> ProvisionResult:
    """Give a device its accounts, and write its join bundle to `out`. Inviting it again gives the same accounts."""
    plan = Plan(root)
    record = _require_main_board(plan)
    validate_values({"device": device, "camera": {"type": "usb"}}, DeviceConfig)
    setup = add_address(_drop_device(record.setup, device), address)
    setup = replace(setup, devices=tuple(sorted((*setup.devices, device))))
    _plan_all_files(plan, setup, ConfigEdits())
    bundle = make_bundle(plan, setup, device, address)
    validate_values({"host": bundle.host}, MqttConfig)
    if out.exists():
        try:
            read_bundle(out)
        except ConfigError:
            raise ConfigError(f"{out}: exists and is not a bundle; choose another --out") from None
    changes = _apply_plan(plan, setup, record, dry_run=dry_run, restart=False)
    if dry_run:
        return ProvisionResult(changes)
    write_bundle(bundle, out)
    notes = (
        f"{out} lets {device} reach this board at {bundle.host}. It holds passwords, so delete it after use.",
        f"Copy it to that board, and there run: sudo firmware_cfg/install.sh --join {out.name}",
    )
    return ProvisionResult(changes, notes)


def remove_device(root: Path, device: str, *, dry_run: bool = False) -> ProvisionResult:
    """Close an invited device's accounts, delete their passwords, and clear its retained topics."""
    plan = Plan(root)
    record = _require_main_board(plan)
    invited = record.setup.devices
    if device not in invited:
        raise ConfigError(f"{device!r} was never invited; {suggest(device, invited) if invited else 'no device was'}")
    setup = _drop_device(record.setup, device)
    for account in (DEVICE_ACCOUNT, DOCTOR_ACCOUNT):
        plan.to_delete.add(f"{SECRETS_DIR}/{invited_account(account, device)}")
    _plan_all_files(plan, setup, ConfigEdits())
    changes = _apply_plan(plan, setup, record, dry_run=dry_run, restart=False)
    if dry_run:
        return ProvisionResult(changes)
    try:
        clear_retained_topics(plan, setup.tls_port, device)
    except BrokerError:
        outcome = (
            f"Its retained topics are not cleared, since this farm's broker did not answer on port {setup.tls_port}. "
            "To clear them, --invite and --remove it again while the broker runs."
        )
    else:
        outcome = "Its retained topics and its Home Assistant entry are cleared. The hub keeps its history."
    return ProvisionResult(changes, (f"{device} and its bundle can no longer use the broker.", outcome))


def undo_provisioning(root: Path, *, purge: bool = False, dry_run: bool = False) -> ProvisionResult:
    """Remove the services and system settings, by applying an empty plan.

    Without `purge` the configs, passwords and keys stay, so that provisioning again brings the same fleet back.
    """
    plan = Plan(root)
    record = _require_record(plan)
    if purge:
        plan.to_delete = {*record.files, RECORD_FILE}
    changes = _apply_plan(plan, record.setup, record, dry_run=dry_run, restart=False)
    if dry_run:
        return ProvisionResult(changes)
    note = "Diagnoses and their users stay: see /var/lib/leafedge*."
    if not purge:
        note = f"Configs, passwords and keys are still in {plan.locate(CONFIG_DIR)}. {note}"
    return ProvisionResult(changes, (note,))


def _drop_device(setup: BoardSetup, device: str) -> BoardSetup:
    return replace(
        setup,
        devices=tuple(name for name in setup.devices if name != device),
        plain_devices=tuple(name for name in setup.plain_devices if name != device),
    )


def _plan_all_files(plan: Plan, setup: BoardSetup, edits: ConfigEdits) -> DeviceConfig | None:
    """Plan every file of the board, and return the daemon's config if it runs one."""
    if setup.has_hub and not setup.own_key:
        plan_key_pair(plan)
    plan_board(plan, BOARDS[setup.board], setup.sensor)
    device = None if setup.hub_only else plan_device_config(plan, setup, edits)
    hub = None
    if setup.has_hub:
        plan_operator_config(plan, setup)
        hub = plan_hub_config(plan, setup, edits)
    if device and device.device in setup.devices:
        raise ConfigError(f"this board and an invited one would both be {device.device}; choose another name")
    if setup.role == "main":
        hostname = read_hostname(plan)
        usual_hosts = (hostname, f"{hostname}.local", ACCESS_POINT_ADDRESS, "localhost", "127.0.0.1")
        plan_farm_certificates(plan, (*usual_hosts, *setup.addresses))
        plan_broker(plan, setup, device.device if device else None)
    if setup.wifi:
        plan_wifi(plan, setup.wifi, is_access_point=setup.role != "joined")
    plan_services(plan, setup, device, hub)
    return device


def _apply_plan(
    plan: Plan, setup: BoardSetup, previous: ProvisionRecord | None, *, dry_run: bool, restart: bool
) -> list[FileChange]:
    record = replace(previous, setup=setup) if previous else ProvisionRecord(setup=setup)
    changes = find_changes(plan, record.files)
    if not dry_run:
        check_prerequisites(plan, setup)
        stop_removed_services(plan, changes)
        apply_changes(plan, changes, record)
        activate_changes(plan, changes, restart=restart)
    return changes


def _require_record(plan: Plan) -> ProvisionRecord:
    if record := read_record(plan):
        return record
    path = plan.locate(RECORD_FILE)
    raise ConfigError(f"{path}: missing, so nothing is provisioned here; run `leafedge provision` first")


def _require_main_board(plan: Plan) -> ProvisionRecord:
    record = _require_record(plan)
    if record.setup.role != "main":
        raise ConfigError("this board does not run the broker; add and remove devices on the one that does")
    if SYSUSERS_FILE not in record.files:
        raise ConfigError("this board's provisioning has been undone; run `leafedge provision` first")
    return record


def _list_next_steps(
    plan: Plan, setup: BoardSetup, device: DeviceConfig | None, changes: list[FileChange]
) -> tuple[str, ...]:
    """Return what to tell the owner of a board that has just been provisioned."""
    actions = {change.path: change.action for change in changes if change.action != "keep"}
    broker = f"the broker at {setup.host} on port {setup.port}"
    if setup.role == "main":
        broker = f"its own broker, which takes TLS on port {setup.tls_port}"
    notes = [f"Set up as {setup.board}, with {broker}."]
    if not plan.is_live and not (plan.root / INSTALLED_PROGRAM.lstrip("/")).exists():
        notes.append(f"{plan.root} has no {INSTALLED_PROGRAM} yet: run firmware_cfg/install.sh in it, or on the board.")
    if actions.get(BOOT_CONFIG) == "create":
        notes.append(
            f"/{BOOT_CONFIG} was not there. If the boot partition is not mounted, mount it and run this again."
        )
    if setup.wifi and setup.role == "joined":
        notes.append(f"From the next boot it prefers the main board's Wi-Fi network, {setup.wifi.ssid!r}.")
    elif setup.wifi:
        notes.append(
            f"From the next boot its Wi-Fi serves the network {setup.wifi.ssid!r} and joins no other. "
            f"The board is {ACCESS_POINT_ADDRESS} there. Note the password: {plan.ensure_password(WIFI_PASSWORD_NAME)}"
        )
        notes.append(
            'When Android says that this network has no internet, tap that notice, tick "Don\'t ask again" and tap '
            '"Yes". Otherwise it keeps to mobile data, and cannot open the page.'
        )
    if setup.role == "main":
        notes.append(
            f"MQTT apps log in as phone, Home Assistant as home-assistant. Their passwords are in /{SECRETS_DIR}, "
            f"and the certificate authority for them to trust is /{CA_FILE}."
        )
        if is_plain_mqtt_open(Plan(plan.root)):
            notes.append(f"Note that {explain_plain_mqtt(setup)}")
    if device and isinstance(device.camera, JetsonConfig):
        notes.append("If you have not yet, enable the CSI camera, and reboot: sudo /opt/nvidia/jetson-io/jetson-io.py")
    if plan.is_live and any(path.startswith(_FOLDERS_READ_AT_BOOT) for path in actions):
        notes.append("Some settings need a reboot: sudo reboot")
    if not setup.hub_only:
        notes.append("Check the camera and the rest: sudo leafedge doctor")
    if setup.has_hub:
        notes.append("Show the QR code that lets a phone open the page: sudo leafedge pair")
    return tuple(notes)
