"""`leafedge status`: show how each device and each model is doing."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import msgspec

from edge.config.device import load_hub_config
from edge.hub.status import DeviceStatus, FleetStatus, ModelRecord
from edge.hub.survey import survey_fleet
from leafedge import options
from leafedge.commands.hub import installed_config_option
from leafedge.service import read_config

_DEVICE_HEADINGS = ("DEVICE", "CROP", "STATE", "MODEL", "VERSION", "LAST CONTACT", "BACKLOG", "DECLINED", "AGREED")
_REMARK_BY_CONNECTION = {"offline": "offline", "silent": "silent", "asleep": "asleep", "checking": "no answer"}
_SECONDS_BY_UNIT = {"d": 86400, "h": 3600, "min": 60, "s": 1}


@click.command()
@installed_config_option
@options.as_json
def status(path: Path, as_json: bool) -> None:
    """Show each device's crop, model, last contact and faults, and how each model is doing. The hub need not stop."""
    fleet = survey_fleet(read_config(load_hub_config, path))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(fleet)).decode())
    else:
        click.echo("\n".join(_format_fleet(fleet)))


def _format_fleet(fleet: FleetStatus) -> Iterator[str]:
    if fleet.devices:
        yield from _format_table([_DEVICE_HEADINGS, *map(_make_device_row, fleet.devices)])
    else:
        yield "No device has reported yet."
    if faults := [f"  {device.device}: {fault.text}" for device in fleet.devices for fault in device.faults]:
        yield from ("", "Faults:", *map(_make_printable, faults))
    if fleet.models:
        rows = [("MODEL", "IN USE ON", "DECLINED", "AGREED")]
        for record in fleet.models:
            users = sum(device.model == record.model for device in fleet.devices)
            rows.append((record.model, str(users), *_format_shares(record)))
        yield from ("", *_format_table(rows))
    for device in fleet.devices:
        yield from _format_trial(device)
    for note in fleet.notes:
        yield from ("", f"Note: {note}.")


def _make_device_row(device: DeviceStatus) -> tuple[str, ...]:
    record = next((record for record in device.models if record.model == device.model), ModelRecord(model=""))
    declined, agreed = _format_shares(record)
    if not record.pictures and device.declined_lately is not None:
        declined = f"{device.declined_lately:.0%} lately"
    contact = _format_age(time.time() - device.last_contact.timestamp()) if device.last_contact else "never"
    if remark := _REMARK_BY_CONNECTION.get(device.connection):
        contact += f" ({remark})"
    state = ", ".join(device.diseases) or device.state
    texts = (text or "-" for text in (device.crop, state, device.model, device.version))
    return device.device, *texts, contact, str(device.unsent + device.backlog), declined, agreed


def _format_trial(device: DeviceStatus) -> Iterator[str]:
    if not (trial := device.trial):
        return
    yield ""
    yield _make_printable(
        f"Trial on {device.device}: {trial.model} and {trial.against} disagree on {trial.disagreed} of "
        f"{trial.pictures} pictures. The model on trial declined {trial.declined}."
    )
    if rows := [(kind.current, kind.trial, str(kind.pictures), kind.diagnosis) for kind in trial.disagreements]:
        yield from (f"  {line}" for line in _format_table([("IN USE", "ON TRIAL", "PICTURES", "NEWEST"), *rows]))


def _format_shares(record: ModelRecord) -> tuple[str, str]:
    """Return the share of pictures that were declined, and the share of checked answers that farmers agreed with."""
    declined = f"{record.declined / record.pictures:.0%} of {record.pictures}" if record.pictures else "-"
    return declined, f"{record.agreed / record.checked:.0%} of {record.checked}" if record.checked else "-"


def _format_age(seconds: float) -> str:
    unit = next((unit for unit, length in _SECONDS_BY_UNIT.items() if seconds >= length), "s")
    return f"{max(seconds, 0) // _SECONDS_BY_UNIT[unit]:.0f} {unit} ago"


def _format_table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows)
    return [_make_printable(line.rstrip()) for line in lines]


def _make_printable(text: str) -> str:
    """Text from a device must not move the terminal's cursor or start a line of its own."""
    return "".join(character if character.isprintable() else " " for character in text)
