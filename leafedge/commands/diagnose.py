import json
import sys
from pathlib import Path

import click

from edge.config.models import DEFAULT_MODEL, Strictness
from edge.config.scan import WHOLE_PHOTO, Extent
from edge.errors import PhotoError
from edge.vision.diagnoser import Diagnoser
from edge.vision.scan import Scan
from leafedge import options


def _parse_region(_context: click.Context, _option: click.Parameter, text: str | None) -> Extent | None:
    if text is None:
        return None
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter("give four fractions, like 0,0.3,1,1") from None
    return left, top, right, bottom


@click.command()
@click.argument("photos", nargs=-1, required=True, type=Path, metavar="PHOTO_OR_FOLDER...")
@click.option("--model", default=DEFAULT_MODEL, show_default=True, help="A bundled model's name, or a .tflite file.")
@options.strictness()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.option("--heatmaps", type=click.Path(file_okay=False, path_type=Path), help="Save marked photos here.")
@click.option(
    "--scan/--no-scan",
    default=None,
    help="Ask for a scan's tiles, or judge every picture whole.  [default: scan frames of many leaves]",
)
@click.option(
    "--leaf-size",
    type=float,
    help="Scan for leaves of this share of the shorter side.  [default: worked out]",
)
@click.option(
    "--region", callback=_parse_region, metavar="LEFT,TOP,RIGHT,BOTTOM", help="Scan only this part, in fractions."
)
@click.option("--threads", type=click.IntRange(1, 64), help="Photos to work on at once.  [default: every core]")
def diagnose(
    photos: tuple[Path, ...],
    model: str,
    strictness: Strictness | None,
    as_json: bool,
    heatmaps: Path | None,
    scan: bool | None,
    leaf_size: float | None,
    region: Extent | None,
    threads: int | None,
) -> None:
    """Diagnose photos, and those in folders and their subfolders.

    An unreadable photo is named and the rest go on; the exit status is then 1. Declining a photo is an answer.
    """
    has_scan_options = region is not None or leaf_size is not None
    if scan is False and has_scan_options:
        raise click.UsageError("--leaf-size and --region are settings of a scan, so leave out --no-scan")
    scan_settings = None
    if scan is not False:
        scan_settings = Scan(leaf_size, region or WHOLE_PHOTO, automatic=not (scan or has_scan_options))
    failed = False
    diagnoser = Diagnoser(model, strictness=strictness)
    for result in diagnoser.diagnose_many(photos, scan=scan_settings, heatmaps=heatmaps, workers=threads):
        if isinstance(result, PhotoError):
            failed = True
            click.echo(f"Error: {result}", err=True)
        else:
            click.echo(json.dumps(result.to_dict()) if as_json else f"{result.source}: {result}")
    sys.exit(1 if failed else 0)
