import json
import sys
from pathlib import Path
from typing import Any, Literal

import click

from leafedge import options

_PERCENT = click.FloatRange(0, 100)


def _parse_prune(context: click.Context, option: click.Parameter, text: str | None) -> float | Literal["auto"] | None:
    if text is None:
        return None
    return "auto" if text.lower() == "auto" else click.FloatRange(0, 0.9)(text, option, context)


def _refuse_field(_context: click.Context, _option: click.Parameter, value: str | None) -> None:
    if value is not None:
        raise click.UsageError(
            "--field was removed, because it made a model answer pictures that it cannot judge; label some of "
            "the frames, run `leafedge train FIELD --from RUN --unlabelled PHOTOS`, and convert the new run"
        )


@click.command()
@click.argument("network", type=options.EXISTING_PATH, metavar="RUN_OR_MODEL")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The .tflite to write.")
@click.option(
    "--prune",
    callback=_parse_prune,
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
@click.option("--max-loss", type=_PERCENT, default=1.0, show_default=True, help="Points of accuracy that may be lost.")
@click.option(
    "--max-recall-loss", type=_PERCENT, default=5.0, show_default=True, help="The same for any label's recall."
)
@click.option(
    "--max-disagreement",
    type=_PERCENT,
    default=5.0,
    show_default=True,
    help="Percent of answers that may change.",
)
@options.strictness(default="normal", show_default=True)
@click.option("--force", is_flag=True, help="Write the file even if it fails; its card records that.")
@click.option(
    "--test",
    type=options.EXISTING_PATH,
    metavar="DATA",
    help="Untouched photos to report on. They decide nothing.",
)
@click.option("--edgetpu", is_flag=True, help="Also compile for a Coral Edge TPU, into the same file.")
@click.option("--edgetpu-partial", is_flag=True, help="The same, accepting that some operators stay on the CPU.")
@click.option("--field", hidden=True, expose_value=False, callback=_refuse_field)
@click.option(
    "--background",
    type=options.EXISTING_PATH,
    metavar="DIR",
    help="Pictures without the crop, which are to be no_leaf.",
)
@options.crop
@options.images
@options.credit
@options.as_json
@click.option("--data", type=options.EXISTING_PATH, help="For another tool's model: its labelled photos.")
@click.option("--val", type=options.EXISTING_PATH, metavar="DATA", help="For such a model: its validation photos.")
@options.labels(help="For such a model: its labels in the order of its outputs, or a text or JSON file of them.")
@click.option(
    "--input-range",
    type=click.Choice(["0,255", "0,1", "-1,1", "imagenet", "caffe"]),
    help="For such a model: the values it takes.",
)
@click.option(
    "--channel-order",
    type=click.Choice(["rgb", "bgr"], case_sensitive=False),
    help="For such a model: bgr if it was trained on pictures from OpenCV.",
)
@options.size
@options.healthy
@options.no_leaf
def convert(network: Path, as_json: bool, **settings: Any) -> None:
    """Turn a training run, or another tool's model, into a verified int8 model.

    That model may be a .keras, .h5 or .tflite file, a SavedModel, or Teachable Machine's export. Its input range,
    channel order and label order are worked out from the photos in --data, unless you give them.

    Nothing is written, and the exit status is 1, if the file loses too much against the float model.
    """
    # Imported here, so that --help does not wait for TensorFlow.
    from converter.convert import convert as convert_network
    from converter.options import ConvertOptionError

    try:
        report = convert_network(network, **settings)
    except ConvertOptionError as error:
        raise click.UsageError(str(error)) from None
    click.echo(json.dumps(report.to_dict()) if as_json else report)
    sys.exit(0 if report.written else 1)
