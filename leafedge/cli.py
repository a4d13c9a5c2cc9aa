"""The `leafedge` command. A subcommand's module is imported only when it is called."""

import errno
import gc
import os
import sys
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

import click

from edge import __version__
from edge.errors import LeafedgeError
from leafedge.extras import explain_missing_dependency, load_opencv

COMMANDS = {
    "demo": "Run a broker, a device and the phone page in one go.",
    "diagnose": "Diagnose photos.",
    "inspect": "Check a set of photos before training on it.",
    "train": "Train a network on labelled photos.",
    "recipes": "List or print the training recipes.",
    "convert": "Turn a trained network into a verified int8 model.",
    "evaluate": "Measure a model on labelled photos.",
    "explain": "Show why a trained network answers as it does.",
    "bench": "Time each stage on this machine.",
    "run": "Run the field device's daemon.",
    "reset": "Start a stopped device afresh.",
    "hub": "Serve the phone page.",
    "pair": "Let a phone open the page, or list and revoke phones.",
    "status": "Show how each device and each model is doing.",
    "export": "Save the hub's labelled photos or its history.",
    "provision": "Set a board up as a service.",
    "doctor": "Say what is wrong with a device, and how to mend it.",
    "ship": "Send a model, settings or advice to devices.",
}
"""Each subcommand's line in `--help`, kept here so that listing the commands imports none of them."""
MULTITHREADED_BLAS_COMMANDS = {"inspect", "train", "convert", "evaluate", "explain"}
"""The other commands do so little linear algebra that starting OpenBLAS's threads would cost more than it saves."""
COMMANDS_WITHOUT_OPENCV = {"recipes", "reset", "pair", "status", "export", "provision", "ship"}
"""These start even if OpenCV is broken. The others say so at once, and not at their first picture."""
_WRITE_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class LazyCommandGroup(click.Group):
    """Imports each subcommand on first use, and reports a user's mistake in one line without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name not in MULTITHREADED_BLAS_COMMANDS:
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Imported modules live until the process ends. Hiding them from the garbage collector speeds up start and exit.
        gc.disable()
        try:
            opencv_fault = load_opencv()
            command: click.Command = getattr(import_module(f"leafedge.commands.{cmd_name}"), cmd_name)
        finally:
            gc.freeze()
            gc.enable()
        if opencv_fault and cmd_name not in COMMANDS_WITHOUT_OPENCV:
            command.callback = partial(_exit_for_broken_opencv, cmd_name, opencv_fault)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with explain_missing_dependency():
                return super().invoke(ctx)
        except LeafedgeError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}") from None

    def main(self, *args: Any, **kwargs: Any) -> Any:
        """Run the command line, and report a full disk. That is done here because `--help` prints before `invoke`."""
        try:
            try:
                return super().main(*args, **kwargs)
            finally:
                if sys.stdout:
                    sys.stdout.flush()
        except OSError as error:
            if error.errno not in _WRITE_FAILURES:
                raise
            sys.stdout = None  # Python would flush it again as it exits, and print that failure too.
            click.ClickException(f"the output cannot be written ({error.strerror}); free some space").show()
            sys.exit(1)


def _exit_for_broken_opencv(command_name: str, fault: str, /, **_options: object) -> NoReturn:
    if command_name == "doctor":  # It reports each fault as a failed check.
        click.echo(f"{click.style('FAIL', 'red')}  {'libraries':9}  {fault}")
        sys.exit(1)
    raise click.ClickException(fault)


@click.group(cls=LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="leafedge")
def main() -> None:
    """Plant-disease diagnosis for Raspberry Pi and Jetson field devices."""
