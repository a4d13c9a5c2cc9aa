"""The `scan` section of a config, and the limits that every scan keeps to."""

from typing import Annotated

import msgspec
from msgspec import Meta

from edge.errors import ConfigError

Extent = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the upright photo."""

WHOLE_PHOTO: Extent = (0.0, 0.0, 1.0, 1.0)
MIN_LEAF_SIZE = 0.05
"""A fraction of the region's shorter side."""
MIN_REGION_SIDE = 0.01
"""A fraction of the photo's side."""


class ScanConfig(msgspec.Struct, frozen=True, kw_only=True):
    """How a frame of many leaves is cut into tiles."""

    leaf_size: float | None = None
    """About how much of the region's shorter side one leaf takes. None estimates it for each frame."""
    region: Annotated[Extent, Meta(description="four fractions, like [0, 0.3, 1, 1]")] = WHOLE_PHOTO

    def __post_init__(self) -> None:
        try:
            check_scan(self.leaf_size, self.region)
        except ConfigError as error:
            raise ValueError(f"scan: {error}") from None


def check_scan(leaf_size: float | None, region: Extent) -> None:
    """Raise `ConfigError` if the region or the leaf size is outside its limits."""
    left, top, right, bottom = region
    if not (_is_valid_span(left, right) and _is_valid_span(top, bottom)):
        raise ConfigError("the region must be left, top, right, bottom as fractions from 0 to 1, like 0,0.3,1,1")
    if leaf_size is not None and not MIN_LEAF_SIZE <= leaf_size <= 1:
        raise ConfigError(f"the leaf size must be a fraction from {MIN_LEAF_SIZE} to 1")


def _is_valid_span(start: float, end: float) -> bool:
    return 0 <= start <= end - MIN_REGION_SIDE <= 1 - MIN_REGION_SIDE
