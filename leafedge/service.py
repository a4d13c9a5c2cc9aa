"""What the long-running commands share: logging, stop signals, and the exit status of a bad config."""

import asyncio
import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import click

from edge.errors import ConfigError

_Config = TypeVar("_Config")

config_option = click.option(
    "--config", "path", required=True, metavar="FILE", type=click.Path(path_type=Path), help="A YAML config."
)


class _ConfigExit(click.ClickException):
    exit_code = 78  # EX_CONFIG, by which a service manager can tell that restarting will not help.


def read_config(load: Callable[[Path], _Config], path: Path) -> _Config:
    """Load a config, and exit with status 78 if it holds a mistake."""
    with exit_on_config_error():
        return load(path)


@contextmanager
def exit_on_config_error() -> Iterator[None]:
    """Turn a `ConfigError` in the block into a one-line message and exit status 78."""
    try:
        yield
    except ConfigError as error:
        raise _ConfigExit(str(error)) from None


def log_to_terminal(level: int) -> None:
    """Show leafedge's own log lines from `level` up, and only the errors of libraries."""
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    logging.getLogger("edge").setLevel(level)


def on_stop_signal(stop: Callable[[], object]) -> None:
    """Call `stop` on Ctrl-C and on SIGTERM."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())


def make_stop_event() -> asyncio.Event:
    """Return an event of the running loop that Ctrl-C and SIGTERM set."""
    loop = asyncio.get_running_loop()
    stopped = asyncio.Event()

    def stop() -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(stopped.set)

    on_stop_signal(stop)
    return stopped
