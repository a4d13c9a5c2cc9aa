"""The state of a crop: what a run of pictures adds up to. The rules that change it are in `edge.daemon.alerts`."""

from typing import Literal

State = Literal["healthy", "diseased", "unknown"]
"""The payload of the `state` topic."""
