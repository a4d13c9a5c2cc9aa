"""Options that several commands share."""

import re
from functools import partial
from pathlib import Path

import click


def _names(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",") if name.strip()] if text else None


def _size(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{2,4})(?:[x,](\d{2,4}))?", text.lower().replace(" ", ""))
    if not match or not all(32 <= int(side or 32) <= 2048 for side in match.groups()):
        raise click.BadParameter("give a side such as 224, or a width and height such as 256x192, from 32 to 2048")
    return int(match[1]), int(match[2] or match[1])


EXISTING = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


labels = partial(click.option, "--labels", callback=_names, metavar="A,B")
images = click.option(
    "--images",
    type=FOLDER,
    metavar="DIR",
    help="Where a CSV's photos are, if not beside it or in images/.",
)
group = click.option(
    "--group", metavar="COLUMN", help="A CSV column, such as the plant, whose photos a split keeps together."
)
healthy = click.option(
    "--healthy",
    callback=_names,
    metavar="LABEL",
    help="The label that means no disease, or `none`, if its name does not say.",
)
size = click.option("--size", callback=_size, metavar="224|256x192", help="The network's input size.")
crop = click.option("--crop", help="The crop's name, for the model's card.  [default: the data folder's name]")
credit = click.option("--credit", help="Whose photos these are, and their licence, for the model's card.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
