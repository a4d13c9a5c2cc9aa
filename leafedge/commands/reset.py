"""`leafedge reset`: start a stopped device afresh."""

import logging
from pathlib import Path

import click

from edge.config.device import load_device_config
from edge.daemon.reset import cancel_unsent, reset_device
from leafedge.service import config_option, log_to_terminal, read_config


@click.command()
@config_option
@click.option("--unsent", is_flag=True, help="Instead, only give up sending the messages that wait in the outbox.")
def reset(path: Path, unsent: bool) -> None:
    """Have a device forget its crop's state, and diagnose its folder or video afresh. Stop the daemon first.

    Its stored results, ignored spots, updates and collected pictures stay, and so does all of the hub's data.
    """
    log_to_terminal(logging.WARNING)
    config = read_config(load_device_config, path)
    if unsent:
        click.echo(f"{config.device}: messages that will not be sent: {cancel_unsent(config):,}.")
        return
    result = reset_device(config)
    click.echo(
        f"{config.device} starts afresh. Diseases forgotten: {', '.join(result.diseases) or 'none'}. "
        f"Messages that still wait to be sent: {result.unsent:,}."
    )
