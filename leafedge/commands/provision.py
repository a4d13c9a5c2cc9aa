"""`leafedge provision`: set a board up, add or remove a device, or undo it."""

from pathlib import Path
from typing import Any

import click

from firmware_cfg.provision.actions import invite_device, provision_board, remove_device, undo_provisioning
from firmware_cfg.provision.boards import BOARDS, SENSORS
from firmware_cfg.provision.options import ProvisionOptions

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--device", metavar="NAME", help="Its name in topics, like greenhouse-1.  [default: the host name]")
@click.option("--name", metavar="TEXT", help="Its name on the phone page.")
@click.option("--board", type=click.Choice(list(BOARDS)), help="[default: detected]")
@click.option("--camera", metavar="TYPE", help="A type, or a section like '{type: usb, rotation: 180}'.")
@click.option(
    "--sensor",
    type=click.Choice(["auto", *SENSORS]),
    metavar="NAME",
    help="For a Pi camera that is not found by itself: imx708, or imx708,cam0 in a Pi 5's first socket.",
)
@click.option("--model", help="A bundled model's name, or a .tflite file to install.")
@click.option("--language", metavar="CODE", help="Of summaries and the page, like sw.")
@click.option("--hub-only/--with-device", default=None, help="Only the broker and the page, with no camera.")
@click.option("--access-point", metavar="SSID", help="Serve a Wi-Fi network of this name. '' ends it.")
@click.option("--country", metavar="CODE", help="Where the access point stands, like KE.")
@click.option("--public-key", type=_FILE, help="Take updates signed with your own Ed25519 key.")
@click.option("--port", type=click.IntRange(1, 65535), help="The broker's port.  [default: 1883]")
@click.option("--tls-port", type=click.IntRange(1, 65535), help="Its port for other computers.  [default: 8883]")
@click.option("--plain-mqtt/--no-plain-mqtt", default=None, help="Let other computers connect without TLS too.")
@click.option("--broker", metavar="HOST", help="Use a broker that you already have.")
@click.option("--username", help="The account on that broker.")
@click.option("--password-file", type=_FILE, help="Its password.")
@click.option("--ca", type=_FILE, help="Reach it with TLS, and trust this certificate authority.")
@click.option("--join", type=_FILE, metavar="BUNDLE", help="Join the board that made this bundle.")
@click.option("--invite", metavar="NAME", help="Write the bundle that another device joins with.")
@click.option("--out", type=_FILE, help="Where to write it.  [default: NAME.join]")
@click.option("--address", metavar="HOST", help="How others reach this board.  [default: HOSTNAME.local]")
@click.option("--remove", metavar="NAME", help="Close an invited device's accounts, and clear its topics.")
@click.option("--undo", is_flag=True, help="Remove the services and system settings.")
@click.option("--purge", is_flag=True, help="With --undo: delete the configs, passwords and keys too.")
@click.option("--root", type=click.Path(file_okay=False, path_type=Path), default="/", help="Write under this folder.")
@click.option("--dry-run", is_flag=True, help="List the changes, and make none.")
def provision(
    root: Path,
    dry_run: bool,
    invite: str | None,
    out: Path | None,
    address: str | None,
    remove: str | None,
    undo: bool,
    purge: bool,
    **board_options: Any,
) -> None:
    """Set a board up as a service, with a broker and the phone page, or as one more device of a fleet.

    Run it again at any time: it remembers earlier options, and keeps passwords and your own edits.
    """
    options = ProvisionOptions(**board_options, address=address if invite is None else None)
    requested = [invite is not None, remove is not None, undo, options != ProvisionOptions()]
    if requested.count(True) > 1:
        raise click.ClickException("--invite, --remove and --undo take none of the board's options; run them alone")
    if (purge and not undo) or (out and invite is None):
        raise click.ClickException("--purge goes with --undo, and --out goes with --invite")
    if invite is not None:
        result = invite_device(root, invite, out or Path(f"{invite}.join"), address, dry_run=dry_run)
    elif remove is not None:
        result = remove_device(root, remove, dry_run=dry_run)
    elif undo:
        result = undo_provisioning(root, purge=purge, dry_run=dry_run)
    else:
        result = provision_board(root, options, dry_run=dry_run)
    for change in result.changes:
        action = f"would {change.action}" if dry_run else change.action
        remark = " (you wrote or edited it; delete it to get leafedge's)" if change.action == "keep" else ""
        click.echo(f"{action} {root / change.path}{remark}")
    if not result.changes:
        click.echo("No file needs to change.")
    for note in result.notes:
        click.echo(note)
