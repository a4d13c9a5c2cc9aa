"""The `leafedge explain` command."""

import sys
from pathlib import Path

import click

from edge.errors import PhotoError
from trainer.explain import METHODS, parse_methods


@click.command()
@click.argument("run", type=Path)
@click.argument("photos", nargs=-1, type=Path, metavar="PHOTO...")
@click.option(
    "--method",
    "--methods",
    "methods",
    multiple=True,
    default=["gradcam"],
    show_default=True,
    metavar="A,B",
    help=f"Any of {', '.join(METHODS)}, or all.",
)
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="LABEL",
    help="The label to explain; may be repeated.  [default: the diseases found, or else the likeliest]",
)
@click.option("--layer", metavar="NAME", help="The layer for gradcam, activations and filters.")
@click.option("--list-layers", is_flag=True, help="List the layers that --layer takes, and stop.")
@click.option("--out", type=Path, help="A folder, or a .png, .jpg, .svg or .pdf.  [default: explanations]")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="For lime and shap.")
def explain(
    run: Path,
    photos: tuple[Path, ...],
    methods: tuple[str, ...],
    labels: tuple[str, ...],
    layer: str | None,
    list_layers: bool,
    out: Path | None,
    seed: int,
) -> None:
    """Show why a run's network answers as it does: a sheet for each photo, with the methods side by side.

    An unreadable photo is named and the rest go on; the exit status is then 1.
    """
    if list_layers:
        from trainer.explain.network import ExplainedNetwork
        from trainer.networks.hooks import list_spatial_layers

        for name, (rows, columns, channels) in list_spatial_layers(ExplainedNetwork.load(run).model).items():
            click.echo(f"{name:<48} {columns}x{rows}, {channels} channels")
        return
    if not photos:
        raise click.UsageError("give a photo to explain, or --list-layers")
    chosen = parse_methods(",".join(methods).split(","))

    from trainer.explain.explainer import explain_photos  # TensorFlow takes seconds to load, so check first.

    failed = False
    for result in explain_photos(run, photos, chosen, labels=labels, layer=layer, out=out, seed=seed):
        if isinstance(result, PhotoError):
            failed = True
            click.echo(f"Error: {result}", err=True)
        else:
            for omission in result.omissions:
                click.echo(f"Note: {omission}", err=True)
            click.echo(f"{result.title} -> {click.format_filename(result.path)}")
    if failed:
        sys.exit(1)
