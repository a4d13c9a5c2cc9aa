from pathlib import Path
from typing import Any

import click

from leafedge import options


@click.command()
@click.argument("data", nargs=-1, required=True, type=options.EXISTING_PATH)
@click.option("--out", required=True, type=Path, metavar="RUN", help="The folder for this run.")
@click.option("--val", type=options.EXISTING_PATH, metavar="DATA", help="Validation photos, if DATA has none.")
@click.option("--recipe", metavar="NAME|FILE", help="A recipe: see `leafedge recipes`.")
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change any key of the recipe, as in augment.blur=0.",
)
@click.option("--arch", help="The network.")
@click.option("--epochs", type=click.IntRange(1, 100_000))
@options.size
@click.option("--weights", metavar="imagenet|random|DIR", help="Where the starting weights come from.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1))
@click.option(
    "--teacher",
    type=options.EXISTING_FOLDER,
    metavar="RUN",
    help="Learn from this run's answers as well as the labels.",
)
@click.option(
    "--from",
    "from_run",
    type=options.EXISTING_FOLDER,
    metavar="RUN",
    help="Go on from this run's model, recipe and photos.",
)
@click.option(
    "--unlabelled",
    type=options.EXISTING_PATH,
    metavar="PHOTOS",
    help="With --from, also learn from this folder or table of field photos that have no labels.",
)
@options.labels(help="The labels to learn: columns of a CSV, or classes.")
@options.images
@options.group
@click.option("--cut-boxes", is_flag=True, help="Train on a close-up of each box, instead of on the whole photos.")
@options.healthy
@options.no_leaf
@options.crop
@options.credit
def train(data: tuple[Path, ...], **keywords: Any) -> None:
    """Train a network on labelled photos.

    Each DATA is a folder of class folders, a folder of train, val and test parts, a table, or a set of boxes.
    Repeat the command to go on with an interrupted run.
    """
    from trainer.train import train as train_network  # Imported on use, so that --help does not start TensorFlow.

    click.echo(train_network(data, **keywords))
