from pathlib import Path
from typing import Any

import click

from leafedge import options


@click.command()
@click.argument("data", nargs=-1, required=True, type=options.EXISTING)
@click.option("--out", required=True, type=Path, metavar="RUN", help="The folder for this run.")
@click.option("--val", type=options.EXISTING, metavar="DATA", help="Validation photos, if DATA has none.")
@click.option("--recipe", metavar="NAME|FILE", help="A recipe: see `leafedge recipes`.")
@click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change any key of the recipe, as in augment.blur=0.",
)
@click.option("--arch", "network", help="The network.")
@click.option("--epochs", type=click.IntRange(1, 100_000))
@options.size
@click.option("--weights", metavar="imagenet|random|DIR", help="Where the starting weights come from.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1))
@click.option(
    "--teacher",
    type=options.FOLDER,
    metavar="RUN",
    help="Learn from this run's answers as well as the labels.",
)
@click.option(
    "--from",
    "earlier",
    type=options.FOLDER,
    metavar="RUN",
    help="Go on from this run's model, recipe and photos.",
)
@options.labels(help="The labels to learn: columns of a CSV, or classes.")
@options.images
@options.group
@options.healthy
@options.crop
@options.credit
def train(
    data: tuple[Path, ...],
    out: Path,
    val: Path | None,
    recipe: str | None,
    changes: tuple[str, ...],
    teacher: Path | None,
    earlier: Path | None,
    healthy: list[str] | None,
    **given: Any,
) -> None:
    """Train a network on labelled photos.

    Each DATA is a folder of class folders, a folder of train, val and test parts, or a CSV.
    Repeat the command to go on with an interrupted run.
    """
    from trainer import train as training
    from trainer.data.readers.layout import crop_name, training_data
    from trainer.evaluation.run_summary import summarise
    from trainer.recipes import load_recipe
    from trainer.recipes.schema import Recipe
    from trainer.run import Run

    reading = {key: given.pop(key) for key in ("labels", "images", "group")}
    before = Run(earlier) if earlier else None
    reading["earlier"] = before and (before.photos("train"), before.photos("val"))
    base = before.finished().recipe if before else Recipe(crop=crop_name(data[0]))
    chosen = load_recipe(recipe, changes, {key: value for key, value in given.items() if value is not None}, base=base)
    photos, held = training_data(data, val, share=chosen.validation, seed=chosen.seed, **reading)
    run, model = training.train(
        photos, held, chosen, out, healthy=healthy, teacher=Run(teacher) if teacher else None, earlier=before
    )
    click.echo(summarise(run, model, before))
