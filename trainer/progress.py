"""Shows progress on standard error, so that standard output stays free for results."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

_Item = TypeVar("_Item")
_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_progress(line: str) -> None:
    """Print one line of progress, above any bar that is showing."""
    _console.print(line)


def track_progress(items: Iterable[_Item], total: int, title: str) -> Iterator[_Item]:
    """Yield the items, and show a progress bar if standard error is a terminal."""
    with Progress(console=_console, transient=True, disable=not _console.is_terminal, redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, description=title)
