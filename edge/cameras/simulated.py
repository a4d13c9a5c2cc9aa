"""A camera that draws its leaves."""

import itertools

import numpy as np

from edge.cameras.camera import CameraHealth, Frame
from edge.cameras.drawing import ANGULAR_LEAF_SPOT, BEAN_RUST, draw_leaf

DISEASE_CYCLE: tuple[tuple[str, ...], ...] = (*[(BEAN_RUST,)] * 3, *[(ANGULAR_LEAF_SPOT,)] * 3, *[()] * 6)
"""The diseases on each leaf in turn. The runs are long enough to confirm each disease and then to clear both."""


class SimulatedCamera:
    """Draws a new leaf for each picture, going round the diseases in `DISEASE_CYCLE`."""

    live = True
    exhausted = False
    backlog = 0
    has_work = False

    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)
        self._season = itertools.cycle(DISEASE_CYCLE)

    def capture(self) -> Frame:
        return Frame(draw_leaf(self._rng, next(self._season)).pixels, source="simulated")

    def reject(self, reason: str) -> None:
        pass

    def health(self) -> CameraHealth:
        return CameraHealth("simulated")

    def close(self) -> None:
        pass
