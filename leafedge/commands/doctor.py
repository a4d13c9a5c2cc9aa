"""`leafedge doctor`: check a device, and print the fix for each fault."""

import logging
import sys
from pathlib import Path

import click

from firmware_cfg.doctor import run_checks
from leafedge.service import log_to_terminal

_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


@click.command()
@click.option(
    "--config", "path", metavar="FILE", type=click.Path(path_type=Path), help="[default: the provisioned board's]"
)
def doctor(path: Path | None) -> None:
    """Check a device's services, broker, model, delegate, camera, clock and disk, and give the fix for each fault.

    It changes nothing, and a running daemon goes on. The exit status is 1 if anything fails; warnings leave it 0.
    """
    log_to_terminal(logging.ERROR)
    failed = False
    for check in run_checks(path):
        level = click.style(f"{check.level:4}", _COLOURS[check.level])
        click.echo(f"{level}  {check.part:9}  {check.text}")
        if check.level == "FAIL":
            failed = True
    if failed:
        sys.exit(1)
