import json
import sys
from pathlib import Path

import click

from edge.errors import PhotoError
from edge.vision.many import diagnose_paths
from edge.vision.model_file import DEFAULT_MODEL, load_model


@click.command()
@click.argument("photos", nargs=-1, required=True, type=Path, metavar="PHOTO_OR_FOLDER...")
@click.option(
    "--model", default=DEFAULT_MODEL, show_default=True, help="A bundled model's name, or a .tflite file."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.option("--heatmaps", type=click.Path(file_okay=False, path_type=Path), help="Save marked photos here.")
@click.option(
    "--threads", type=click.IntRange(1, 64), help="Photos to work on at once.  [default: every core]"
)
def diagnose(
    photos: tuple[Path, ...], model: str, as_json: bool, heatmaps: Path | None, threads: int | None
) -> None:
    """Diagnose photos, and those in folders and their subfolders.

    An unreadable photo is named and the rest go on; the exit status is then 1.
    """
    failed = False
    for result in diagnose_paths(load_model(model), photos, threads=threads, heatmaps=heatmaps):
        if isinstance(result, PhotoError):
            failed = True
            click.echo(f"Error: {result}", err=True)
        else:
            click.echo(json.dumps(result.to_dict()) if as_json else f"{result.source}: {result}")
    sys.exit(int(failed))
