"""Comparing a Coral's outputs with the CPU's, since a miscompiled network or a faulty stick raises no error."""

from collections.abc import Iterator

import numpy as np

from edge.vision.photo import Pixels, Size
from edge.vision.resize import resize
from edge.vision.runtime import Outputs

# Kernels round differently, so two sound ones differ. The limit for an output is the sum of these two.
TOLERANCE_STEPS = 10
"""A number of the output's quantization steps."""
TOLERANCE_SHARE = 0.25
"""A share of the output's size."""
_PATCHES_PER_SIDE = (4, 16, 64)
_LEAF_GREEN = (90, 130, 70)
_COLOUR_SPREAD_LEVELS = 40


def draw_test_pictures(size: Size) -> Iterator[Pixels]:
    """Yield pictures of greenish patches, from coarse to fine. They are the same every time."""
    rng = np.random.default_rng(0)
    for patches in _PATCHES_PER_SIDE:
        colours = rng.normal(_LEAF_GREEN, _COLOUR_SPREAD_LEVELS, (patches, patches, 3))
        yield resize(colours.clip(0, 255).astype(np.uint8), size)


def find_disagreement(outputs: Outputs, expected: Outputs, steps: dict[str, float]) -> str | None:
    """Return the name of an output whose root-mean-square difference is more than rounding explains, if any is.

    `steps` has each output's quantization step.
    """
    for name, values in expected.items():
        difference = np.sqrt(np.square(outputs[name] - values).mean())
        if difference > TOLERANCE_STEPS * steps[name] + TOLERANCE_SHARE * np.sqrt(np.square(values).mean()):
            return name
    return None
