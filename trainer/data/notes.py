"""Telling the user what was left out. Plain text, because a device reads sets without the [train] extra."""

import sys
from collections.abc import Iterable


def tell(note: str) -> None:
    print(note, file=sys.stderr)


def counted(number: int, noun: str = "photo") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names for a one-line message."""
    words = [" ".join(str(name).split())[:80] for name in names]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")
