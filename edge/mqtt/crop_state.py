"""The state of a crop: what a run of pictures adds up to. The rules that change it are in `edge.daemon.alerts`."""

from typing import Literal

import msgspec

State = Literal["healthy", "diseased", "unknown"]
"""The payload of the `state` topic."""


class CropState(msgspec.Struct, frozen=True, kw_only=True):
    """The counts behind a crop's state. Its times are seconds since 1970, because they must outlive a restart."""

    suspected: dict[str, float] = {}
    """For each unconfirmed disease, the pictures that showed it, less those that did not."""
    confirmed: dict[str, int] = {}
    """For each confirmed disease, the pictures that have shown it."""
    healthy_run: int = 0
    """The healthy pictures since a confirmed disease last showed."""
    affected: float = 0.0
    """The share of diseased leaf tiles that the last alert reported, or that the next one will."""
    spread_count: int = msgspec.field(default=0, name="wider")
    """The pictures that showed a much larger share than `affected`, less those that did not."""
    last_healthy: float | None = None
    last_usable: float | None = None
    """When a picture was last judged healthy or diseased, and not declined."""
    waiting_since: float | None = None
    """When the wait for a usable picture began, by the clock as it is set now."""
    blind: bool = False
    """Whether that wait has lasted long enough for the `blind` alert."""
