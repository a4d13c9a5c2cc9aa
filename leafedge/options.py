"""Options that several commands share."""

import re
from functools import partial
from pathlib import Path
from typing import get_args

import click

from edge.config.models import Strictness
from trainer.arguments import parse_labels

MIN_SIDE_PIXELS = 32
MAX_SIDE_PIXELS = 2048

EXISTING_PATH = click.Path(exists=True, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _parse_names(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    """Split the comma-separated lists of an option that may be repeated."""
    return [name for text in texts for name in parse_labels(text, "labels") or ()] or None


def _parse_size(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    """Read `224` or `256x192` as a width and a height."""
    if text is None:
        return None
    match = re.fullmatch(r"(\d{2,4})(?:[x,](\d{2,4}))?", text.lower().replace(" ", ""))
    if match:
        size = (int(match[1]), int(match[2] or match[1]))
        if all(MIN_SIDE_PIXELS <= side <= MAX_SIDE_PIXELS for side in size):
            return size
    raise click.BadParameter(
        f"give a side such as 224, or a width and height such as 256x192, from {MIN_SIDE_PIXELS} to {MAX_SIDE_PIXELS}"
    )


# Each command gives `--labels` its own help text.
labels = partial(click.option, "--labels", multiple=True, callback=_parse_names, metavar="A,B")
images = click.option(
    "--images",
    type=EXISTING_FOLDER,
    metavar="DIR",
    help="Where the photos of a table or of boxes are, if not beside them or in images/.",
)
group = click.option(
    "--group", metavar="COLUMN", help="A CSV column, such as the plant, whose photos a split keeps together."
)
healthy = click.option(
    "--healthy",
    multiple=True,
    callback=_parse_names,
    metavar="LABEL",
    help="The label that means no disease, or `none`, if its name does not say.",
)
no_leaf = click.option(
    "--no-leaf",
    multiple=True,
    callback=_parse_names,
    metavar="LABEL",
    help="The label whose photos show no leaf of the crop, or `none`, if its name does not say.",
)
size = click.option("--size", callback=_parse_size, metavar="224|256x192", help="The network's input size.")
crop = click.option("--crop", help="The crop's name, for the model's card.  [default: the data folder's name]")
credit = click.option("--credit", help="Whose photos these are, and their licence, for the model's card.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
strictness = partial(
    click.option,
    "--strictness",
    type=click.Choice(get_args(Strictness), case_sensitive=False),
    help="How readily the model declines. Stricter gives fewer wrong answers, and fewer answers.",
)
