"""The `leafedge inspect` command."""

import json
from pathlib import Path
from typing import Any

import click

from leafedge import options


@click.command()
@click.argument("data", type=options.EXISTING_PATH)
@options.labels(help="The CSV's label columns, or the classes to keep.")
@options.images
@options.group
@options.healthy
@options.no_leaf
@options.as_json
@click.option(
    "--report",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write inspect.html, with charts and sheets of photos, and inspect.json.",
)
def inspect(data: Path, as_json: bool, **keywords: Any) -> None:
    """Check a set of photos before training on it.

    DATA is a folder of class folders, a folder of train, val and test folders or tables, one table (a CSV,
    a metadata.jsonl or a Label Studio export), or a set of YOLO, COCO or Pascal VOC boxes.
    It shows the counts, and finds unreadable photos, copies with conflicting labels, leaks between the
    parts, and classes too small to validate.
    """
    from trainer.data.inspection.findings import inspect as inspect_data

    findings = inspect_data(data, **keywords)
    click.echo(json.dumps(findings.to_dict()) if as_json else str(findings))
    if findings.report:
        click.echo(f"Wrote {findings.report}", err=True)
