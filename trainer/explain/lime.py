"""LIME: hide regions of the photo at random, and fit each region's effect on the answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from lime.lime_image import LimeImageExplainer
from numpy.typing import NDArray
from skimage.segmentation import quickshift

from edge.vision.photo import Pixels
from edge.vision.resize import resize
from trainer.explain.network import ExplainedNetwork, Floats, blurred

SAMPLES = 1000
_SEGMENTED_PIXELS = 224 * 224
"""The size that the published settings suit. A larger input could have more regions than samples."""


@dataclass(frozen=True, eq=False)
class Regions:
    segments: NDArray[np.intp]
    """Each pixel's region."""
    weights: Floats
    """What showing each region adds to the label's logit."""

    @property
    def peak(self) -> tuple[float, float]:
        """The innermost point of the most supporting region, as x and y fractions."""
        inside = np.pad(self.segments == self.weights.argmax(), 1)
        depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        row, column = divmod(int(depth.argmax()), depth.shape[1])
        return (column + 0.5) / depth.shape[1], (row + 0.5) / depth.shape[0]


def lime_regions(
    network: ExplainedNetwork, image: Pixels, labels: Sequence[int], *, seed: int = 0, samples: int = SAMPLES
) -> list[Regions]:
    """One for each label, all from the same samples. A hidden region shows the blurred photo."""
    fitted = _BatchedLime(network, seed).explain_instance(
        image,
        network.logits,
        labels=labels,
        top_labels=None,
        hide_color=blurred(image),
        num_samples=samples,
        segmentation_fn=lambda pixels: _segments(pixels, seed),
    )
    return [
        Regions(fitted.segments, np.array([weight for _, weight in sorted(fitted.local_exp[label])]))
        for label in labels
    ]


def stretched(segments: NDArray[np.intp], picture: Pixels) -> NDArray[np.intp]:
    """The regions at the picture's size."""
    size = picture.shape[1::-1]
    return cv2.resize(segments.astype(np.int32), size, interpolation=cv2.INTER_NEAREST_EXACT).astype(np.intp)


class _BatchedLime(LimeImageExplainer):
    """lime's own sampling makes a pass over the image for each hidden region, and always prints a bar."""

    def __init__(self, network: ExplainedNetwork, seed: int) -> None:
        super().__init__(feature_selection="none", random_state=seed)
        self.network = network

    def data_labels(
        self,
        image: Pixels,
        hidden: Pixels,
        segments: NDArray[np.intp],
        answer: Callable[[Pixels], Floats],
        samples: int,
        batch_size: int,
    ) -> tuple[NDArray[np.intp], Floats]:
        shown = self.random_state.randint(0, 2, (samples, segments.max() + 1))
        shown[0] = 1  # lime measures distances from the first sample.
        answers = [
            answer(np.where(shown[part].astype(bool)[:, segments, None], image, hidden))
            for part in self.network.batches(samples, "LIME")
        ]
        return shown, np.concatenate(answers)


def _segments(image: Pixels, seed: int) -> NDArray[np.intp]:
    height, width = image.shape[:2]
    scale = min(1, (_SEGMENTED_PIXELS / (height * width)) ** 0.5)
    small = resize(image, (round(width * scale), round(height * scale)))
    return stretched(quickshift(small, ratio=0.5, kernel_size=3, max_dist=6, rng=seed), image)
