"""`leafedge ship`: send a signed model, settings or advice to devices."""

import sys
from pathlib import Path

import click

from edge.config.operator import DEFAULT_PATH, load_operator_config
from edge.updates.keys import read_signing_key, write_key_pair
from edge.updates.sender import ship_updates
from edge.updates.shipment import ModelAction, Shipment, read_model_content, read_yaml_content
from edge.vision.card import ONLY_ALARMS

_FILE = click.Path(dir_okay=False, path_type=Path)


def _write_new_key(context: click.Context, _option: click.Parameter, path: Path | None) -> None:
    if path:
        public_path = write_key_pair(path)
        click.echo(f"Keep {path} secret, and ship with --key {path}.")
        click.echo(f"Copy {public_path} to each device, and name it as update_key in the device's config.")
        context.exit()


@click.command()
@click.argument("model", required=False)
@click.option(
    "--to",
    required=True,
    multiple=True,
    metavar="DEVICE|all",
    help="A device's name, a pattern like 'bed-*', or all. Repeat it, or use commas, for several.",
)
@click.option("--change-crop", is_flag=True, help="Let devices that are on another crop take the model.")
@click.option("--trial", is_flag=True, help="Run MODEL beside the model in use, without alerts.")
@click.option("--promote", is_flag=True, help="Install the model that is on trial.")
@click.option("--end-trial", is_flag=True, help="End a trial, and keep the model in use.")
@click.option("--settings", type=_FILE, help="A YAML file of config keys, such as interval.")
@click.option("--advice", type=_FILE, help="A YAML file of your own advice.")
@click.option("--rollback", is_flag=True, help="Undo MODEL, or else the model that was shipped last.")
@click.option("--reset", is_flag=True, help="Make devices forget the diseases that they have confirmed or suspect.")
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
    to: tuple[str, ...],
    change_crop: bool,
    trial: bool,
    promote: bool,
    end_trial: bool,
    settings: Path | None,
    advice: Path | None,
    rollback: bool,
    reset: bool,
    config: Path | None,
    key: Path | None,
    wait: int,
) -> None:
    """Send a signed model, settings or advice to devices. MODEL is a bundled name or a .tflite file.

    Devices that are offline pick it up later. A device takes only a model of its own crop, unless you give
    --change-crop. The exit status is 1 if any device does not take it.
    """
    flags: dict[ModelAction, bool] = {"trial": trial, "promote": promote, "end-trial": end_trial, "rollback": rollback}
    action = _choose_action([name for name, given in flags.items() if given], model, change_crop=change_crop)
    if action == "install" and not (model or settings or advice or reset):
        raise click.UsageError("nothing to ship; give MODEL, --settings, --advice, --rollback or --reset")
    shipment = Shipment(
        model=read_model_content(model) if model else None,
        action=action,
        change_crop=change_crop,
        settings=read_yaml_content("settings", settings) if settings else None,
        advice=read_yaml_content("advice", advice) if advice else None,
        reset=reset,
    )
    if shipment.model and shipment.model.card.task.can_only_alarm and not rollback:
        click.echo(f"Warning: {model}: {ONLY_ALARMS}.", err=True)
    mqtt, key_path = load_operator_config(config, key)
    names = [name.strip() for option in to for name in option.split(",")]
    report = ship_updates(shipment, to=names, mqtt=mqtt, key=read_signing_key(key_path), wait_seconds=wait)
    for note in report.notes:
        click.echo(note, err=True)
    subject = f"Model {shipment.model.card.name}" if shipment.model and not rollback else "It"
    click.echo(
        "\n".join(map(str, report.results)) or f"{subject} waits on the broker, which knows no device for it yet."
    )
    if any(result.failed for result in report.results):
        sys.exit(1)


def _choose_action(given: list[ModelAction], model: str | None, *, change_crop: bool) -> ModelAction:
    """Return what to do with the model, or raise a usage error if the options contradict each other."""
    if len(given) > 1:
        raise click.UsageError(f"give --{given[0]} or --{given[1]}, not both")
    action = given[0] if given else "install"
    if action == "trial" and not model:
        raise click.UsageError("--trial needs MODEL")
    if action in ("promote", "end-trial") and model:
        raise click.UsageError(f"give MODEL or --{action}, not both")
    if change_crop and action != "promote" and (action == "rollback" or not model):
        raise click.UsageError("--change-crop needs a model to install; give MODEL or --promote")
    return action
