"""Keeping the start-up banners of C++ libraries, which have no switch, off the terminal."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def mute_stderr() -> Iterator[None]:
    """Send whatever is written to file descriptor 2 to /dev/null, for the length of the block."""
    saved = os.dup(2)
    with Path(os.devnull).open("wb") as null:
        os.dup2(null.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
