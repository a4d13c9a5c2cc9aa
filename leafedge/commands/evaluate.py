import json
import sys
from pathlib import Path
from typing import Any

import click

from leafedge import options
from trainer.evaluation.evaluate import evaluate as evaluate_models


@click.command()
@click.argument("models", metavar="RUN_OR_MODEL...", nargs=-1, required=True)
@click.argument("data", type=options.EXISTING_PATH)
@options.as_json
@click.option(
    "--report",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write report.html and report.json here: every metric and curve, and the worst mistakes.",
)
@options.labels(help="The CSV columns, or the classes, to measure on.")
@options.images
@options.strictness()
def evaluate(models: tuple[str, ...], data: Path, as_json: bool, **keywords: Any) -> None:
    """Measure bundled models, .tflite files or training runs on labelled photos.

    It leads with what a device would say: the shares of photos answered rightly, answered wrongly and declined.
    Photos with a label that the model lacks are scored as untaught.
    If the photos have boxes, the heat maps are scored against them.
    Several models are set side by side, and each is tested against the first.
    Of a set that is divided into parts, the test photos are used, or else the validation photos.
    An unreadable photo is named and the rest go on; the exit status is then 1.
    """
    result = evaluate_models(models, data, **keywords)
    for message in result.unreadable:
        click.echo(f"Error: {message}", err=True)
    click.echo(json.dumps(result.to_dict()) if as_json else result)
    if result.report:
        click.echo(f"Wrote {result.report}", err=True)
    sys.exit(1 if result.unreadable else 0)
