from pathlib import Path
from typing import get_args

import click
import msgspec

from edge.bench import time_stages
from edge.config.models import DEFAULT_MODEL
from edge.delegates.engine import Delegate
from edge.vision.model_file import load_model
from leafedge import options

_STAGE_NOTES = {
    "decode": "a photo file; a camera's frame skips this",
    "resize": "scaling, turning and padding the whole frame",
    "inference": "one thread, heat maps included",
    "checks": "quality, familiarity, verdict and hotspot",
    "overlay": "marking one disease",
    "encode": "the clean JPEG and the marked one",
    "store": "one commit to the outbox",
}


@click.command()
@click.argument("model", default=DEFAULT_MODEL)
@click.option("--photo", type=Path, metavar="FILE", help="A picture from your camera.  [default: a drawn 1080p leaf]")
@click.option("--delegate", type=click.Choice(get_args(Delegate)), default="auto", show_default=True)
@click.option(
    "--folder", type=options.EXISTING_FOLDER, default=".", help="A folder on the disk to time.  [default: this one]"
)
@click.option("--rounds", type=click.IntRange(1, 10_000), default=15, show_default=True)
@options.as_json
def bench(model: str, photo: Path | None, delegate: Delegate, folder: Path, rounds: int, as_json: bool) -> None:
    """Time each stage of a diagnosis on this machine, and advise on `threads`."""
    timings = time_stages(load_model(model), photo, delegate=delegate, folder=folder, rounds=rounds)
    if as_json:
        click.echo(msgspec.json.encode(timings))
        return
    width, height = timings.photo
    click.echo(f"{timings.model} on {timings.kernels}, with a {width}x{height} picture\n")
    for stage, milliseconds in timings.stages.items():
        click.echo(f"{stage:<10}{milliseconds:9.2f} ms   {_STAGE_NOTES[stage]}")
    click.echo(f"{'total':<10}{sum(timings.stages.values()):9.2f} ms\n\nthreads   inference")
    for count, milliseconds in timings.threads.items():
        click.echo(f"{count:<10}{milliseconds:9.2f} ms")
    click.echo(f"\nUse `threads: {timings.best_threads}` in the device's config.")
