"""`leafedge ship`: send a signed model, settings or advice to devices."""

import sys
from pathlib import Path

import click

from edge.config.operator import DEFAULT_PATH, load_operator_config
from edge.updates.keys import read_signing_key, write_key_pair
from edge.updates.sender import read_contents, ship_updates
from edge.vision.card import ONLY_ALARMS
from edge.vision.model_file import load_model

_FILE = click.Path(dir_okay=False, path_type=Path)


def _write_new_key(context: click.Context, _option: click.Parameter, path: Path | None) -> None:
    if path:
        public_path = write_key_pair(path)
        click.echo(f"Keep {path} secret, and ship with --key {path}.")
        click.echo(f"Copy {public_path} to each device, and name it as update_key in the device's config.")
        context.exit()


@click.command()
@click.argument("model", required=False)
@click.option("--to", required=True, metavar="DEVICE|all", help="One device's name, or all.")
@click.option("--settings", type=_FILE, help="A YAML file of config keys, such as interval.")
@click.option("--advice", type=_FILE, help="A YAML file of your own advice.")
@click.option("--rollback", is_flag=True, help="Undo the model that was shipped last.")
@click.option("--config", type=_FILE, help=f"An operator's config or a device's.  [default: {DEFAULT_PATH}]")
@click.option("--key", type=_FILE, help="The private key to sign with.  [default: the config's signing_key]")
@click.option(
    "--wait", type=click.IntRange(0), default=120, show_default=True, metavar="S", help="Seconds to wait for answers."
)
@click.option(
    "--new-key",
    type=_FILE,
    callback=_write_new_key,
    is_eager=True,
    expose_value=False,
    help="Only make a key pair, as FILE and FILE.pub.",
)
def ship(
    model: str | None,
    to: str,
    settings: Path | None,
    advice: Path | None,
    rollback: bool,
    config: Path | None,
    key: Path | None,
    wait: int,
) -> None:
    """Send a signed model, settings or advice to devices. MODEL is a bundled name or a .tflite file.

    Devices that are offline pick it up later. The exit status is 1 if any device does not take it.
    """
    if model and rollback:
        raise click.UsageError("give MODEL or --rollback, not both")
    if not (model or settings or advice or rollback):
        raise click.UsageError("nothing to ship; give MODEL, --settings, --advice or --rollback")
    contents = read_contents(model, settings, advice)
    if model and load_model(model).card.task.can_only_alarm:
        click.echo(f"Warning: {model}: {ONLY_ALARMS}.", err=True)
    mqtt, key_path = load_operator_config(config, key)
    signing_key = read_signing_key(key_path)
    results = ship_updates(contents, to=to, mqtt=mqtt, key=signing_key, rollback=rollback, wait_seconds=wait)
    click.echo("\n".join(map(str, results)) or "It waits on the broker, which knows no device yet.")
    if any(result.failed for result in results):
        sys.exit(1)
