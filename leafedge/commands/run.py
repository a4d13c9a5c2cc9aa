import logging
from pathlib import Path

import click

from edge.config.device import load_device_config
from edge.daemon.loop import Daemon
from leafedge.service import blaming_config, config_option, log_to_terminal, on_stop_signal, read_config


@click.command()
@config_option
def run(path: Path) -> None:
    """Run the field device's daemon: take pictures, diagnose them and publish the results over MQTT."""
    log_to_terminal(logging.INFO)
    daemon = Daemon(read_config(load_device_config, path))
    on_stop_signal(daemon.stop)
    with blaming_config():
        click.echo(f"Stopped. Pictures diagnosed: {daemon.run()}.", err=True)
