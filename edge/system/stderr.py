"""Keeping the start-up banners of C++ libraries, which have no switch, off the terminal."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LOCK = threading.RLock()
"""Without it, a second thread would save /dev/null as the descriptor to put back."""


@contextmanager
def mute_stderr() -> Iterator[None]:
    """Send whatever is written to file descriptor 2 to /dev/null, for the length of the block."""
    with _LOCK:
        saved = os.dup(2)
        with Path(os.devnull).open("wb") as null:
            os.dup2(null.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
