import logging
import sys
from pathlib import Path

import click

from edge.config.device import load_device_config
from edge.daemon.loop import Daemon
from edge.daemon.startup import check_device_config
from leafedge.service import config_option, exit_on_config_error, log_to_terminal, on_stop_signal

DEFAULT_TIMEOUT_SECONDS = 120.0
TRY_LATER_STATUS = 75
"""EX_TEMPFAIL."""


@click.command()
@config_option
@click.option("--once", is_flag=True, help="Take one picture, or a folder's waiting photos, send it all and exit.")
@click.option(
    "--timeout",
    metavar="S",
    type=click.FloatRange(1, 86400),
    help=f"With --once, the most seconds for the camera, and then for sending.  [default: {DEFAULT_TIMEOUT_SECONDS:g}]",
)
def run(path: Path, once: bool, timeout: float | None) -> None:
    """Run the field device's daemon: take pictures, diagnose them and publish the results over MQTT."""
    if timeout is not None and not once:
        raise click.UsageError("--timeout needs --once")
    log_to_terminal(logging.INFO)
    with exit_on_config_error():
        config = load_device_config(path)
        check_device_config(config, path)
        daemon = Daemon(config, config_path=path)
        on_stop_signal(daemon.stop)
        if not once:
            click.echo(f"Stopped. Pictures diagnosed: {daemon.run()}.", err=True)
            return
        result = daemon.run_once(timeout_seconds=timeout or DEFAULT_TIMEOUT_SECONDS)
    click.echo(f"Pictures diagnosed: {result.pictures}. Messages left to send: {result.unsent}.", err=True)
    if result.problem:
        click.echo(f"Not finished: {result.problem}.", err=True)
        sys.exit(TRY_LATER_STATUS)
