import json
import sys
from pathlib import Path

import click

from leafedge import options
from trainer.evaluation.report.summary import summarise


@click.command()
@click.argument("models", metavar="RUN_OR_MODEL...", nargs=-1, required=True)
@click.argument("data", type=options.EXISTING)
@options.as_json
@click.option(
    "--report",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write report.html and report.json here: every metric and curve, and the worst mistakes.",
)
@options.labels(help="The CSV columns, or the classes, to measure on.")
@options.images
def evaluate(
    models: tuple[str, ...],
    data: Path,
    as_json: bool,
    report: Path | None,
    labels: list[str] | None,
    images: Path | None,
) -> None:
    """Measure bundled models, .tflite files or training runs on labelled photos.

    Several are set side by side, and each is tested against the first.
    Of a set that is divided into parts, the test photos are used, or else the validation photos.
    An unreadable photo is named and the rest go on; the exit status is then 1.
    """
    if report:  # Before the work, so that a missing extra or a bad folder is told at once.
        from trainer.evaluation.report.write import write_report

        report.mkdir(parents=True, exist_ok=True)
    summary = summarise(models, data, labels=labels, images=images)
    for fault in summary.first.unreadable:
        click.echo(f"Error: {fault}", err=True)
    click.echo(json.dumps(summary.to_dict()) if as_json else summary)
    if report:
        click.echo(f"Wrote {write_report(summary, report)}", err=True)
    sys.exit(int(bool(summary.first.unreadable)))
