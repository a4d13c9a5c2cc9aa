"""The int8 form of a graph's tensors and weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_MIN_RANGE = 1e-3
"""XNNPACK refuses operators whose tensors' scales are too far apart."""


@dataclass(frozen=True)
class Scale:
    """How a tensor is quantized: a real value is `step * (integer - zero_point)`."""

    step: float
    zero_point: int

    @classmethod
    def from_range(cls, low: float, high: float) -> "Scale":
        """Return the scale that spans from `low` to `high`, widened if need be to hold zero."""
        low, high = min(low, 0), max(high, 0)
        step = max(high - low, _MIN_RANGE) / 255
        return cls(float(np.float32(step)), round(-128 - low / step))

    @property
    def limits(self) -> tuple[float, float]:
        return self.step * (-128 - self.zero_point), self.step * (127 - self.zero_point)


Scales = dict[str, Scale]


@dataclass(frozen=True)
class Int8Weights:
    """One node's rounded weights."""

    kernel: NDArray[np.int8]
    steps: NDArray[np.float32]
    """The real size of one step of the kernel, for each output channel."""
    bias: NDArray[np.int32]
