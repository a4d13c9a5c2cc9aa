import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import click

from leafedge import options

_POINTS = click.FloatRange(0, 100)


def _fraction(context: click.Context, option: click.Parameter, text: str | None) -> float | Literal["auto"] | None:
    if text is None:
        return None
    return "auto" if text.lower() == "auto" else click.FloatRange(0, 0.9)(text, option, context)


@click.command()
@click.argument("network", type=options.EXISTING, metavar="RUN_OR_KERAS_FILE")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The .tflite to write.")
@click.option(
    "--prune",
    callback=_fraction,
    metavar="FRACTION|auto",
    help="Remove channels until this share of the work is gone.  [default: the recipe's]",
)
@click.option(
    "--sparsity",
    type=click.FloatRange(0, 0.95),
    default=0.0,
    help="Zero this share of the weights, only for a smaller download.",
)
@click.option("--epochs", type=click.IntRange(1), help="Epochs of recovery after pruning, and of fine-tuning.")
@click.option(
    "--fine-tune/--no-fine-tune", default=True, help="Fine-tune if rounding to int8 changes too many answers."
)
@click.option("--max-loss", type=_POINTS, default=1.0, show_default=True, help="Points of accuracy that may be lost.")
@click.option(
    "--max-recall-loss", type=_POINTS, default=5.0, show_default=True, help="The same for any label's recall."
)
@click.option(
    "--max-disagreement",
    type=_POINTS,
    default=5.0,
    show_default=True,
    help="Percent of answers that may change.",
)
@click.option("--force", is_flag=True, help="Write the file even if it fails; its card records that.")
@click.option(
    "--test",
    type=options.EXISTING,
    metavar="DATA",
    help="Untouched photos to report on. They decide nothing.",
)
@click.option("--edgetpu", is_flag=True, help="Also compile for a Coral Edge TPU, into the same file.")
@click.option("--edgetpu-partial", is_flag=True, help="The same, accepting that some operators stay on the CPU.")
@click.option(
    "--field",
    type=options.EXISTING,
    metavar="DIR",
    help="Unlabelled frames of the crop from your camera, for the no_leaf check to accept.",
)
@click.option(
    "--background",
    type=options.EXISTING,
    metavar="DIR",
    help="Pictures without the crop, for the no_leaf check to decline.",
)
@options.crop
@options.images
@options.credit
@options.as_json
@click.option("--data", type=options.EXISTING, help="For a .keras file: its labelled photos.")
@click.option("--val", type=options.EXISTING, metavar="DATA", help="For a .keras file: its validation photos.")
@options.labels(help="For a .keras file: its labels, in the order of its outputs.  [default: sorted]")
@click.option(
    "--input-range",
    type=click.Choice(["0,255", "0,1", "-1,1", "imagenet"]),
    help="For a .keras file: the values it takes.  [default: 0,255]",
)
@options.size
@options.healthy
def convert(network: Path, out: Path, test: Path | None, images: Path | None, as_json: bool, **given: Any) -> None:
    """Turn a training run, or your own .keras model, into a verified int8 model.

    Nothing is written, and the exit status is 1, if the file loses too much against the float model.
    """
    own = {key: given.pop(key) for key in ("data", "val", "labels", "input_range", "size", "healthy")}
    if network.is_dir() and (misplaced := [key for key, value in own.items() if value]):
        raise click.UsageError(f"--{misplaced[0].replace('_', '-')} is for a .keras file; a run brings its own")
    if not network.is_dir() and not own["data"]:
        raise click.UsageError("give a run's folder, or a .keras file with its labelled photos: --data DATA")
    if out.suffix.lower() != ".tflite":
        raise click.UsageError("--out must end in .tflite")

    from converter import convert as conversion
    from converter.importers.keras_file import from_keras_file
    from converter.importers.source import from_run
    from converter.verify import Budget
    from trainer.data.readers.layout import read_part

    source, doubts = (from_run(network), []) if network.is_dir() else from_keras_file(network, images=images, **own)
    source = replace(source, crop=given.pop("crop") or source.crop, credit=given.pop("credit") or source.credit)
    budget = Budget(*(given.pop(key) / 100 for key in ("max_loss", "max_recall_loss", "max_disagreement")))
    given["edgetpu"] |= given["edgetpu_partial"]
    report = conversion.convert(
        source,
        out,
        conversion.ConvertOptions(budget=budget, **given),
        test=read_part(test, "test", images=images, known=source.task.labels) if test else None,
        doubts=doubts,
    )
    click.echo(json.dumps(report.to_dict()) if as_json else report)
    sys.exit(int(report.file is None))
