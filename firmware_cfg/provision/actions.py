"""Setting a board up, adding devices to its fleet, and taking it all back."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from edge.config.device import DeviceConfig
from edge.config.loader import suggest
from edge.config.mqtt import MqttConfig
from edge.errors import ConfigError
from firmware_cfg.provision import system
from firmware_cfg.provision.boards import BOARDS, plan_board
from firmware_cfg.provision.broker import DEVICE, DOCTOR, invited_account, plan_broker
from firmware_cfg.provision.bundle import make_bundle, read_bundle, unpack_bundle, write_bundle
from firmware_cfg.provision.changes import Change, apply_changes, find_changes
from firmware_cfg.provision.configs import Edits, check_keys, plan_device_config, plan_hub_configs
from firmware_cfg.provision.keys import plan_keys
from firmware_cfg.provision.next_steps import next_steps
from firmware_cfg.provision.options import ProvisionOptions, choose_setup, plan_options
from firmware_cfg.provision.plan import ETC, SECRETS, Plan
from firmware_cfg.provision.record import RECORD, Record, Setup, read_record
from firmware_cfg.provision.services import USERS, plan_services
from firmware_cfg.provision.wifi import plan_wifi

_NO_EDITS = Edits({}, {}, first=False, reconnect=False)


@dataclass(frozen=True)
class Outcome:
    changes: list[Change]
    notes: list[str]
    """What the owner should know or do next."""


def provision(root: Path, options: ProvisionOptions, *, dry_run: bool = False) -> Outcome:
    plan = Plan(root)
    record = read_record(plan)
    bundle = read_bundle(options.join) if options.join else None
    setup = choose_setup(plan, options, record.setup if record else None, bundle)
    shared = unpack_bundle(plan, bundle, options.join) if bundle and options.join else {}
    given = ({"device": bundle.device} if bundle else {}) | plan_options(plan, options)
    reconnect = any((bundle, options.broker, options.port, options.username))
    _plan_everything(plan, setup, Edits(given, shared, first=record is None, reconnect=reconnect))
    changes = _carry_out(plan, setup, record, dry_run=dry_run, restart=True)
    return Outcome(changes, [] if dry_run else next_steps(plan, setup, changes))


def invite(root: Path, device: str, out: Path, address: str | None = None, *, dry_run: bool = False) -> Outcome:
    """Give a device its accounts, and write the bundle that it joins with. Inviting it again gives the same ones."""
    plan, record = _main_board(root)
    check_keys({"device": device, "camera": {"type": "usb"}}, DeviceConfig)
    setup = msgspec.structs.replace(record.setup, devices=tuple(sorted({*record.setup.devices, device})))
    _plan_everything(plan, setup, _NO_EDITS)
    bundle = make_bundle(plan, setup, device, address)
    check_keys({"host": bundle.host}, MqttConfig)
    if out.exists():
        try:
            read_bundle(out)
        except ConfigError:
            raise ConfigError(f"{out}: exists and is not a bundle; choose another --out") from None
    changes = _carry_out(plan, setup, record, dry_run=dry_run, restart=False)
    if dry_run:
        return Outcome(changes, [])
    write_bundle(bundle, out)
    return Outcome(
        changes,
        [
            f"{out} lets {device} reach this board at {bundle.host}. It holds passwords, so delete it after use.",
            f"Copy it to that board, and there run: sudo firmware_cfg/install.sh --join {out.name}",
        ],
    )


def remove_device(root: Path, device: str, *, dry_run: bool = False) -> Outcome:
    plan, record = _main_board(root)
    invited = record.setup.devices
    if device not in invited:
        raise ConfigError(f"{device!r} was never invited; {suggest(device, invited) if invited else 'no device was'}")
    setup = msgspec.structs.replace(record.setup, devices=tuple(name for name in invited if name != device))
    plan.dropped = {f"{SECRETS}/{invited_account(kind, device)}" for kind in (DEVICE, DOCTOR)}
    _plan_everything(plan, setup, _NO_EDITS)
    changes = _carry_out(plan, setup, record, dry_run=dry_run, restart=False)
    return Outcome(changes, [] if dry_run else [f"{device} and its bundle can no longer use the broker."])


def undo(root: Path, *, purge: bool = False, dry_run: bool = False) -> Outcome:
    """Configs, passwords and keys stay unless purged, so that provisioning again brings the same fleet back."""
    plan = Plan(root)
    record = _existing_record(plan)
    if purge:
        plan.dropped = {*record.files, RECORD}
    changes = _carry_out(plan, record.setup, record, dry_run=dry_run, restart=False)
    kept = "" if purge else f"Configs, passwords and keys are still in {plan.locate(ETC)}. "
    return Outcome(changes, [] if dry_run else [f"{kept}Diagnoses and their users stay: see /var/lib/leafedge*."])


def _plan_everything(plan: Plan, setup: Setup, edits: Edits) -> None:
    if setup.has_hub and not setup.own_key:
        plan_keys(plan)
    plan_board(plan, BOARDS[setup.board], setup.sensor)
    device = None if setup.hub_only else plan_device_config(plan, setup, edits)
    hub = plan_hub_configs(plan, setup, edits) if setup.has_hub else None
    if device and device.device in setup.devices:
        raise ConfigError(f"this board and an invited one would both be {device.device}; choose another name")
    if setup.role == "main":
        plan_broker(plan, setup.port, device.device if device else None, setup.devices)
    if setup.wifi:
        plan_wifi(plan, setup.wifi, serving=setup.role != "joined")
    plan_services(plan, setup, device, hub)


def _carry_out(plan: Plan, setup: Setup, before: Record | None, *, dry_run: bool, restart: bool) -> list[Change]:
    record = msgspec.structs.replace(before, setup=setup) if before else Record(setup=setup)
    changes = find_changes(plan, record.files)
    if not dry_run:
        system.check_system(plan, setup)
        system.stop_removed(plan, changes)
        apply_changes(plan, changes, record)
        system.activate(plan, changes, restart=restart)
    return changes


def _existing_record(plan: Plan) -> Record:
    if record := read_record(plan):
        return record
    raise ConfigError(f"{plan.locate(RECORD)}: missing, so nothing is provisioned here; run `leafedge provision` first")


def _main_board(root: Path) -> tuple[Plan, Record]:
    plan = Plan(root)
    record = _existing_record(plan)
    if record.setup.role != "main":
        raise ConfigError("this board does not run the broker; add and remove devices on the one that does")
    if USERS not in record.files:
        raise ConfigError("this board's provisioning has been undone; run `leafedge provision` first")
    return plan, record
