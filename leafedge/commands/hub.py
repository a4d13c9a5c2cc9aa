import asyncio
import logging
from pathlib import Path

import click

from edge.config import HubConfig, load_hub_config
from edge.hub.server import serving
from leafedge.service import config_option, log_to_terminal, read_config, stop_event


@click.command()
@config_option
def hub(path: Path) -> None:
    """Serve the phone page, to this computer only. A device's config will do, or a file with just `mqtt`."""
    log_to_terminal(logging.INFO)
    asyncio.run(_serve(read_config(load_hub_config, path)))


async def _serve(config: HubConfig) -> None:
    stopped = stop_event()
    async with serving(config) as address:
        click.echo(f"The page is at {address}")
        await stopped.wait()
