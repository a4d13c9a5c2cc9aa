"""The fixed filters that some published methods put before their network. Edge networks use none."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta, Struct

from edge.vision.photo import Pixels


class Preprocess(Struct, frozen=True, forbid_unknown_fields=True):
    """A recipe's `prepare` section. Calling it applies the filters to a photo, in the order of the fields."""

    blur: Annotated[int, Meta(ge=0, le=31)] = 0
    """The side of a Gaussian kernel in pixels. An even side is rounded up."""
    denoise: Annotated[float, Meta(ge=0, le=50)] = 0
    """The strength of non-local means denoising."""
    gain: Annotated[float, Meta(gt=0, le=10)] = 1
    lift: Annotated[float, Meta(ge=-255, le=255)] = 0
    """`gain` sets the contrast and `lift` the brightness: each value becomes `gain * value + lift`."""
    edges: bool = False
    """Whether to draw Canny edges over the photo."""

    def __call__(self, pixels: Pixels) -> Pixels:
        if self.blur:
            odd_side = self.blur | 1
            pixels = np.asarray(cv2.GaussianBlur(pixels, (odd_side, odd_side), 0))
        if self.denoise:
            bgr = cv2.fastNlMeansDenoisingColored(pixels[..., ::-1], None, self.denoise, self.denoise, 5, 11)
            pixels = np.ascontiguousarray(bgr[..., ::-1])
        if (self.gain, self.lift) != (1, 0):
            pixels = np.asarray(cv2.addWeighted(pixels, self.gain, pixels, 0, self.lift))
        if self.edges:
            pixels = np.maximum(pixels, np.asarray(cv2.Canny(pixels, 100, 200), np.uint8)[..., None])
        return pixels
