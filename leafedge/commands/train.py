from pathlib import Path
from typing import Any

import click
import msgspec

from leafedge import options


@click.command()
@click.argument("data", type=options.EXISTING)
@click.option("--out", required=True, type=Path, metavar="RUN", help="The folder for this run.")
@click.option("--val", type=options.EXISTING, metavar="DATA", help="Validation photos, if DATA has none.")
@click.option("--arch", "network", help="The network.  [default: mobilenet-v4-small]")
@click.option("--epochs", type=click.IntRange(1, 100_000))
@options.size
@click.option("--weights", metavar="imagenet|random|DIR", help="Where the starting weights come from.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1))
@options.healthy
@options.crop
@options.credit
def train(data: Path, out: Path, val: Path | None, healthy: list[str] | None, **settings: Any) -> None:
    """Train a network on labelled photos.

    DATA is a folder of class folders, or of train, val and test folders.
    Repeat the command to go on with an interrupted run.
    """
    from trainer import train as training
    from trainer.checkpoint import best_epoch
    from trainer.data.reading import crop_name, training_data
    from trainer.recipe import Recipe

    given = {key: value for key, value in settings.items() if value is not None}
    recipe = msgspec.structs.replace(Recipe(crop=crop_name(data)), **given)
    photos, held = training_data(data, val, share=recipe.validation, seed=recipe.seed)
    history = training.train(photos, held, recipe, out, healthy=healthy).settings().history
    best = best_epoch(history)
    click.echo(f"Kept epoch {best + 1}, with validation accuracy {history[best].val_accuracy:.1%}")
    click.echo(f"Next: leafedge convert {out} --out model.tflite")
