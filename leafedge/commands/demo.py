"""`leafedge demo`: run a small farm and its phone page, with no set-up."""

import asyncio
import logging
from pathlib import Path

import click

from edge.config.hub import ALL_INTERFACES, HubServerConfig
from edge.config.mqtt import MqttConfig
from edge.vision.diagnosis import Diagnosis
from leafedge.demo import run_demo
from leafedge.service import log_to_terminal, make_stop_event


@click.command()
@click.argument("photos", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", help="A bundled name or a .tflite file.  [default: beans; simulated with no PHOTOS]")
@click.option("--count", type=click.IntRange(1), metavar="N", help="Stop after N pictures.")
@click.option("--interval", type=click.FloatRange(0, 86400), default=3.0, show_default=True, help="Seconds a picture.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=HubServerConfig().port,
    show_default=True,
    help="The page's port; a free one is used if it is taken.",
)
@click.option("--lan", is_flag=True, help="Let a phone on this network in, with a QR code to scan.")
def demo(photos: Path | None, model: str | None, count: int | None, interval: float, port: int, lan: bool) -> None:
    """Run a broker, a small farm and the phone page in one go, on the folder PHOTOS or on drawn leaves."""
    log_to_terminal(logging.WARNING)

    def announce(address: str, mqtt: MqttConfig, invitation: str | None) -> None:
        click.echo(f"The page is at {address}  (Ctrl-C stops the demo)")
        click.echo(f"MQTT {mqtt.protocol} is at {mqtt.address}, under leafedge/")
        if photos is None:
            click.echo("The beds' cameras are simulated, and their leaves are drawn. 'Check a leaf' takes real ones.")
        if invitation:
            click.echo(invitation)

    async def run_until_stopped() -> int:
        return await run_demo(
            photos,
            model=model,
            interval=interval,
            count=count,
            host=ALL_INTERFACES if lan else HubServerConfig().host,
            port=port,
            stopped=make_stop_event(),
            on_ready=announce,
            on_diagnosis=None if lan else _print_diagnosis,  # These lines would scroll the QR code away.
        )

    taken = asyncio.run(run_until_stopped())
    if photos and count and not taken:
        raise click.ClickException(f"{photos}: no photo was diagnosed")
    click.echo(f"Stopped. Pictures diagnosed: {taken}.")


def _print_diagnosis(diagnosis: Diagnosis) -> None:
    click.echo(f"{diagnosis.source}  {diagnosis}")
