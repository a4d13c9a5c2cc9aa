import json
import sys
from pathlib import Path

import click

from leafedge import options
from trainer import evaluate as evaluation
from trainer.data.reading import read_part


@click.command()
@click.argument("model", metavar="RUN_OR_MODEL")
@click.argument("data", type=options.EXISTING)
@options.as_json
def evaluate(model: str, data: Path, as_json: bool) -> None:
    """Measure a bundled model, a .tflite file or a training run on labelled photos.

    Of a set that is divided into parts, the test photos are used.
    An unreadable photo is named and the rest go on; the exit status is then 1.
    """
    result = evaluation.evaluate(model, read_part(data, "test"))
    for fault in result.unreadable:
        click.echo(f"Error: {fault}", err=True)
    click.echo(json.dumps({"model": result.name, **result.tally.to_dict()}) if as_json else result)
    sys.exit(int(bool(result.unreadable)))
