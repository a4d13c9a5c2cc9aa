"""`leafedge pair`: invite, list or revoke the phones that may open the hub's page."""

from datetime import datetime
from pathlib import Path

import click

from edge.config.device import load_hub_config
from edge.hub.invitation import create_invitation_text
from edge.hub.pairing import PairedPhone, open_pairing_store
from leafedge.commands.hub import installed_config_option
from leafedge.service import read_config


@click.command()
@installed_config_option
@click.option("--name", default="", help="What to call the phone in the list.")
@click.option("--list", "listing", is_flag=True, help="List the paired phones.")
@click.option("--revoke", type=click.IntRange(1, 10**9), metavar="N", help="Shut out the phone with this number.")
@click.option("--revoke-all", is_flag=True, help="Shut out every phone.")
def pair(path: Path, name: str, listing: bool, revoke: int | None, revoke_all: bool) -> None:
    """Print a QR code that lets one phone open the page; or list or revoke phones. The hub need not stop."""
    if sum(map(bool, (name, listing, revoke, revoke_all))) > 1:
        raise click.UsageError("give only one of --name, --list, --revoke and --revoke-all")
    config = read_config(load_hub_config, path)
    with open_pairing_store(config.state_dir) as pairing:
        if listing:
            lines = [_format_phone(phone) for phone in pairing.list_phones()]
            click.echo("\n".join(lines) or "No phone is paired.")
        elif revoke or revoke_all:
            count = pairing.revoke(revoke)
            if revoke and not count:
                raise click.ClickException(f"there is no phone {revoke}; `leafedge pair --list` gives the numbers")
            click.echo(f"Phones revoked: {count}. Any unused codes are cancelled.")
            if config.hub.ntfy:
                click.echo(
                    "A revoked phone's ntfy app still gets the alerts. To stop that, change hub.ntfy.topic "
                    f"in {path}, restart the hub, and subscribe the other phones again from Settings."
                )
        else:
            click.echo(create_invitation_text(config, pairing, name))


def _format_phone(phone: PairedPhone) -> str:
    paired = datetime.fromtimestamp(phone.paired)
    seen = datetime.fromtimestamp(phone.seen)
    return f"{phone.id}  {phone.name}  paired {paired:%Y-%m-%d}, last seen {seen:%Y-%m-%d %H:%M}"
