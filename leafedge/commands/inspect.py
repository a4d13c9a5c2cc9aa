import json
from pathlib import Path
from typing import Any

import click

from leafedge import options


@click.command()
@click.argument("data", type=options.EXISTING)
@options.labels(help="The CSV's label columns, or the classes to keep.")
@options.images
@options.group
@options.healthy
@options.as_json
@click.option(
    "--report",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write inspect.html, with charts and sheets of photos, and inspect.json.",
)
def inspect(data: Path, as_json: bool, report: Path | None, **reading: Any) -> None:
    """Check a set of photos before training on it.

    DATA is a folder of class folders, a folder of train, val and test folders or CSVs, or one CSV.
    It shows the counts, and finds unreadable photos, copies with conflicting labels, leaks between the
    parts, and classes too small to validate.
    """
    from trainer.data.inspection import findings
    from trainer.data.inspection.summary import format_summary

    found = findings.inspect(data, **reading)
    click.echo(json.dumps(found.to_dict()) if as_json else format_summary(found))
    if report:
        from trainer.data.inspection.report import write_report

        click.echo(f"Wrote {write_report(found, report)}", err=True)
