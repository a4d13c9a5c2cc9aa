"""The names and limits that devices and readers share. Topics are `leafedge/<device>/<kind>`."""

from typing import Literal

ROOT = "leafedge"
Kind = Literal["availability", "state", "summary", "diagnosis", "photo", "image", "health"]

DEVICE_NAME = r"\A\w[\w.-]{0,63}\Z"
ID = r"\A[0-9a-f]{1,32}-[0-9]{1,18}\Z"
HEARTBEAT = 60.0
"""A running device publishes its health at least this often, in seconds."""


def topic(device: str, kind: Kind) -> str:
    return f"{ROOT}/{device}/{kind}"


def split_id(identifier: str) -> tuple[str, int]:
    """The epoch of the outbox that made an id, and its place in that outbox's sequence."""
    epoch, _, sequence = identifier.partition("-")
    return epoch, int(sequence)
