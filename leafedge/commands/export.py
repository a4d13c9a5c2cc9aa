"""`leafedge export`: save the hub's labelled photos or its history."""

from pathlib import Path
from zoneinfo import ZoneInfo

import click

from edge.config.device import load_hub_config
from edge.hub.storage.export import UNSORTED_SUFFIX, export_history, export_photos
from leafedge.commands.hub import installed_config_option
from leafedge.service import read_config


@click.group()
def export() -> None:
    """Save the hub's labelled photos or its history. The hub need not stop."""


@export.command()
@click.argument("out", metavar="DIR", type=click.Path(path_type=Path))
@installed_config_option
def photos(out: Path, path: Path) -> None:
    """Write the labelled photos into the new folder DIR, as a data set for each crop."""
    config = read_config(load_hub_config, path)
    for folder, count in export_photos(config.state_dir, out).items():
        noun = "photo" if count == 1 else "photos"
        note = "sort them by hand before training" if folder.name.endswith(UNSORTED_SUFFIX) else "a data set"
        click.echo(f"{folder}: {count} {noun}; {note}")


@export.command()
@click.argument("out", metavar="FILE", type=click.Path(path_type=Path))
@click.option("--device", metavar="NAME", help="Only this device's.")
@click.option("--timezone", metavar="ZONE", help="For `local_time`, like Africa/Kampala.  [default: this computer's]")
@installed_config_option
def history(out: Path, device: str | None, timezone: str | None, path: Path) -> None:
    """Write every diagnosis that the hub holds into the new CSV file FILE."""
    try:
        zone = ZoneInfo(timezone) if timezone else None
    except (KeyError, ValueError, OSError):
        raise click.ClickException(f"there is no time zone {timezone!r}; give a name like Africa/Kampala") from None
    export_history(read_config(load_hub_config, path).state_dir, out, device, zone)
    click.echo(f"Wrote {out}")
