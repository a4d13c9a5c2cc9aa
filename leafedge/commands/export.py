"""`leafedge export`: save the hub's labelled photos or its history."""

import shlex
from pathlib import Path
from zoneinfo import ZoneInfo

import click

from edge.config.device import load_hub_config
from edge.hub.storage.datasets import UNLABELLED_SUFFIX, UNSORTED_SUFFIX
from edge.hub.storage.export import export_history, export_photos
from leafedge.commands.hub import installed_config_option
from leafedge.service import read_config

_CONTENTS_BY_SUFFIX = {
    "": "a data set",
    UNLABELLED_SUFFIX: "no labels",
    UNSORTED_SUFFIX: "sort them by hand before training",
}


@click.group()
def export() -> None:
    """Save the hub's labelled photos or its history. The hub need not stop."""


@export.command()
@click.argument("out", metavar="DIR", type=click.Path(path_type=Path))
@installed_config_option
def photos(out: Path, path: Path) -> None:
    """Write each crop's labelled photos and its unlabelled ones into the new folder DIR, ready for `train`."""
    counts, notes = export_photos(read_config(load_hub_config, path).state_dir, out)
    for folder, count in counts.items():
        noun = "photo" if count == 1 else "photos"
        click.echo(f"{folder}: {count} {noun}; {_CONTENTS_BY_SUFFIX[folder.suffix]}")
    for note in notes:
        click.echo(note)
    if data_sets := [folder for folder in counts if not folder.suffix]:
        click.echo("\nTo train on them, with RUN as the run folder of the model in use:")
    for folder in data_sets:
        unlabelled = folder.with_suffix(UNLABELLED_SUFFIX)
        pool_option = ["--unlabelled", str(unlabelled)] if unlabelled in counts else []
        command = [
            "leafedge",
            "train",
            str(folder),
            "--from",
            "RUN",
            *pool_option,
            "--out",
            f"runs/{folder.name}-field",
        ]
        click.echo(f"  {shlex.join(command)}")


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
