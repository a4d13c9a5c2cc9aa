"""`leafedge hub`: keep the devices' history and serve the phone page."""

import asyncio
import logging
from pathlib import Path

import click

from edge.config.device import HubConfig, load_hub_config
from edge.daemon.startup import check_hub_config
from edge.hub.invitation import list_page_urls
from edge.hub.server import serving
from leafedge.service import config_option, exit_on_config_error, log_to_terminal, make_stop_event

installed_config_option = click.option(
    "--config",
    "path",
    default="/etc/leafedge/hub.yaml",
    show_default=True,
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="The hub's config.",
)


@click.command()
@config_option
def hub(path: Path) -> None:
    """Keep the devices' history and serve the phone page. A device's config will do, or a file with just `mqtt`."""
    log_to_terminal(logging.INFO)
    with exit_on_config_error():  # This covers the hub's start too, when it reads passwords and tokens.
        config = load_hub_config(path)
        check_hub_config(config, path)
        asyncio.run(_serve(config))


async def _serve(config: HubConfig) -> None:
    stopped = make_stop_event()
    async with serving(config) as running:
        click.echo(f"The page is at {running.address}")
        if config.hub.lan:
            url, *_ = list_page_urls(config.hub, (), running.name, running.port)
            click.echo(f"Paired phones find it at {url}; see `leafedge pair`")
        await running.run_until(stopped)
