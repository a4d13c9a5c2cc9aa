"""LIME: hide regions of the photo at random, and fit a linear model of each region's effect on the logit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from lime.lime_image import LimeImageExplainer
from numpy.typing import NDArray
from skimage.segmentation import quickshift

from edge.vision.framing import Placement
from edge.vision.photo import Pixels
from edge.vision.resize import resize
from trainer.explain.network import ExplainedNetwork, Floats, make_baseline

_DEFAULT_SAMPLES = 1000
_MAX_SEGMENTED_PIXELS = 224 * 224
"""The size that the published quickshift settings suit. A larger input could have more regions than samples."""


@dataclass(frozen=True, eq=False)
class RegionAttributions:
    """The result of LIME for one photo and label."""

    segments: NDArray[np.intp]
    """The number of each pixel's region, over the upright photo."""
    weights: Floats
    """What showing each region adds to the label's logit."""

    @property
    def peak(self) -> tuple[float, float]:
        """The innermost point of the region with the highest weight, as fractions of the width and height."""
        mask = np.pad(self.segments == self.weights.argmax(), 1)
        depth = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        row, column = divmod(int(depth.argmax()), depth.shape[1])
        return (column + 0.5) / depth.shape[1], (row + 0.5) / depth.shape[0]


def compute_lime(
    network: ExplainedNetwork,
    image: Pixels,
    placement: Placement,
    labels: Sequence[int],
    *,
    seed: int = 0,
    samples: int = _DEFAULT_SAMPLES,
) -> list[RegionAttributions]:
    """Fit LIME for each label, all from the same samples. A hidden region shows the blurred photo.

    A region's mirror images in the padding are hidden with it, or the network would still see its lesion there.
    """
    segments = _segment(np.ascontiguousarray(placement.map_grid(image)), seed)
    explanation = _BatchedLimeExplainer(network, seed).explain_instance(
        image,
        network.compute_logits,
        labels=labels,
        top_labels=None,
        hide_color=make_baseline(image),
        num_samples=samples,
        segmentation_fn=lambda _: _spread_over_input(segments, placement, image),
    )
    results = []
    for label in labels:
        weights = [weight for _, weight in sorted(explanation.local_exp[label])]
        results.append(RegionAttributions(segments, np.array(weights)))
    return results


def resize_segments(segments: NDArray[np.intp], picture: Pixels) -> NDArray[np.intp]:
    """Resize a map of regions to the size of a picture."""
    height, width = picture.shape[:2]
    return cv2.resize(segments.astype(np.int32), (width, height), interpolation=cv2.INTER_NEAREST_EXACT).astype(np.intp)


class _BatchedLimeExplainer(LimeImageExplainer):
    """Replaces lime's sampling, which makes a pass over the image for each hidden region and always prints a bar."""

    def __init__(self, network: ExplainedNetwork, seed: int) -> None:
        super().__init__(feature_selection="none", random_state=seed)
        self._network = network

    def data_labels(
        self,
        image: Pixels,
        baseline: Pixels,
        segments: NDArray[np.intp],
        compute_logits: Callable[[Pixels], Floats],
        samples: int,
        batch_size: int,
    ) -> tuple[NDArray[np.intp], Floats]:
        """Return which regions each sample shows, and the logits for each sample."""
        shown = self.random_state.randint(0, 2, (samples, segments.max() + 1))
        shown[0] = 1  # lime measures distances from the first sample, so that must be the whole photo.
        logits = []
        for batch in self._network.slice_batches(samples, "LIME"):
            pixel_masks = shown[batch].astype(bool)[:, segments, None]
            logits.append(compute_logits(np.where(pixel_masks, image, baseline)))
        return shown, np.concatenate(logits)


def _segment(image: Pixels, seed: int) -> NDArray[np.intp]:
    height, width = image.shape[:2]
    scale = min(1, (_MAX_SEGMENTED_PIXELS / (height * width)) ** 0.5)
    small = resize(image, (round(width * scale), round(height * scale)))
    return resize_segments(quickshift(small, ratio=0.5, kernel_size=3, max_dist=6, rng=seed), image)


def _spread_over_input(segments: NDArray[np.intp], placement: Placement, image: Pixels) -> NDArray[np.intp]:
    """Turn and mirror the photo's regions as the photo itself was turned and mirrored into the input."""
    height, width = image.shape[:2]
    left, top, right, bottom = np.multiply(placement.box, (width, height, width, height)).round().astype(int)
    return np.pad(np.rot90(segments, placement.turns), ((top, height - bottom), (left, width - right)), "symmetric")
