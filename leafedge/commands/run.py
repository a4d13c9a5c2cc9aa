import logging
from pathlib import Path

import click

from edge.config.device import load_device_config
from edge.daemon.loop import Daemon
from edge.daemon.startup import check_device_config
from leafedge.service import config_option, exit_on_config_error, log_to_terminal, on_stop_signal


@click.command()
@config_option
def run(path: Path) -> None:
    """Run the field device's daemon: take pictures, diagnose them and publish the results over MQTT."""
    log_to_terminal(logging.INFO)
    with exit_on_config_error():
        config = load_device_config(path)
        check_device_config(config, path)
        daemon = Daemon(config)
        on_stop_signal(daemon.stop)
        taken = daemon.run()
    click.echo(f"Stopped. Pictures diagnosed: {taken}.", err=True)
