"""Whether two sets hold the same photos, even resized or saved anew."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edge.parallel import ahead
from edge.vision.resize import read_input
from trainer.data.dataset import Dataset

_SAME = 0.998


def shares_photos(dataset: Dataset, others: Sequence[Dataset]) -> bool:
    ours = _thumbnails(dataset)
    return any((ours @ theirs > _SAME).any() for other in others for theirs in _thumbnails(other))


def _thumbnails(dataset: Dataset) -> NDArray[np.float32]:
    rows = np.array(
        list(ahead(lambda photo: read_input(photo, (32, 32)).mean(2).ravel(), dataset.photos, chunk=16)),
        np.float32,
    )
    rows -= rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6))
