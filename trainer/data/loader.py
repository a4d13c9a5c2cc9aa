"""Batches of photos, made on other threads while the network works."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.system.parallel import prefetch_map
from edge.vision.card import Task
from edge.vision.photo import Pixels, Size, read_photo
from edge.vision.resize import read_input
from trainer.data.augment import augment_photo
from trainer.data.dataset import Dataset
from trainer.data.preprocess import Preprocess
from trainer.recipes.schema import Training

_BATCH, _PLAIN = 16, Preprocess()
MIN_STEPS = 8
"""An epoch goes over a tiny set several times, or batch norms would never settle."""


def plain_batches(photos: Sequence[Path], size: Size, prepare: Preprocess = _PLAIN) -> Iterator[Pixels]:
    """The photos in order, as the device would hand them to the network."""

    def load(start: int) -> Pixels:
        return np.stack([prepare(read_input(photo, size)) for photo in photos[start : start + _BATCH]])

    return prefetch_map(load, range(0, len(photos), _BATCH))


def steps_per_epoch(photos: int, batch: int) -> int:
    return max(MIN_STEPS, -(-photos // batch))


def training_batches(
    dataset: Dataset, task: Task, size: Size, how: Training, epoch: int, *, replicas: int = 1, mine: slice = slice(None)
) -> Iterator[tuple[Pixels, NDArray[np.intp]]]:
    """One epoch of augmented photos with their rows, the same for the same seed on every machine.

    `mine` picks this machine's part of each step's photos.
    """
    batch = how.batch * replicas
    steps = steps_per_epoch(len(dataset), batch)
    rng = np.random.default_rng([how.seed, epoch])
    healthy = np.flatnonzero(~dataset.diseased(task))
    passes = -(-steps * batch // len(dataset))
    rows = np.concatenate([rng.permutation(len(dataset)) for _ in range(passes)])

    def photo(row: int) -> Pixels:
        return read_photo(dataset.photos[row], at_least=max(size))

    def example(place: int) -> Pixels:
        draws = np.random.default_rng([how.seed, epoch, place])
        neighbour = (lambda: photo(draws.choice(healthy))) if len(healthy) else None
        return how.prepare(augment_photo(photo(rows[place]), size, how.augment, draws, neighbour))

    def load(step: int) -> tuple[Pixels, NDArray[np.intp]]:
        places = np.arange(step * batch, (step + 1) * batch)[mine]
        return np.stack([example(place) for place in places]), rows[places]

    return prefetch_map(load, range(steps))
