"""Batches of photos, loaded on other threads while the network works."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.system.parallel import prefetch_map
from edge.vision.card import Task
from edge.vision.framing import Framing
from edge.vision.photo import Pixels, read_photo
from trainer.data.augment import augment_photo
from trainer.data.dataset import Dataset
from trainer.data.synthetic import draw_outlier
from trainer.recipes.preprocess import Preprocess
from trainer.recipes.schema import TrainingConfig

MIN_STEPS_PER_EPOCH = 8
"""An epoch goes over a tiny set several times, or the batch norms' statistics would never settle."""
_INFERENCE_BATCH_PHOTOS = 16
_NO_FILTERS = Preprocess()


class EpochPlan(NamedTuple):
    """The photos with their labels as they stand, and the rows that one pass over them trains on."""

    photos: Dataset
    rows: NDArray[np.integer]

    @classmethod
    def each_once(cls, photos: Dataset) -> "EpochPlan":
        return cls(photos, np.arange(len(photos)))


def load_inference_batches(
    photos: Sequence[Path], framing: Framing, prepare: Preprocess = _NO_FILTERS
) -> Iterator[Pixels]:
    """Load the photos in order and without augmentation, as the device would hand them to the network."""

    def load_batch(start: int) -> Pixels:
        batch = photos[start : start + _INFERENCE_BATCH_PHOTOS]
        return np.stack([prepare(framing.read(photo)) for photo in batch])

    return prefetch_map(load_batch, range(0, len(photos), _INFERENCE_BATCH_PHOTOS))


def count_steps_per_epoch(photo_count: int, config: TrainingConfig, replicas: int = 1) -> int:
    examples = photo_count + _count_outliers(photo_count, config)
    return max(MIN_STEPS_PER_EPOCH, math.ceil(examples / (config.batch * replicas)))


def load_training_batches(
    plan: EpochPlan,
    task: Task,
    framing: Framing,
    config: TrainingConfig,
    epoch: int,
    *,
    replicas: int = 1,
    shard: slice = slice(None),
) -> Iterator[tuple[Pixels, NDArray[np.intp]]]:
    """Load one epoch of augmented batches, each with its photos' rows. A made-up outlier's row is one past the last.

    Every example has a random generator of its own, so a seed gives the same epoch on any number of threads and
    machines. `shard` picks this machine's shard of each batch.
    """
    dataset = plan.photos
    batch_size = config.batch * replicas
    steps = count_steps_per_epoch(len(plan.rows), config, replicas)
    is_background = dataset.is_background(task)
    is_healthy = ~dataset.is_diseased(task) & ~is_background
    healthy_rows = plan.rows[is_healthy[plan.rows]]
    shuffle_rng = np.random.default_rng([config.seed, epoch])
    outlier_row = len(dataset)
    one_pass = np.append(plan.rows, np.full(_count_outliers(len(plan.rows), config), outlier_row))
    passes = math.ceil(steps * batch_size / len(one_pass))
    rows = np.concatenate([shuffle_rng.permutation(one_pass) for _ in range(passes)])

    def read_row(row: int) -> Pixels:
        return read_photo(dataset.photos[row], at_least=max(framing.size))

    def load_example(position: int) -> Pixels:
        rng = np.random.default_rng([config.seed, epoch, position])
        read_healthy = (lambda: read_row(rng.choice(healthy_rows))) if len(healthy_rows) else None
        if rows[position] == outlier_row:
            outlier = draw_outlier(read_row(plan.rows[rng.integers(len(plan.rows))]), read_healthy, rng)
            return config.prepare(augment_photo(outlier, framing, config.augment, rng, read_healthy))
        row = rows[position]
        read_neighbour = None if is_background[row] else read_healthy
        photo = augment_photo(read_row(row), framing, config.augment, rng, read_neighbour, is_healthy=is_healthy[row])
        return config.prepare(photo)

    def load_batch(step: int) -> tuple[Pixels, NDArray[np.intp]]:
        positions = np.arange(step * batch_size, (step + 1) * batch_size)[shard]
        return np.stack([load_example(position) for position in positions]), rows[positions]

    return prefetch_map(load_batch, range(steps))


def _count_outliers(photo_count: int, config: TrainingConfig) -> int:
    return round(photo_count * config.augment.outliers)
